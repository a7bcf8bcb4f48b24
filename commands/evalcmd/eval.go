// Package evalcmd has the eval commands, which measure models on small tasks.
package evalcmd

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/eval/bench"
	"localagent/commands/internal/eval/results"
	"localagent/commands/internal/eval/suite"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/process/fence"
	"localagent/tools/command"
)

// Command defines "localagent eval".
func Command() cmd.Command {
	return cmd.Command{Name: "eval", Summary: "Measure how well your models do small, real tasks.", Members: []cmd.Command{
		{Name: "run", Summary: "Give each task to each model, in temporary folders, and judge the results.", Flags: evalRunFlags(), Run: runEval,
			Example: "eval run --model qwen3:4b --model qwen2.5-coder:7b --name small\neval run --project\neval run --resume --name small"},
		{Name: "list", Summary: "List the tasks.", Flags: slices.Concat(taskFlags(), projectFlags(), []cli.Flag{unconfinedFlag()}),
			Example: "eval list --kind fix-test", Run: listTasks},
		{Name: "selftest", Summary: "Show that each task passes its right solution, and fails its wrong one and doing nothing.",
			Flags: append(taskFlags(), unconfinedFlag()), Example: "eval selftest --tasks my-tasks", Run: selftest},
		{Name: "report", Summary: "Show an evaluation's figures. With no name, list the evaluations.", Args: "[NAME]", Run: reportEval,
			Flags:   []cli.Flag{splitFlag(), &cli.StringFlag{Name: "html", Usage: "write a page with a chart to `FILE`, or - for standard output"}},
			Example: "eval report small\neval report small --split held-out --html small.html"},
		{Name: "show", Summary: "Show the transcripts of a task's attempts, and why they failed.", Args: "NAME [TASK]", Run: showAttempts,
			Flags: []cli.Flag{
				splitFlag(),
				&cli.StringFlag{Name: "model", Usage: "only this model's attempts, by its `NAME`"},
				&cli.IntFlag{Name: "attempt", Base: 10, Usage: "only the repeat with this `NUMBER`"},
				&cli.BoolFlag{Name: "failed", Usage: "only the attempts that failed"},
				&cli.BoolFlag{Name: "raw", Usage: "add the system message, and each reply before any repair"},
			},
			Example: "eval show small edit-1\neval show small --failed"},
		{Name: "compare", Summary: "Set B against A, task by task. Each is NAME or NAME:MODEL.", Args: "A B", Run: compareEvals,
			Flags: []cli.Flag{splitFlag()}, Example: "eval compare before after\neval compare small:qwen3:4b small:qwen2.5-coder:7b"},
	}}
}

func splitFlag() cli.Flag {
	return &cli.StringFlag{Name: "split", Usage: "only these tasks: `tuning|held-out|all`"}
}

func unconfinedFlag() cli.Flag {
	return &cli.BoolFlag{Name: "unconfined", Usage: "agree that the tasks' code runs with your rights where it cannot be confined"}
}

func taskFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "task", Usage: "only the tasks whose name matches `GLOB`; repeatable"},
		&cli.StringSliceFlag{Name: "kind", Usage: "only the tasks of this `KIND`, such as fix-test; repeatable"},
		splitFlag(),
		&cli.StringFlag{Name: "tasks", Usage: "use the task files in `DIR`, and not the built-in ones"},
		&cli.StringFlag{Name: "exercises", Usage: "use the exercises in `DIR`, laid out as Aider's polyglot benchmark"},
	}
}

func splitName(c *cmd.Call) string { return strings.ToLower(c.Flags.String("split")) }

// applyTaskFlags lays the flags that pick tasks over a choice.
func applyTaskFlags(c *cmd.Call, choice *suite.Choice) error {
	for _, name := range []string{"tasks", "exercises", "split"} {
		if c.Flags.IsSet(name) && c.Flags.String(name) == "" {
			return fault.New(fault.Usage, "--%s is empty.", name).WithHint("Give it a value, or leave it out.")
		}
	}
	for name, folder := range map[string]*string{"tasks": &choice.Folder, "exercises": &choice.Exercises} {
		if c.Flags.IsSet(name) {
			*folder = filepath.Clean(c.Path(c.Flags.String(name)))
		}
	}
	for name, list := range map[string]*[]string{"task": &choice.Names, "kind": &choice.Kinds} {
		if c.Flags.IsSet(name) {
			*list = strings.Split(strings.ToLower(strings.Join(c.Flags.StringSlice(name), ",")), ",")
		}
	}
	if c.Flags.IsSet("split") {
		choice.Split = splitName(c)
	}
	return applyProjectFlags(c, choice)
}

