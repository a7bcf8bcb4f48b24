package evalcmd

import (
	"context"
	"fmt"
	"strings"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/eval/results"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/stop"
)

func loadEval(c *cmd.Call) (*results.Run, error) {
	run, err := results.Load(c.Session.Data, c.Args[0])
	if err != nil {
		return nil, err
	}
	return run, run.Narrow(splitName(c))
}

func reportEval(_ context.Context, c *cmd.Call) (core.Result, error) {
	switch {
	case c.Flags.IsSet("html") && (len(c.Args) == 0 || c.Flags.String("html") == ""):
		return nil, fault.New(fault.Usage, "--html needs an evaluation's name and a file.").
			WithHint("For example: localagent eval report small --html small.html")
	case len(c.Args) == 0:
		return listEvals(c)
	}
	run, err := loadEval(c)
	if err != nil {
		return nil, err
	}
	report := run.Report()
	switch file := c.Flags.String("html"); {
	case file == "":
		return report, nil
	case file == "-":
		return evalPage{report.HTML()}, nil
	case stop.Read(c.Session.Data).Engaged:
		return nil, stop.Err()
	default:
		if err := report.Publish(c.Path(file)); err != nil {
			return nil, err
		}
		c.Session.Notice("Wrote %s.", file)
		return report, nil
	}
}

type evalPage struct {
	HTML string `json:"html"`
}

func (p evalPage) Text() string { return p.HTML }

type evalList struct {
	Evaluations []*results.Run `json:"evaluations"`
}

func (l evalList) Text() string {
	if len(l.Evaluations) == 0 {
		return "There is no evaluation yet. Start one with: localagent eval run"
	}
	rows := [][]string{{"Name", "Started", "Tasks", "Models"}}
	for _, run := range l.Evaluations {
		rows = append(rows, []string{run.Name, present.Minute(run.Started), fmt.Sprint(len(run.Tasks)), strings.Join(run.Setup.Models, ", ")})
	}
	return present.Table(rows)
}

func listEvals(c *cmd.Call) (core.Result, error) {
	names, err := results.Names(c.Session.Data)
	list := evalList{[]*results.Run{}}
	for _, name := range names {
		if run, err := results.Load(c.Session.Data, name); err != nil {
			c.Session.Notice("%v", err)
		} else {
			list.Evaluations = append(list.Evaluations, run)
		}
	}
	return list, err
}

func showAttempts(_ context.Context, c *cmd.Call) (core.Result, error) {
	run, err := loadEval(c)
	if err != nil {
		return nil, err
	}
	found, err := run.Transcripts(results.Filter{
		Task: strings.Join(c.Args[1:], ""), Model: c.Flags.String("model"), Repeat: c.Flags.Int("attempt"), OnlyFailed: c.Flags.Bool("failed"),
	})
	if err != nil {
		return nil, err
	}
	found.Raw = c.Flags.Bool("raw")
	return found, nil
}

func compareEvals(_ context.Context, c *cmd.Call) (_ core.Result, err error) {
	var sides [2]results.Side
	for i := range sides {
		sides[i], err = results.LoadSide(c.Session.Data, c.Args[i], splitName(c))
		if err != nil {
			return nil, err
		}
	}
	comparison, err := results.Compare(sides[0], sides[1])
	if err != nil {
		return nil, err
	}
	return comparison, nil
}
