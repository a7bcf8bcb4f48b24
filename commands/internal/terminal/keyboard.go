package terminal

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nyaosorg/go-readline-ny"
	"github.com/nyaosorg/go-readline-ny/keys"
	"golang.org/x/term"
)

const (
	pasteBegins, pasteEnds = "\x1b[200~", "\x1b[201~"
	// keyNewLine is Alt+Enter, which the line editor takes as a line break.
	keyNewLine = "\x1b\r"
	// pasteGap is far less than the time between two keys that a person presses.
	pasteGap = 20 * time.Millisecond
)

// keyboard cuts a raw terminal's input into keys for the line editor. It reads
// only while a key is wanted, so the next prompt has standard input to itself.
type keyboard struct {
	streams *Streams
	ctx     context.Context
	pending string
	// pasted is the text that the key pasteBegins stands for.
	pasted string
	// lastBurst is when text last came in a burst that only a paste explains.
	lastBurst time.Time
}

func (k *keyboard) IsOpen() bool              { return true }
func (k *keyboard) Open(func(int, int)) error { return nil }
func (k *keyboard) Close() error              { return nil }

func (k *keyboard) Size() (width, height int, err error) {
	_, height, _ = term.GetSize(int(k.streams.Err.File.Fd()))
	return max(k.streams.Err.Width(), 10), height, nil
}

// read returns what has been typed. When ctx ends, so does the program.
func (k *keyboard) read() (string, error) {
	buffer, n := make([]byte, 64<<10), 0
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = k.streams.In.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return string(buffer[:n]), err
	case <-k.ctx.Done():
		return "", context.Cause(k.ctx)
	}
}

func (k *keyboard) GetKey() (string, error) {
	for keyLength(k.pending) == 0 {
		chunk, err := k.read()
		if err != nil {
			return "", err
		}
		// If no escape sequence follows, this was the Escape key itself.
		if k.pending == "\x1b" && !strings.HasPrefix(chunk, "[") {
			k.pending = ""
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
		return key, k.readPaste()
	}
	return key, nil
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

func (k *keyboard) readPaste() error {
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
		chunk, err := k.read()
		if err != nil {
			return err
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

// keyNormalizer gives each key the one spelling that the editor knows.
type keyNormalizer struct{ *keyboard }

func (p keyNormalizer) GetKey() (string, error) {
	key, err := p.keyboard.GetKey()
	switch key {
	case "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\x1bOH", "\x1bOF":
		return "\x1b[" + key[2:], err
	case "\x1b[1~", "\x1b[7~":
		return keys.Home, err
	case "\x1b[4~", "\x1b[8~":
		return keys.End, err
	case "\x1b[1;3D":
		return keys.CtrlLeft, err
	case "\x1b[1;3C":
		return keys.CtrlRight, err
	case "\x1b\x7f":
		return keys.AltBackspace, err
	case pasteBegins, keyNewLine, keys.CtrlI, keys.CtrlJ:
		return key, err
	}
	_, bound := readline.GlobalKeyMap.Lookup(keys.Code(key))
	printable := !strings.ContainsFunc(key, unicode.IsControl) && utf8.ValidString(key)
	if !bound && !printable {
		return keyUnknown, err
	}
	return key, err
}
