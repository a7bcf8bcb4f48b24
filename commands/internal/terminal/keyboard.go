package terminal

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nyaosorg/go-readline-ny"
	"github.com/nyaosorg/go-readline-ny/keys"
)

const (
	pasteBegins, pasteEnds = "\x1b[200~", "\x1b[201~"
	// keyNewLine is Alt+Enter, which the line editor takes as a line break.
	keyNewLine = "\x1b\r"
	// pasteGap is far less than the time between two keys that a person presses.
	pasteGap = 20 * time.Millisecond
	// pastePatience is how long the rest of a paste is waited for, and escapeGap the rest of an escape sequence.
	pastePatience, escapeGap = 10 * time.Second, 100 * time.Millisecond
)

// keyboard cuts a raw terminal's input into keys. It reads only while a key is
// wanted, so that another program can have the terminal in between.
type keyboard struct {
	// read returns what has been typed, or "" if nothing is within the wait.
	read    func(ctx context.Context, wait time.Duration) (string, error)
	pending string
	// pasted is the text that the key pasteBegins stands for.
	pasted string
	// lastBurst is when text last came in a burst that only a paste explains.
	lastBurst time.Time
}

// next waits for a key, and gives it the one spelling that the editor knows.
func (k *keyboard) next(ctx context.Context) (key string, err error) {
	for key == "" && err == nil {
		key, err = k.within(ctx, time.Hour)
	}
	return key, err
}

// within is next, but returns "" if no key comes within the wait.
func (k *keyboard) within(ctx context.Context, wait time.Duration) (string, error) {
	for keyLength(k.pending) == 0 {
		if k.pending == keys.Escape {
			wait = escapeGap
		}
		chunk, err := k.read(ctx, wait)
		switch {
		case err != nil:
			return "", err
		case k.pending == keys.Escape && !strings.HasPrefix(chunk, "["):
			// No escape sequence follows, so this was the Escape key itself.
			k.pending = chunk
			return keys.Escape, nil
		case chunk == "":
			return "", nil
		}
		chunk = k.pending + chunk
		switch {
		case k.isBurst(chunk):
			// What is cut off at the end waits for the rest of the paste.
			whole := len(chunk)
			for i := max(whole-utf8.UTFMax, 0); i < whole; i++ {
				if !utf8.FullRuneInString(chunk[i:]) {
					whole = i
				}
			}
			k.pasted, k.pending, k.lastBurst = chunk[:whole], chunk[whole:], time.Now()
			return pasteBegins, nil
		case chunk == "\n":
			// Ctrl+J or Ctrl+Enter. After other text it is an Enter that was typed ahead.
			return keyNewLine, nil
		}
		k.pending = chunk
	}
	key := k.pending[:keyLength(k.pending)]
	k.pending = k.pending[len(key):]
	if key == pasteBegins {
		// Were a paste left half read, the line breaks in its rest would count as Enter.
		return key, k.readPaste(context.WithoutCancel(ctx))
	}
	return normalise(key), nil
}

// drain returns the text that was typed and not yet read, without its other keys.
func (k *keyboard) drain(ctx context.Context) (string, error) {
	var typed strings.Builder
	for {
		key, err := k.within(ctx, 0)
		if key == "" || err != nil {
			return typed.String(), err
		}
		if typed.Len() <= MaxLine {
			typed.WriteString(k.textOf(key))
		}
	}
}

// textOf is the text that a key or a paste stands for, if any.
func (k *keyboard) textOf(key string) string {
	if key == pasteBegins {
		return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(k.pasted, "\ufffd"))
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return ""
	}
	return key
}

// isBurst recognises a paste on a console that does not bracket it, as the
// classic one on Windows: plain text that goes on after a line break.
func (k *keyboard) isBurst(chunk string) bool {
	const moreThanTyped = 512
	if strings.ContainsFunc(chunk, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return false
	}
	return strings.ContainsAny(strings.Trim(chunk, "\r\n"), "\r\n") || len(chunk) > moreThanTyped || time.Since(k.lastBurst) < pasteGap
}

func (k *keyboard) readPaste(ctx context.Context) error {
	var paste strings.Builder
	for {
		if text, rest, ended := strings.Cut(k.pending, pasteEnds); ended {
			k.pasted, k.pending = paste.String()+text, rest
			return nil
		}
		// The end mark may be cut in two. Past the limit, only the end is looked for.
		settled := max(len(k.pending)-len(pasteEnds), 0)
		if paste.Len() <= MaxLine {
			paste.WriteString(k.pending[:settled])
		}
		chunk, err := k.read(ctx, pastePatience)
		if err != nil {
			return err
		}
		if chunk == "" {
			chunk = pasteEnds
		}
		k.pending = k.pending[settled:] + chunk
	}
}

// keyLength is the size of the first key in typed, or 0 while that is incomplete.
func keyLength(typed string) int {
	switch {
	case !utf8.FullRuneInString(typed), typed == "\x1b", typed == "\x1bO":
		return 0
	case strings.HasPrefix(typed, "\x1b["):
		if end := strings.IndexFunc(typed[2:], func(r rune) bool { return r < ' ' || r > '?' }); end >= 0 {
			return end + 3
		}
		return 0
	case strings.HasPrefix(typed, "\x1bO"):
		return 3
	case strings.HasPrefix(typed, keys.Escape+keys.Left), strings.HasPrefix(typed, keys.Escape+keys.Right):
		return 4
	case strings.HasPrefix(typed, "\x1b\x1b"):
		return 1
	case typed[0] == '\x1b':
		return 2
	}
	_, size := utf8.DecodeRuneInString(typed)
	return size
}

// keyUnknown stands for every key that would otherwise be inserted as an escape sequence.
const keyUnknown = "\x00"

func normalise(key string) string {
	switch key {
	case "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\x1bOH", "\x1bOF":
		return "\x1b[" + key[2:]
	case "\x1b[1~", "\x1b[7~":
		return keys.Home
	case "\x1b[4~", "\x1b[8~":
		return keys.End
	case "\x1b[1;3D":
		return keys.CtrlLeft
	case "\x1b[1;3C":
		return keys.CtrlRight
	case "\x1b\x7f":
		return keys.AltBackspace
	case keys.Escape, keyNewLine, keys.CtrlG, keys.CtrlI, keys.CtrlJ:
		return key
	}
	_, bound := readline.GlobalKeyMap.Lookup(keys.Code(key))
	printable := !strings.ContainsFunc(key, unicode.IsControl) && utf8.ValidString(key)
	if !bound && !printable {
		return keyUnknown
	}
	return key
}
