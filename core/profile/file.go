// Package profile reads profiles: instructions, a model with its fallbacks, a
// tool list, path scopes, extra confirmations and limits. A profile only ever
// narrows the policy.
package profile

import (
	"strconv"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/rules"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/policy"
)

// maxFile is the largest profile, in bytes.
const maxFile = 64 << 10

// defaultTools, in a tool list, stands for the tools that a model has without one.
const defaultTools = "default"

// File is a profile as it is written.
type File struct {
	Description  string `toml:"description" json:"description" help:"one line on what it is for, by which delegation and --profile auto choose"`
	Instructions string `toml:"instructions" json:"instructions" help:"added to the model's instructions"`
	Choice
	Thinking  string   `toml:"thinking" json:"thinking,omitempty" help:"whether the model reasons before it answers: on, off or auto"`
	Fallbacks []Choice `toml:"fallbacks" json:"fallbacks" help:"the models to try, in order, when the server is unavailable or fails"`
	Tools     []string `toml:"tools" json:"tools" help:"the only tools and operations to use; default stands for the usual tools"`
	Paths     Paths    `toml:"paths" json:"paths" help:"the only paths to read and to change"`
	Confirm   []string `toml:"confirm" json:"confirm" help:"KIND or KIND:TARGET to ask about even where a rule or a stored grant allows it"`
	Deny      []string `toml:"deny" json:"deny" help:"KIND or KIND:TARGET to refuse"`
	Limits    Limits   `toml:"limits" json:"limits" help:"the most that one run may take"`
}

// Choice is a model on a provider.
type Choice struct {
	Provider string `toml:"provider" json:"provider" help:"a preset, or a name under [providers] in the settings"`
	Model    string `toml:"model" json:"model" help:"the model to use on that provider"`
}

// Paths are a profile's scopes. A missing list leaves the whole project open.
type Paths struct {
	Read  []string `toml:"read" json:"read" help:"patterns of the only files to read, list and search"`
	Write []string `toml:"write" json:"write" help:"patterns of the only files to change, create and delete"`
}

// Limits bound a run. Zero sets no limit.
type Limits struct {
	Steps  int    `toml:"steps" json:"steps" help:"the most steps; each request to a model is one"`
	Time   string `toml:"time" json:"time" help:"the longest time, such as 10m; time at a prompt is not counted"`
	Tokens int    `toml:"tokens" json:"tokens" help:"the most tokens, sent and received together"`
}

// Duration is the limit on time.
func (l Limits) Duration() time.Duration {
	limit, _ := settings.ParseTimeout(l.Time)
	return limit
}

// Within returns the tighter of each limit.
func (l Limits) Within(other Limits) Limits {
	if tighter(l.Duration(), other.Duration()) != l.Duration() {
		l.Time = other.Time
	}
	return Limits{tighter(l.Steps, other.Steps), l.Time, tighter(l.Tokens, other.Tokens)}
}

func tighter[T int | time.Duration](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Inspect reports what is wrong in a file's [limits].
func (l Limits) Inspect(in *store.Inspection) {
	_, wrong := settings.ParseTimeout(l.Time)
	in.Report("limits.time", wrong)
	for _, limit := range []struct {
		key   string
		value int
	}{{"steps", l.Steps}, {"tokens", l.Tokens}} {
		if limit.value < 0 {
			in.Report("limits."+limit.key, fault.New(fault.Config, "The limit on %s is negative.", limit.key).WithHint("Use 1 or more."))
		}
	}
}

// Check returns every mistake in a profile's text, each starting PATH:LINE.
func Check(registry core.Registry, path string, raw []byte) []error {
	_, mistakes := parse(registry, path, raw)
	return mistakes
}

func parse(registry core.Registry, path string, raw []byte) (*Profile, []error) {
	p := &Profile{Path: path}
	in := store.Inspect(path, raw, maxFile, &p.File)
	if in.Source == nil {
		return nil, in.Mistakes
	}
	// An empty file may be a failed save, and must not count as a profile with no restrictions.
	if strings.TrimSpace(in.Text) == "" {
		in.Report("", fault.New(fault.Config, "The profile is empty.").WithHint("Give it at least a description, or delete it."))
	}
	p.Source, p.Instructions = in.Text, strings.TrimSpace(p.Instructions)
	p.Choice.tidy()
	thinking, wrong := settings.TidyThinking(p.Thinking)
	p.Thinking = thinking
	in.Report("thinking", wrong)
	for i := range p.Fallbacks {
		p.Fallbacks[i].tidy()
		if p.Fallbacks[i] == (Choice{}) {
			in.Report("fallbacks."+strconv.Itoa(i), fault.New(fault.Config, "This fallback names nothing.").
				WithHint("Give it a provider, a model or both."))
		}
	}
	for i := range p.Tools {
		p.Tools[i] = strings.ToLower(strings.TrimSpace(p.Tools[i]))
		in.Report("tools", checkTool(registry, p.Tools[i]))
	}
	inspectScope(in, "paths.read", p.Paths.Read)
	inspectScope(in, "paths.write", p.Paths.Write)
	p.confirms, p.denials = inspectRules(in, policy.Confirm, p.Confirm), inspectRules(in, policy.Deny, p.Deny)
	p.Limits.Inspect(in)
	return p, in.Sorted()
}

func (c *Choice) tidy() {
	c.Provider, c.Model = strings.ToLower(strings.TrimSpace(c.Provider)), strings.TrimSpace(c.Model)
}

// checkTool accepts a pattern that matches no tool, because MCP tools come and go with their servers.
func checkTool(registry core.Registry, name string) *fault.Error {
	if strings.Contains(name, "*") {
		return rules.CheckTarget(name)
	}
	names := []string{defaultTools}
	if name == defaultTools {
		return nil
	}
	if operation, err := registry.Find(name); err == nil && !operation.Internal {
		return nil
	}
	for _, operation := range registry.All() {
		if !operation.Internal {
			names = append(names, operation.Name)
		}
	}
	return fault.New(fault.Config, "There is no tool %q.", name).WithHint("%s", fault.Suggest(name, names))
}

func inspectScope(in *store.Inspection, key string, patterns []string) {
	for i := range patterns {
		patterns[i] = strings.ReplaceAll(strings.TrimSpace(patterns[i]), `\`, "/")
		in.Report(key, rules.CheckTarget(patterns[i]))
		if patterns[i] == "" || policy.Outside(strings.TrimPrefix(patterns[i], "/")) {
			in.Report(key, fault.New(fault.Config, "%q is no path inside a project.", patterns[i]).
				WithHint(`Write it like "src/**", or "." for all.`))
		}
	}
}

func inspectRules(in *store.Inspection, effect policy.Effect, specs []string) (parsed []policy.Rule) {
	for _, spec := range specs {
		kind, target, _ := strings.Cut(spec, ":")
		rule, _, wrong := rules.Check(policy.Rule{Kind: policy.Kind(kind), Target: target, Effect: effect})
		in.Report(string(effect), wrong)
		parsed = append(parsed, rule)
	}
	return parsed
}
