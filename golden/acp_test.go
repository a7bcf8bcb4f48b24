package golden

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"localagent/core/location"
	"localagent/core/testbed"
	"localagent/golden/acpclient"
)

const readAndEdit = `call read_file {"path": "a.txt"}
call edit_file {"path": "a.txt", "old": "a", "new": "b"}
`

// acpEditor is an editor with the agent started for a workspace.
type acpEditor struct {
	*acpclient.Client
	w *lspWorkspace
}

// acpClient takes documents by their names in the project.
func (w *lspWorkspace) acpClient(documents map[string]string, flags ...string) acpEditor {
	var byPath map[string]string
	if documents != nil {
		byPath = map[string]string{}
	}
	for name, content := range documents {
		byPath[filepath.Join(w.root, name)] = content
	}
	agent := w.command(binary, append([]string{"acp"}, flags...)...)
	agent.Dir = w.work
	return acpEditor{acpclient.Start(w, agent, byPath), w}
}

func (e acpEditor) start(mcpServers ...lspObject) acpEditor {
	e.Initialise()
	e.NewSession(e.w.root, mcpServers...)
	return e
}

func (e acpEditor) send(words string, blocks ...lspObject) any {
	blocks = append([]lspObject{{"type": "text", "text": words}}, blocks...)
	return e.Send("session/prompt", lspObject{"sessionId": e.Session, "prompt": blocks})
}

// prompt returns why the turn ended, or the code of its error.
func (e acpEditor) prompt(words string, blocks ...lspObject) (stopReason any, code string) {
	answer := e.Wait(e.send(words, blocks...))
	return answer.Result["stopReason"], answer.Error.Data.Code
}

// says takes a turn that has to end well, and returns its text. Updates and Questions are then that turn's.
func (e acpEditor) says(words string, blocks ...lspObject) string {
	e.w.Helper()
	e.Updates, e.Questions = nil, nil
	if answer := e.Wait(e.send(words, blocks...)); answer.Result["stopReason"] != "end_turn" {
		e.w.Fatalf("%s: %+v", words, answer)
	}
	return e.Text("agent_message_chunk")
}

func (e acpEditor) setMode(mode string) {
	e.Request("session/set_mode", lspObject{"sessionId": e.Session, "modeId": mode})
}

// calls has the kind, title and status that each tool call ended with.
func (e acpEditor) calls() (ended []string) {
	for _, call := range e.Of("tool_call") {
		call = maps.Clone(call)
		for _, update := range e.Of("tool_call_update") {
			if update["toolCallId"] == call["toolCallId"] {
				maps.Copy(call, update)
			}
		}
		ended = append(ended, fmt.Sprintf("%v: %v: %v", call["kind"], call["title"], call["status"]))
	}
	return ended
}

func (e acpEditor) expectCalls(want ...string) {
	e.w.Helper()
	if got := e.calls(); !slices.Equal(got, want) {
		e.w.Errorf("calls: %q, want %q", got, want)
	}
}

// mentions checks a text, or the JSON of any other value.
func mentions(t testing.TB, value any, parts ...string) {
	t.Helper()
	got, isText := value.(string)
	if !isText {
		raw, _ := json.Marshal(value)
		got = string(raw)
	}
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in %.3000s", part, got)
		}
	}
}

func (w *lspWorkspace) lastRequest() string {
	requests := w.model.Requests()
	return string(requests[len(requests)-1])
}

