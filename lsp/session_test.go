package lsp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/location"
	"localagent/golden/fakeeditor"
	"localagent/lsp/internal/wire"
)

func titles(commands []fakeeditor.Command) (all []string) {
	for _, command := range commands {
		all = append(all, strings.Fields(command.Title)[0])
	}
	return all
}

func TestAPendingChangeShowsOnItsLinesAndFollowsThem(t *testing.T) {
	d := sit(t, map[string]string{"a.txt": "one\n  two\nthree\n"})
	d.Open("a.txt")
	d.inTerminal("change.propose", object{"path": "a.txt", "old": "two", "new": "2"})
	cursor := func(line int) fakeeditor.Range {
		return fakeeditor.Range{Start: fakeeditor.Position{Line: line}, End: fakeeditor.Position{Line: line}}
	}
	shown := d.AwaitDiagnostic("a.txt", "-  two\n+  2").Range
	var lenses []struct{ Command fakeeditor.Command }
	d.Request("textDocument/codeLens", object{"textDocument": object{"uri": d.URI("a.txt")}}, &lenses)
	got := []any{fmt.Sprint(shown), titles(d.Actions("a.txt", cursor(0))), titles(d.Actions("a.txt", cursor(1))), len(lenses), tokenOf(lenses[0].Command)}
	if difference := cmp.Diff([]any{"{{1 2} {1 5}}", []string(nil), []string{"Apply", "Reject", "Show"}, 3, nil}, got); difference != "" {
		t.Error(difference)
	}

	d.Choose(d.Action("a.txt", cursor(1), "Show"))
	var opened struct{ URI string }
	_ = json.Unmarshal([]byte(d.Said("window/showDocument")), &opened)
	path, _ := location.Here.Path(opened.URI)
	if diff, _ := os.ReadFile(path); !strings.Contains(string(diff), "-  two\n+  2\n") {
		t.Errorf("The diff is %q.", diff)
	}

	d.Type("a.txt", "one", "zero\none")
	d.AwaitDiagnostic("a.txt", "Stale")
	if got := titles(d.Actions("a.txt", cursor(2))); !slices.Equal(got, []string{"Reject", "Show"}) {
		t.Errorf("A stale change offers %v.", got)
	}
	d.Type("a.txt", "zero\n", "")
	d.Await("the change to fit again", func() bool { return strings.HasPrefix(d.Diagnostics("a.txt")[0].Message, "Change") })
	d.Choose(d.Action("a.txt", cursor(1), "Apply"))
	d.AwaitDiagnostic("a.txt", "")
}

