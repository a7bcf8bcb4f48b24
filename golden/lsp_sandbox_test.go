package golden

import (
	"fmt"
	"strings"
	"testing"

	"localagent/golden/fakeeditor"
)

func TestAnEditorsSandboxHasTheUnsavedTextAndItsWorkGoesToTheBuffer(t *testing.T) {
	t.Parallel()
	const script = `window 100000
call edit_file {"path":"a.txt","old":"1\n2","new":"x\n2"}
call read_file {"path":"a.txt"}
say Finished.
`
	w := newLSPWorkspace(t, map[string]string{"a.txt": tenLines}, script+script)
	editor, _ := w.editor(fakeeditor.Options{})
	editor.Open("a.txt")
	editor.Type("a.txt", "5", "typed")
	typed := editor.Text("a.txt")

	// Closing the message keeps the work.
	editor.Person(func(fakeeditor.Question) string { return "" })
	editor.Fails("needs_confirmation", "run", lspObject{"task": "Do it.", "sandbox": true})
	if listed := fmt.Sprint(w.cli("change", "list")); !strings.Contains(listed, "pending") || editor.Text("a.txt") != typed {
		t.Fatalf("The buffer holds %q, and the changes are: %s", editor.Text("a.txt"), listed)
	}

	var firsts []string
	editor.Person(func(q fakeeditor.Question) string {
		firsts = append(firsts, q.Actions[0].Title)
		return q.Actions[0].Title
	})
	editor.Execute("run", lspObject{"task": "Do it."})
	if got := strings.Join(firsts, ", "); got != "Go on in a sandbox, Yes" {
		t.Errorf("The first choices were: %s", got)
	}
	if read := string(w.model.Requests()[5]); !strings.Contains(read, "typed") {
		t.Errorf("The model read: %s", read)
	}
	if got := editor.Text("a.txt"); got != "x"+typed[1:] {
		t.Errorf("The buffer holds %q.", got)
	}
	w.holds("a.txt", tenLines)
}