func TestACPShowsATurnThenUndoesItAndLoadsItAgain(t *testing.T) {
	t.Parallel()
	const top = "1\n2\n3\n4\n5\n"
	w := newLSPWorkspace(t, map[string]string{"a.txt": top + "a\n"}, readAndEdit+`think Swap it.
call read_file {"path": ".env"}
say Done. ![x](http://example.com/x) <img src=//example.com/x>
say Steps:\n1. Read it.\n2. Change it.
say Still here.`)
	e := w.acpClient(nil).start()
	mentions(t, e.says("change it"), "Done. ![x] (http", `<img src\=`, "/undo")
	w.holds("a.txt", top+"b\n")
	mentions(t, e.Text("agent_thought_chunk"), "Swap it.")
	e.expectCalls("read: read_file a.txt: completed", "edit: edit_file a.txt: completed", "read: read_file .env: failed")
	path, _ := json.Marshal(filepath.Join(w.root, "a.txt"))
	mentions(t, e.Questions, `"oldText":"1\n2\n3\n4\n5\na\n"`, `"newText":"1\n2\n3\n4\n5\nb\n"`, `{"line":6,"path":`+string(path))
	mentions(t, e.Of("session_info_update"), "change it")

	e.says("/diff")
	mentions(t, e.Of("tool_call"), `"oldText":"3\n4\n5\na\n"`)
	e.says("/undo")
	w.holds("a.txt", top+"a\n")
	e.says("/plan do it better")
	mentions(t, e.Of("plan"), `"content":"Change it."`)
	if _, code := e.prompt("/udno"); code != "usage" {
		t.Errorf("a mistyped command gives %q", code)
	}
	e.Leave()

	again := w.acpClient(nil)
	again.Initialise()
	mentions(t, again.Request("session/list", lspObject{"cwd": w.root}), e.Session, "change it")
	load := lspObject{"sessionId": e.Session[:5], "cwd": w.root, "mcpServers": []any{}}
	if refusal := again.Wait(again.Send("session/load", load)).Error; refusal.Code != -32002 {
		t.Errorf("part of an id gives %+v", refusal)
	}
	again.Session, load["sessionId"] = e.Session, e.Session
	again.Request("session/load", load)
	if said := again.Text("user_message_chunk"); said != "change it"+"do it better" {
		t.Errorf("the person said %q", said)
	}
	mentions(t, again.Text("agent_message_chunk"), "Done.", "Change it.")
	again.expectCalls("read: read_file a.txt: completed", "edit: edit_file a.txt: completed", "read: read_file .env: failed")
	again.says("are you there")
	mentions(t, w.lastRequest(), "change it", "I undid")
}

func TestOverACPOnlyAnOfferedOptionConfirms(t *testing.T) {
	t.Parallel()
	decisions := []func(lspObject) lspObject{
		acpclient.Choose("no"), acpclient.Choose("flag"), acpclient.Choose("sandbox"),
		func(lspObject) lspObject { return lspObject{"approved": true} },
	}
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, strings.Repeat(readAndEdit+"say I may not.\n", len(decisions)))
	e := w.acpClient(nil).start()
	for _, e.Decide = range decisions {
		e.says("change it")
		e.expectCalls("read: read_file a.txt: completed", "edit: edit_file a.txt: failed")
		w.holds("a.txt", "a\n")
	}
}

func TestACPAsksAboutAProjectAndStartsNoneOfTheEditorsServers(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, "say Hello.")
	w.root = filepath.Join(w.work, "other")
	testbed.WriteFiles(t, w.root, map[string]string{"b.txt": ""})
	// If this were started, the stop would refuse the task.
	e := w.acpClient(nil).start(lspObject{"name": "tracker", "command": binary, "args": []string{"stop"}, "env": []any{}})
	e.Decide = acpclient.Choose("no")
	mentions(t, e.says("hello"), "MCP servers are not started: tracker", "You said no")
	if asked := len(w.model.Requests()); asked > 0 {
		t.Errorf("%d requests before the project was approved", asked)
	}
	e.Decide = acpclient.Choose("once")
	if said := e.says("hello"); said != "Hello." || len(e.Questions) != 1 {
		t.Errorf("%q after %v", said, e.Questions)
	}
}

func TestACPCancelsATurnWhereverItWaits(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, "say Thinking it over\\n\nstall\n"+strings.Repeat(readAndEdit, 4))
	e := w.acpClient(nil).start()
	cancelled := func(id any) {
		t.Helper()
		if answer := e.Wait(id); answer.Result["stopReason"] != "cancelled" {
			t.Fatalf("%+v", answer)
		}
	}
	asking := func() any {
		e.Updates, e.Questions = nil, nil
		id := e.send("change it")
		e.Until(func() bool { return e.Questions != nil })
		return id
	}
	streaming := e.send("think")
	e.Await("agent_message_chunk")
	e.Notify("session/cancel", lspObject{"sessionId": e.Session})
	cancelled(streaming)

	e.Decide = func(lspObject) lspObject { return lspObject{"outcome": lspObject{"outcome": "cancelled"}} }
	cancelled(asking())
	e.expectCalls("read: read_file a.txt: completed", "edit: edit_file a.txt: failed")

	e.Decide = func(lspObject) lspObject { return nil }
	id := asking()
	e.setMode("read-only")
	cancelled(id)

	e.setMode("ask")
	asking()
	e.Leave()
	w.holds("a.txt", "a\n")
}

