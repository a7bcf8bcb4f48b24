package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nyaosorg/go-readline-ny"
	"github.com/nyaosorg/go-readline-ny/keys"
	"golang.org/x/term"

	"localagent/core/text"
)

// MaxLine is the longest message, in bytes.
const MaxLine = 1 << 20

const (
	linePrompt = "you> "
	// maxEchoed is how many lines of a long message are shown once it is sent.
	maxEchoed = 12
)

// LineEditor reads messages from a person, with editing, history and completion.
type LineEditor struct {
	// Complete returns the whole words that could follow on from one. isFirst
	// says that the word starts the message.
	Complete func(word string, isFirst bool) []string

	keyboard keyboard
	history  inputHistory
	folds    foldedTexts
}

// CanEdit reports whether the terminal can take a LineEditor.
func (s *Streams) CanEdit() bool { return s.Interactive() && s.Err.controls }

// LineEditor returns an editor on the streams, which must be able to take one.
func (s *Streams) LineEditor() *LineEditor { return &LineEditor{keyboard: keyboard{streams: s}} }

// Prompt shows that a message is wanted, where there can be no editor.
func (w *Writer) Prompt() {
	w.EndLine()
	w.raw(linePrompt)
}

type inputHistory []string

func (r inputHistory) Len() int        { return len(r) }
func (r inputHistory) At(i int) string { return r[i] }

// Read returns one message. Ctrl+C gives the empty one, and Ctrl+D io.EOF.
func (e *LineEditor) Read(ctx context.Context) (string, error) {
	in, out := int(e.keyboard.streams.In.Fd()), e.keyboard.streams.Err
	out.EndLine()
	cooked, err := term.MakeRaw(in)
	if err != nil {
		return "", err
	}
	e.keyboard.ctx = ctx
	out.raw("\x1b[?2004h")
	line, err := func() (string, error) {
		// Restoring fails only when the terminal is gone.
		defer func() { _ = term.Restore(in, cooked) }()
		defer out.raw("\x1b[?2004l" + eraseLine)
		return e.editor(out).ReadLine(ctx)
	}()
	if errors.Is(err, readline.CtrlC) {
		if line == "" {
			out.Line(Dim, "To leave: Ctrl+D or /exit")
		}
		return "", nil
	}
	message := strings.TrimRightFunc(e.folds.unfold(line), unicode.IsSpace)
	if err == nil && message != "" {
		echo(out, message)
		if len(e.history) == 0 || e.history[len(e.history)-1] != line {
			e.history = append(e.history, line)
		}
	}
	return message, err
}

// Remember adds a message from an earlier chat to the history.
func (e *LineEditor) Remember(message string) {
	if len(message) > maxUnfolded || strings.ContainsFunc(message, func(r rune) bool { return r >= firstMark }) {
		message = e.folds.fold(message)
	}
	e.history = append(e.history, message)
}

// echo shows a message whole, since the editor shows only the part that fits one line.
func echo(out *Writer, message string) {
	lines := strings.Split(message, "\n")
	shown := strings.Join(lines[:min(len(lines), maxEchoed)], "\n"+strings.Repeat(" ", len(linePrompt)))
	out.raw(out.paint(Cyan, linePrompt))
	out.Block(Plain, fmt.Sprintf("%.4000s", shown))
	if len(lines) > maxEchoed || utf8.RuneCountInString(shown) > 4000 {
		out.Line(Dim, fmt.Sprintf("     ... (%d lines, %d bytes in all)", len(lines), len(message)))
	}
}

func (e *LineEditor) editor(out *Writer) *readline.Editor {
	editor := &readline.Editor{
		Writer: out.File, Tty: keyNormalizer{&e.keyboard}, History: e.history,
		AfterCommand:   func(b *readline.Buffer) { e.folds.label(b) },
		PromptWriter:   func(w io.Writer) (int, error) { return io.WriteString(w, out.paint(Cyan, linePrompt)) },
		LineFeedWriter: func(readline.Result, io.Writer) (int, error) { return 0, nil },
	}
	bind := func(key keys.Code, do func(*readline.Buffer)) {
		editor.BindKey(key, readline.AnonymousCommand(func(_ context.Context, b *readline.Buffer) readline.Result {
			do(b)
			return readline.CONTINUE
		}))
	}
	editor.BindKey(pasteBegins, readline.AnonymousCommand(e.paste))
	bind(keyNewLine, func(b *readline.Buffer) { b.InsertAndRepaint("\n") })
	bind(keys.CtrlI, e.complete)
	bind(keyUnknown, func(*readline.Buffer) {})
	editor.BindKey(keys.CtrlJ, readline.CmdAcceptLine)
	return editor
}

// printAbovePrompt writes a line above the one being edited.
func printAbovePrompt(b *readline.Buffer, line string) {
	_, _ = b.Out.WriteString(eraseLine + text.EscapeLine(line) + "\r\n")
	b.RepaintAll()
}

func (e *LineEditor) complete(b *readline.Buffer) {
	const mostListed = 30
	start := b.Cursor
	for start > 0 && strings.TrimSpace(b.SubString(start-1, start)) != "" {
		start--
	}
	word := b.SubString(start, b.Cursor)
	options := e.Complete(word, start == 0)
	if len(options) == 0 {
		return
	}
	slices.Sort(options)
	common := options[0]
	for !strings.HasPrefix(options[len(options)-1], common) || !utf8.ValidString(common) {
		common = common[:len(common)-1]
	}
	switch {
	case len(options) == 1 && !strings.HasSuffix(common, "/"):
		if strings.Contains(common, " ") {
			common = `"` + strings.TrimPrefix(common, "@") + `"`
		}
		b.ReplaceAndRepaint(start, common+" ")
	case len(common) > len(word) && !strings.Contains(common, " "):
		b.ReplaceAndRepaint(start, common)
	case len(options) > mostListed:
		printAbovePrompt(b, fmt.Sprintf("%s  and %d more", strings.Join(options[:mostListed], "  "), len(options)-mostListed))
	default:
		printAbovePrompt(b, strings.Join(options, "  "))
	}
}
