package workflows

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/store"
	"localagent/core/text"
)

type savedWorkflow struct {
	location
	Content string `json:"content"`
}

func (w savedWorkflow) Text() string {
	return fmt.Sprintf("Wrote %s. Read it, then try: localagent workflow run %s --dry-run", w.Path, w.Name)
}

// savePlan is the plan that stores a new personal workflow.
func savePlan(s *core.Session, given string, compose func() (string, error)) (*core.Plan, error) {
	name := store.TidyName(given)
	if err := store.CheckName(name); err != nil {
		return nil, err
	}
	return &core.Plan{Actions: controlActions(name), Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) {
		content, err := compose()
		if err != nil {
			return nil, err
		}
		path, err := s.Data.CreateNamed(ctx, personalFolder, name, content)
		if err != nil {
			return nil, err
		}
		return savedWorkflow{location{name, personal, path}, content}, nil
	}}, nil
}

type newArgs struct {
	Name string `json:"name"`
	From string `json:"from,omitempty" help:"start from a copy of this workflow"`
}

func describeNew(_ context.Context, s *core.Session, args newArgs) (*core.Plan, error) {
	return savePlan(s, args.Name, func() (string, error) {
		raw, err := embedded.ReadFile("starter.toml")
		if args.From != "" {
			var found []location
			found, err = find(s, args.From)
			if err == nil {
				raw, err = found[0].read(s)
			}
		}
		return text.Plain(raw), err
	})
}

type saveArgs struct {
	Name string `json:"name"`
	From string `json:"from,omitempty" help:"the run, or the start of its id; the latest run of the agent if left out"`
}

func describeSave(_ context.Context, s *core.Session, args saveArgs) (*core.Plan, error) {
	return savePlan(s, args.Name, func() (string, error) {
		if id, err := resolveRun(s, args.From); args.From != "" && err == nil {
			raw, err := s.Data.Read(runFile(s, id, "workflow.toml"))
			return string(raw), err
		}
		turn, err := findTurn(s, strings.ToLower(strings.TrimSpace(args.From)))
		if err != nil {
			return "", err
		}
		if turn.Ended != "answered" {
			return "", fault.New(fault.Invalid, "Run %s did not go well: it ended with %s.", turn.Run, turn.Ended).
				WithHint("Save one that ended with an answer.")
		}
		content := recipeOf(turn)
		return content, store.Joined(Check(s, args.Name, []byte(content)))
	})
}

// findTurn returns the latest run whose id, or whose conversation's, starts so.
func findTurn(s *core.Session, prefix string) (history.Turn, error) {
	ids, err := history.IDs(s)
	if err != nil {
		return history.Turn{}, err
	}
	for _, id := range ids {
		conversation, err := history.LoadHeader(s, id)
		if err != nil {
			s.Notice("A conversation was passed over. %v", err)
			continue
		}
		for _, turn := range slices.Backward(conversation.Turns) {
			if strings.HasPrefix(turn.Run, prefix) || strings.HasPrefix(id, prefix) {
				return turn, nil
			}
		}
	}
	return history.Turn{}, fault.New(fault.NotFound, "This project has no run %.80q.", prefix).
		WithHint("See them with: localagent history list")
}

// recipeOf keeps a run's task and the checks that it passed, and not its edits,
// which would not fit the project a second time.
func recipeOf(turn history.Turn) string {
	var names []string
	failedFirst, passedLast := map[string]bool{}, map[string]bool{}
	for _, command := range turn.Commands {
		if !slices.Contains(names, command.Name) {
			names, failedFirst[command.Name] = append(names, command.Name), command.ExitCode != 0
		}
		passedLast[command.Name] = command.ExitCode == 0
	}
	var out strings.Builder
	title, _, _ := strings.Cut(turn.Task, "\n")
	fmt.Fprintf(&out, "# Saved from run %s.\ndescription = %s\n", turn.Run, quote(fmt.Sprintf("%.100s", title)))
	if turn.Profile != "" {
		fmt.Fprintf(&out, "profile = %s\n", quote(turn.Profile))
	}
	if turn.Changed {
		out.WriteString("rollback = true   # on failure, undo every change of the run\n")
	}
	fmt.Fprintf(&out, "\n[inputs.task]\ndescription = \"What to do\"\ndefault = %s\n", quote(turn.Task))
	commandStep := func(id, name string) {
		fmt.Fprintf(&out, "\n[[step]]\nid = %s\ntool = %q\nargs = { name = %s }\n", quote(id), commandTool, quote(name))
	}
	task := "{{inputs.task}}"
	// A check that went from failing to passing is what the run was about.
	if at := slices.IndexFunc(names, func(name string) bool { return failedFirst[name] && passedLast[name] }); at >= 0 && turn.Changed {
		commandStep("before", names[at])
		out.WriteString("\n[[step]]\nid = \"work\"\nwhen = \"previous-failed\"\n")
		task += "\n\n{{steps.before.output}}"
	} else {
		out.WriteString("\n[[step]]\nid = \"work\"\n")
	}
	fmt.Fprintf(&out, "agent = %s\n", quote(task))
	if len(turn.Files) > 0 {
		files := make([]string, len(turn.Files))
		for i, name := range turn.Files {
			files[i] = quote(strings.ReplaceAll(name, "{{", "{{{{"))
		}
		fmt.Fprintf(&out, "files = [%s]\n", strings.Join(files, ", "))
	}
	for _, name := range names {
		if passedLast[name] {
			commandStep(strings.ReplaceAll(name, ":", "-"), name)
		}
	}
	return out.String()
}

// quote writes a TOML string.
func quote(value string) string {
	line, _ := store.EncodeTOML(map[string]string{"v": strings.ToValidUTF8(value, "\ufffd")}) // any text can be encoded
	return strings.TrimSpace(strings.TrimPrefix(line, "v = "))
}