func TestACPModesDenyOrDeferAnEdit(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, strings.Repeat(readAndEdit+"say That is all.\n", 2)+
		"say Steps:\\n1. Read it.\ncall write_file {\"path\": \"c.txt\", \"content\": \"c\"}\nsay That is all.")
	e := w.acpClient(nil, "--mode", "read-only").start()
	e.says("change it")
	if len(e.Questions) > 0 {
		t.Errorf("read-only asks %v", e.Questions)
	}
	w.holds("a.txt", "a\n")

	chosen := e.Request("session/set_config_option", lspObject{"sessionId": e.Session, "configId": "mode", "value": "sandbox"})
	mentions(t, chosen, `"currentValue":"sandbox"`)
	e.Decide = acpclient.Choose("unanswered")
	mentions(t, e.says("change it"), "/apply")
	if len(e.Questions) != 1 {
		t.Fatalf("a sandbox asks %v", e.Questions)
	}
	mentions(t, e.Questions, "sandbox's work", `"newText":"b\n"`, "Keep it for later")
	w.holds("a.txt", "a\n")
	e.setMode("read-only")
	mentions(t, e.says("/plan\nread it"), "Read it.")
	mentions(t, e.Of("plan"), "Read it.")
	e.setMode("sandbox")
	e.Decide = acpclient.Choose("once")
	e.says("/apply")
	w.holds("a.txt", "b\n")

	e.setMode("ask")
	e.says("add one")
	mentions(t, e.Questions, "write_file c.txt: Apply this change?")
}

func TestACPWorksOnTheEditorsUnsavedText(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{
		"a.txt": "a\r\n", "b.txt": "one\n", ".localagent/commands.toml": "[test]\nrun = ['localagent', '--version']\n",
	}, readAndEdit+`call read_file {"path": "b.txt"}
call edit_file {"path": "b.txt", "old": "one", "new": "two"}
call edit_file {"path": "b.txt", "old": "two", "new": "three"}
call run_command {"name": "test"}
say Done.
call edit_file {"path": "a.txt", "old": "b", "new": "c"}
say It went stale.`)
	// The editor never loads b.txt again, and leaves off its last line break.
	e := w.acpClient(map[string]string{"a.txt": "a\r\nunsent\r\n", "b.txt": "one"}).start()
	e.says("change them")
	mentions(t, w.lastRequest(), "unsent")
	mentions(t, e.Questions[len(e.Questions)-1]["toolCall"].(lspObject)["title"], "without the unsaved edits to a.txt.")
	a := filepath.Join(w.root, "a.txt")
	if got := e.Documents[a]; got != "b\r\nunsent\r\n" {
		t.Errorf("the document holds %q", got)
	}
	w.holds("a.txt", "a\r\n")
	w.holds("b.txt", "three\n")

	e.Decide = func(request lspObject) lspObject {
		e.Documents[a] = "typed while the question stood\r\n"
		return acpclient.Choose("once")(request)
	}
	e.says("once more")
	e.expectCalls("edit: edit_file a.txt: failed")
	mentions(t, e.Documents[a], "typed while")
	w.holds("a.txt", "a\r\n")
}

func TestAnACPSandboxStartsFromTheUnsavedTextOfAMentionedFile(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, readAndEdit+"say Done.")
	e := w.acpClient(map[string]string{"a.txt": "a\nunsent\n"}, "--mode", "sandbox").start()
	a := filepath.Join(w.root, "a.txt")
	e.says("change", lspObject{"type": "resource", "resource": lspObject{"uri": location.Here.URI(a), "text": "only an outline"}})
	mentions(t, w.lastRequest(), "unsent")
	if got := e.Documents[a]; got != "b\nunsent\n" {
		t.Errorf("the document holds %q", got)
	}
	w.holds("a.txt", "a\n")
}

