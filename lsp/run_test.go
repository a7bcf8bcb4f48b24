package lsp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/testbed"
	"localagent/golden/fakeeditor"
)

type runState struct {
	Run, Conversation, State string
	Turns                    int
	Messages                 []string
}

// awaitRun waits for a stream's run to reach a state.
func (d *desk) awaitRun(stream, state string) (found runState) {
	d.t.Helper()
	d.Await(stream+" to be "+state, func() bool {
		for _, raw := range d.Heard("localagent/run") {
			found = runState{}
			if json.Unmarshal([]byte(raw), &found) == nil && found.State == state && strings.Contains(raw, `"stream":"`+stream+`"`) {
				return true
			}
		}
		return false
	})
	return found
}

func TestAMessageReachesARunThatIsUnderWay(t *testing.T) {
	d := connect(t, three(), editA, fakeeditor.Options{Rich: true})
	sent := make(chan struct{})
	d.Initialise().Person(func(fakeeditor.Question) string { <-sent; return "Yes" })
	request := d.Start("run", object{"task": "shout", "stream": "s", "uri": d.URI("a.txt"), "cursor": object{"line": 0, "character": 1}})
	started := d.awaitRun("s", "started")
	d.AwaitSaid("window/showMessageRequest", "Apply this change?")
	d.Request("localagent/send", object{"run": started.Run, "message": "and be brief"}, nil)
	close(sent)
	d.Answer(request)

	if read := d.awaitRun("s", "read"); len(read.Messages) != 1 {
		t.Errorf("The model read %q.", read.Messages)
	}
	if ended := d.awaitRun("s", "ended"); started.Turns != 0 || ended.Turns != 1 || ended.Messages != nil {
		t.Errorf("It started as %+v and ended as %+v.", started, ended)
	}
	requests := d.model.Requests()
	for _, want := range []string{"and be brief", "My cursor is on line 1 of a.txt."} {
		if last := string(requests[len(requests)-1]); !strings.Contains(last, want) {
			t.Errorf("The model was not told %q: %s", want, last)
		}
	}
	if late := d.Answer(d.Send("localagent/send", object{"run": started.Run, "message": "more"})); late.Error == nil {
		t.Error("A run that had ended took a message.")
	}
}

func TestAConversationTakesOneTurnAtATime(t *testing.T) {
	d := connect(t, three(), "say One.\nhang", fakeeditor.Options{Rich: true})
	again := object{"task": "again", "stream": "s", "conversation": d.Initialise().Execute("run", object{"task": "hello"})["conversation"]}
	request := d.Start("run", again)
	d.awaitRun("s", "started")
	d.Fails("conflict", "run", again)
	d.Notify("$/cancelRequest", object{"id": request})
	d.Answer(request)
	again["stream"] = "later"
	d.Start("run", again)
	d.awaitRun("later", "started")
}

func TestAConversationIsClaimedFromItsFirstTurn(t *testing.T) {
	d := connect(t, three(), "hang", fakeeditor.Options{Rich: true})
	d.Initialise().Start("run", object{"task": "hello", "stream": "s"})
	id := d.awaitRun("s", "started").Conversation
	if release, err := (&history.Conversation{ID: id}).Claim(d.terminal); !fault.Is(err, fault.Conflict) {
		t.Errorf("Another window's claim gave %v.", err)
		if release != nil {
			release()
		}
	}
}

func TestAConversationIsNotRewoundDuringATurn(t *testing.T) {
	d := connect(t, three(), "say One.", fakeeditor.Options{Rich: true})
	d.Initialise().Person(func(fakeeditor.Question) string { return "Yes" })
	id, _ := d.Execute("run", object{"task": "hello"})["conversation"].(string)
	release, err := (&history.Conversation{ID: id}).Claim(d.terminal)
	if err != nil {
		t.Fatal(err)
	}
	rewind := object{"operation": "history.rewind", "args": object{"conversation": id, "turn": 1}}
	answer := d.Answer(d.Send("localagent/do", rewind))
	release()
	if answer.Error == nil || !strings.Contains(answer.Error.Message, "at work in another window") {
		t.Fatalf("The answer is %+v %s.", answer.Error, answer.Result)
	}
	d.Request("localagent/do", rewind, nil)
}

func TestAnImageThatIsNoneIsRefusedByName(t *testing.T) {
	d := connect(t, three(), "vision\nsay Seen.", fakeeditor.Options{})
	answer := d.Initialise().Answer(d.Start("run", object{"task": "look", "images": []object{{"name": "shot.png", "data": []byte("text")}}}))
	if answer.Error == nil || !strings.Contains(answer.Error.Message, "shot.png") {
		t.Errorf("The answer is %+v %s.", answer.Error, answer.Result)
	}
}

func TestTheModelOfAProfileIsNamed(t *testing.T) {
	d := connect(t, three(), "say Done.", fakeeditor.Options{Rich: true})
	testbed.WriteFiles(t, d.terminal.Data.Path(""), map[string]string{"profiles/big.toml": "description = 'Big.'\nmodel = 'large'\n"})
	d.Initialise()
	for name, want := range map[string]string{"": "scripted", "auto": "scripted", "big": "large"} {
		var got struct{ Model, Provider string }
		d.Request("localagent/model", object{"profile": name}, &got)
		if got.Model != want || got.Provider != "openai" {
			t.Errorf("The profile %q has %+v, want %s.", name, got, want)
		}
	}
}

func TestAChangeThatWasClosedWithoutSavingIsLostAndCanBeFinished(t *testing.T) {
	const start, fixed = "1\n2\n3\n4\n5\n", "one\n2\n3\n4\n5\n"
	d := connect(t, map[string]string{"a.txt": start}, "say Done.", fakeeditor.Options{Rich: true})
	lost := func(want bool) {
		t.Helper()
		var listed struct{ Changes []struct{ Lost bool } }
		d.Request("localagent/changes", object{}, &listed)
		if listed.Changes[0].Lost != want {
			t.Fatalf("Lost is %t, want %t.", !want, want)
		}
	}
	d.Initialise().Open("a.txt")
	d.Type("a.txt", "5", "typed")
	change := d.propose("a.txt", "1", "one")
	d.Execute("apply", change)
	lost(false)
	d.Close("a.txt")
	lost(true)
	d.Execute("finish", change)
	d.onDisk("a.txt", fixed)
	d.stands(change, "applied")
	lost(false)

	d.Open("a.txt")
	d.Execute("undo", change)
	lost(false)
	d.Close("a.txt")
	lost(true)
	d.Execute("finish", change)
	d.onDisk("a.txt", start)
	d.stands(change, "undone")
	lost(false)

	d.Execute("redo", change)
	d.onDisk("a.txt", fixed)
	d.Fails("invalid_input", "finish", d.propose("a.txt", "2", "two"))
}
