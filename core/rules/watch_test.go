package rules

import (
	"testing"
	"time"

	"localagent/core/store"
	"localagent/policy"
)

func write(t *testing.T, data *store.Folder, name, content string) {
	t.Helper()
	if err := data.WriteUnsynced(name, []byte(content)); err != nil {
		t.Fatal(err)
	}
}

func ruleText(effect, kind, target string) string {
	return "[[rule]]\neffect = '" + effect + "'\nkind = '" + kind + "'\ntarget = '" + target + "'\n"
}

func decides(t *testing.T, data *store.Folder, want map[policy.Action]policy.Effect) {
	t.Helper()
	state := &policy.State{Place: policy.Place{Root: "/p"}, Approved: true, Now: time.Now()}
	state.User, _ = User(data)
	state.Grants, _ = Grants(data)
	unconfirmed, err := LoadUnconfirmed(data)
	if err != nil {
		t.Fatal(err)
	}
	unconfirmed.Withhold(state)
	for action, effect := range want {
		if got := state.Decide(action); got.Effect != effect {
			t.Errorf("%s: got %+v, want %s", action, got, effect)
		}
	}
}

func watch(t *testing.T, data *store.Folder) func() Unconfirmed {
	finish, err := Watch(data)
	if err != nil {
		t.Fatal(err)
	}
	return func() Unconfirmed {
		appeared, err := finish()
		if err != nil {
			t.Fatal(err)
		}
		return appeared
	}
}

func TestWhatAppearsDuringAWatchOnlyRestrictsUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	data, _ := store.At(t.TempDir())
	const oldGrant = "[[grant]]\nid = 'g1'\nkind = 'write'\ntarget = 'a'\nproject = '/p'\nexpires = 2999-01-01T00:00:00+02:00\n"
	write(t, data, grantsFile, oldGrant)
	write(t, data, UserFile, ruleText("deny", "read", "private")+ruleText("confirm", "exec", "go"))
	finish := watch(t, data)
	write(t, data, grantsFile, oldGrant+"[[grant]]\nid = 'g1'\nkind = 'write'\ntarget = 'b'\nproject = '/p'\n")
	write(t, data, UserFile, ruleText("allow", "web", "example.com")+ruleText("confirm", "read", "notes")+ruleText("deny", "read", "new"))
	on := func(kind policy.Kind, target string) policy.Action { return policy.Action{Kind: kind, Target: target} }
	held := map[policy.Action]policy.Effect{
		on(policy.Write, "a"): policy.Allow, on(policy.Write, "b"): policy.Confirm,
		on(policy.Read, "private"): policy.Deny, on(policy.Web, "example.com"): policy.Deny,
		on(policy.Read, "notes"): policy.Confirm, on(policy.Read, "new"): policy.Deny, on(policy.Exec, "go"): policy.Deny,
	}
	decides(t, data, held)
	appeared := finish()
	decides(t, data, held)

	// A later command can neither confirm it nor wipe the record.
	finish = watch(t, data)
	_ = Confirm(data, appeared)
	decides(t, data, held)
	write(t, data, heldFile, "garbage")
	finish()
	decides(t, data, held)

	if err := Confirm(data, appeared); err != nil {
		t.Fatal(err)
	}
	held[on(policy.Write, "b")], held[on(policy.Read, "private")], held[on(policy.Web, "example.com")] = policy.Allow, policy.Allow, policy.Allow
	decides(t, data, held)
	if left, _ := data.List(unconfirmedFolder); len(left) != 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestSwitchingTheBuiltInRulesWidensNothing(t *testing.T) {
	t.Parallel()
	remote, read := policy.Action{Kind: policy.Model, Target: "example.com"}, policy.Action{Kind: policy.Read, Target: "a"}
	for before, after := range map[string]string{"true": "false", "false": "true"} {
		data, _ := store.At(t.TempDir())
		write(t, data, UserFile, "defaults = "+before+"\n"+ruleText("allow", "model", "*"))
		finish := watch(t, data)
		write(t, data, UserFile, "defaults = "+after+"\n"+ruleText("allow", "model", "*"))
		finish()
		want := map[policy.Action]policy.Effect{read: policy.Deny}
		if before == "true" {
			want[remote] = policy.Confirm
		}
		decides(t, data, want)
	}
}

func TestAWatchOutlivesItsProcessAndEndsWithWhatItHeld(t *testing.T) {
	t.Parallel()
	data, _ := store.At(t.TempDir())
	write(t, data, unconfirmedFolder+"/killed.json", `{"version":1}`)
	write(t, data, UserFile, ruleText("allow", "web", "example.com"))
	web := policy.Action{Kind: policy.Web, Target: "example.com"}
	decides(t, data, map[policy.Action]policy.Effect{web: policy.Deny})

	// The watch has ended, and a mistake in the file meanwhile forgets nothing.
	write(t, data, UserFile, "[[")
	decides(t, data, nil)
	write(t, data, UserFile, ruleText("allow", "web", "example.com")+ruleText("allow", "web", "example.org"))
	decides(t, data, map[policy.Action]policy.Effect{web: policy.Deny, {Kind: policy.Web, Target: "example.org"}: policy.Allow})

	write(t, data, UserFile, "version = 1\n")
	if unconfirmed, err := LoadUnconfirmed(data); err != nil || !unconfirmed.Empty() || data.Exists(heldFile) {
		t.Errorf("got %+v, %v", unconfirmed, err)
	}
	write(t, data, heldFile, "{")
	if _, err := LoadUnconfirmed(data); err == nil {
		t.Error("a damaged record passed for an empty one")
	}
}
