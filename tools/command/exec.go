package command

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/policy"
)

const execName = "exec"

type execArgs struct {
	Argv []word `json:"argv" help:"the program, then each argument as an item of its own; there is no shell"`
}

// word is one argument. Models write a number without its quotes.
type word string

func (w *word) UnmarshalJSON(raw []byte) error {
	if raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9' {
		*w = word(raw)
		return nil
	}
	return json.Unmarshal(raw, (*string)(w))
}

// fullyConfined decides whether a model is offered exec at all.
func fullyConfined(s *core.Session) bool {
	f, err := fence.Around(context.Background(), s.Data, s.Project, fence.Needs{})
	return err == nil && f.Report.Whole()
}

func describeExec(_ context.Context, s *core.Session, args execArgs) (*core.Plan, error) {
	const asItems = `Give the program and each argument as items of a list: ["go", "vet", "./..."]`
	var argv []string
	for _, w := range args.Argv {
		if isOperator(string(w)) {
			return nil, fault.New(fault.Invalid, "%s means nothing here, since no shell runs the program.", w).
				WithHint("Run one program at a time.")
		} else if strings.ContainsRune(string(w), 0) {
			return nil, fault.New(fault.Invalid, "An argument holds a zero byte.").WithHint("Leave it out.")
		}
		argv = append(argv, string(w))
	}
	if len(argv) == 0 || argv[0] == "" {
		return nil, fault.New(fault.Invalid, "There is no program to run.").WithHint(asItems)
	}
	if isCommandLine(argv[0]) {
		return nil, fault.New(fault.Invalid, "%.80q is a command line, not a program's name.", argv[0]).WithHint(asItems)
	}
	v := &invocation{
		session: s, action: policy.Action{Kind: policy.Exec, Target: programTarget(argv[0])},
		definition: &definition{name: execName, argv: argv, timeout: defaultTimeout},
	}
	v.action.Contained = isContained(s, v.definition)
	actions := []policy.Action{v.action}
	// A rule against a program is also against its path.
	bare := policy.Action{Kind: policy.Exec, Target: path.Base(v.action.Target)}
	if forbids(s.Authority(), bare) {
		actions = append(actions, bare)
	}
	return v.planned(actions...), nil
}

// programTarget keeps the project's ./go apart from the go on PATH, and lets no
// ".." lead out of a folder that a rule names.
func programTarget(program string) string {
	program = strings.ReplaceAll(program, `\`, "/")
	cleaned := path.Clean(program)
	if strings.Contains(program, "/") && !strings.Contains(cleaned, "/") {
		return "./" + cleaned
	}
	return cleaned
}
