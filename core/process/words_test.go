package process

import (
	"testing"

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
		if difference := cmp.Diff(test.want, Words(test.line, test.windows)); difference != "" {
			t.Errorf("%s: %s", test.line, difference)
		}
	}
}
