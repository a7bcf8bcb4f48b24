package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nyaosorg/go-readline-ny"
	"github.com/nyaosorg/go-readline-ny/keys"
)

// MaxLine is the longest message, in bytes.
const MaxLine = 1 << 20

const (
	pasteMarksOn, pasteMarksOff = "\x1b[?2004h", "\x1b[?2004l"
	tooLongAPaste               = "That paste is over the limit of 1 MiB. Save it in the project, and name it with @."
)

// The ways in which editing ends without a line. Ctrl+D on an empty one gives io.EOF.
var (
	errCtrlC  = errors.New("ctrl+c")
	errEscape = errors.New("escape")
	errQuiet  = errors.New("no key came")
)

// lineEditor edits the line at the bottom of the screen. The line outlasts each call of edit.
type lineEditor struct {
	streams *Streams
	prompt  string
	// completions is nil, or as ChatEditor's.
	completions func(word string, isFirst bool) []string
	// show draws a frame of the line, with a note that holds until the next key.
	show    func(frame, note string)
	note    string
	history inputHistory
	folds   foldedTexts
	// line holds marks in place of long pastes.
	line   string
	cursor int
}

type inputHistory []string

func (r inputHistory) Len() int        { return len(r) }
func (r inputHistory) At(i int) string { return r[i] }

// edit takes keys until Enter, and returns the line. With a patience above 0 it gives up once the line is empty for so long.
func (e *lineEditor) edit(ctx context.Context, patience time.Duration) (string, error) {
	tty := &editorTTY{editor: e, ctx: ctx, patience: patience}
	editor := &readline.Editor{
		Writer: &tty.frame, Tty: tty, History: e.history, Default: e.line, Cursor: e.cursor,
		PromptWriter:   func(w io.Writer) (int, error) { return io.WriteString(w, e.streams.Err.paint(Cyan, e.prompt)) },
		LineFeedWriter: func(readline.Result, io.Writer) (int, error) { return 0, nil },
		AfterCommand: func(b *readline.Buffer) {
			e.line, e.cursor = b.String(), b.Cursor
			e.folds.label(b)
			// Each frame draws the whole line, since the screen draws it again under every new piece of output.
			_ = b.Out.Flush()
			tty.frame.Reset()
			b.ResetViewStart()
			b.RepaintLastLine()
		},
	}
	var ended error
	bind := func(key keys.Code, do func(*readline.Buffer)) {
		editor.BindKey(key, readline.AnonymousCommand(func(_ context.Context, b *readline.Buffer) readline.Result {
			do(b)
			if ended != nil {
				return readline.INTR
			}
			return readline.CONTINUE
		}))
	}
	bind(pasteBegins, e.paste)
	bind(keyNewLine, func(b *readline.Buffer) { b.InsertAndRepaint("\n") })
	bind(keys.CtrlI, e.complete)
	bind(keys.CtrlL, func(*readline.Buffer) { e.streams.Err.screen.clear() })
	bind(keys.CtrlC, func(*readline.Buffer) { ended = errCtrlC })
	bind(keys.Escape, func(*readline.Buffer) { ended = errEscape })
	bind(keyUnknown, func(*readline.Buffer) {})
	bind(keys.CtrlG, func(*readline.Buffer) {})
	editor.BindKey(keys.CtrlJ, readline.CmdAcceptLine)

	line, err := editor.ReadLine(ctx)
	if ended != nil {
		return "", ended
	} else if err != nil {
		return "", err
	}
	e.line, e.cursor = "", 0
	message := strings.TrimRightFunc(e.folds.unfold(line), unicode.IsSpace)
	if message != "" && (len(e.history) == 0 || e.history[len(e.history)-1] != line) {
		e.history = append(e.history, line)
	}
	return message, nil
}

// editorTTY is the terminal as the library sees it. What the library draws goes into frame, and is shown when it waits for a key.
type editorTTY struct {
	editor   *lineEditor
	ctx      context.Context
	patience time.Duration
	frame    strings.Builder
	begun    bool
	failure  error
}

func (t *editorTTY) IsOpen() bool              { return true }
func (t *editorTTY) Open(func(int, int)) error { return nil }
func (t *editorTTY) Close() error              { return nil }

func (t *editorTTY) Size() (width, height int, err error) {
	return max(t.editor.streams.Err.Width(), 10), 1, nil
}

func (t *editorTTY) GetKey() (key string, err error) {
	if t.failure != nil {
		return "", t.failure
	}
	if !t.begun {
		// A key that does nothing has the first frame drawn like any other.
		t.begun = true
		return keyUnknown, nil
	}
	e := t.editor
	e.show(t.frame.String(), e.note)
	if t.patience > 0 && e.line == "" {
		key, t.failure = e.streams.keyboard.within(t.ctx, t.patience)
	} else {
		key, t.failure = e.streams.keyboard.next(t.ctx)
	}
	if key == "" && t.failure == nil {
		t.failure = errQuiet
	}
	if t.failure != nil {
		// This key ends a search of the history, which would print the error.
		return keys.CtrlG, nil
	}
	e.note = ""
	return key, nil
}

func (e *lineEditor) paste(b *readline.Buffer) {
	if inserted, ok := e.folds.add(b.String(), e.streams.keyboard.textOf(pasteBegins)); ok {
		b.InsertAndRepaint(inserted)
	} else {
		e.note = tooLongAPaste
	}
}

// append adds text at the end of the line, as if it had been pasted.
func (e *lineEditor) append(text string) {
	if inserted, ok := e.folds.add(e.line, text); !ok {
		e.note = tooLongAPaste
	} else if text != "" {
		e.line += inserted
		e.cursor = len(e.line) // which the library cuts down to the number of characters
	}
}

func (e *lineEditor) complete(b *readline.Buffer) {
	const mostListed = 30
	if e.completions == nil {
		return
	}
	start := b.Cursor
	for start > 0 && strings.TrimSpace(b.SubString(start-1, start)) != "" {
		start--
	}
	word := b.SubString(start, b.Cursor)
	options := e.completions(word, start == 0)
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
			common = `@"` + strings.TrimPrefix(common, "@") + `"`
		}
		b.ReplaceAndRepaint(start, common+" ")
	case len(common) > len(word) && !strings.Contains(common, " "):
		b.ReplaceAndRepaint(start, common)
	case len(options) > mostListed:
		e.note = fmt.Sprintf("%s  and %d more", strings.Join(options[:mostListed], "  "), len(options)-mostListed)
	default:
		e.note = strings.Join(options, "  ")
	}
}
