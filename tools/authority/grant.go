package authority

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/rules"
	"localagent/policy"
	"localagent/tools/command"
)

// ParseGrants turns KIND or KIND:TARGET into grants for the session's project.
// A command's grant is bound to its definition as it is now.
func ParseGrants(s *core.Session, spec string) ([]policy.Grant, error) {
	name, target, _ := strings.Cut(spec, ":")
	kind, wrong := rules.ParseKind(name)
	if wrong == nil {
		wrong = rules.CheckTarget(target)
	}
	if wrong != nil {
		return nil, wrong
	}
	if spec == name+":" {
		return nil, fault.New(fault.Usage, "There is no target after %q.", spec).WithHint("Name one, or write %s alone for all.", kind)
	}
	if !kind.Grantable() {
		return nil, fault.New(fault.Usage, "%s cannot be confirmed in advance.", kind).
			WithHint("Answer its prompt each time, or use --yes on its own command.")
	}
	place := s.Project.Place()
	if kind != policy.Command {
		return withDefined(s, policy.Grant{Kind: kind, Target: target, Project: place.Root})
	}
	actions, err := command.Actions(s, target)
	var grants []policy.Grant
	for _, action := range actions {
		grants = append(grants, policy.GrantFor(action, place))
	}
	return grants, err
}

type grantEntry struct {
	policy.Grant
	// State is active, expired, unconfirmed, pinned (to its Workflow), revoked, or lapsed because the command was redefined.
	State string `json:"state"`
}

// GrantList is the result of the grant operations.
type GrantList struct {
	Grants []grantEntry `json:"grants"`
	// ID is the first grant's, after grant.add.
	ID string `json:"id,omitempty"`

	heading string
}

func (l GrantList) Text() string {
	if len(l.Grants) == 0 {
		return "There are no grants."
	}
	rows := [][]string{{"ID", "KIND", "TARGET", "STATE", "EXPIRES", "PROJECT"}}
	for _, grant := range l.Grants {
		expires := "never"
		if !grant.Expires.IsZero() {
			expires = grant.Expires.Local().Format(time.DateTime)
		}
		if grant.State == "pinned" {
			grant.State += " to " + grant.Workflow
		}
		rows = append(rows, []string{grant.ID, string(grant.Kind), cmp.Or(grant.Target, "*"), grant.State, expires, grant.Project})
	}
	return l.heading + present.Table(rows)
}

func describeGrants(s *core.Session, grants []policy.Grant, heading string) GrantList {
	list := GrantList{Grants: []grantEntry{}, heading: heading}
	unconfirmed, _ := rules.LoadUnconfirmed(s.Data) // an error denies everything, and says why
	for _, grant := range grants {
		entry := grantEntry{grant, "active"}
		switch here := grant.Project == s.Project.Place().Root; {
		case grant.Expired(s.Now()):
			entry.State = "expired"
		case unconfirmed.HasGrant(grant):
			entry.State = "unconfirmed"
		case grant.Workflow != "":
			entry.State = "pinned"
		case here && grant.Kind == policy.Command:
			if command.Lapsed(s, grant) {
				entry.State = "lapsed"
			}
		case here && grant.Definition != "":
			if now, _ := definedActions(s, grant.Kind); !slices.ContainsFunc(now, func(a policy.Action) bool {
				return a.Target == grant.Target && a.Definition == grant.Definition
			}) {
				entry.State = "lapsed"
			}
		}
		list.Grants = append(list.Grants, entry)
	}
	return list
}

type listGrantArgs struct {
	All bool `json:"all,omitempty" help:"those of every project"`
}

func listGrants(_ context.Context, s *core.Session, args listGrantArgs) (*core.Plan, error) {
	return core.Simple(policy.Status, "grants", func(context.Context, core.Permit) (core.Result, error) {
		grants, err := rules.Grants(s.Data)
		if err != nil {
			return nil, err
		}
		return describeGrants(s, slices.DeleteFunc(grants, func(g policy.Grant) bool {
			return !args.All && g.Project != s.Project.Place().Root
		}), ""), nil
	}), nil
}

type addGrantArgs struct {
	Kind    string `json:"kind"`
	Target  string `json:"target,omitempty"`
	Expires string `json:"expires,omitempty" help:"how long it lasts, such as 30m, 8h or 7d"`
}

func addGrant(_ context.Context, s *core.Session, args addGrantArgs) (*core.Plan, error) {
	spec := strings.TrimSuffix(args.Kind+":"+args.Target, ":")
	lasts, err := parseLifetime(args.Expires)
	if err != nil {
		return nil, err
	}
	grants, err := ParseGrants(s, spec)
	if err != nil {
		return nil, err
	}
	if len(grants) == 0 {
		return nil, fault.New(fault.NotFound, "This project has no command to grant.").WithHint("Define one in .localagent/commands.toml.")
	}
	var details []string
	for _, grant := range grants {
		details = append(details, fmt.Sprintf("%s %s, in %s, %s", grant.Kind, cmp.Or(grant.Target, "*"), grant.Project,
			cmp.Or(args.Expires, "until revoked")))
	}
	return core.Simple(policy.GrantAdd, spec, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		for i := 0; lasts > 0 && i < len(grants); i++ {
			grants[i].Expires = s.Now().Add(lasts).UTC().Truncate(time.Millisecond)
		}
		added, err := rules.AddGrants(ctx, s.Data, grants, s.Now())
		if err != nil {
			return nil, err
		}
		list := describeGrants(s, added, "Granted:\n")
		list.ID = added[0].ID
		return list, nil
	}).Asking("Allow this from now on without asking?", details...), nil
}

func parseLifetime(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	lasts, err := time.ParseDuration(strings.ToLower(text))
	days, notDays := strconv.ParseUint(strings.TrimSuffix(strings.ToLower(text), "d"), 10, 15)
	if notDays == nil && strings.ContainsAny(text, "dD") {
		lasts, err = time.Duration(days)*24*time.Hour, nil
	}
	if err != nil || lasts <= 0 {
		return 0, fault.New(fault.Usage, "%q is not a length of time.", text).WithHint("Write it like 30m, 8h or 7d.")
	}
	return lasts, nil
}

type revokeGrantArgs struct {
	ID  string `json:"id,omitempty"`
	All bool   `json:"all,omitempty" help:"every grant of this project"`
}

func revokeGrant(_ context.Context, s *core.Session, args revokeGrantArgs) (*core.Plan, error) {
	if args.All == (args.ID != "") {
		return nil, fault.New(fault.Usage, "Name one grant, or use --all.").WithHint("See the ids with: localagent grant list")
	}
	return core.Simple(policy.StateWrite, "grant "+cmp.Or(args.ID, "*"), func(ctx context.Context, _ core.Permit) (core.Result, error) {
		revoked, err := rules.RevokeGrants(ctx, s.Data, func(g policy.Grant) bool {
			return args.All && g.Project == s.Project.Place().Root || !args.All && strings.EqualFold(g.ID, args.ID)
		})
		if err != nil {
			return nil, err
		}
		if len(revoked) == 0 && !args.All {
			return nil, fault.New(fault.NotFound, "There is no grant %q.", args.ID).WithHint("See the ids with: localagent grant list --all")
		}
		list := describeGrants(s, revoked, "Revoked:\n")
		for i := range list.Grants {
			list.Grants[i].State = "revoked"
		}
		return list, nil
	}), nil
}