func TestAFileEditedOnDiskMakesItsChangeStale(t *testing.T) {
	d := sit(t, three())
	d.proposeAll("a")
	if err := os.WriteFile(d.Path("a.txt"), []byte("other\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	d.AwaitDiagnostic("a.txt", "Stale")
}

func TestActionsOnASelectionBecomeTasks(t *testing.T) {
	d := connect(t, three(), "say Nothing to do.\n"+editA, fakeeditor.Options{})
	d.Initialise().Open("a.txt")
	var fixes []struct{ Command fakeeditor.Command }
	d.Request("textDocument/codeAction", object{"textDocument": object{"uri": d.URI("a.txt")}, "range": fakeeditor.Lines(1, 1), "context": object{
		"only": []string{"quickfix"}, "diagnostics": []object{{"range": fakeeditor.Lines(1, 1), "message": "a is undefined", "code": 7}},
	}}, &fixes)
	if len(fixes) != 1 {
		t.Fatalf("The fixes are %v.", fixes)
	}
	d.Choose(fixes[0].Command)
	if sent := string(d.model.Requests()[0]); !strings.Contains(sent, "a is undefined") {
		t.Errorf("The model got %s.", sent)
	}
	if got := titles(d.Actions("a.txt", fakeeditor.Lines(1, 1))); !slices.Equal(got, []string{"Explain", "Refactor", "Write"}) {
		t.Errorf("A selection offers %v.", got)
	}
	d.Answer(d.Send("workspace/executeCommand", d.Action("a.txt", fakeeditor.Lines(1, 1), "Explain")))
	d.asked(0)
	d.inBuffer("a.txt", "a\n")
}

func TestARichClientGetsEventsPreviewsAndWholeTexts(t *testing.T) {
	d := connect(t, three(), editA, fakeeditor.Options{Rich: true})
	d.Initialise()
	first := d.Execute("run", object{"task": "shout", "stream": "s1"})
	d.AwaitSaid("localagent/event", `{"event":{"type":"tool_call","tool":"edit_file"`)
	d.AwaitSaid("localagent/event", `"stream":"s1"`)
	heard := d.Heard("")
	if at := slices.IndexFunc(heard, func(m string) bool { return strings.HasPrefix(m, "window/showMessageRequest") }); !strings.Contains(strings.Join(heard[:at], "\n"), `localagent/preview {"question":"Apply this change?"`) {
		t.Errorf("No preview came first: %v", heard)
	}
	id := first["changes"].([]any)[0]
	var listed struct{ Changes []object }
	var texts struct{ Files []object }
	d.Request("localagent/changes", object{}, &listed)
	d.Request("localagent/change", object{"id": id}, &texts)
	delete(listed.Changes[0], "time")
	want := []object{
		{"id": id, "status": "applied", "stale": false, "run": first["run"], "folder": d.URI(d.Folders[0]),
			"files": []any{object{"path": "a.txt", "uri": d.URI("a.txt"), "status": "modified", "added": 1.0, "removed": 1.0}}},
		{"path": "a.txt", "uri": d.URI("a.txt"), "status": "modified", "before": "a\n", "after": "A\n"},
	}
	if difference := cmp.Diff(want, append(listed.Changes, texts.Files...)); difference != "" {
		t.Error(difference)
	}

	d.Execute("run", object{"task": "and now?", "conversation": first["conversation"]})
	if sent := d.model.Requests(); !strings.Contains(string(sent[len(sent)-1]), "shout") {
		t.Error("The conversation did not go on.")
	}
}

func TestARunIsCancelledByItsRequestOrItsProgress(t *testing.T) {
	d := connect(t, three(), "say Thinking aloud\nstall", fakeeditor.Options{})
	d.Initialise()
	for round, cancel := range []func(request int64){
		func(request int64) { d.Notify("$/cancelRequest", object{"id": request}) },
		func(int64) {
			d.Notify("window/workDoneProgress/cancel", json.RawMessage(d.Heard("window/workDoneProgress/create")[1]))
		},
	} {
		running := d.Start("run", object{"task": "wait"})
		d.Await("the model", func() bool { return strings.Count(d.Said("$/progress"), "Waiting for") > round })
		d.Actions("a.txt", fakeeditor.Lines(1, 1))
		cancel(running)
		if answer := d.Answer(running); answer.Error == nil || answer.Error.Code != -32800 || answer.Error.Data.Result == nil {
			t.Fatalf("Got %+v.", answer)
		}
		if ends := strings.Count(d.Said("$/progress"), `"kind":"end"`); ends != round+1 {
			t.Errorf("%d progress bars ended.", ends)
		}
	}
}

func TestABadMessageGetsAnErrorAndTheServerLivesOn(t *testing.T) {
	d := sit(t, three())
	framed := func(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }
	for _, c := range []struct {
		sent, id string
		code     int
	}{
		{framed(`{"jsonrpc": "2.0", "id":`), "null", -32700},
		{framed(""), "null", -32700},
		{framed(strings.Repeat("[", 1<<20)), "null", -32700},
		{framed(`[1, 2]`), "null", -32600},
		{framed(`{"jsonrpc": "2.0", "id": "a", "method": 7}`), `"a"`, -32600},
		{framed(`{"jsonrpc": "2.0", "id": "b", "method": "nothing"}`), `"b"`, -32601},
		{framed(`{"jsonrpc": "2.0", "id": "c", "method": "textDocument/codeAction", "params": {"range": "x"}}`), `"c"`, -32602},
		{framed(`{"jsonrpc": "2.0", "id": "d", "method": "workspace/executeCommand", "params": {"command": "localagent.run", "arguments": [7]}}`), `"d"`, -32602},
		{framed(`{"jsonrpc": "2.0", "id": "e", "method": "initialize", "params": {}}`), `"e"`, -32600},
		{"Content-Length: minus\r\n\r\n", "null", -32700},
		{"Content-Type: text\r\n\r\n", "null", -32700},
		{"Content-Length: 5\r\n\r\n" + `{"jsonrpc": "2.0"}`, "null", -32700},
	} {
		d.Raw(c.sent)
		if answer := d.Answer(c.id); answer.Error == nil || answer.Error.Code != c.code || answer.Error.Data.Hint == "" {
			t.Errorf("%.80q: got %+v", c.sent, answer.Error)
		}
		d.Notify("textDocument/didChange", object{"contentChanges": 7})
		d.Notify("textDocument/didChange", object{"textDocument": object{"uri": d.URI("never opened")}})
		d.do("stop.status", nil)
	}
}

func TestLuasEmptyTableIsNoParameters(t *testing.T) {
	d := sit(t, three())
	d.propose("a.txt", "a", "b")
	var listed struct{ Changes []object }
	if d.Request("localagent/changes", []any{}, &listed); len(listed.Changes) != 1 {
		t.Errorf("The changes are %v.", listed)
	}
}

func TestAnOversizedMessageIsRefusedBeforeItArrives(t *testing.T) {
	d := sit(t, nil)
	const piece = 1 << 20
	d.Raw(fmt.Sprintf("Content-Length: %d\r\n\r\n", wire.MaxMessage+piece))
	if answer := d.Answer("null"); answer.Error.Data.Code != "too_large" {
		t.Errorf("Got %+v.", answer.Error)
	}
	for filler, left := strings.Repeat("x", piece), wire.MaxMessage+piece; left > 0; left -= piece {
		d.Raw(filler)
	}
	d.do("stop.status", nil)
}

func TestTheLifeCycleIsTheProtocols(t *testing.T) {
	d := connect(t, nil, "say Done.", fakeeditor.Options{})
	if answer := d.Answer(d.Send("localagent/changes", nil)); answer.Error == nil || answer.Error.Code != -32002 {
		t.Errorf("Before initialize: %+v", answer)
	}
	d.Initialise().Notify("exit", nil)
	if err := <-d.ended; err == nil {
		t.Error("An exit without shutdown counts as a success.")
	}
}
