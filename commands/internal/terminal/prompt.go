package terminal

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/AlecAivazis/survey/v2"
	surveycore "github.com/AlecAivazis/survey/v2/core"
	surveyterm "github.com/AlecAivazis/survey/v2/terminal"
	"golang.org/x/term"

	"localagent/core/fault"
	"localagent/core/text"
)

// Select asks for one of the options, and returns its position. Typing jumps to
// the options that start that way, so "n" can never land on a yes.
func (s *Streams) Select(ctx context.Context, question string, options ...string) (int, error) {
	prompt := &survey.Select{Message: text.EscapeLine(question), PageSize: 12}
	for _, option := range options {
		prompt.Options = append(prompt.Options, text.EscapeLine(option))
	}
	prompt.Filter = func(typed, option string, _ int) bool {
		return strings.HasPrefix(strings.ToLower(option), strings.ToLower(typed))
	}
	return ask[int](ctx, s, prompt)
}

// Input asks for a line of text.
func (s *Streams) Input(ctx context.Context, question, suggestion string) (string, error) {
	answer, err := ask[string](ctx, s, &survey.Input{Message: text.EscapeLine(question), Default: text.EscapeLine(suggestion)})
	return strings.TrimSpace(answer), err
}

// Hidden asks for a line of text without showing it.
func (s *Streams) Hidden(ctx context.Context, question string) (string, error) {
	return ask[string](ctx, s, &survey.Password{Message: text.EscapeLine(question)})
}

func ask[T any](ctx context.Context, s *Streams, prompt survey.Prompt) (none T, err error) {
	if !s.Interactive() {
		return none, fault.New(fault.NeedsConfirmation, "There is no terminal to ask in.").WithHint("Run it in a terminal.")
	}
	before, err := term.GetState(int(s.In.Fd()))
	if err != nil {
		return none, err
	}
	// An Enter pressed while waiting must not answer a question not yet seen.
	discardTyped(s.In)
	s.Err.EndLine()
	surveycore.DisableColor = !s.Err.colour
	var answer T
	done := make(chan error, 1)
	var keys surveyterm.FileReader = s.In
	if _, isMenu := prompt.(*survey.Select); isMenu {
		keys = menuKeys{s.In}
	}
	go func() { done <- survey.AskOne(prompt, &answer, survey.WithStdio(keys, s.Err.File, s.Err.File)) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		// survey cannot be interrupted, so its terminal is put back for it.
		_ = term.Restore(int(s.In.Fd()), before)
		if s.Err.controls {
			s.Err.raw("\x1b[?25h")
		}
		s.Err.raw("\n")
		return none, context.Cause(ctx)
	}
	if errors.Is(err, surveyterm.InterruptErr) || errors.Is(err, io.EOF) {
		s.Err.raw("\n")
		return none, fault.From(context.Canceled)
	}
	return answer, err
}

// menuKeys reads Ctrl+D as Ctrl+C. survey would take it for Enter, and the first option is often a yes.
type menuKeys struct{ surveyterm.FileReader }

func (k menuKeys) Read(keys []byte) (int, error) {
	n, err := k.FileReader.Read(keys)
	for i, key := range keys[:n] {
		if key == surveyterm.KeyEndTransmission {
			keys[i] = surveyterm.KeyInterrupt
		}
	}
	return n, err
}
