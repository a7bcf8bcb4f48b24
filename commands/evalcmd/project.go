package evalcmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/eval/bench"
	"localagent/commands/internal/eval/suite"
	"localagent/commands/internal/terminal"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/store"
)

const (
	defaultProjectTasks = 12
	maxProjectTasks     = 300
)

func projectFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "project", Usage: "make the tasks from this project: small bugs that its tests catch, and its past fixes"},
		&cli.IntFlag{Name: "count", Base: 10, Usage: fmt.Sprintf("make `N` tasks from the project; %d by default", defaultProjectTasks)},
	}
}

func applyProjectFlags(c *cmd.Call, choice *suite.Choice) error {
	if c.Flags.Bool("project") {
		choice.Project, choice.Count = c.Session.Project.Root, cmp.Or(choice.Count, defaultProjectTasks)
	}
	if c.Flags.IsSet("count") {
		choice.Count = c.Flags.Int("count")
	}
	switch {
	case choice.Project == "" && c.Flags.IsSet("count"):
		return fault.New(fault.Usage, "--count is for the tasks of --project.").WithHint("Add --project, or pick tasks with --task.")
	case choice.Project == "":
	case choice.Count < 1 || choice.Count > maxProjectTasks:
		return fault.New(fault.Usage, "--count cannot be %d.", choice.Count).WithHint("Use 1 to %d.", maxProjectTasks)
	case choice.Project != c.Session.Project.Root:
		return fault.New(fault.Usage, "That evaluation is of the project %s.", choice.Project).WithHint("Resume it in that folder.")
	}
	return nil
}

// seeded is a project's tasks as they are stored, since finding them takes many runs of its tests.
type seeded struct {
	Version int `json:"version"`
	// Count is how many were asked for. There may be fewer.
	Count int          `json:"count"`
	Tasks []bench.Seed `json:"tasks"`
}

// seeder returns the function that gives a project's tasks. They are made anew when a file of theirs has changed.
func seeder(ctx context.Context, c *cmd.Call) func(count int) ([]*suite.Task, error) {
	return func(count int) ([]*suite.Task, error) {
		if err := agent.Admit(ctx, c.Session); err != nil {
			return nil, err
		}
		b, err := bench.Open(c.Session)
		if err != nil {
			return nil, err
		}
		defer b.Close()
		var stored seeded
		name := "evals/" + c.Session.Project.ID + ".tasks.json"
		if _, err := c.Session.Data.LoadJSON(name, &stored); err != nil || stored.Count != count || !b.StillFit(ctx, stored.Tasks) {
			if err := agreeToRun(ctx, c, b, true); err != nil {
				return nil, err
			}
			c.Streams.Err.Line(terminal.Bold, "Looking for bugs that the tests catch. They run many times, in a sandbox.")
			stored = seeded{Version: store.Version, Count: count}
			stored.Tasks, err = b.Seed(ctx, count, func(number int, seed bench.Seed) {
				c.Streams.Err.Line(terminal.Plain, fmt.Sprintf("[%d/%d] %s in %s", number, count, seed.Kind, seed.Fault.Path))
			})
			if err == nil {
				err = c.Session.Data.SaveJSON(name, stored)
			}
			if err != nil {
				return nil, err
			}
		}
		if len(stored.Tasks) < count {
			c.Session.Notice("The tests caught only %d of the bugs that were tried, so that is how many tasks there are.", len(stored.Tasks))
		}
		var tasks []*suite.Task
		for i, seed := range stored.Tasks {
			tasks = append(tasks, suite.FromFault(i+1, seed.Kind, seed.Subject, seed.Fault))
		}
		return tasks, nil
	}
}
