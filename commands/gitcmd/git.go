// Package gitcmd has the commands on the project's repository: git and review.
package gitcmd

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/review"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/tools/git"
)

// Command defines "localagent git".
func Command() cmd.Command {
	return cmd.Command{Name: "git", Summary: "Read the repository and commit to it, running none of its programs.", Members: []cmd.Command{
		{Name: "status", Operation: "git.status", Example: "git status"},
		{Name: "diff", Operation: "git_diff", Args: "[PATH]", Example: "git diff src\ngit diff --base main"},
		{
			Name: "log", Operation: "git_log", Args: "[PATH]", Aliases: map[string]string{"limit": "n"},
			Example: "git log src/parser.go -n 5\ngit log --base main --search timeout",
		},
		{Name: "blame", Operation: "git_blame", Args: "PATH", Example: "git blame main.go --start-line 20 --end-line 40"},
		{
			Name: "checkpoint", Operation: "git_checkpoint", Args: "[PATHS...]", Run: runCheckpoint,
			Example: "git checkpoint -m \"Before the refactoring\"\ngit checkpoint --staged\ngit checkpoint --run r51c09e2d --draft --yes",
			Flags: slices.Concat([]cli.Flag{
				&cli.StringFlag{Name: "message", Aliases: []string{"m"}, Usage: "the commit message"},
				&cli.BoolFlag{Name: "staged", Usage: "only what is staged, as it is staged"},
				&cli.StringFlag{Name: "run", Usage: "only the files that the run `ID` changed"},
				&cli.BoolFlag{Name: "draft", Usage: "have the model draft the message; the default on a terminal, without --yes"},
				cmd.AllowFlag(),
			}, cmd.ModelFlags()),
		},
	}}
}

// selection is what the command line says of the changes that are meant.
func selection(c *cmd.Call) (git.Selection, error) {
	selected := git.Selection{Run: c.Flags.String("run"), Staged: c.Flags.Bool("staged"), Base: c.Flags.String("base")}
	// An empty value often comes from an unset variable, and would select every file.
	for _, flag := range []string{"run", "base"} {
		if c.Flags.IsSet(flag) && c.Flags.String(flag) == "" {
			return selected, fault.New(fault.Usage, "--%s is empty.", flag).WithHint("Give it a value, or leave it out.")
		}
	}
	for _, name := range c.Args {
		if name == "" {
			return selected, fault.New(fault.Usage, "A path is empty.").WithHint("Give it a value, or leave it out.")
		}
		selected.Paths = append(selected.Paths, c.Path(name))
	}
	return selected, c.CheckLimits()
}

// Work is what a model is needed for, with no tools and no conversation.
type Work = func(context.Context, *backend.Caller) error

// Lender does some work with a model.
type Lender func(context.Context, Work) error

// modelOf lends the model that the flags or the settings name.
func modelOf(c *cmd.Call) Lender {
	return func(ctx context.Context, work Work) error {
		defer c.Progress.Settle()
		spec, err := c.Engine().Prepare(ctx, engine.RunSpec{Session: c.Session, Authority: c.Authority(), Overrides: c.Overrides()})
		if err != nil {
			return err
		}
		worker, err := c.Engine().Connect(ctx, spec)
		if err != nil {
			return err
		}
		return worker.Direct(ctx, spec.Session, work)
	}
}

func runCheckpoint(ctx context.Context, c *cmd.Call) (core.Result, error) {
	selected, err := selection(c)
	if err != nil {
		return nil, err
	}
	message, wanted := c.Flags.String("message"), c.Flags.Bool("draft")
	if wanted && message != "" {
		return nil, fault.New(fault.Usage, "--draft and --message both give the message.").WithHint("Leave one out.")
	}
	return Checkpoint(ctx, c, modelOf(c), selected, message, wanted || message == "" && attended(c) && !c.Flags.IsSet("draft"))
}

func attended(c *cmd.Call) bool { return c.Streams.Interactive() && !c.Yes }

// Checkpoint commits some changes, with the message or with one that the model drafts.
func Checkpoint(
	ctx context.Context, c *cmd.Call, withModel Lender, selected git.Selection, message string, drafted bool,
) (_ core.Result, err error) {
	if drafted {
		message, err = draft(ctx, c, withModel, selected)
		if err == nil && attended(c) && message != "" {
			message, err = offer(ctx, c, message)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.Session.Do(ctx, "git_checkpoint",
		map[string]any{"message": message, "paths": selected.Paths, "staged": selected.Staged, "run": selected.Run})
}

// draft has the model word the message, and otherwise names the files. With nothing to commit it returns "".
func draft(ctx context.Context, c *cmd.Call, withModel Lender, selected git.Selection) (message string, err error) {
	changes, err := git.ReadChanges(ctx, c.Session, selected)
	if err != nil || len(changes.Files) == 0 {
		return "", err
	}
	err = withModel(ctx, func(ctx context.Context, caller *backend.Caller) error {
		// The model's profile may let it read less.
		shown, err := git.ReadChanges(ctx, caller.Session, selected)
		if err == nil {
			message, err = review.DraftMessage(ctx, caller, shown.Files, shown.Messages)
		}
		return err
	})
	if ctx.Err() != nil || fault.Is(err, fault.Usage) {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	if err != nil {
		c.Session.Notice("The message only names the files, since no model drafted one. %v", err)
		return plainMessage(changes.Files), nil
	}
	return message, nil
}

func plainMessage(files []diff.File) string {
	verb := map[diff.Status]string{diff.Added: "Add", diff.Deleted: "Remove", diff.Moved: "Move"}[files[0].Status]
	var names []string
	for _, file := range files {
		names = append(names, path.Base(file.Path))
		if file.Status != files[0].Status {
			verb = ""
		}
	}
	if len(names) > 3 {
		names = []string{present.Counted(len(files), "file")}
	}
	return cmp.Or(verb, "Update") + " " + strings.Join(names, ", ")
}

// offer lets the person take a drafted message, or type another in its place.
func offer(ctx context.Context, c *cmd.Call, drafted string) (string, error) {
	subject, _, _ := strings.Cut(drafted, "\n")
	typed, err := c.Streams.Input(ctx, "Message (Enter takes the draft):", subject)
	if typed == strings.TrimSpace(subject) {
		return drafted, err
	}
	return typed, err
}
