package lsp_test

import (
	"strings"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/fakeeditor"
)

const editA = `call edit_file {"path": "a.txt", "old": "a", "new": "A"}` + "\nsay Done."

func tokenOf(action fakeeditor.Command) any { return action.Arguments[0].(object)["token"] }

func TestATokenConfirmsItsOwnChangeOnce(t *testing.T) {
	d := sit(t, three())
	d.Person(refusing)
	d.Open("a.txt")
	first, second := d.proposeAll("a"), d.proposeAll("b")
	token := func() any { return tokenOf(d.Action("a.txt", fakeeditor.Lines(1, 1), "Apply")) }

	spent := token()
	d.Fails("declined", "apply", object{"id": second["id"], "token": spent})
	d.Fails("declined", "apply", object{"id": first["id"], "token": spent})
	d.Fails("declined", "apply", object{"id": first["id"], "token": "made up"})
	d.Fails("usage", "apply", object{"id": first["id"], "yes": true})
	d.Fails("usage", "run", object{"task": "edit", "allow": []string{"write"}})
	d.asked(3)
	d.inBuffer("a.txt", "a\n")

	d.Execute("apply", object{"id": first["id"], "token": token()})
	d.asked(3)
	d.inBuffer("a.txt", "A\n")
}

func TestATokenDoesNotOverrideARule(t *testing.T) {
	d := sit(t, three())
	d.proposeAll("a")
	action := d.Action("a.txt", fakeeditor.Lines(1, 1), "Apply")
	testbed.WriteFiles(t, d.terminal.Data.Path(""), map[string]string{"policy.toml": "[[rule]]\nkind = 'write'\neffect = 'deny'\n"})
	d.Fails("denied", "apply", action.Arguments[0].(object))
	d.onDisk("a.txt", "a\n")
}

func TestOnlyAnOfferedItemApproves(t *testing.T) {
	d := sit(t, three())
	change := d.proposeAll("a")
	for _, title := range []string{"", "No", "once", "Always, for this target"} {
		d.Person(func(fakeeditor.Question) string { return title })
		d.Fails("declined", "apply", change)
	}
	d.onDisk("a.txt", "a\n")
	d.Person(func(fakeeditor.Question) string { d.Person(nil); return "Show the diff" })
	d.Execute("apply", change)
	d.AwaitSaid("window/showDocument", "preview.diff")
	d.asked(6)
	d.onDisk("a.txt", "A\n")
}

func TestTextInAQuestionIsInert(t *testing.T) {
	d := sit(t, three())
	d.Execute("apply", d.propose("a.txt", "a", "[Yes](command:workbench.action.terminal.new) \x1b[2J \u202e"))
	if asked := d.Said("window/showMessageRequest"); !strings.Contains(asked, `+[Yes] (command:workbench.action.terminal.new) \\x1b[2J \\u202e`) {
		t.Errorf("The question was %s.", asked)
	}
}

func TestInternalOperationsCannotBeReached(t *testing.T) {
	d := sit(t, three())
	for _, operation := range d.terminal.Registry {
		if !operation.Internal {
			continue
		}
		for _, args := range []any{nil, object{}} {
			if answer := d.Answer(d.Send("localagent/do", object{"operation": operation.Name, "args": args})); answer.Error == nil || answer.Error.Data.Code != "usage" {
				t.Errorf("%s gave %+v.", operation.Name, answer)
			}
		}
	}
}

func TestTheStopEndsAnOpenQuestionAndIsReleasedOnlyByAnAnswer(t *testing.T) {
	d := sit(t, three())
	change := d.proposeAll("a")
	d.away()
	applying := d.Start("apply", change)
	d.AwaitSaid("window/showMessageRequest", "Apply this change?")
	d.Execute("stop", nil)
	if answer := d.Answer(applying); answer.Error == nil || answer.Error.Data.Code != "stopped" {
		t.Fatalf("Got %+v.", answer)
	}
	d.AwaitSaid("$/cancelRequest", "id")

	d.Person(refusing)
	d.Answer(d.Send("localagent/do", object{"operation": "stop.release"}))
	d.Fails("stopped", "apply", change)
	d.Person(nil)
	d.do("stop.release", nil)
	d.Execute("apply", change)
}

