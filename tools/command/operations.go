package command

import (
	"context"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/present"
	"localagent/policy"
)

// Operations returns run_command, exec, shell and command.list.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{
			Name: "run_command", Summary: "Run one of the project's commands.",
			Tool: core.DefaultTool, Kind: policy.Command, Choices: choices,
		}, describeRun),
		core.Define(core.Spec{
			Name: execName, Summary: "Run a program in the project, confined and with no network.",
			Tool: core.OptionalTool, Kind: policy.Exec, Available: fullyConfined,
		}, describeExec),
		core.Define(core.Spec{
			Name: effects.Shell, Summary: "Run a shell command in the sandbox, from the project's root.",
			Tool: core.OptionalTool, Kind: policy.Sandbox, Target: effects.Shell, Available: hasShell,
		}, describeShell),
		core.Define(core.Spec{Name: TypedOperation, Summary: "Run a line that a person typed.", Internal: true}, describeTyped),
		core.Define(core.Spec{Name: "command.list", Summary: "List the project's commands.", Kind: policy.StateRead}, describeList),
	}
}

// choices lists the names for the model. With a broken file the tool is still offered, so that a call reports the mistake.
func choices(s *core.Session) []string {
	c, err := load(s.Project)
	if err != nil || c.unread != nil {
		return names()
	}
	var defined []string
	for _, d := range c.all() {
		defined = append(defined, d.name)
	}
	return defined
}

// Actions describes each defined command that a name or a pattern matches, so
// that a grant can be bound to its definition. The empty pattern matches all.
func Actions(s *core.Session, pattern string) ([]policy.Action, error) {
	if pattern == "" {
		pattern = "*"
	}
	var wanted []string
	for _, name := range names() {
		if matched, _ := doublestar.Match(strings.ToLower(strings.TrimSpace(pattern)), name); matched {
			wanted = append(wanted, name)
		}
	}
	if wanted == nil {
		_, err := knownName(pattern)
		return nil, err
	}
	c, err := load(s.Project)
	if err != nil {
		return nil, err
	}
	var actions []policy.Action
	for _, name := range wanted {
		if d, err := c.find(name); err == nil {
			_, hash := c.traceScripts(d)
			actions = append(actions, policy.Action{Kind: policy.Command, Target: name, Definition: hash})
		} else if len(wanted) == 1 {
			return nil, err
		}
	}
	return actions, nil
}

// Listing is the result of command.list.
type Listing struct {
	Commands []listed `json:"commands"`
}

type listed struct {
	Name    string   `json:"name"`
	Argv    []string `json:"argv"`
	Source  string   `json:"source"`
	Timeout float64  `json:"timeout_seconds"`
}

func describeList(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return &core.Plan{
		Actions: []policy.Action{{Kind: policy.StateRead, Target: "commands"}},
		Execute: func(context.Context, core.Permit) (core.Result, error) { return list(s) },
	}, nil
}

func list(s *core.Session) (core.Result, error) {
	// The policy allows this kind of action anywhere, but the list comes from the project's files.
	if approved, err := s.Approved(); err != nil {
		return nil, err
	} else if !approved {
		return nil, s.Unapproved()
	}
	c, err := load(s.Project)
	if err != nil {
		return nil, err
	}
	if c.unread != nil {
		if len(c.defined) == 0 {
			return nil, c.unread
		}
		s.Notice("%v", c.unread)
	}
	result := Listing{Commands: []listed{}}
	for _, d := range c.all() {
		result.Commands = append(result.Commands, listed{d.name, d.argv, d.source, d.timeout.Seconds()})
	}
	return result, nil
}

func (l Listing) Text() string {
	if len(l.Commands) == 0 {
		return "No commands were detected. Define them in " + overridesFile + "."
	}
	var rows [][]string
	for _, command := range l.Commands {
		rows = append(rows, []string{command.Name, formatArgv(command.Argv), "(" + command.Source + ")"})
	}
	return strings.TrimSuffix(present.Table(rows), "\n")
}
