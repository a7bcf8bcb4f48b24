package mcpserve

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core/testbed"
)

func TestAYesShowsTheDiffAndHoldsOnce(t *testing.T) {
	inEachEra(t, func(t *testing.T, revision string) {
		asked := make(chan string, 10)
		c := connect(t, project(t, map[string]string{"a.txt": "one\r\n"}), setting{revision: revision, answer: func(form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
			asked <- form.Message
			return accepted(object{"confirm": true, "always": true}), nil
		}})
		if got := c.InitializeResult().ProtocolVersion; got != revision {
			t.Fatalf("The revision is %s.", got)
		}
		id := c.expect("", "change_propose", edit("a.txt", "one", "two\u202e\n```")).Change.ID
		c.holds("a.txt", "one\r\n")
		c.expect("", "change_apply", object{"id": id})
		c.holds("a.txt", "two\u202e\r\n```\r\n")
		c.expect("", "change_undo", nil)
		c.holds("a.txt", "one\r\n")
		c.expect("", "edit_file", edit("a.txt", "one", "three"))
		if len(asked) != 3 {
			t.Errorf("There were %d questions.", len(asked))
		}
		if first := <-asked; !strings.HasSuffix(first, "a.txt (modified, +2 -1)\n@@ -1 +1,2 @@\n-one\n+two\\u202e\n+```\n````") {
			t.Errorf("The question is:\n%s", first)
		}
	})
}

func TestAnythingButAYesRefuses(t *testing.T) {
	for name, test := range map[string]struct {
		result       *mcp.ElicitResult
		code, status string
	}{
		"decline":                {&mcp.ElicitResult{Action: "decline"}, "declined", "rejected"},
		"a no in the form":       {accepted(object{"confirm": false, "reason": "Not that one."}), "declined", "rejected"},
		"decline that holds yes": {&mcp.ElicitResult{Action: "decline", Content: object{"confirm": true}}, "declined", "rejected"},
		"cancel":                 {&mcp.ElicitResult{Action: "cancel", Content: object{"confirm": true}}, "needs_confirmation", "pending"},
		"accept with no content": {accepted(nil), "needs_confirmation", "pending"},
		"text for a boolean":     {accepted(object{"confirm": "true"}), "needs_confirmation", "pending"},
		"an unknown action":      {&mcp.ElicitResult{Action: "always", Content: object{"confirm": true}}, "needs_confirmation", "pending"},
		"no answer":              {nil, "needs_confirmation", "pending"},
	} {
		t.Run(name, func(t *testing.T) {
			inEachEra(t, func(t *testing.T, revision string) {
				c := connect(t, project(t, map[string]string{"a.txt": "one\n"}), setting{revision: revision, byHand: true,
					answer: func(*mcp.ElicitParams) (*mcp.ElicitResult, error) {
						if test.result == nil {
							return nil, errors.New("broken")
						}
						return test.result, nil
					}})
				params := &mcp.CallToolParams{Name: "edit_file", Arguments: edit("a.txt", "one", "two")}
				result, said := c.send(params)
				if result.NeedsInput() {
					params.RequestState, params.InputResponses = result.RequestState, mcp.InputResponseMap{formName: test.result}
					if test.result == nil {
						params.InputResponses[formName] = &mcp.ElicitResult{}
					}
					_, said = c.send(params)
				}
				if string(said.Code) != test.code || strings.Contains(name, "form") && !strings.Contains(said.Text, "Not that one.") {
					t.Errorf("got %+v", said)
				}
				if listed := c.expect("", "change_list", nil).Text; !strings.Contains(listed, test.status) {
					t.Errorf("The changes are: %s", listed)
				}
				c.holds("a.txt", "one\n")
			})
		})
	}
}

