package shelltext

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestACommandLineIsSplitAsItsSystemWould(t *testing.T) {
	for _, test := range []struct {
		line    string
		windows bool
		want    []string
	}{
		{"code  --wait", false, []string{"code", "--wait"}},
		{`/my\ bin/emacs -a '' "$HOME"`, false, []string{"/my bin/emacs", "-a", "", "$HOME"}},
		{`"C:\Program Files\Notepad++\notepad++.exe" -multiInst`, true, []string{`C:\Program Files\Notepad++\notepad++.exe`, "-multiInst"}},
		{`'C:/Program Files/subl.exe' -w`, true, []string{"C:/Program Files/subl.exe", "-w"}},
		{`C:\Users\O'Neil\vim.exe -f`, true, []string{`C:\Users\O'Neil\vim.exe`, "-f"}},
	} {
		got, err := Words(test.line, test.windows)
		if difference := cmp.Diff(test.want, got); difference != "" || err != nil {
			t.Errorf("%s: %v %s", test.line, err, difference)
		}
	}
	if words, err := Words("vi | cat", false); err == nil {
		t.Errorf("a pipeline gives %q", words)
	}
}

func TestCommandsAreFoundWhereverTheyStand(t *testing.T) {
	for _, script := range []string{
		"if ./check -v; then a; fi", "for f in a; do ./check -v; done", "! ./check -v", "f() { ./check -v; }",
		`x="$(./check -v)"`, `sh -c 'a && ./check -v'`, "sh <<E\n./check -v\nE", "$(Q)./check -v", "if ($x) {\n./check -v\n}",
	} {
		if got := Commands(script); !slices.ContainsFunc(got, func(words []string) bool { return slices.Equal(words, []string{"./check", "-v"}) }) {
			t.Errorf("%q gives %q", script, got)
		}
	}
}

func FuzzAnyTextGivesWholeWords(f *testing.F) {
	f.Add("a=(b 'c d') `e \\`f\\`` <<E # g\n${h:-$(i)}\nE")
	f.Fuzz(func(t *testing.T, script string) {
		for _, words := range Commands(script) {
			if len(words) == 0 || slices.Contains(words, "") {
				t.Errorf("%q gives %q", script, words)
			}
		}
	})
}

func FuzzQuotedWordsComeBackWhole(f *testing.F) {
	f.Add(`a\ "b"`, "$HOME\n'")
	f.Fuzz(func(t *testing.T, first, second string) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) || strings.ContainsAny(first+second, "\x00\r\U0010fffc\U0010fffd") {
			return
		}
		quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
		line := " " + quote(first) + "\t " + quote(second)
		if got, err := Words(line, false); !slices.Equal(got, []string{first, second}) {
			t.Errorf("%q gives %q, %v", line, got, err)
		}
	})
}
