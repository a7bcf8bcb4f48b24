package changes_test

import (
	"os"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/tools/changes"
)

func TestEditsOfOneReplyAreOneChangeThatUndoesAndRedoes(t *testing.T) {
	for name, c := range map[string]struct {
		start, want files
		calls       []core.Call
	}{
		"several edits to one file":       {files{"a": "1\n2\n"}, files{"a": "x\ny\n"}, []core.Call{edit("a", "1", "x"), edit("./a", "2", "y")}},
		"an edit of a file just written":  {files{}, files{"d/e/a": "y\n"}, []core.Call{write("d/e/a", "x\n"), edit(`d\e\a`, "x", "y")}},
		"empty old text creates":          {files{}, files{"a": "x\n"}, []core.Call{edit("a", "", "x\n")}},
		"an empty new file":               {files{}, files{"a": ""}, []core.Call{write("a", "")}},
		"a rewrite keeps endings and BOM": {files{"a": "\ufeff1\r\n2"}, files{"a": "\ufeff1\r\nx\r\n2"}, []core.Call{write("a", "1\nx\n2\n")}},
		"a binary file is deleted":        {files{"a": "\x00\x01\x02\x00\x00"}, files{}, []core.Call{remove("a")}},
		"a move and an edit":              {files{"a": "1\n"}, files{"d/b": "2\n"}, []core.Call{move("a", "d/b"), edit("d/b", "1", "2")}},
		"a move of letter case only":      {files{"a.txt": "1\n"}, files{"A.txt": "1\n"}, []core.Call{move("a.txt", "A.txt")}},
		"two files swap names":            {files{"a": "1", "b": "2"}, files{"a": "2", "b": "1"}, []core.Call{move("a", "t"), move("b", "a"), move("t", "b")}},
		"a file becomes a folder":         {files{"a": "1"}, files{"a/b/c": "1"}, []core.Call{move("a", "a/b/c")}},
		"a folder becomes a file":         {files{"a/b/c": "1"}, files{"a": "2"}, []core.Call{remove("a/b/c"), write("a", "2")}},
		"odd names":                       {files{}, files{"-é \u202e$x": "1"}, []core.Call{write("-é \u202e$x", "1")}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, c.start)
			b.make(c.calls...)
			b.holds(c.want)
			if asked, stored := len(b.person.Asked()), len(b.list()); asked != 1 || stored != 1 {
				t.Errorf("%d questions and %d changes, want one of each", asked, stored)
			}
			for range 2 {
				b.do("change.undo", nil)
				b.holds(c.start)
				b.do("change.redo", nil)
				b.holds(c.want)
			}
		})
	}
}

func TestAnEditThatDoesNotFitIsLeftOutAndBothSidesAreTold(t *testing.T) {
	b := newBed(t, files{"a": "1\n2\n", "b": "x\n"})
	b.Origin = core.FromModel
	made, err := core.Do[*changeset.Outcome](t.Context(), b.Session, "change.make",
		batch(edit("a", "1", "one"), edit("a", "nowhere", "y"), edit("a", "2", "two"), write("c", "new\n")))
	b.check(err)
	b.holds(files{"a": "one\ntwo\n", "b": "x\n", "c": "new\n"})
	warned := strings.Join(b.person.Asked()[0].Preview.Warnings, " ")
	if len(made.Failed) != 1 || !strings.Contains(made.ForModel(), "Edit 2 of 4 failed. a:") || !strings.Contains(warned, "Edit 2 of 4") ||
		!strings.HasSuffix(warned, ".") {
		t.Errorf("the model is told %q, and the person %q", made.ForModel(), warned)
	}
}

