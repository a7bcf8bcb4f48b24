package terminal

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// script is a terminal that gives each read in turn. An empty one is a pause that outlasts the wait.
func script(reads ...string) func(context.Context, time.Duration) (string, error) {
	return func(context.Context, time.Duration) (read string, err error) {
		if len(reads) == 0 {
			return "", io.EOF
		}
		read, reads = reads[0], reads[1:]
		return read, nil
	}
}

// keysOf feeds reads to a keyboard, and returns the keys that each completes.
func keysOf(t *testing.T, count int, reads ...string) (keys []string) {
	t.Helper()
	k := &keyboard{read: script(reads...)}
	for range count {
		key, err := k.next(t.Context())
		if err != nil {
			t.Fatalf("after %q: %v", keys, err)
		}
		if key == pasteBegins {
			key = "paste:" + k.pasted
		}
		keys = append(keys, key)
	}
	return keys
}

func TestInputIsCutIntoKeysAndPastes(t *testing.T) {
	for name, test := range map[string]struct{ reads, want []string }{
		"a line that was typed ahead":  {[]string{"hi\n"}, []string{"h", "i", "\n"}},
		"Ctrl+J":                       {[]string{"\n"}, []string{keyNewLine}},
		"a character in two reads":     {[]string{"\xe6\x97", "\xa5x"}, []string{"日", "x"}},
		"an arrow in two reads":        {[]string{"\x1b", "[A"}, []string{"\x1b[A"}},
		"Escape alone":                 {[]string{"\x1b", "", "[", "\x1b", "a"}, []string{"\x1b", "[", "\x1b", "a"}},
		"Alt and an arrow":             {[]string{"\x1b\x1b[D"}, []string{"\x1b\x1b[D"}},
		"a paste with no end":          {[]string{"\x1b[200~a\r", "", "b"}, []string{"paste:a\r", "b"}},
		"other spellings":              {[]string{"\x1bOA\x1b[4~"}, []string{"\x1b[A", "\x1b[F"}},
		"a key with no meaning":        {[]string{"\x1b[24~a"}, []string{keyUnknown, "a"}},
		"a paste whose end is cut":     {[]string{"\x1b[200~a\r", "b\x1b[2", "01~\r"}, []string{"paste:a\rb", "\r"}},
		"a paste that is not marked":   {[]string{"one\rtwo\r"}, []string{"paste:one\rtwo\r"}},
		"an unmarked paste with CR LF": {[]string{"one\r\ntwo"}, []string{"paste:one\r\ntwo"}},
	} {
		t.Run(name, func(t *testing.T) {
			if difference := cmp.Diff(test.want, keysOf(t, len(test.want), test.reads...)); difference != "" {
				t.Error(difference)
			}
		})
	}
}
