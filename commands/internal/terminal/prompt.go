package terminal

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/nyaosorg/go-readline-ny/keys"

	"github.com/AlecAivazis/survey/v2"

	"localagent/core/fault"
	"localagent/core/text"
)

// holdKeyboard takes the keyboard for a question, and for any that are asked before release.
func (s *Streams) holdKeyboard(ctx context.Context) (release func(), err error) {
	if !s.Interactive() {
		return nil, fault.New(fault.NeedsConfirmation, "There is no terminal to ask in.").WithHint("Run it in a terminal.")
	}
	if s.asking {
		return func() {}, nil
	}
	restore, err := s.makeRaw()
	if err != nil {
		return nil, err
	}
	s.asking = true
	release = func() {
		s.asking = false
		restore()
		if s.chat != nil {
			s.chat.resume()
		}
	}
	if s.chat != nil {
		s.chat.suspend()
		err = s.chat.finishTyping(ctx)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// ask runs one question, and leaves it on the screen with the answer that it returns.
func (s *Streams) ask(ctx context.Context, question string, get func() (shown string, err error)) error {
	release, err := s.holdKeyboard(ctx)
	if err != nil {
		return err
	}
	defer release()
	// A key that was pressed before the question was seen must not answer it. A chat keeps the text.
	early, err := s.keyboard.drain(ctx)
	if s.chat != nil {
		s.chat.editor.append(early)
	}
	s.Err.EndLine()
	var shown string
	if err == nil {
		shown, err = get()
	}
	if s.Err.screen != nil {
		s.Err.screen.setFooter(footer{})
		s.Err.raw(s.Err.paint(Bold, "? "+text.EscapeLine(question)) + " " + s.Err.paint(Cyan, text.EscapeLine(shown)) + "\n")
	}
	if errors.Is(err, errCtrlC) || errors.Is(err, errEscape) || errors.Is(err, io.EOF) {
		return fault.From(context.Canceled)
	}
	return err
}

// Input asks for a line of text. An empty one takes the suggestion.
func (s *Streams) Input(ctx context.Context, question, suggestion string) (answer string, err error) {
	if s.standsAlone() {
		answer, err = s.survey(ctx, &survey.Input{Message: text.EscapeLine(question), Default: text.EscapeLine(suggestion)})
		return strings.TrimSpace(answer), err
	}
	asked := question
	if suggestion != "" {
		asked += " (" + suggestion + ")"
	}
	err = s.ask(ctx, question, func() (_ string, err error) {
		if s.Err.screen == nil {
			answer, err = s.typeLine(ctx, asked, false)
		} else {
			defer s.markPastes()()
			editor := lineEditor{streams: s, prompt: "> ", show: func(frame, note string) {
				s.Err.screen.setFooter(footer{rows: []row{{Bold, "? " + asked}}, status: note, input: frame})
			}}
			answer, err = editor.edit(ctx, 0)
		}
		if err == nil {
			answer = strings.TrimSpace(cmp.Or(answer, suggestion))
		}
		return answer, err
	})
	return answer, err
}

// Hidden asks for a line of text without showing it.
func (s *Streams) Hidden(ctx context.Context, question string) (answer string, err error) {
	if s.standsAlone() {
		return s.survey(ctx, &survey.Password{Message: text.EscapeLine(question)})
	}
	err = s.ask(ctx, question, func() (_ string, err error) {
		defer s.markPastes()()
		answer, err = s.typeLine(ctx, question, true)
		return "", err
	})
	return answer, err
}

// markPastes has the terminal bracket what is pasted, until the function that it returns. A chat has that on already.
func (s *Streams) markPastes() (stop func()) {
	if !s.Err.controls || s.chat != nil {
		return func() {}
	}
	s.Err.raw(pasteMarksOn)
	return func() { s.Err.raw(pasteMarksOff) }
}

// typeLine reads a line with no editing but Backspace and Ctrl+U: a secret, or any on a terminal without controls.
func (s *Streams) typeLine(ctx context.Context, question string, hidden bool) (string, error) {
	if s.Err.screen == nil {
		s.Err.Line(Plain, "? "+question)
		defer s.Err.raw("\n")
	}
	for line, shown := "", ""; ; {
		before := shown
		shown = text.EscapeLine(line)
		if hidden {
			shown = strings.Repeat("*", min(utf8.RuneCountInString(line), 60))
		}
		if s.Err.screen != nil {
			s.Err.screen.setFooter(footer{rows: []row{{Bold, "? " + question}}, input: "> " + shown})
		} else if added, grew := strings.CutPrefix(shown, before); grew {
			s.Err.raw(added)
		} else {
			s.Err.raw(strings.Repeat("\b \b", utf8.RuneCountInString(before)) + shown)
		}
		key, err := s.keyboard.next(ctx)
		switch {
		case err != nil:
			return "", err
		case key == keys.Enter, key == keys.CtrlJ, key == keyNewLine:
			return line, nil
		case cancels(key):
			return "", errCtrlC
		}
		line = typed(line, key, strings.TrimRight(s.keyboard.textOf(key), "\n"))
	}
}

func cancels(key string) bool { return key == keys.CtrlC || key == keys.CtrlD || key == keys.Escape }

// typed is a line after a key that erases, or that stands for some text.
func typed(line, key, text string) string {
	switch key {
	case keys.Backspace, keys.CtrlH:
		_, size := utf8.DecodeLastRuneInString(line)
		return line[:len(line)-size]
	case keys.CtrlU, keys.CtrlW:
		return ""
	}
	return line + text
}
