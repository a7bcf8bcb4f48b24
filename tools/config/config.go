// Package config reads and changes the settings.
package config

import (
	"cmp"
	"context"
	_ "embed" // for the starter file
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/editor"
)

// Config has what the operations need from the providers.
type Config struct {
	// Vet says what is wrong with the providers that the settings name.
	Vet func(settings.Settings) error
}

// Operations returns the package's operations. None is a model's tool.
func (c Config) Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "config.get", Summary: "Show one setting, or all."}, getSetting),
		core.Define(core.Spec{Name: "config.set", Summary: "Change a setting."}, c.setSetting),
		core.Define(core.Spec{Name: "config.unset", Summary: "Put a setting back to its default."}, c.unsetSetting),
		core.Define(core.Spec{Name: "config.edit", Summary: "Open the settings in your editor, then check them."}, c.editSettings),
		core.Define(core.Spec{Name: "config.path", Summary: "Say where the settings are."}, settingsPath),
	}
}

//go:embed starter.toml
var starter string

type getArgs struct {
	Key string `json:"key,omitempty" help:"the setting; all of them by default"`
}

type keyArgs struct {
	Key string `json:"key" help:"the setting"`
}

type setArgs struct {
	Key   string `json:"key" help:"the setting"`
	Value string `json:"value" help:"its new value"`
}

type setting struct {
	settings.Entry
	sentence string
}

func (s setting) Text() string { return s.sentence }

// Listing is the result of config.get without a key.
type Listing struct {
	Settings []settings.Entry `json:"settings"`
}

func (l Listing) Text() string {
	var rows [][]string
	for _, entry := range l.Settings {
		rows = append(rows, []string{entry.Key, cmp.Or(entry.String(), "-"), entry.Help})
	}
	return present.Table(rows)
}

func getSetting(_ context.Context, s *core.Session, args getArgs) (*core.Plan, error) {
	// Someone may have put a key into the file by hand.
	masked := func(entry settings.Entry) settings.Entry {
		if text, ok := entry.Value.(string); ok {
			entry.Value = s.Mask.Text(text)
		}
		return entry
	}
	return core.Simple(policy.Status, settings.Target, func(context.Context, core.Permit) (core.Result, error) {
		configured, err := settings.Load(s.Data)
		if err != nil {
			return nil, err
		}
		if args.Key == "" {
			entries := slices.DeleteFunc(configured.Entries(), func(e settings.Entry) bool { return e.Value == nil && strings.Contains(e.Key, ".") })
			for i := range entries {
				entries[i] = masked(entries[i])
			}
			return Listing{entries}, nil
		}
		entry, err := configured.Find(s.Mask.Text(args.Key))
		if err != nil {
			return nil, err
		}
		return setting{masked(entry), masked(entry).String()}, nil
	}), nil
}

func (c Config) unsetSetting(ctx context.Context, s *core.Session, args keyArgs) (*core.Plan, error) {
	return c.setSetting(ctx, s, setArgs{Key: args.Key})
}

func (c Config) setSetting(_ context.Context, s *core.Session, args setArgs) (*core.Plan, error) {
	change := settings.Change(args)
	if err := change.Check(s.Mask); err != nil {
		return nil, err
	}
	plan := core.Simple(policy.StateWrite, settings.Target, func(ctx context.Context, p core.Permit) (core.Result, error) {
		after, err := settings.Update(ctx, p, s.Data, c.Vet, change)
		if err != nil {
			return nil, err
		}
		entry, err := after.Find(args.Key)
		if entry.Key == "provider" && after.Model != "" {
			s.Notice("The model is still %s. Choose another with: localagent model use NAME", after.Model)
		}
		if entry.Value == nil {
			return setting{entry, entry.Key + " has its default now."}, err
		}
		return setting{entry, fmt.Sprintf("%s is %s now.", entry.Key, entry)}, err
	})
	if key := strings.ToLower(strings.TrimSpace(args.Key)); loosensFence(key, args.Value) {
		plan.Actions = append(plan.Actions, policy.Action{Kind: policy.PolicyWrite, Target: key})
		plan.Asking("Let project commands run with less confinement?", "This holds for every project.")
	}
	return plan, nil
}

// loosensFence reports whether a setting of the fence is given any value but its strictest.
// The present value makes no difference.
func loosensFence(key, value string) bool {
	strictest, guards := map[string]string{"confinement": "required", "write_fence": "true"}[key]
	return guards && !strings.EqualFold(strings.TrimSpace(value), strictest)
}

type location struct {
	Path string `json:"path"`
}

func (l location) Text() string { return l.Path }

func settingsPath(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, settings.Target, func(context.Context, core.Permit) (core.Result, error) {
		return location{s.Data.Path(settings.File)}, nil
	}), nil
}

// editSettings opens the file itself, so whatever the person saves is kept,
// mistakes included, and a file that is already broken can be mended.
func (c Config) editSettings(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return editor.Plan(s, settings.Target, func(ctx context.Context, edit func(string) error) (core.Result, error) {
		if !s.Data.Exists(settings.File) {
			err := s.Data.UpdateTOML(ctx, settings.File, &settings.Settings{}, func(source *store.Source) (string, error) {
				return cmp.Or(source.Text, starter), nil
			})
			if err != nil {
				return nil, err
			}
		}
		if err := edit(settings.File); err != nil {
			return nil, err
		}
		if _, err := c.Load(s); err != nil {
			wrong := fault.From(err)
			return nil, fault.New(fault.Invalid, "Your edit is saved, but has a mistake. %w", err).
				WithHint("%s", strings.TrimSpace(wrong.Hint+"\nCorrect it with: localagent config edit"))
		}
		return core.Done{Message: "The settings are in order."}, nil
	})
}

// Load reads the settings, and checks the providers that they name.
func (c Config) Load(s *core.Session) (settings.Settings, error) {
	configured, err := settings.Load(s.Data)
	if err == nil && c.Vet != nil {
		err = c.Vet(configured)
	}
	return configured, err
}
