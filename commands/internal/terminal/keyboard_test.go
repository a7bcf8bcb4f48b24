package terminal

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// keysOf feeds reads to a keyboard, and returns the keys that each completes.
func keysOf(t *testing.T, count int, reads ...string) (keys []string) {
	t.Helper()
	in, typed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	go func() {
		defer typed.Close()
		for _, read := range reads {
			_, _ = typed.WriteString(read)
			time.Sleep(2 * time.Millisecond)
		}
	}()
	k := &keyboard{streams: &Streams{In: in}, ctx: t.Context()}
	for range count {
		key, err := keyNormalizer{k}.GetKey()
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
