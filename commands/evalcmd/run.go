package evalcmd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/eval/bench"
	"localagent/commands/internal/eval/results"
	"localagent/commands/internal/eval/suite"
	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/present"
)

// maxServerErrors is how many server errors in a row make a model's other attempts wait for a resume.
const maxServerErrors = 3

func runEval(ctx context.Context, c *cmd.Call) (core.Result, error) {
	if c.Yes {
		return nil, fault.New(fault.Usage, "--yes never answers for a model.").
			WithHint("Use --unconfined, or --allow model:HOST for a server on another machine.")
	}
	if err := c.Authorize(); err != nil {
		return nil, err
	}
	name, err := evalName(c)
	if err != nil {
		return nil, err
	}
	unlock, err := results.Lock(c.Session.Data, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	run, tasks, err := planEval(ctx, c, name)
	if err != nil {
		return nil, err
	}
	workers, err := evalWorkers(ctx, c, &run.Setup)
	if err != nil {
		return nil, err
	}
	b, err := bench.Open(c.Session)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	if slices.ContainsFunc(tasks, (*suite.Task).RunsCode) {
		if err := agreeToRun(ctx, c, b, run.Setup.Project != ""); err != nil {
			return nil, err
		}
	}
	if err := run.Save(); err != nil {
		return nil, err
	}
	c.Progress.Settle()
	e := &evaluation{bench: b, run: run, log: c.Streams.Err}
	err = e.work(ctx, workers, tasks)
	return run.Report(), err
}

// evaluation is a run in progress.
type evaluation struct {
	bench *bench.Bench
	run   *results.Run
	log   *terminal.Writer

	done, total int
	// spent is the time that the timed attempts took: those that count.
	spent time.Duration
	timed int
}

type plannedAttempt struct {
	task   *suite.Task
	repeat int
}

// work takes one model at a time, since a server is slow to swap them, and
// every task once before any twice.
func (e *evaluation) work(ctx context.Context, workers []agent.Agent, tasks []*suite.Task) error {
	queues := make([][]plannedAttempt, len(workers))
	for i, worker := range workers {
		for repeat := 1; repeat <= e.run.Setup.Repeat; repeat++ {
			for _, task := range tasks {
				e.total++
				if e.run.Settled(worker.Client.Model, task.Name, repeat) {
					e.done++
				} else {
					queues[i] = append(queues[i], plannedAttempt{task, repeat})
				}
			}
		}
	}
	e.log.Line(terminal.Bold, fmt.Sprintf("%s: %s to make. Each is saved as it ends.", e.run.Name, present.Counted(e.total-e.done, "attempt")))
	var lastError string
	for i, worker := range workers {
		inARow := 0
		for n := 0; n < len(queues[i]) && inARow < maxServerErrors; n++ {
			attempt, err := e.try(ctx, worker, queues[i][n])
			if err != nil {
				return err
			}
			if attempt.Status == results.ServerError {
				inARow, lastError = inARow+1, attempt.Why
			} else if attempt.Counts() {
				inARow = 0
			}
		}
	}
	if lastError != "" {
		return fault.New(fault.ModelRequestFailed, "The evaluation is not complete, since the model server failed: %s", lastError).
			WithHint("Try those attempts again with: localagent eval run --resume --name %s", e.run.Name)
	}
	return nil
}

func (e *evaluation) try(ctx context.Context, worker agent.Agent, t plannedAttempt) (*results.Attempt, error) {
	began := time.Now()
	attempt, err := e.bench.Try(ctx, t.task, worker)
	if err != nil {
		return nil, err
	}
	attempt.Model, attempt.Repeat = worker.Client.Model, t.repeat
	if err := e.run.Add(attempt); err != nil {
		return nil, err
	}
	e.done++
	line, style := fmt.Sprintf("[%d/%d] %s %s: %s", e.done, e.total, attempt.Model, attempt.Task, attempt.Verdict()), terminal.Plain
	if took := time.Since(began); attempt.Counts() {
		e.spent, e.timed = e.spent+took, e.timed+1
		line += fmt.Sprintf(" (%.0fs)", took.Seconds())
	} else {
		line, style = line+" ("+attempt.Why+")", terminal.Yellow
	}
	if e.timed > 0 && e.done < e.total {
		line += "; about " + roundDuration(e.spent/time.Duration(e.timed)*time.Duration(e.total-e.done)) + " left"
	}
	if attempt.Status == results.Passed {
		style = terminal.Green
	}
	e.log.Line(style, line)
	return attempt, nil
}

func roundDuration(left time.Duration) string {
	if left < time.Minute {
		return max(left.Round(time.Second), time.Second).String()
	}
	return strings.TrimSuffix(left.Round(time.Minute).String(), "0s")
}
