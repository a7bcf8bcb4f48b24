package terminal

import (
	"context"
	"errors"
	"io"

	"github.com/AlecAivazis/survey/v2"
	surveycore "github.com/AlecAivazis/survey/v2/core"
	surveyterm "github.com/AlecAivazis/survey/v2/terminal"
	"golang.org/x/term"

	"localagent/core/fault"
)

// standsAlone reports whether a question for text can have the terminal to itself, as survey needs.
// Menus never go to survey, which on Windows takes Ctrl+D for Enter, and their first option is often a yes.
func (s *Streams) standsAlone() bool { return s.chat == nil && !s.asking }

func (s *Streams) survey(ctx context.Context, prompt survey.Prompt) (string, error) {
	release, err := s.holdKeyboard(ctx)
	if err != nil {
		return "", err
	}
	// An Enter that was pressed while waiting must not answer a question not yet seen.
	_, err = s.keyboard.drain(ctx)
	release()
	if err != nil {
		return "", fault.From(context.Canceled)
	}
	before, err := term.GetState(int(s.In.Fd()))
	if err != nil {
		return "", err
	}
	s.Err.EndLine()
	surveycore.DisableColor = !s.Err.colour
	var answer string
	done := make(chan error, 1)
	go func() { done <- survey.AskOne(prompt, &answer, survey.WithStdio(s.In, s.Err.File, s.Err.File)) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		// survey cannot be interrupted, so its terminal is put back for it.
		_ = term.Restore(int(s.In.Fd()), before)
		if s.Err.controls {
			s.Err.raw("\x1b[?25h")
		}
		s.Err.raw("\n")
		return "", context.Cause(ctx)
	}
	if errors.Is(err, surveyterm.InterruptErr) || errors.Is(err, io.EOF) {
		s.Err.raw("\n")
		return "", fault.From(context.Canceled)
	}
	return answer, err
}