func TestARefusedEditWritesAndStoresNothing(t *testing.T) {
	start := files{"a": "1\n1\n2\n", "d/b": "x\n", "locked": "1\n", "binary": "\x00\x01\x02\x00\x00"}
	for name, c := range map[string]struct {
		calls []core.Call
		code  fault.Code
		words string
	}{
		"beside a deletion":     {[]core.Call{remove("a"), edit("d/b", "nowhere", "y")}, fault.NoMatch, "Edit 2 of 2 failed, so none of them was applied. d/b"},
		"all fail":              {[]core.Call{edit("a", "nowhere", "3"), edit("d/b", "nowhere", "y")}, fault.NoMatch, "Edit 1 of 2 failed, so none"},
		"bad arguments":         {[]core.Call{edit("a", "2", "3"), {Name: "write_file", Args: args{"path": "c"}}}, fault.Usage, "Edit 2 of 2"},
		"no edit":               {[]core.Call{{Name: "change.list"}}, fault.Usage, "not an edit"},
		"the same content":      {[]core.Call{write("d/b", "x\n")}, fault.Invalid, "Nothing would change"},
		"there and back":        {[]core.Call{edit("a", "2", "3"), edit("a", "3", "2")}, fault.Invalid, "Nothing would change"},
		"a missing file":        {[]core.Call{edit("c", "1", "2")}, fault.NotFound, "leave the old text empty"},
		"deleting a folder":     {[]core.Call{remove("d")}, fault.Invalid, "d is a folder"},
		"moving a folder":       {[]core.Call{move("d", "e")}, fault.Invalid, "d is a folder"},
		"moving onto a file":    {[]core.Call{move("a", "d/b")}, fault.Conflict, "already exists"},
		"writing below a file":  {[]core.Call{write("a/b", "1")}, fault.Conflict, "a is a file"},
		"a file and its folder": {[]core.Call{write("c", "1"), write("c/d", "1")}, fault.Conflict, "c is a file"},
		"a folder still in use": {[]core.Call{write("d/c", "1"), write("d", "1")}, fault.Conflict, "d is a file"},
		"no path":               {[]core.Call{write("", "1")}, fault.Invalid, "not the path of a file"},
		"a read-only file":      {[]core.Call{edit("locked", "1", "2")}, fault.Failed, "read-only"},
		"a binary file":         {[]core.Call{write("binary", "1")}, fault.Invalid, "binary"},
		"too much text":         {[]core.Call{write("c", strings.Repeat("x", changes.MaxFile+1))}, fault.TooLarge, "16 MiB"},
		"outside":               {[]core.Call{edit("a", "2", "3"), write("../c", "1")}, fault.Denied, "outside"},
		"a credential file":     {[]core.Call{move("a", ".env")}, fault.Denied, "Credential"},
		"the project's policy":  {[]core.Call{write(".localagent/commands.toml", "")}, fault.Denied, "Only a person"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, start)
			b.check(os.Chmod(b.path("locked"), 0o444))
			b.Origin = core.FromModel
			b.refuse("change.make", batch(c.calls...), c.code, c.words)
			b.holds(start)
			if len(b.list())+len(b.person.Asked()) > 0 {
				t.Error("a change was stored, or a question asked")
			}
		})
	}
}

func TestALinkIsEditedThroughButNeverMovedOrDeleted(t *testing.T) {
	b := newBed(t, files{"d/a": "1\n"})
	b.link("d/a", "link")
	b.link("d", "folder")
	b.refuse("delete_file", args{"path": "link"}, fault.Invalid, "is a link")
	b.refuse("move_file", args{"from": "link", "to": "c"}, fault.Invalid, "is a link")
	b.do("edit_file", args{"path": "link", "old": "1", "new": "2"})
	b.do("move_file", args{"from": "folder/a", "to": "folder/b"})
	b.holds(files{"d/b": "2\n", "link": "link", "folder": "link"})
}

func TestAModelEditsAroundASecretThatItNeverSaw(t *testing.T) {
	secret := "ghp_" + strings.Repeat("aB3d", 9)
	b := newBed(t, files{"a": "token = " + secret + "\nn = 1\n"})
	b.Origin = core.FromModel
	b.make(write("a", b.Mask.Text("token = "+secret+"\nn = 2\n")))
	b.holds(files{"a": "token = " + secret + "\nn = 2\n"})
	b.refuse("change.make", batch(write("b", b.Mask.Text(secret))), fault.Invalid, "placeholder")
	if _, err := b.Do(t.Context(), "change.make", batch(edit("a", "token = ghp_\nn = 2\nm = 1", "x"))); err == nil || strings.Contains(err.Error()+fault.From(err).Hint, secret) {
		t.Errorf("got %v, want a failure without the secret", err)
	}
}

func TestTheModelAndThePersonHearOfBrokenSyntax(t *testing.T) {
	b := newBed(t, files{"a.json": "{}\n"})
	told := b.make(edit("a.json", "}", "")).ForModel()
	if shown := b.person.Asked()[0].Preview.Warnings; len(shown) != 1 || told != "Applied: a.json (+1 -1).\n"+shown[0] {
		t.Errorf("the model was told %q, and the person %q", told, shown)
	}
}