func TestACPTakesImagesAndMentionsWithinThePolicy(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"C#/a.txt": "linked text\n", "b.txt": "b\n", ".env": "KEY=1\n"}, "vision\nsay I see.")
	uri := func(name string) string { return location.Here.URI(filepath.Join(w.root, name)) }
	embedded := func(uri, text string) lspObject {
		return lspObject{"type": "resource", "resource": lspObject{"uri": uri, "text": text}}
	}
	e := w.acpClient(nil).start()
	for want, block := range map[string]lspObject{
		"denied":        embedded(uri(".env")+"#L1:1", "KEY=1"),
		"invalid_input": {"type": "image", "mimeType": "image/png", "data": "?"},
		"usage":         {"type": "audio", "mimeType": "audio/wav", "data": ""},
	} {
		if _, code := e.prompt("look", block); code != want {
			t.Errorf("%v gives %q, want %q", block, code, want)
		}
	}
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 40))); err != nil {
		t.Fatal(err)
	}
	e.says("compare", lspObject{"type": "resource_link", "name": "a.txt", "uri": uri("C#/a.txt")},
		embedded(uri("b.txt")+"#L1:1", "selected text"),
		lspObject{"type": "image", "mimeType": "image/png", "data": base64.StdEncoding.EncodeToString(picture.Bytes())})
	mentions(t, w.lastRequest(), "linked text", "selected text", "compare C#/a.txt b.txt#L1:1", "data:image/")
}

func TestACPSaysWhenAnAttachedTextIsCut(t *testing.T) {
	t.Parallel()
	e := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, "say I see.").acpClient(nil).start()
	log := lspObject{"uri": "untitled:log", "text": strings.Repeat("a line of the log\n", 40_000)}
	mentions(t, e.says("look", lspObject{"type": "resource", "resource": log}), "only the start and end", "untitled:log")
}

func TestACPAnswersBadMessagesAndLivesOn(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, "say Hello.")
	e := w.acpClient(nil)
	refused := func(id any, want int) {
		t.Helper()
		if got := e.Wait(id).Error; got.Code != want || got.Message == "" {
			t.Errorf("%+v, want %d", got, want)
		}
	}
	inFolder := func(dir string) any { return e.Send("session/new", lspObject{"cwd": dir, "mcpServers": []any{}}) }
	refused(inFolder(w.root), -32602)
	e.start()
	e.Raw("{not JSON")
	refused(nil, -32700)
	refused(e.send(strings.Repeat("x", 10<<20)), -32600)
	refused(e.send(strings.Repeat("x", 2<<20)), -32602)
	refused(e.send(" "), -32602)
	refused(e.Send("session/prompt", lspObject{"sessionId": e.Session, "prompt": 1}), -32602)
	refused(e.Send("session/prompt", lspObject{"sessionId": "none", "prompt": []any{}}), -32002)
	refused(e.Send("session/set_mode", lspObject{"sessionId": e.Session, "modeId": "yolo"}), -32602)
	refused(e.Send("session/dance", lspObject{}), -32601)
	refused(inFolder("."), -32602)
	refused(inFolder(filepath.Join(w.work, "gone")), -32602)
	e.says("hello")
	e.Request("session/close", lspObject{"sessionId": e.Session})
	refused(e.send("hello"), -32002)
}

// acpx returns what that client prints when it is given one task.
func (w *lspWorkspace) acpx(t *testing.T, args ...string) string {
	node := testbed.Program(t, "node")
	script, _ := filepath.Abs(filepath.Join("testdata", "acp", "node_modules", "acpx", "dist", "cli.js"))
	if _, err := os.Stat(script); err != nil {
		testbed.Missing(t, "acpx is not installed: run npm ci in golden/testdata/acp")
	}
	output, _ := w.command(node, append([]string{script, "--agent", "localagent acp --todo"}, args...)...).CombinedOutput()
	return string(output)
}

func TestAcpxDoesATaskOnlyWhenItApproves(t *testing.T) {
	t.Parallel()
	// acpx reads this file as UTF-8, which it is not.
	const saved = "a\ncaf\xe9 cr\xe8me\n"
	w := newLSPWorkspace(t, map[string]string{
		"a.txt": saved, ".localagent/commands.toml": "[test]\nrun = ['localagent', '--version']\n",
	}, readAndEdit+"say I may not.\n"+`call todo {"steps": ["Edit it", "Test it"]}`+"\n"+readAndEdit+`call run_command {"name": "test"}
say All done.`)
	mentions(t, w.acpx(t, "--approve-reads", "exec", "change it"), "I may not.")
	w.holds("a.txt", saved)
	printed := w.acpx(t, "--approve-all", "exec", "change it")
	mentions(t, printed, "Test it", "edit_file a.txt", "run_command test", "All done.", "end_turn")
	w.holds("a.txt", "b"+saved[1:])
}
