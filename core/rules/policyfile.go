// Package rules reads and writes the policy files and the stored grants. It
// never decides anything.
package rules

import (
	"context"
	"reflect"
	"strconv"
	"strings"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// The user's policy lies in the data folder, and a project's in the project.
const (
	UserFile    = "policy.toml"
	ProjectFile = ".localagent/policy.toml"
)

type policyFile struct {
	Defaults *bool         `toml:"defaults" help:"false drops the built-in rules, so that only these apply"`
	Rules    []policy.Rule `toml:"rule" help:"one rule; of those that match, the strictest wins"`
}

// FileType is what a policy file is loaded into.
func FileType() reflect.Type { return reflect.TypeFor[policyFile]() }

// CheckFile says what is wrong with a policy file's text, if anything is.
func CheckFile(path string, raw []byte) error {
	var file policyFile
	source, err := store.ParseTOML(path, raw, &file)
	if err == nil {
		_, err = file.layer(source)
	}
	return err
}

// User loads the user's own policy.
func User(data *store.Folder) (policy.Layer, error) {
	var file policyFile
	source, err := data.ReloadTOML(UserFile, &file)
	if err != nil {
		return policy.Layer{}, err
	}
	// An empty file may be a failed save, and must not count as a policy with no restrictions.
	if source.Exists && source.Text == "" {
		return policy.Layer{}, fault.New(fault.Config, "%s is empty, as a save that went wrong leaves a file.", source.Path).
			WithHint("Restore it from a backup, or delete it to go back to the default rules.")
	}
	return file.layer(source)
}

// OfProject loads a project's narrowing file.
func OfProject(p *project.Project) (policy.Layer, error) {
	var file policyFile
	source, err := p.ReloadTOML(ProjectFile, &file)
	if err != nil {
		return policy.Layer{}, err
	}
	return file.layer(source)
}

func (f policyFile) layer(source *store.Source) (policy.Layer, error) {
	layer := policy.Layer{Name: source.Path, Rules: []policy.Rule{}, Exclusive: f.Defaults != nil && !*f.Defaults}
	for i, rule := range f.Rules {
		rule, key, err := Check(rule)
		if err != nil {
			return policy.Layer{}, source.Errorf("rule."+strconv.Itoa(i)+"."+key, "%s", err.Message).WithHint("%s", err.Hint)
		}
		layer.Rules = append(layer.Rules, rule)
	}
	return layer, nil
}

// Check tidies a rule as it was typed, or says which of its keys is wrong.
func Check(rule policy.Rule) (_ policy.Rule, key string, err *fault.Error) {
	rule.Target = strings.TrimSpace(rule.Target)
	if strings.TrimSpace(string(rule.Kind)) == string(policy.AnyKind) {
		rule.Kind = policy.AnyKind
	} else {
		rule.Kind, err = ParseKind(string(rule.Kind))
	}
	if err != nil {
		return rule, "kind", err
	}
	switch effect := policy.Effect(strings.ToLower(strings.TrimSpace(string(rule.Effect)))); effect {
	case policy.Allow, policy.Confirm, policy.Deny:
		rule.Effect = effect
	default:
		return rule, "effect", unknown("effect", string(rule.Effect), []string{"allow", "confirm", "deny"})
	}
	if rule.Kind.OnHost() && strings.Contains(rule.Target, "://") {
		return rule, "target", fault.New(fault.Usage, "The target %q is an address, and would never match.", rule.Target).
			WithHint(`Write the host alone, like "api.example.com".`)
	}
	hasPortOrPath := strings.ContainsAny(rule.Target, ":/@") && strings.Count(rule.Target, ":") < 2
	if _, err := policy.Host(rule.Target); rule.Kind == policy.Web && err != nil && hasPortOrPath {
		return rule, "target", fault.New(fault.Usage, "The target %q is more than a host, and would never match.", rule.Target).
			WithHint(`Leave out the port and the path, like "docs.example.com".`)
	}
	return rule, "target", CheckTarget(rule.Target)
}

// ParseKind reads a kind's name in any letter case.
func ParseKind(name string) (policy.Kind, *fault.Error) {
	if kind := policy.Kind(strings.ToLower(strings.TrimSpace(name))); kind.Known() {
		return kind, nil
	}
	return "", unknown("kind", name, policy.KindNames())
}

// CheckTarget says why a target pattern cannot work.
func CheckTarget(pattern string) *fault.Error {
	if err := policy.CheckPattern(pattern); err != nil {
		return fault.New(fault.Usage, "The target %q is no pattern: %w.", pattern, err).WithHint(`Write it like "src/**" or "*.sql".`)
	}
	return nil
}

func unknown(key, value string, options []string) *fault.Error {
	if value == "" {
		return fault.New(fault.Usage, "The %s is missing.", key).WithHint("%s", fault.Suggest("", options))
	}
	return fault.New(fault.Usage, "Unknown %s %q.", key, value).WithHint("%s", fault.Suggest(value, options))
}

// Add appends a rule to the user's policy, keeping its comments.
func Add(ctx context.Context, p permit.Permit, data *store.Folder, rule policy.Rule) error {
	if err := p.Require(policy.PolicyWrite, rule.Name()); err != nil {
		return err
	}
	if err := Confirm(data, Unconfirmed{Added: []policy.Rule{rule}}); err != nil {
		return err
	}
	var file policyFile
	return data.UpdateTOML(ctx, UserFile, &file, func(source *store.Source) (string, error) {
		for _, existing := range file.Rules {
			if existing == rule {
				return source.Text, nil
			}
			if rule.ID != "" && existing.ID == rule.ID {
				return "", fault.New(fault.Usage, "There is already a rule %q.", rule.ID).WithHint("Pick another id, or edit %s.", source.Path)
			}
		}
		block, err := store.EncodeTOML(policyFile{Rules: []policy.Rule{rule}})
		return source.Append(block), err
	})
}

// Remove takes the rule with an id out of the user's policy, if it is there.
func Remove(ctx context.Context, p permit.Permit, data *store.Folder, id string) error {
	if err := p.Require(policy.PolicyWrite, id); err != nil {
		return err
	}
	var file policyFile
	return data.UpdateTOML(ctx, UserFile, &file, func(source *store.Source) (string, error) {
		for i, rule := range file.Rules {
			if rule.ID == id {
				return source.Remove("rule." + strconv.Itoa(i)), nil
			}
		}
		return source.Text, nil
	})
}
