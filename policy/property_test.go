package policy

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

type generator struct{ *rand.Rand }

func pick[T any](g generator, options ...T) T { return options[g.IntN(len(options))] }

func (g generator) kind() Kind {
	if g.IntN(2) == 0 {
		return pick(g, Read, Write, Command, Web)
	}
	return Kind(pick(g, KindNames()...))
}

func (g generator) pattern() string {
	return pick(g, "", "*", "**", "src/**", "src", "*.go", "SRC/a.go", "a.go", "test", "localhost", "*.com", `src\*`)
}

func (g generator) layer(name string) Layer {
	layer := Layer{Name: name, Exclusive: g.IntN(5) == 0}
	for range g.IntN(6) {
		layer.Rules = append(layer.Rules, Rule{
			ID: pick(g, "", "x", "y"), Kind: pick(g, g.kind(), g.kind(), AnyKind), Target: g.pattern(),
			Effect: pick(g, Allow, Allow, Confirm, Deny), Reason: pick(g, "", "because"),
		})
	}
	return layer
}

func (g generator) grants() (grants []Grant) {
	for range g.IntN(5) {
		grants = append(grants, Grant{ID: "g", Kind: g.kind(), Target: g.pattern(), Project: "/p"})
	}
	return grants
}

// forAll checks a property on seeded random states and actions.
func forAll(t *testing.T, property func(g generator, state State, action Action)) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for i := 0; i < 30_000 && !t.Failed(); i++ {
		state := State{Place: Place{"/p", g.IntN(2) == 0}, Now: time.Unix(0, 0), Approved: g.IntN(10) > 0, ByPerson: g.IntN(2) == 0, User: g.layer("user")}
		for range g.IntN(2) {
			state.Narrowing = append(state.Narrowing, g.layer("project"))
		}
		target := pick(g, "a.go", "src/a.go", "src/deep/b.txt", ".", ".env", ".git/HEAD", "test", "localhost", "example.com")
		property(g, state, Action{Kind: g.kind(), Target: target, Bulk: g.IntN(20) == 0})
	}
}

func TestNoRuleSetLiftsAFloorActionToAllow(t *testing.T) {
	lifted := 0
	forAll(t, func(_ generator, state State, action Action) {
		decision := state.Decide(action)
		if action.OnFloor() && !action.Kind.Unblockable() && decision.Effect == Allow {
			t.Errorf("%v is allowed under %+v", action, state)
		}
		if decision.Rule == RuleFloor {
			lifted++
		}
	})
	if lifted == 0 {
		t.Error("no case reached the floor")
	}
}

func TestNarrowingNeverWidens(t *testing.T) {
	forAll(t, func(g generator, state State, action Action) {
		state.Grants = g.grants()
		before := state.Decide(action)
		state.Narrowing = append(state.Narrowing, g.layer("profile"))
		if after := state.Decide(action); before.Effect.Stricter(after.Effect) {
			t.Errorf("%v went from %v to %v under %+v", action, before, after, state)
		}
	})
}

func TestRuleOrderNeverMatters(t *testing.T) {
	forAll(t, func(g generator, state State, action Action) {
		before := state.Decide(action)
		for _, layer := range append(slices.Clone(state.Narrowing), state.User) {
			g.Shuffle(len(layer.Rules), func(i, j int) { layer.Rules[i], layer.Rules[j] = layer.Rules[j], layer.Rules[i] })
		}
		if after := state.Decide(action); before != after {
			t.Errorf("%v gave %v, then %v", action, before, after)
		}
	})
}

func TestAGrantOnlyEverReplacesAConfirmation(t *testing.T) {
	forAll(t, func(g generator, state State, action Action) {
		before := state.Decide(action)
		state.Grants, state.RunGrants = g.grants(), g.grants()
		if after := state.Decide(action); after != before && (before.Effect != Confirm || !action.Kind.Grantable()) {
			t.Errorf("%v went from %v to %v", action, before, after)
		}
	})
}

func TestTheStopAndABrokenPolicyDenyAllButTheExemptions(t *testing.T) {
	forAll(t, func(g generator, state State, action Action) {
		state.ByPerson, state.Grants = true, g.grants()
		state.Stopped = g.IntN(2) == 0
		if !state.Stopped {
			state.Broken = "line 3"
		}
		want := Deny
		switch action.Kind {
		case Status, StopEngage:
			want = Allow
		case StopRelease:
			want = Confirm
		case StateRead:
			// Only a person can still see what was done, and only as far as the rules let them.
			forModel, released := state, state
			forModel.ByPerson, released.Stopped = false, false
			if got := forModel.Decide(action); got.Effect != Deny {
				t.Errorf("a model's %v gave %v", action, got)
			}
			if state.Stopped {
				want = released.Decide(action).Effect
			}
		}
		if got := state.Decide(action); got.Effect != want {
			t.Errorf("%v gave %v, want %s", action, got, want)
		}
	})
}

func TestAWhollyDeniedKindIsDeniedForEveryTarget(t *testing.T) {
	forAll(t, func(_ generator, state State, action Action) {
		if !action.Kind.Unblockable() && state.WhollyDenies(action.Kind) && state.Decide(action).Effect != Deny {
			t.Errorf("%v is hidden but not denied under %+v", action, state)
		}
	})
}