func TestAChangeThatCannotBeAskedAboutWaitsForTheTerminal(t *testing.T) {
	for name, test := range map[string]struct {
		with    setting
		content string
	}{
		"the client cannot ask":     {setting{}, "new\n"},
		"the client is not trusted": {setting{answer: yes, Options: Options{NoElicitation: true}}, "new\n"},
		"the diff is too long":      {setting{answer: yes}, strings.Repeat("a long line\n", maxQuestionLength/10)},
		"masking would hide a part": {setting{answer: yes}, "password = \"" + password + "\"\n"},
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, project(t, nil), test.with)
			kept := c.expect("needs_confirmation", "write_file", object{"path": "a.txt", "content": test.content})
			if c.holds("a.txt", ""); !strings.Contains(kept.Text, "localagent change apply "+kept.Change.ID) {
				t.Error(kept.Text)
			}
			id := object{"id": kept.Change.ID}
			before := c.expect("", "change_show", id).Change.Status
			c.inTerminal("change.apply", id)
			c.holds("a.txt", test.content)
			if after := connect(t, c.person, setting{}).expect("", "change_show", id).Change.Status; before != "pending" || after != "applied" {
				t.Errorf("It went from %s to %s.", before, after)
			}
		})
	}
}

func TestWhatHappensWhileAQuestionIsOpenIsRechecked(t *testing.T) {
	for code, meanwhile := range map[string]func(*client){
		"stale":   func(c *client) { testbed.WriteFiles(c, c.person.Project.Root, map[string]string{"a.txt": "mine\n"}) },
		"stopped": func(c *client) { c.inTerminal("stop.engage", object{}) },
	} {
		inEachEra(t, func(t *testing.T, revision string) {
			self := make(chan *client, 1)
			c := connect(t, project(t, map[string]string{"a.txt": "one\n"}), setting{revision: revision, answer: func(form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
				meanwhile(<-self)
				return yes(form)
			}})
			self <- c
			c.expect(code, "edit_file", edit("a.txt", "one", "two"))
			if code == "stale" {
				c.holds("a.txt", "mine\n")
			} else {
				c.holds("a.txt", "one\n")
				c.expect("stopped", "read_file", object{"path": "a.txt"})
			}
		})
	}
}

func answering(asked *mcp.CallToolResult, name string, args object) *mcp.CallToolParams {
	return &mcp.CallToolParams{
		Name: name, Arguments: args, RequestState: asked.RequestState,
		InputResponses: mcp.InputResponseMap{formName: accepted(object{"confirm": true})},
	}
}

func TestAnAnswerIsGoodOnceAndOnlyForWhatWasShown(t *testing.T) {
	c := connect(t, project(t, map[string]string{"a.txt": "one\n"}), setting{answer: yes, byHand: true})
	other := edit("a.txt", "one", "swapped")
	if early, _ := c.send(answering(&mcp.CallToolResult{}, "edit_file", other)); !early.NeedsInput() {
		t.Error("An answer before its question counted.")
	}
	shown := edit("a.txt", "one", "shown")
	asked, _ := c.send(&mcp.CallToolParams{Name: "edit_file", Arguments: json.RawMessage(`{"path": "a.txt", "old": "one", "new": "\u0073hown"}`)})
	if again, _ := c.send(&mcp.CallToolParams{Name: "edit_file", Arguments: shown, RequestState: asked.RequestState}); !again.NeedsInput() {
		t.Error("A question was not repeated for a request without its answer.")
	}
	for i, test := range []struct {
		params *mcp.CallToolParams
		code   string
	}{
		{answering(&mcp.CallToolResult{RequestState: "made up"}, "edit_file", other), "stale"},
		{answering(asked, "delete_file", object{"path": "a.txt"}), "stale"},
		{answering(asked, "edit_file", other), "stale"},
		{answering(asked, "edit_file", shown), ""},
		{answering(asked, "edit_file", shown), "stale"},
	} {
		if _, said := c.send(test.params); string(said.Code) != test.code {
			t.Errorf("%d: %+v", i, said)
		}
	}
	c.holds("a.txt", "shown\n")
}

func TestAbandonedQuestionsMakeRoomForNewOnes(t *testing.T) {
	c := connect(t, project(t, nil), setting{answer: yes, byHand: true})
	var asked []*mcp.CallToolResult
	file := func(i int) object { return object{"path": fmt.Sprint(i), "content": "x"} }
	for i := range maxCalls + 1 {
		result, _ := c.send(&mcp.CallToolParams{Name: "write_file", Arguments: file(i)})
		asked = append(asked, result)
	}
	_, oldest := c.send(answering(asked[0], "write_file", file(0)))
	_, newest := c.send(answering(asked[maxCalls], "write_file", file(maxCalls)))
	if oldest.Code != "stale" || !newest.OK {
		t.Errorf("oldest: %+v, newest: %+v", oldest, newest)
	}
}
