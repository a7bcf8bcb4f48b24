package delegation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"localagent/core"
	"localagent/core/agent/todo"
	"localagent/core/profile"
	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
)

func inertTool(name string, use core.ToolUse, kind policy.Kind) core.Operation {
	return core.Define(core.Spec{Name: name, Tool: use, Kind: kind}, func(context.Context, *core.Session, struct{}) (*core.Plan, error) {
		return core.Simple(kind, "example.test", func(context.Context, core.Permit) (core.Result, error) { return core.Done{}, nil }), nil
	})
}

// randomProfiles returns a session with a few tools, and seeded profiles for it.
func randomProfiles(t *testing.T, random *rand.Rand) (s *core.Session, profiles []*profile.Profile, actions []policy.Action) {
	s, _ = testbed.Session(t, append(core.Registry{todo.Operation(nil), Operation(nil)},
		inertTool("read_file", core.DefaultTool, policy.Read), inertTool("edit_file", core.DefaultTool, policy.Write),
		inertTool("delete_file", core.OptionalTool, policy.Delete), inertTool("git_checkpoint", core.OptionalTool, policy.GitCheckpoint),
	), nil)
	s.Origin, s.Run = core.FromModel, runstate.New(policy.Grant{Kind: policy.Command, Project: s.Project.Place().Root})
	list := func(key string, options ...string) string {
		if random.IntN(2) == 0 {
			return ""
		}
		return fmt.Sprintf("%s = [%q, %q]\n", key, options[random.IntN(len(options))], options[random.IntN(len(options))])
	}
	rules := []string{"write", "delete", "write:docs", "read:src/a.go", "read:*.md", "command", "command:test", "model:far.test", "delegate"}
	paths := []string{".", "src", "src/deep", "src/*.go", "docs", "**/*.md", "{src,docs}/**"}
	for i := range 60 {
		source := "description = 'p'\n" + list("tools", "default", "read_file", "delete_file", "git_*", "*", "delegate") +
			list("deny", rules...) + list("confirm", rules...) + list("paths.read", paths...) + list("paths.write", paths...)
		testbed.WriteFiles(t, s.Data.Path(profile.Folder), map[string]string{fmt.Sprintf("p%d.toml", i): source})
		p, err := profile.Load(s, fmt.Sprint("p", i))
		if err != nil {
			t.Fatal(err)
		}
		profiles = append(profiles, p)
	}
	for _, kind := range []policy.Kind{policy.Read, policy.Write, policy.Delete} {
		for _, path := range []string{"a.md", "src/a.go", "src/deep/b.go", "docs/c.md"} {
			actions = append(actions, policy.Action{Kind: kind, Target: path})
		}
	}
	for kind, target := range map[policy.Kind]string{policy.Command: "test", policy.Model: "far.test", policy.Delegate: "p1", policy.Web: "far.test"} {
		actions = append(actions, policy.Action{Kind: kind, Target: target})
	}
	return s, profiles, actions
}

// wider names something that inner may do more freely than outer, or is "".
func wider(inner, outer *core.Session, actions []policy.Action) string {
	in, out := inner.Authority(), outer.Authority()
	stored := []policy.Grant{{Kind: policy.Write, Project: in.Root}}
	for _, grants := range [][]policy.Grant{nil, stored} {
		in.Grants, out.Grants = grants, grants
		for _, action := range actions {
			if out.Decide(action).Effect.Stricter(in.Decide(action).Effect) {
				return action.String()
			}
		}
	}
	usable := func(state *policy.State, tool core.Operation) bool {
		_, withheld := state.Withholds(tool.Name)
		return !withheld && (tool.Tool == core.DefaultTool || state.Lists(tool.Name))
	}
	for _, tool := range inner.Registry {
		if tool.Name != todo.Tool && usable(in, tool) && !usable(out, tool) {
			return tool.Name
		}
	}
	return ""
}

func TestASubAgentsAuthorityIsNeverWiderThanAnAncestorsOrItsOwnProfiles(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 1))
	person, profiles, actions := randomProfiles(t, random)
	for range 200 {
		first := profiles[random.IntN(len(profiles))]
		s, above := first.Narrow(person), map[string]*core.Session{}
		if random.IntN(4) == 0 {
			s.Narrowing = append(s.Narrowing, profile.ReadOnly())
		}
		for range maxDepth {
			p := profiles[random.IntN(len(profiles))]
			above["the parent of "+p.Source], above[p.Source] = s, p.Narrow(person)
			s = p.Narrow(subSession(s, p))
			for name, other := range above {
				if what := wider(s, other, actions); what != "" {
					t.Fatalf("Under\n%s%s has %s, unlike %s", first.Source, s.Agent, what, name)
				}
			}
		}
	}
}

func TestAProfileThatCountsAsWithinAnotherIsNeverWider(t *testing.T) {
	s, profiles, actions := randomProfiles(t, rand.New(rand.NewPCG(8, 2)))
	within := 0
	for _, p := range profiles {
		for _, other := range profiles {
			if !p.Within(s, other, "local") {
				continue
			}
			within++
			if what := wider(p.Narrow(s), other.Narrow(s), actions); what != "" {
				t.Fatalf("%shas %s, unlike\n%s", p.Source, what, other.Source)
			}
		}
	}
	if within < 2*len(profiles) {
		t.Errorf("Only %d pairs were compared.", within)
	}
}