func TestTheRunNotesWhatBecameOfEachChange(t *testing.T) {
	for status, prepare := range map[string]func(*bed){
		"applied":  func(*bed) {},
		"rejected": func(b *bed) { b.person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: core.No} } },
		"pending":  func(b *bed) { b.Confirmer = core.Unattended{} },
	} {
		b := newBed(t, files{"a": "1\n"})
		b.Origin, b.Run = core.FromModel, runstate.New()
		prepare(b)
		_, err := b.Do(t.Context(), "edit_file", args{"path": "a", "old": "1", "new": "2"})
		noted := b.Run.Effects().Changes
		if len(noted) != 1 || noted[0].Status != status || b.list()[0].Status != status || (err == nil) != (status == "applied") {
			t.Fatalf("want %s: noted %+v, with the error %v", status, noted, err)
		}
		if status == "pending" && !strings.Contains(fault.From(err).Hint, "localagent change apply "+noted[0].ID) {
			t.Errorf("the hint is %q", fault.From(err).Hint)
		}
		if status != "applied" {
			b.holds(files{"a": "1\n"})
		}
	}
}

func TestAPreviewingRunOnlyProposes(t *testing.T) {
	b := newBed(t, files{"a": "1\n"})
	b.ProposeOnly = true
	if told := b.make(edit("a", "1", "2")).ForModel(); !strings.HasPrefix(told, "Only proposed, not applied: a (+1 -1)") {
		t.Errorf("the model was told %q", told)
	}
	b.holds(files{"a": "1\n"})
}

func TestOnlyWhatThePersonPicksIsAppliedAndReported(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	start := files{"hunks": crlf(letters()), "left": "1\n", "typed": "caf\xe9\r\n1\r\n", "whole": "1\n"}
	b := newBed(t, start)
	b.Origin, b.Run = core.FromModel, runstate.New()
	b.person.Reply = func(request core.Request) core.Answer {
		proposed, err := request.Preview.Proposed("typed")
		b.check(err)
		return core.Answer{Choice: core.Once, Picks: map[string]core.Pick{"hunks": {Hunks: []int{1}}, "typed": {Text: new(proposed + "é\n")}, "whole": {}}}
	}
	told := b.make(edit("hunks", "b", "B"), edit("hunks", "y", "Y"), edit("left", "1", "2"), edit("typed", "1", "2"), edit("whole", "1", "2")).ForModel()
	b.holds(files{"hunks": crlf(letters("y", "Y")), "left": "1\n", "typed": "caf\xe9\r\n2\r\n\xe9\r\n", "whole": "2\n"})
	for _, words := range []string{"Applied: hunks (+1 -1), typed (+2 -1), whole (+1 -1).", "left out left", "only some of the edits to hunks", "edited typed"} {
		if !strings.Contains(told, words) {
			t.Errorf("%q is not in %q", words, told)
		}
	}
	if noted := b.Run.Effects().Changes; len(noted) != 2 || len(noted[0].Files) != 3 || noted[1].Status != "rejected" || len(noted[1].Files) != 2 {
		t.Errorf("noted %+v", noted)
	}
	b.person.Reply = nil
	b.do("change.undo", nil)
	b.holds(start)
}

func TestANoToTheReadStoresNothing(t *testing.T) {
	b := newBed(t, files{"a": "1\n"})
	b.policy("[[rule]]\nkind = 'read'\neffect = 'confirm'\n")
	b.person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: core.No} }
	b.refuse("change.make", batch(edit("a", "1", "2")), fault.Declined)
	if stored := b.list(); len(stored) > 0 {
		t.Errorf("stored %+v", stored)
	}
}

func TestAFileThatMayNotBeWrittenIsNeitherDeletedNorMoved(t *testing.T) {
	b := newBed(t, files{"db/a.sql": "a\n"})
	b.policy("[[rule]]\nid = 'no-db'\nkind = 'write'\ntarget = 'db'\neffect = 'deny'\n")
	b.refuse("change.make", batch(remove("db/a.sql")), fault.Denied, "no-db")
	b.refuse("change.make", batch(move("db/a.sql", "a.sql")), fault.Denied, "no-db")
	b.holds(files{"db/a.sql": "a\n"})
}