func chosenTasks(ctx context.Context, c *cmd.Call) ([]*suite.Task, error) {
	var choice suite.Choice
	if err := applyTaskFlags(c, &choice); err != nil {
		return nil, err
	}
	return choice.Tasks(seeder(ctx, c))
}

// agreeToRun lets code run outside a fence only once a person has said so.
func agreeToRun(ctx context.Context, c *cmd.Call, b *bench.Bench, inProject bool) error {
	report, err := b.Confinement(ctx)
	if err != nil || c.Flags.Bool("unconfined") {
		return err
	}
	risk := "Some tasks run code that nobody has reviewed, and it is not confined here: it would have all your rights."
	if report.Holds(fence.Writes) && inProject && command.ReachesOut(c.Session, "test") {
		risk = "The tests run on code that nobody has reviewed, with the network, credentials or folders that their command asks for."
	} else if report.Holds(fence.Writes) {
		if gaps := report.Gaps(); gaps != "" {
			c.Session.Notice("Some tasks run code that a model wrote. %s", gaps)
		}
		return nil
	}
	if !c.Streams.Interactive() {
		return fault.New(fault.NeedsConfirmation, "%s", risk).WithHint("Agree with --unconfined, or see how to confine it with: localagent doctor")
	}
	c.Session.Notice("%s", risk)
	answer, err := c.Streams.Select(ctx, "Run it all the same?", "No", "Yes")
	if err == nil && answer == 0 {
		err = fault.New(fault.Declined, "Nothing was run.").WithHint("These tasks run no code: --kind find --kind explain")
	}
	return err
}

type taskList struct {
	Tasks []results.Task `json:"tasks"`
	rows  [][]string
}

func (l taskList) Text() string { return present.Table(l.rows) }

func listTasks(ctx context.Context, c *cmd.Call) (core.Result, error) {
	tasks, err := chosenTasks(ctx, c)
	if err != nil {
		return nil, err
	}
	list := taskList{results.Identify(tasks), [][]string{{"Task", "Kind", "Split", "Needs"}}}
	for _, task := range tasks {
		needs := slices.Compact(slices.Concat(task.Test[:min(len(task.Test), 1)], task.Check[:min(len(task.Check), 1)]))
		list.rows = append(list.rows, []string{task.Name, task.Kind, task.Split, strings.Join(needs, ", ")})
	}
	return list, nil
}

type selftestResults struct {
	Tasks []bench.Proof `json:"tasks"`
}

func (p selftestResults) count(status results.Status) int {
	return len(slices.DeleteFunc(slices.Clone(p.Tasks), func(proof bench.Proof) bool { return proof.Status != status }))
}

func (p selftestResults) Text() string {
	var lines []string
	for _, proof := range p.Tasks {
		if proof.Status != results.Passed {
			lines = append(lines, fmt.Sprintf("%s %s: %s", proof.Task, proof.Status, strings.ReplaceAll(proof.Why, "\n", "\n    ")))
		}
	}
	return strings.Join(append(lines, fmt.Sprintf("%s: %d sound, %d not, %d skipped.",
		present.Counted(len(p.Tasks), "task"), p.count(results.Passed), p.count(results.Failed), p.count(results.Skipped))), "\n")
}

func selftest(ctx context.Context, c *cmd.Call) (core.Result, error) {
	tasks, err := chosenTasks(ctx, c)
	if err != nil {
		return nil, err
	}
	b, err := bench.Open(c.Session)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	// The built-in scripts are part of this program.
	if (c.Flags.IsSet("tasks") || c.Flags.IsSet("exercises")) && slices.ContainsFunc(tasks, (*suite.Task).RunsCode) {
		if err := agreeToRun(ctx, c, b, false); err != nil {
			return nil, err
		}
	}
	var all selftestResults
	for _, task := range tasks {
		proof, err := b.Prove(ctx, task)
		if err != nil {
			return nil, err
		}
		all.Tasks = append(all.Tasks, proof)
	}
	if unsound := all.count(results.Failed); unsound > 0 {
		return all, fault.New(fault.Failed, "%s cannot tell right from wrong.", present.Counted(unsound, "task")).
			WithHint("Mend the checks or the scripts.")
	}
	return all, nil
}
