package workflows

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/rules"
	"localagent/core/store"
	"localagent/policy"
)

// grantsByWorkflow returns this project's workflow grants by SOURCE:NAME. They lie among
// the other grants, so `grant list` shows them and `project revoke` ends them.
func grantsByWorkflow(s *core.Session) map[string][]policy.Grant {
	grants := s.Authority().Grants
	byWorkflow := map[string][]policy.Grant{}
	for _, grant := range grants {
		if grant.Workflow != "" && grant.Project == s.Project.Place().Root && !grant.Expired(s.Now()) {
			byWorkflow[grant.Workflow] = append(byWorkflow[grant.Workflow], grant)
		}
	}
	return byWorkflow
}

// pin is three hashes: of the workflow, of its profiles, and of the commands
// that it names or is granted.
func (e service) pin(s *core.Session, w *workflow, grants []policy.Grant) string {
	var profiles, commands []string
	for _, name := range slices.Sorted(maps.Keys(w.profiles)) {
		profiles = append(profiles, name, w.profiles[name].Source)
	}
	used := map[string]bool{}
	for _, step := range w.Steps {
		used[step.command()] = true
	}
	for _, grant := range grants {
		used[grant.Target] = used[grant.Target] || grant.Kind == policy.Command
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if name != "" && used[name] {
			// One that is missing counts too, since defining it is an edit.
			defined, _ := e.engine.Grants(s, "command:"+name)
			for _, grant := range defined {
				commands = append(commands, grant.Target, grant.Definition)
			}
		}
	}
	hash := func(parts ...string) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
		return fmt.Sprintf("%x", sum[:16])
	}
	return hash(w.text) + "." + hash(profiles...) + "." + hash(commands...)
}

// approval returns a workflow's grants, or else what has changed to void them.
func (e service) approval(s *core.Session, w *workflow) (grants []policy.Grant, changed string) {
	grants = grantsByWorkflow(s)[w.qualified()]
	if grants == nil {
		return nil, ""
	}
	now := strings.Split(e.pin(s, w, grants), ".")
	for i := range grants {
		then := append(strings.Split(grants[i].Pin, "."), "", "")
		for part, what := range []string{"the workflow", "its profile", "a command that it uses"} {
			if then[part] != now[part] {
				return nil, what
			}
		}
		grants[i].Workflow = ""
	}
	return grants, ""
}

// confine returns the session that a run's steps work in.
func (e service) confine(person *core.Session, w *workflow, id string, tainted bool) *core.Session {
	grants, changed := e.approval(person, w)
	if changed != "" {
		person.Notice("The approval of %s is void, since %s has changed. Renew it with: localagent workflow approve %s --allow ...",
			w.Name, changed, w.qualified())
	}
	s := w.profiles[w.Profile].Narrow(person.As(core.FromWorkflow))
	if w.Source == ofProject && grants == nil {
		// It came with the project, and nobody has said that they have read it.
		s.Narrowing = append(s.Narrowing, policy.Layer{Name: "workflow " + w.Name, Ungranted: []policy.Rule{{Kind: policy.AnyKind}}})
	}
	s.Run = person.Run.Under(id, grants, tainted)
	return s
}

type approveArgs struct {
	Name  string   `json:"name"`
	Allow []string `json:"allow,omitempty" help:"KIND[:TARGET] that it may do unasked; repeatable"`
}

type approved struct {
	location
	Grants []policy.Grant `json:"grants"`
}

func (a approved) Text() string {
	return fmt.Sprintf("Approved the %s workflow %s in this project for: %s.\nAny edit to it, its profile or its commands voids that.",
		a.Source, a.Name, describeGrants(a.Grants))
}

func describeGrants(grants []policy.Grant) string {
	words := make([]string, len(grants))
	for i, grant := range grants {
		words[i] = string(grant.Kind) + " " + cmp.Or(grant.Target, "*")
	}
	return strings.Join(words, ", ")
}

func (e service) describeApprove(ctx context.Context, s *core.Session, args approveArgs) (*core.Plan, error) {
	if err := agent.Admit(ctx, s); err != nil {
		return nil, err
	}
	w, err := loadWithNotice(s, args.Name)
	if err != nil {
		return nil, err
	}
	var grants []policy.Grant
	for _, spec := range args.Allow {
		parsed, err := e.engine.Grants(s, spec)
		if err != nil {
			return nil, err
		}
		grants = append(grants, parsed...)
	}
	if grants == nil {
		return nil, fault.New(fault.Usage, "That would grant nothing.").
			WithHint("Say what it may do, for example: localagent workflow approve %s --allow write --allow command:test", w.Name)
	}
	// What is pinned is what is shown, whatever happens while the prompt is open.
	pin := e.pin(s, w, grants)
	for i := range grants {
		grants[i].Workflow, grants[i].Pin = w.qualified(), pin
	}
	plan := core.Simple(policy.GrantAdd, "workflow "+w.qualified(), func(ctx context.Context, _ core.Permit) (core.Result, error) {
		if _, err := revoke(ctx, s, w.qualified()); err != nil {
			return nil, err
		}
		added, err := rules.AddGrants(ctx, s.Data, grants, s.Now())
		if err != nil {
			return nil, err
		}
		return approved{w.location, added}, nil
	})
	details := append([]string{"# " + cmp.Or(w.Path, w.qualified())}, strings.Split(strings.TrimSpace(w.text), "\n")...)
	plan.Asking("Approve this workflow?", details...)
	plan.Preview.Warnings = []string{fmt.Sprintf("In %s it will need no confirmation for: %s.", s.Project.Root, describeGrants(grants))}
	if w.Source == ofProject {
		plan.Preview.Warnings = append(plan.Preview.Warnings, "Your other grants for this project will count for it too.")
	}
	return plan, nil
}

// revoke goes by the name alone, so that it works once the file is gone.
func revoke(ctx context.Context, s *core.Session, name string) ([]policy.Grant, error) {
	return rules.RevokeGrants(ctx, s.Data, func(g policy.Grant) bool {
		_, bare, isPinned := strings.Cut(g.Workflow, ":")
		return isPinned && g.Project == s.Project.Place().Root && (g.Workflow == name || bare == name)
	})
}

func describeRevoke(_ context.Context, s *core.Session, args struct {
	Name string `json:"name"`
}) (*core.Plan, error) {
	name := store.TidyName(args.Name)
	return &core.Plan{Actions: controlActions(name), Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) {
		revoked, err := revoke(ctx, s, name)
		if err != nil {
			return nil, err
		}
		if revoked == nil {
			return nil, fault.New(fault.NotFound, "No workflow %.80q is approved in this project.", name).
				WithHint("See them with: localagent workflow list")
		}
		return core.Done{Message: fmt.Sprintf("Revoked for %s: %s.", name, describeGrants(revoked))}, nil
	}}, nil
}
