// Package terminal shows things to a person and asks them questions. All text
// from users, models and files is escaped on its way out. It decides nothing.
package terminal

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"localagent/core/text"
)

// Streams are a process's standard streams.
type Streams struct {
	In       *os.File
	Out, Err *Writer

	keyboard keyboard
	// cooked is the terminal's own state while it is raw, and otherwise nil.
	cooked *term.State
	// chat is the editor that has the keyboard between questions, if there is one.
	chat *ChatEditor
	// asking is set while a question has the keyboard.
	asking bool
}

// Open wraps the standard streams.
func Open(in, out, err *os.File) *Streams {
	s := &Streams{In: in, Out: newWriter(out), Err: newWriter(err)}
	s.keyboard.read = func(ctx context.Context, wait time.Duration) (string, error) { return readConsole(ctx, in, wait) }
	if s.Err.controls {
		s.Err.screen = &screen{out: s.Err}
	}
	if s.Out.controls {
		s.Out.screen = s.Err.screen
	}
	return s
}

// Interactive reports whether there is a person to ask.
func (s *Streams) Interactive() bool { return s.Err.IsTerminal && s.InIsTerminal() }

// InIsTerminal reports whether standard input is typed.
func (s *Streams) InIsTerminal() bool { return term.IsTerminal(int(s.In.Fd())) }

// makeRaw has keys come one at a time and unechoed, until restore.
func (s *Streams) makeRaw() (restore func(), err error) {
	if s.cooked != nil {
		return func() {}, nil
	}
	s.cooked, err = term.MakeRaw(int(s.In.Fd()))
	if err != nil {
		return nil, err
	}
	keepLineEnds(s.In)
	return s.makeCooked, nil
}

func (s *Streams) makeCooked() {
	if s.cooked != nil {
		// Restoring fails only when the terminal is gone.
		_ = term.Restore(int(s.In.Fd()), s.cooked)
		s.cooked = nil
	}
}

// lend gives the terminal to another program, as that expects to find it. The function that it returns takes it back.
func (s *Streams) lend() (takeBack func()) {
	if s.cooked == nil {
		return func() {}
	}
	s.makeCooked()
	if s.chat != nil {
		s.Err.raw(pasteMarksOff)
	}
	return func() {
		_, _ = s.makeRaw() // the next read reports a terminal that is gone
		if s.chat != nil {
			s.Err.raw(pasteMarksOn)
		}
	}
}

// Style is a look for text.
type Style string

// The styles, as the parameters of a terminal's SGR sequence.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Dim     Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Magenta Style = "35"
	Cyan    Style = "36"
)

// Writer is an output stream that escapes what it is given.
type Writer struct {
	File       *os.File
	IsTerminal bool

	// controls is set when the terminal understands escape sequences.
	controls, colour bool
	midLine          bool
	failure          error
	// screen is nil unless there can be a footer under what is written.
	screen *screen
}

func newWriter(file *os.File) *Writer {
	w := &Writer{File: file, IsTerminal: term.IsTerminal(int(file.Fd()))}
	w.controls = w.IsTerminal && os.Getenv("TERM") != "dumb" && enableControls(file)
	w.colour = w.controls && os.Getenv("NO_COLOR") == ""
	return w
}

// Print writes text, which may hold line breaks.
func (w *Writer) Print(style Style, s string) {
	if s != "" {
		w.raw(w.paint(style, text.Escape(s)))
		w.midLine = !strings.HasSuffix(s, "\n")
	}
}

// Block writes text as whole lines of its own.
func (w *Writer) Block(style Style, s string) {
	w.EndLine()
	w.Print(style, s)
	w.EndLine()
}

// Line writes exactly one line, so that no text can pass for a line of ours.
func (w *Writer) Line(style Style, s string) {
	w.EndLine()
	w.raw(w.paint(style, text.EscapeLine(s)) + "\n")
}

// EndLine ends the current line, if one was begun.
func (w *Writer) EndLine() {
	if w.midLine {
		w.raw("\n")
		w.midLine = false
	}
}

// Width is the terminal's number of columns.
func (w *Writer) Width() int {
	if width, _, err := term.GetSize(int(w.File.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func (w *Writer) paint(style Style, escaped string) string {
	if !w.colour || style == Plain {
		return escaped
	}
	return "\x1b[" + string(style) + "m" + escaped + "\x1b[0m"
}

// Verbatim writes what is already safe to show, such as JSON in ASCII.
func (w *Writer) Verbatim(s string) { w.raw(s) }

func (w *Writer) raw(s string) {
	if w.screen != nil {
		w.screen.write(w, s)
		return
	}
	if _, err := io.WriteString(w.File, s); err != nil {
		w.failure = err
	}
}

// Lost returns the error if output could not be written. A reader that stopped early, as head does, is no error.
func (w *Writer) Lost() error {
	if w.failure == nil || w.IsTerminal {
		return nil
	}
	if info, err := w.File.Stat(); err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
		return nil
	}
	return w.failure
}
