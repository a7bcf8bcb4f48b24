package mcpserve

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core/changeset"
	"localagent/core/profile"
	"localagent/core/testbed"
	"localagent/policy"
)

const password = "q8Zr2LmX9vTb4KwP"

func mayEdit() []policy.Grant { return []policy.Grant{{Kind: policy.Write}, {Kind: policy.Delete}} }

func TestAClientHasNoMoreAuthorityThanAModel(t *testing.T) {
	c := connect(t, project(t, map[string]string{".env": "A=1\n", "a.txt": "a\n"}), setting{answer: yes, grants: mayEdit()})
	c.expect("denied", "read_file", object{"path": ".env"})
	c.expect("denied", "read_file", object{"path": "../outside"})
	c.expect("denied", "write_file", object{"path": ".localagent/commands.toml", "content": "x"})
	c.expect("denied", "move_file", object{"from": "a.txt", "to": ".git/hooks/pre-commit"})
	c.expect("denied", "change_propose", object{"patch": "--- /dev/null\n+++ b/.git/config\n@@ -0,0 +1 @@\n+x\n"})
	c.expect("usage", "read_file", object{"path": "a.txt", "yes": true})
	for _, name := range []string{"grant_add", "grant.add", "stop_release", "change_texts", "change_reject", "change.make"} {
		if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: name}); err == nil {
			t.Errorf("%s can be called.", name)
		}
	}
	if log, _ := os.ReadFile(c.person.Data.Path("audit/audit.jsonl")); strings.Count(string(log), `"origin":"mcp"`) != 5 {
		t.Errorf("The log is:\n%s", log)
	}
}

func TestAClientReachesOnlyItsOwnChanges(t *testing.T) {
	c := connect(t, project(t, map[string]string{"a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n"}), setting{answer: yes, grants: mayEdit()})
	own := c.expect("", "edit_file", edit("c.txt", "c", "own")).Change
	held := c.inTerminal("change.propose", edit("a.txt", "a", "held")).(*changeset.Outcome).ID
	applied := c.inTerminal("edit_file", edit("b.txt", "b", "mine")).(*changeset.Outcome).ID
	c.expect("denied", "change_apply", object{"id": held})
	c.expect("denied", "change_show", object{"id": held})
	c.expect("denied", "change_undo", object{"id": applied})
	if listed := c.expect("", "change_list", nil).Text; !strings.HasPrefix(listed, own.ID) || strings.Contains(listed, "\n") {
		t.Errorf("The changes are: %s", listed)
	}
	later := connect(t, c.person, setting{grants: mayEdit()})
	later.expect("denied", "change_undo", object{"id": own.ID})
	later.expect("not_found", "change_undo", object{"run": own.Run})
	c.expect("", "change_undo", nil)
	c.expect("not_found", "change_undo", nil)
	for name, content := range map[string]string{"a.txt": "a\n", "b.txt": "mine\n", "c.txt": "c\n"} {
		c.holds(name, content)
	}
}

func TestNoSecretReachesAClient(t *testing.T) {
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(keyLine+"\n", 8) + "-----END PRIVATE KEY-----\nlast\n"
	seen := make(chan string, 20)
	c := connect(t, project(t, map[string]string{"key.txt": key, "a.go": "package a\n\nvar password = \"" + password + "\"\n"}),
		setting{answer: func(form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			seen <- form.Message
			return yes(form)
		}})
	read := c.expect("", "read_file", object{"path": "a.go"}).Text
	placeholder := strings.Split(read, `"`)[1]
	bared := c.expect("", "change_propose", object{"path": "a.go", "content": "package a " + placeholder + "\n"})
	beside := c.expect("", "edit_file", edit("key.txt", "last", "changed"))
	testbed.WriteFiles(t, c.person.Project.Root, map[string]string{"key.txt": strings.Replace(key, "last", keyLine, 1)})
	for _, said := range []structuredResult{
		bared, beside,
		c.expect("", "change_show", object{"id": bared.Change.ID}),
		c.expect("", "change_show", object{"id": beside.Change.ID}),
		c.expect("needs_confirmation", "change_apply", object{"id": bared.Change.ID}),
		c.expect("", "search_text", object{"pattern": "password"}),
		c.expect("conflict", "change_undo", nil),
	} {
		seen <- said.Text
	}
	for close(seen); len(seen) > 0; {
		if text := <-seen; strings.Contains(text, password) || strings.Contains(text, keyLine) {
			t.Errorf("A secret is in:\n%s", text)
		}
	}
}

func TestNarrowingHidesToolsAndDeniesThem(t *testing.T) {
	const deletion = "--- a/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"
	for name, test := range map[string]struct {
		layer           policy.Layer
		tools, proposal string
	}{
		"read-only":          {profile.ReadOnly(), "list_files read_file search_text git_status git_diff git_log git_blame", "denied"},
		"a list for reading": {policy.Layer{Tools: []string{"read_file", "git.status"}}, "read_file git_status", "denied"},
		"edits and no files": {policy.Layer{Tools: []string{"edit_file"}}, "edit_file", "denied"},
		"no deleting": {policy.Layer{Tools: []string{"edit_file", "write_file"}},
			"edit_file write_file change_propose change_apply change_undo change_show change_list", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, project(t, map[string]string{"a.txt": "a\n"}), setting{grants: mayEdit(), narrowing: []policy.Layer{test.layer}})
			if got := c.toolNames(); got != test.tools {
				t.Errorf("The tools are: %s", got)
			}
			c.expect(test.proposal, "change_propose", edit("a.txt", "a", "b"))
			c.expect("denied", "change_propose", object{"patch": deletion})
			c.expect("denied", "delete_file", object{"path": "a.txt"})
		})
	}
}

func TestAToolThatIsCalledReadOnlyAsksForNoChange(t *testing.T) {
	c := connect(t, project(t, map[string]string{"a.txt": "a\n"}), setting{})
	id := c.expect("", "change_propose", edit("a.txt", "a", "b")).Change.ID
	tools, _ := toolsOf(c.person.Registry)
	for _, tool := range tools {
		if !tool.definition(nil).Annotations.ReadOnlyHint {
			continue
		}
		args := map[string]object{
			"read_file": {"path": "a.txt"}, "git_blame": {"path": "a.txt"}, "search_text": {"pattern": "a"}, "change_show": {"id": id},
		}[tool.name]
		decided, err := c.person.Foresee(t.Context(), tool.operation.Name, args)
		if err != nil {
			t.Errorf("%s: %v", tool.name, err)
		}
		for _, d := range decided {
			if d.Changes() {
				t.Errorf("%s would %s.", tool.name, d.Action)
			}
		}
	}
}

func TestConcurrentCallsEachGetTheirOwnAnswer(t *testing.T) {
	inEachEra(t, func(t *testing.T, revision string) {
		const count = 8
		var open, calls sync.WaitGroup
		open.Add(count)
		c := connect(t, project(t, nil), setting{revision: revision, answer: func(form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			open.Done()
			open.Wait()
			return accepted(object{"confirm": strings.Contains(form.Message, "+wanted")}), nil
		}})
		for i := range count {
			calls.Go(func() {
				name, content, code, want := fmt.Sprint(i), "wanted\n", "", "wanted\n"
				if i%2 == 1 {
					content, code, want = "unwanted\n", "declined", ""
				}
				c.expect(code, "write_file", object{"path": name, "content": content})
				c.holds(name, want)
			})
		}
		calls.Wait()
	})
}
