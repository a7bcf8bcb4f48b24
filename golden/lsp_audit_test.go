package golden

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/audit"
	"localagent/golden/fakeeditor"
)

// auditTrail is the log without what must differ: times, ids, and which front end asked how.
func (w *lspWorkspace) auditTrail(people ...string) (trail []string) {
	raw, _ := os.ReadFile(filepath.Join(w.work, "data", "audit", "audit.jsonl"))
	for line := range strings.Lines(string(raw)) {
		var r audit.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			w.Fatal(err)
		}
		if r.Operation == "project.approve" {
			continue
		}
		for i, action := range r.Actions {
			if action.Kind == "model" || action.Kind == "state.write" {
				r.Actions[i].Target = "one with a port or an id"
			} else if strings.HasSuffix(action.Target, "/b.txt") {
				r.Actions[i].Target = "outside"
			}
		}
		if slices.Contains(people, r.Origin) {
			r.Origin = "person"
		}
		trail = append(trail, fmt.Sprint(r.Origin, r.Run != "", " ", r.Operation, " ", r.Phase, r.Actions,
			strings.Replace(r.Answer, "flag", "once", 1), r.Change != "", r.Intent, " ", r.Outcome))
	}
	return trail
}

func TestTheCommandLineAndAnEditorLeaveTheSameAuditRecords(t *testing.T) {
	t.Parallel()
	// In a command line, ID is the last proposal's id; an editor's id argument is filled likewise.
	scenario := []struct {
		line, command string
		args          lspObject
		code          string
	}{
		{"change propose a.txt --old a --new b", "propose", lspObject{"uri": "a.txt", "old": "a", "new": "b"}, ""},
		{"change apply ID --yes", "apply", lspObject{"id": ""}, ""},
		{"change undo ID --yes", "undo", lspObject{"id": ""}, ""},
		{"change propose a.txt --old a --new c", "propose", lspObject{"uri": "a.txt", "old": "a", "new": "c"}, ""},
		{"change reject ID", "reject", lspObject{"id": ""}, ""},
		{"change apply ID --yes", "apply", lspObject{"id": ""}, "invalid_input"},
		{"change propose .env --old 1 --new 2", "propose", lspObject{"uri": ".env", "old": "1", "new": "2"}, "denied"},
		{"change propose ../b.txt --old 1 --new 2", "propose", lspObject{"uri": "../b.txt", "old": "1", "new": "2"}, "denied"},
		{"command run test --yes", "runCommand", lspObject{"name": "test"}, ""},
		{"git checkpoint -m First --yes", "checkpoint", lspObject{"message": "First"}, ""},
		{"run look", "run", lspObject{"task": "look"}, ""},
		{"workflow run look", "runWorkflow", lspObject{"name": "look"}, ""},
		{"stop", "stop", lspObject{}, ""},
		{"command run test --yes", "runCommand", lspObject{"name": "test"}, "stopped"},
		{"run look", "run", lspObject{"task": "look"}, "stopped"},
	}
	workspace := func() *lspWorkspace {
		w := newLSPWorkspace(t, map[string]string{
			"a.txt": "a\n", ".env": "KEY=1\n", ".localagent/commands.toml": "[test]\nrun = ['git', '--version']\n",
			".localagent/workflows/look.toml": "[[step]]\ntool = 'read_file'\nargs = { path = 'a.txt' }\n",
		}, "call read_file {\"path\": \"a.txt\"}\nand read_file {\"path\": \".env\"}\nsay It says a.")
		w.git("init", "--initial-branch", "main")
		return w
	}
	byLine, byEditor, byAgent := workspace(), workspace(), workspace()
	client := byAgent.acpClient(nil).start()
	editor, _ := byEditor.editor(fakeeditor.Options{})
	editor.Open("a.txt")
	var lineID, editorID, agentID any
	for _, step := range scenario {
		result, code := byLine.try(strings.Fields(strings.Replace(step.line, "ID", fmt.Sprint(lineID), 1))...)
		if code != step.code {
			t.Fatalf("%s: %q", step.line, code)
		}
		// ACP has only tasks, so the command line takes its other steps.
		if step.command == "run" {
			_, got := client.prompt(step.args["task"].(string))
			if got != code {
				t.Fatalf("%s over ACP: %q", step.line, got)
			}
		} else {
			answer, _ := byAgent.try(strings.Fields(strings.Replace(step.line, "ID", fmt.Sprint(agentID), 1))...)
			if step.command == "propose" && code == "" {
				agentID = answer["id"]
			}
		}
		if name, ok := step.args["uri"].(string); ok {
			step.args["uri"] = editor.URI(name)
		} else if step.args["id"] != nil {
			step.args["id"] = editorID
		}
		if code != "" {
			editor.Fails(code, step.command, step.args)
		} else if answer := editor.Execute(step.command, step.args); step.command == "propose" {
			lineID, editorID = result["id"], answer["id"]
		}
	}
	want := byLine.auditTrail("cli")
	for protocol, got := range map[string][]string{"LSP": byEditor.auditTrail("editor"), "ACP": byAgent.auditTrail("cli", "editor")} {
		if difference := cmp.Diff(want, got); difference != "" || len(want) < len(scenario) {
			t.Errorf("%d records (-command line +%s):\n%s", len(want), protocol, difference)
		}
	}
}

func TestAnAnswerLeavesTheSameAuditRecordsOverLSPAndACP(t *testing.T) {
	t.Parallel()
	workspace := func() *lspWorkspace {
		return newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, readAndEdit+"say Done.")
	}
	byLSP, byACP := workspace(), workspace()
	editor, _ := byLSP.editor(fakeeditor.Options{})
	editor.Execute("run", lspObject{"task": "change it"})
	byACP.acpClient(nil).start().says("change it")
	byACP.holds("a.txt", "b\n")
	if difference := cmp.Diff(byLSP.auditTrail("editor"), byACP.auditTrail("editor")); difference != "" {
		t.Errorf("-LSP +ACP:\n%s", difference)
	}
}
