package telegram

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/core/mask"
	"localagent/policy"
)

func FuzzSplitKeepsEveryWordWithinTheLimit(f *testing.F) {
	f.Add("one\ntwo three\n\n\n\n\n\n\n\nfour", uint8(4))
	f.Add(strings.Repeat("a🙂", 9), uint8(0))
	f.Fuzz(func(t *testing.T, content string, extra uint8) {
		content, most := strings.ToValidUTF8(content, ""), 2+int(extra)
		parts := split(content, most)
		for _, part := range parts {
			if len(utf16.Encode([]rune(part))) > most || !utf8.ValidString(part) || strings.TrimSpace(part) == "" {
				t.Errorf("Telegram would refuse %q, at a limit of %d.", part, most)
			}
		}
		visible := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if visible(strings.Join(parts, "")) != visible(content) {
			t.Errorf("%q became %q.", content, parts)
		}
	})
}

func TestWhatWidensAuthorityIsNeverAskedInAChannel(t *testing.T) {
	about := func(kind policy.Kind) core.Request {
		return core.Request{Asked: []core.Decided{{Action: policy.Action{Kind: policy.Write}}, {Action: policy.Action{Kind: kind}}}}
	}
	for kind, want := range map[policy.Kind]bool{
		policy.ProjectApprove: true, policy.PolicyWrite: true, policy.GrantAdd: true, policy.SecretWrite: true, policy.StopRelease: true,
		policy.StateWrite: true, policy.Sandbox: true, policy.Model: true, policy.Command: false, policy.Web: false,
	} {
		if widens(about(kind)) != want {
			t.Errorf("For %s it is not %v.", kind, want)
		}
	}
	lasting := about(policy.Web)
	lasting.Lasting = true
	if !widens(lasting) {
		t.Error("A yes for the whole run can be given.")
	}
}

func TestWhatMaskingHidesCannotBeConfirmed(t *testing.T) {
	const key = "Zq81nV0dLw5Kx7Tb3Hs9"
	masker := mask.New()
	masker.Add(key)
	change := func(lines ...string) core.Preview {
		return core.Preview{Files: []diff.File{{Path: "a.txt", Hunks: []diff.Hunk{{Lines: lines}}}}}
	}
	for _, c := range []struct {
		preview core.Preview
		want    bool
	}{
		{change(" "+key, "-"+key, "+one\r", "+"), false}, {change("+run " + key), true},
		{core.Preview{Details: []string{"go test\ngo vet"}}, false}, {core.Preview{Details: []string{"run " + key}}, true},
		{core.Preview{Question: "Run " + key + "?"}, true},
	} {
		if masksWhatIsAsked(masker, c.preview) != c.want {
			t.Errorf("For %+v it is not %v.", c.preview, c.want)
		}
	}
}

func TestACancelReachesATaskFromTheMomentItIsTaken(t *testing.T) {
	q := newQueue(nil)
	for range maxQueued {
		q.add(t.Context(), task{text: "Think."})
	}
	if reply := q.add(t.Context(), task{text: "One too many."}); !strings.Contains(reply, "not taken") {
		t.Errorf("A full queue says %q.", reply)
	}
	working, _ := q.take(t.Context())
	if dropped, wasWorking := q.cancelAll(); dropped != maxQueued-1 || !wasWorking || working.Err() == nil {
		t.Errorf("It dropped %d, and the task's context has %v.", dropped, working.Err())
	}
}

func TestAMessageThatCameTooLateIsTheNextTask(t *testing.T) {
	q := newQueue(nil)
	q.add(t.Context(), task{text: "First."})
	working, _ := q.take(t.Context())
	q.add(t.Context(), task{text: "/diff"})
	q.follow(working, engine.Event{Ended: &engine.Ending{Unread: []string{"Late."}}})
	q.finish()
	if _, next := q.take(t.Context()); next.text != "Late." {
		t.Errorf("The next task is %q.", next.text)
	}
}
