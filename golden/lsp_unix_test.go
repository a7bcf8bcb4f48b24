//go:build unix

package golden

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"localagent/golden/fakeeditor"
)

// watchChildren makes the pipe "alive" beside a project, for a command to hold. It ends
// only when every process that holds it has ended.
func watchChildren(t *testing.T, project string) (awaitEnd func()) {
	pipe := filepath.Join(project, "..", "watch", "alive")
	if err := os.Mkdir(filepath.Dir(pipe), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		alive, err := os.Open(pipe)
		if err == nil {
			defer alive.Close()
			_, err = io.ReadAll(alive)
		}
		ended <- err
	}()
	return func() {
		select {
		case err := <-ended:
			if err != nil {
				t.Error(err)
			}
		case <-time.After(time.Minute):
			t.Error("A child lives on.")
		}
	}
}

func TestTheServerAndItsChildrenEndWhenTheEditorGoesAway(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{
		".localagent/commands.toml": "[test]\nrun = ['sh', '-c', 'exec 3>../watch/alive; sleep 600 & echo started; wait']\nwritable = ['../watch']\n",
	}, "say Unused.")
	awaitEnd := watchChildren(t, w.root)
	editor, wait := w.editor(fakeeditor.Options{})
	editor.Start("runCommand", lspObject{"name": "test"})
	editor.AwaitSaid("window/logMessage", "started")
	editor.Vanish()
	if err := wait(); err != nil {
		t.Error(err)
	}
	awaitEnd()
}

func TestAFolderReachedThroughALinkKeepsTheEditorsSpelling(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n", "b.txt": "b\n"}, "say Unused.")
	link := filepath.Join(w.work, "link")
	if err := os.Symlink(w.root, link); err != nil {
		t.Fatal(err)
	}
	w.root = link
	editor, _ := w.editor(fakeeditor.Options{})
	editor.Open("a.txt")
	for _, name := range []string{"a", "b"} {
		w.cli("change", "propose", name+".txt", "--old", name, "--new", "new")
		editor.AwaitDiagnostic(name+".txt", "+new")
		editor.Choose(editor.Action(name+".txt", fakeeditor.Lines(1, 1), "Apply"))
	}
	if got := editor.Text("a.txt"); got != "new\n" {
		t.Errorf("The buffer holds %q.", got)
	}
	w.holds("a.txt", "a\n")
	w.holds("b.txt", "new\n")
}
