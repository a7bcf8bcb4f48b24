package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"localagent/core/fault"
	"localagent/core/text"
)

const (
	linePrompt = "you> "
	// maxEchoed is how many lines of a long message are shown once it is sent.
	maxEchoed = 12
	// settleTime is how long the line must be empty and the keyboard quiet before a question takes keys.
	settleTime = 400 * time.Millisecond
)

// ChatEditor is a chat's line, with editing, history and completion. It stays
// on the screen during a turn, and keeps its text while a question is asked.
type ChatEditor struct {
	editor  lineEditor
	restore func()
	// listener is nil between turns. pause ends the goroutine that feeds it, and is nil when none runs.
	listener *Listener
	pause    func()

	// mu guards what the footer shows.
	mu                       sync.Mutex
	frame, note, hint, meter string
	waiting                  []row
}

// Listener is told what a person does during a turn, on another goroutine.
type Listener struct {
	Message func(string)
	// Interrupt is for Escape and Ctrl+C, and Leave for Ctrl+D.
	Interrupt, Leave func()
}

// CanEdit reports whether the terminal can take a ChatEditor.
func (s *Streams) CanEdit() bool { return s.Interactive() && s.Err.controls }

// OpenChatEditor takes the keyboard until Close. completions returns the whole
// words that could follow on from one; isFirst says that it starts the message.
func (s *Streams) OpenChatEditor(completions func(word string, isFirst bool) []string) (*ChatEditor, error) {
	restore, err := s.makeRaw()
	if err != nil {
		return nil, err
	}
	c := &ChatEditor{editor: lineEditor{streams: s, prompt: linePrompt, completions: completions}, restore: restore}
	c.editor.show = func(frame, note string) { c.redraw(func() { c.frame, c.note = frame, note }) }
	s.chat = c
	return c, nil
}

// Close gives the terminal back.
func (c *ChatEditor) Close() {
	c.editor.streams.Err.raw(pasteMarksOff)
	c.editor.streams.chat = nil
	c.restore()
}

// Read returns one message. Ctrl+C gives the empty one, and Ctrl+D io.EOF.
func (c *ChatEditor) Read(ctx context.Context) (string, error) {
	out := c.editor.streams.Err
	out.EndLine()
	out.raw(pasteMarksOn)
	defer c.hide()
	message, err := c.editor.edit(ctx, 0)
	for errors.Is(err, errEscape) {
		message, err = c.editor.edit(ctx, 0)
	}
	if !errors.Is(err, errCtrlC) {
		return message, err
	}
	if c.editor.line == "" {
		c.editor.note = "To leave: Ctrl+D or /exit"
	}
	c.editor.line = ""
	return "", nil
}

// Listen keeps the line open while the caller works, until stop.
func (c *ChatEditor) Listen(listener Listener) (stop func()) {
	c.listener = &listener
	c.resume()
	return func() {
		c.suspend()
		c.hide()
		c.listener = nil
	}
}

func (c *ChatEditor) resume() {
	if c.listener == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	c.pause = func() { cancel(); <-done }
	c.redraw(func() { c.hint = "Esc interrupts" })
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			switch message, err := c.editor.edit(ctx, 0); {
			case err == nil:
				c.listener.Message(message)
			case errors.Is(err, errCtrlC), errors.Is(err, errEscape):
				c.listener.Interrupt()
			case errors.Is(err, io.EOF):
				// It may be the terminal that has gone, and then every read would end at once.
				c.listener.Leave()
				time.Sleep(escapeGap)
			default:
				return
			}
		}
	}()
}

func (c *ChatEditor) suspend() {
	if c.pause != nil {
		c.pause()
		c.pause = nil
	}
}

// finishTyping holds a question back while the person is writing, so that none of their keys can answer it.
func (c *ChatEditor) finishTyping(ctx context.Context) error {
	if c.listener == nil {
		return nil
	}
	defer c.hide()
	c.redraw(func() { c.hint = "A question is waiting. Enter sends your line first, and Esc keeps it for later" })
	for {
		switch message, err := c.editor.edit(ctx, settleTime); {
		case err == nil:
			c.listener.Message(message)
		case errors.Is(err, errQuiet), errors.Is(err, errEscape) && c.editor.line != "":
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		default:
			c.listener.Interrupt()
			return fault.From(context.Canceled)
		}
	}
}

// Remember adds a message from an earlier chat to the history.
func (c *ChatEditor) Remember(message string) {
	c.editor.history = append(c.editor.history, c.editable(message))
}

// PutBack puts a message before whatever is in the line. It is for between turns.
func (c *ChatEditor) PutBack(message string) {
	e := &c.editor
	e.line = strings.TrimSuffix(c.editable(message)+"\n"+e.line, "\n")
	e.cursor = len(e.line)
}

// editable is a message as the line holds it.
func (c *ChatEditor) editable(message string) string {
	if len(message) > maxUnfolded || strings.ContainsFunc(message, func(r rune) bool { return r >= firstMark }) {
		return c.editor.folds.fold(message)
	}
	return message
}

// ShowMeter sets the text at the end of the status row. Any goroutine may call it.
func (c *ChatEditor) ShowMeter(meter string) { c.redraw(func() { c.meter = meter }) }

// ShowWaiting lists the messages that were sent and not yet taken up. Any goroutine may call it.
func (c *ChatEditor) ShowWaiting(messages []string) {
	var rows []row
	for _, message := range messages {
		rows = append(rows, glimpse("next> ", message))
	}
	c.redraw(func() { c.waiting = rows })
}

func glimpse(label, message string) row {
	return row{Dim, label + text.Shorten(text.OneLine(text.Head(message, 400)), 60, "...")}
}

// kept shows, above a menu, that what was typed is still there.
func (c *ChatEditor) kept() []row {
	c.mu.Lock()
	defer c.mu.Unlock()
	rows := slices.Clone(c.waiting)
	if c.editor.line != "" {
		rows = append(rows, glimpse("kept> ", c.editor.folds.unfold(c.editor.line)))
	}
	return rows
}

func (c *ChatEditor) hide() {
	c.redraw(func() { c.frame, c.hint = "", "" })
	c.editor.streams.Err.screen.setFooter(footer{})
}

func (c *ChatEditor) redraw(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	if c.frame == "" {
		return
	}
	f := footer{rows: slices.Clone(c.waiting), status: strings.TrimSpace(c.hint + "   " + c.meter), input: c.frame}
	if c.note != "" {
		f.rows = append(f.rows, row{Plain, c.note})
	}
	c.editor.streams.Err.screen.setFooter(f)
}

// Prompt shows that a message is wanted, where there can be no editor.
func (w *Writer) Prompt() {
	w.EndLine()
	w.raw(linePrompt)
}

// Echo shows a person's message whole, since the editor shows only the part that fits one line.
func (w *Writer) Echo(message string) {
	lines := strings.Split(message, "\n")
	shown := strings.Join(lines[:min(len(lines), maxEchoed)], "\n"+strings.Repeat(" ", len(linePrompt)))
	w.EndLine()
	w.raw(w.paint(Cyan, linePrompt) + text.Escape(fmt.Sprintf("%.4000s", shown)) + "\n")
	if len(lines) > maxEchoed || utf8.RuneCountInString(shown) > 4000 {
		w.Line(Dim, fmt.Sprintf("     ... (%d lines, %d bytes in all)", len(lines), len(message)))
	}
}
