package helpcmd

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/commands/internal/shell"
	"localagent/core"
	"localagent/core/fault"
)

// Completion defines "localagent completion".
func Completion() cmd.Command {
	member := func(name, title, example string, flags ...cli.Flag) cmd.Command {
		return cmd.Command{
			Name: name, Summary: "Print the script for " + title + ".", Example: example, Flags: flags, Standalone: true,
			Run: func(_ context.Context, c *cmd.Call) (core.Result, error) {
				if c.Flags.Bool("module") {
					return script{shell.Module()}, nil
				}
				return script{shell.Script(name)}, nil
			},
		}
	}
	return cmd.Command{Name: "completion", Summary: "Set up Tab completion, or write the PowerShell module.", Members: []cmd.Command{
		member("powershell", "PowerShell",
			"completion powershell | Out-String | Invoke-Expression\ncompletion powershell --module > LocalAgent.psm1",
			&cli.BoolFlag{Name: "module", Usage: "print a module of cmdlets, which includes completion"}),
		member("bash", "bash", "completion bash > ~/.local/share/bash-completion/completions/localagent"),
		member("zsh", "zsh", `completion zsh > "${fpath[1]}/_localagent"`),
		member("fish", "fish", "completion fish > ~/.config/fish/completions/localagent.fish"),
	}}
}

type script struct {
	Script string `json:"script"`
}

func (s script) Text() string { return s.Script }

// cursor stands for the word being typed. No real argument can hold it.
const cursor = "\x00"

// Complete answers the scripts' call of the hidden command __complete.
func Complete(ctx context.Context, c *cmd.Call, root cmd.Command, args []string) (core.Result, error) {
	request, ok := shell.ParseRequest(args)
	if !ok {
		return nil, fault.New(fault.Usage, "__complete is for the completion scripts.").WithHint("See: localagent completion --help")
	}
	c.JSON = args[0] == "powershell"
	return request.Answer(lineCandidates(ctx, c, root, request.Before, request.Current)), nil
}

// lineCandidates parses the line with the real parser, and offers what fits where the cursor is.
func lineCandidates(ctx context.Context, c *cmd.Call, root cmd.Command, before []string, current string) (shell.Kind, []shell.Candidate) {
	var joined string
	if name, _, found := strings.Cut(current, "="); found && cmd.IsFlag(current) {
		joined = name + "="
	}
	l := cmd.Parse(root, c.Registry, slices.Concat(before, []string{joined + cursor}))
	c.Dir = l.Dir
	if strings.HasPrefix(l.Dir, "~") {
		home, _ := os.UserHomeDir()
		c.Dir = home + l.Dir[1:]
	}
	flagAt := slices.IndexFunc(l.Flags, func(flag string) bool { return strings.HasSuffix(flag, cursor) })
	switch {
	case l.Dir == cursor:
		return shell.Folders, nil
	case flagAt >= 0:
		kind, values := flagValues(ctx, c, l, strings.TrimSuffix(l.Flags[flagAt][2:], "="+cursor))
		for i := range values {
			values[i].Word = joined + values[i].Word
		}
		return kind, values
	case strings.HasPrefix(current, "-") && !slices.Contains(before, "--"):
		return shell.Words, flagCandidates(cmd.Parse(root, c.Registry, before))
	case slices.Contains(l.Args, cursor):
		names, _ := l.Command.ArgNames()
		if at := len(l.Args) - 1; at < len(names) || strings.Contains(l.Command.Args, "...") {
			return valueCandidates(ctx, c, l, names[min(at, len(names)-1)])
		}
		return shell.Words, nil
	}
	// Asking for help keeps a group from going on to its default member.
	l = cmd.Parse(root, c.Registry, slices.Concat([]string{"--help"}, before))
	if l.Err != nil {
		return shell.Words, nil
	}
	var members []shell.Candidate
	for _, member := range l.Command.Members {
		members = append(members, shell.Candidate{Word: member.Name, Description: member.Resolved(c.Registry).Summary})
	}
	return shell.Words, members
}

func flagCandidates(l *cmd.Line) (flags []shell.Candidate) {
	add := func(word, description string) {
		flags = append(flags, shell.Candidate{Word: word, Description: description})
	}
	for _, flag := range l.Command.Flags {
		_, usage, _ := strings.Cut(FlagHelp(flag), "\t")
		add("--"+flag.Names()[0], usage)
	}
	if l.Command.Operation != "" {
		add("--yes", "confirm this one operation")
	}
	if l.Path == nil {
		add("--version", "show the version")
	}
	add("--json", "print one JSON document")
	add("--help", "show the flags and an example")
	add("-C", "work as if started in another folder")
	return flags
}

// flagValues takes the choices from a flag's usage, where they stand as `a|b|c`.
func flagValues(ctx context.Context, c *cmd.Call, l *cmd.Line, name string) (shell.Kind, []shell.Candidate) {
	at := slices.IndexFunc(l.Command.Flags, func(flag cli.Flag) bool { return flag.Names()[0] == name })
	if parts := strings.Split(l.Command.Flags[at].(cli.DocGenerationFlag).GetUsage(), "`"); len(parts) > 2 && strings.Contains(parts[1], "|") {
		return shell.Words, plainCandidates(strings.Split(parts[1], "|"))
	}
	return valueCandidates(ctx, c, l, name)
}