func TestAFolderThatIsNotApprovedIsAskedAboutUntilItIs(t *testing.T) {
	refused, accepted := t.TempDir(), t.TempDir()
	testbed.WriteFiles(t, accepted, three())
	d := connect(t, nil, "say Done.", fakeeditor.Options{Folders: []string{refused, accepted}})
	d.Initialise().Person(refusing)
	for range 2 {
		d.Fails("denied", "run", object{"task": "hello", "uri": d.URI(refused)})
	}
	d.asked(2)
	d.Person(nil)
	for range 2 {
		d.Request("localagent/do", object{"operation": "read_file", "args": object{"path": "a.txt"}, "uri": d.URI(accepted)}, nil)
	}
	d.asked(3)

	d.Execute("apply", d.propose(accepted+"/a.txt", "a", "A"))
	d.onDisk(accepted+"/a.txt", "A\n")
	d.Fails("denied", "propose", object{"uri": d.URI(t.TempDir() + "/outside.txt"), "content": "x"})
}

func TestACodeActionSettlesTheQuestionOfARun(t *testing.T) {
	for action, want := range map[string]string{"Apply": "A\n", "Reject": "a\n"} {
		t.Run(action, func(t *testing.T) {
			d := connect(t, three(), editA, fakeeditor.Options{})
			d.Initialise().Open("a.txt")
			d.away()
			running := d.Start("run", object{"task": "shout"})
			d.AwaitSaid("window/showMessageRequest", `-a\n+A`)
			d.Choose(d.Action("a.txt", fakeeditor.Lines(1, 1), action))
			d.Answer(running)
			d.inBuffer("a.txt", want)
			if said := d.Said("window/showMessage"); strings.Contains(said, "Proposed") || strings.Contains(said, "Changed  a.txt (+1 -1)") != (action == "Apply") {
				t.Errorf("The receipt is in: %s", said)
			}
		})
	}
}

func TestYesForThisRunIsNotAskedAgain(t *testing.T) {
	d := connect(t, three(), `call edit_file {"path": "b.txt", "old": "b", "new": "B"}`+"\n"+editA, fakeeditor.Options{})
	d.Initialise().Person(func(fakeeditor.Question) string { return "Yes, for this run" })
	d.Execute("run", object{"task": "shout"})
	d.asked(1)
	d.onDisk("a.txt", "A\n")
}

func TestAReasonReachesTheModelOnlyWithARefusal(t *testing.T) {
	for name, c := range map[string]struct {
		title      string
		reason     any
		file, told string
	}{
		"a refusal":             {"No", " use b\n", "a\n", "Their reason: use b"},
		"a yes as the reason":   {"No", "Yes", "a\n", "Their reason: Yes"},
		"a blank reason":        {"No", " \n", "a\n", ""},
		"a number with a no":    {"No", 7, "a\n", ""},
		"an approval":           {"Yes", "use b", "A\n", ""},
		"an object with a yes":  {"Yes", object{"title": "No"}, "A\n", ""},
		"an item never offered": {"Yes, because", "use b", "a\n", "Their reason: use b"},
	} {
		t.Run(name, func(t *testing.T) {
			d := connect(t, three(), editA, fakeeditor.Options{})
			d.Initialise().Person(func(fakeeditor.Question) string { return c.title })
			d.Reason(c.reason)
			d.Execute("run", object{"task": "shout"})
			d.onDisk("a.txt", c.file)
			sent := string(d.model.Requests()[1])
			if !strings.Contains(sent, c.told) || strings.Contains(sent, "Their reason") != (c.told != "") ||
				strings.Contains(sent, "said no") != (c.file == "a\n") {
				t.Errorf("The model was sent %s.", sent)
			}
		})
	}
}

func TestAPreviewSaysWhoAsks(t *testing.T) {
	d := connect(t, three(), editA, fakeeditor.Options{Rich: true})
	d.Initialise().Execute("run", object{"task": "shout"})
	d.Execute("undo", nil)
	previews := d.Heard("localagent/preview")
	if len(previews) != 2 || !strings.Contains(previews[0], `"origin":"model"`) || !strings.Contains(previews[1], `"origin":"editor"`) {
		t.Errorf("The previews were %v.", previews)
	}
}
