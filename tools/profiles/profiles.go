// Package profiles holds the operations that list, show, make, choose and delete
// profiles. None is ever a model's tool, and only a person can change anything.
package profiles

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/profile"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/policy"
)

//go:embed starter.toml
var starter string

// Operations returns the profile.* operations.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "profile.list", Summary: "List the profiles."}, list),
		core.Define(core.Spec{Name: "profile.show", Summary: "Check a profile and print it; the one in use by default."}, show),
		core.Define(core.Spec{Name: "profile.new", Summary: "Write a commented profile to edit."}, create),
		core.Define(core.Spec{Name: "profile.use", Summary: "Use a profile whenever none is named."}, use),
		core.Define(core.Spec{Name: "profile.delete", Summary: "Delete one of your profiles."}, remove),
	}
}

type nameArgs struct {
	Name string `json:"name"`
}

type entry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Source is personal or shipped.
	Source string       `json:"source"`
	InUse  bool         `json:"in_use"`
	Error  *fault.Error `json:"error,omitempty"`
}

// Listing is the result of profile.list.
type Listing struct {
	Profiles []entry `json:"profiles"`
}

func (l Listing) Text() string {
	var rows [][]string
	for _, p := range l.Profiles {
		if p.InUse {
			p.Source += ", in use"
		}
		if p.Error != nil {
			p.Description = "Has mistakes; see: localagent profile show " + p.Name
		}
		rows = append(rows, []string{p.Name, p.Source, p.Description})
	}
	return present.Table(rows)
}

func list(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "profiles", func(context.Context, core.Permit) (core.Result, error) {
		files, listErr := profile.Files(s.Data)
		inUse, err := profile.InUse(s.Data)
		if err = cmp.Or(listErr, err); err != nil {
			return nil, err
		}
		var result Listing
		for _, name := range slices.Sorted(maps.Keys(files)) {
			listed := entry{Name: name, Source: "personal", InUse: name == inUse}
			if files[name] == "" {
				listed.Source = "shipped"
			}
			if p, err := profile.Load(s, name); err != nil {
				listed.Error = fault.From(err)
			} else {
				listed.Description = p.Description
			}
			result.Profiles = append(result.Profiles, listed)
		}
		return result, nil
	}), nil
}

type shown struct{ *profile.Profile }

func (p shown) Text() string {
	return fmt.Sprintf("# %s\n%s", cmp.Or(p.Path, p.Name+", as shipped"), p.Source)
}

func show(_ context.Context, s *core.Session, args struct {
	Name string `json:"name,omitempty"`
}) (*core.Plan, error) {
	return core.Simple(policy.Status, "profiles", func(context.Context, core.Permit) (_ core.Result, err error) {
		if args.Name == "" {
			args.Name, err = profile.InUse(s.Data)
			if err != nil {
				return nil, err
			}
		}
		p, err := profile.Load(s, args.Name)
		if err != nil {
			return nil, err
		}
		return shown{p}, nil
	}), nil
}

type newArgs struct {
	Name string `json:"name"`
	From string `json:"from,omitempty" help:"start from a copy of this profile"`
}

type created struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func (c created) Text() string {
	return fmt.Sprintf("Wrote %s. Edit it, then add to a run: --profile %s", c.Path, c.Name)
}

func create(_ context.Context, s *core.Session, args newArgs) (*core.Plan, error) {
	name := store.TidyName(args.Name)
	if err := store.CheckName(name); err != nil {
		return nil, err
	} else if name == profile.Auto {
		return nil, profile.Reserved()
	}
	return core.Simple(policy.StateWrite, "profile "+name, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		text := starter
		if args.From != "" {
			original, err := profile.Load(s, args.From)
			if err != nil {
				return nil, err
			}
			text = original.Source
		}
		path, err := s.Data.CreateNamed(ctx, profile.Folder, name, text)
		if err != nil {
			return nil, err
		}
		return created{name, path}, nil
	}), nil
}

func use(_ context.Context, s *core.Session, args nameArgs) (*core.Plan, error) {
	return core.Simple(policy.StateWrite, settings.Target, func(ctx context.Context, permit core.Permit) (core.Result, error) {
		p, err := profile.Load(s, args.Name)
		if err != nil {
			return nil, err
		}
		if _, err := settings.Update(ctx, permit, s.Data, nil, settings.Change{Key: "profile", Value: p.Name}); err != nil {
			return nil, err
		}
		return core.Done{Message: fmt.Sprintf("The profile %s is now used whenever none is named.", p.Name)}, nil
	}), nil
}

func remove(_ context.Context, s *core.Session, args nameArgs) (*core.Plan, error) {
	name := store.TidyName(args.Name)
	files, listErr := profile.Files(s.Data)
	inUse, err := profile.InUse(s.Data)
	switch file, found := files[name]; {
	case listErr != nil, err != nil:
		return nil, cmp.Or(listErr, err)
	case !found:
		_, err = profile.Load(s, name)
		return nil, err
	case file == "":
		return nil, fault.New(fault.Usage, "The profile %s is shipped, so there is no file to delete.", name).
			WithHint("To change it: localagent profile new %s --from %s", name, name)
	case name == inUse && name != profile.Default:
		// Falling back to the default would silently lift the profile's restrictions.
		return nil, fault.New(fault.Conflict, "The profile %s is in use.", name).
			WithHint("Choose another first: localagent profile use %s", profile.Default)
	}
	stored := profile.Folder + "/" + files[name]
	plan := core.Simple(policy.StateWrite, "profile "+name, func(context.Context, core.Permit) (core.Result, error) {
		if err := s.Data.Remove(stored); err != nil {
			return nil, err
		}
		return core.Done{Message: "Deleted " + s.Data.Path(stored) + "."}, nil
	})
	plan.AlwaysConfirm = true
	return plan.Asking("Delete the profile "+name+"?", s.Data.Path(stored)), nil
}
