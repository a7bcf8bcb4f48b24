package command

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/present"
	"localagent/core/trial"
	"localagent/policy"
)

// Operations returns run_command, exec, shell and command.list.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{
			Name: "run_command", Summary: "Run one of the project's commands.",
			Tool: core.DefaultTool, Kind: policy.Command, Choices: choices, Fit: withPackages,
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
		core.Define(core.Spec{Name: trial.Begin, Summary: "Run a command that a repair is to get passing.", Internal: true}, describeTrials),
		core.Define(core.Spec{Name: "command.list", Summary: "List the project's commands.", Kind: policy.StateRead}, describeList),
	}
}

// choices lists the names for the model. With a broken file the tool is still offered, so that a call reports the mistake.
func choices(s *core.Session) []string {
	c, err := load(s.Project)
	if err != nil || c.unread != nil {
		return names()
	}
	return slices.DeleteFunc(names(), func(name string) bool { return c.defined[name] == nil && len(c.defining(name)) == 0 })
}

// withPackages names the packages in the help of the folder argument, and drops that argument where there is none.
func withPackages(s *core.Session, params []core.Param) []core.Param {
	c, state := detect(s.Project), s.Authority()
	folders := slices.DeleteFunc(foldersOf(c.packages()), func(folder string) bool {
		return state.Decide(s.Project.Action(policy.Read, folder)).Effect != policy.Allow
	})
	at := slices.IndexFunc(params, func(p core.Param) bool { return p.Name == "folder" })
	if len(folders) == 0 {
		return slices.Delete(params, at, at+1)
	}
	params[at].Help += ": " + someOf(folders)
	return params
}

// Listing is the result of command.list.
type Listing struct {
	// Commands are what each name alone runs in the current folder. Others are reached by giving their folder.
	Commands []listed `json:"commands"`
	Others   []listed `json:"others,omitempty"`
}

type listed struct {
	Name    string   `json:"name"`
	Argv    []string `json:"argv"`
	Source  string   `json:"source"`
	Timeout float64  `json:"timeout_seconds"`
	Folder  string   `json:"folder,omitempty"`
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
	result := Listing{Commands: []listed{}}
	all := append([]*catalogue{c}, c.packages()...)
	for _, name := range names() {
		meant, _ := c.in(s.Project.Current).meant(name)
		for _, p := range all {
			if p.defined[name] == nil {
				continue
			}
			d, _ := p.find(name)
			entry := listed{d.name, d.argv, d.source, d.timeout.Seconds(), d.folder}
			if slices.Contains(meant, p) {
				result.Commands = append(result.Commands, entry)
			} else {
				result.Others = append(result.Others, entry)
			}
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(c.folders)) {
		unread := c.folders[folder].unread
		if unread != nil && len(result.Commands)+len(result.Others) == 0 {
			return nil, unread
		} else if unread != nil {
			s.Notice("%v", unread)
		}
	}
	return result, nil
}

func (l Listing) Text() string {
	if len(l.Commands)+len(l.Others) == 0 {
		return "No commands were detected. Define them in " + overridesFile + "."
	}
	var rows [][]string
	for _, command := range l.Commands {
		rows = append(rows, []string{command.Name, formatArgv(command.Argv), "(" + command.Source + ")"})
	}
	page := present.Table(rows)
	if l.Others != nil {
		byFolder := map[string][]string{}
		for _, command := range l.Others {
			byFolder[command.Folder] = append(byFolder[command.Folder], command.Name)
		}
		rows = nil
		for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
			rows = append(rows, []string{cmp.Or(folder, "(the root)"), strings.Join(byFolder[folder], ", ")})
		}
		page += "\nElsewhere in the project, with --folder:\n" + present.Table(rows)
	}
	return strings.Trim(page, "\n")
}
