// Package cmd has what every command needs: its definition, the parsed command
// line, the session, shared flags, and the ways to show a result.
package cmd

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/fault"
)

// Command is one command, or a group of them.
type Command struct {
	Name string
	// Summary defaults to the operation's.
	Summary string
	// Args is as the help shows it: "PATH [PATTERN]", or "TASK..." for many.
	Args string
	// Example is a command line without the program's name; several go on lines of their own.
	Example string
	// Operation, unless Run is set too, makes this a thin caller of one
	// operation: each name in Args fills the argument of that name, and the
	// remaining arguments become flags. It is also what --yes confirms.
	Operation string
	// AlsoFlags lets the names in Args be given as flags instead.
	AlsoFlags bool
	// Aliases gives an operation's flags short names: {"message": "m"}.
	Aliases map[string]string
	Flags   []cli.Flag
	Run     func(context.Context, *Call) (core.Result, error)
	// TakesProgram is set when the arguments after the first are another program's command line.
	TakesProgram bool

	Members []Command
	// DefaultMember is the member that a group runs when none is named.
	DefaultMember string
	// Standalone commands get no session, so they touch none of the user's data.
	Standalone bool
	// HandlesInterrupts leaves Ctrl+C to the command.
	HandlesInterrupts bool
	// ExtraArgMessage replaces the error for an extra argument, which would quote it. Set it where that may be a key.
	ExtraArgMessage string
}

func (s Command) Member(name string) (Command, bool) {
	at := slices.IndexFunc(s.Members, func(member Command) bool { return member.Name == name })
	if at < 0 {
		return Command{}, false
	}
	return s.Members[at], true
}

func (s Command) MemberNames() (names []string) {
	for _, member := range s.Members {
		names = append(names, member.Name)
	}
	return names
}

// ArgNames lists the names in Args, and how many of them must be given.
func (s Command) ArgNames() (names []string, required int) {
	for word := range strings.FieldsSeq(s.Args) {
		if !strings.HasPrefix(word, "[") {
			required++
		}
		names = append(names, strings.ToLower(strings.Trim(word, "[].")))
	}
	return names, required
}

func (s Command) CheckArgs(path string, args []string) error {
	names, required := s.ArgNames()
	var wrong *fault.Error
	switch {
	case len(args) < required:
		wrong = fault.New(fault.Usage, "%s needs %s.", path, strings.ToUpper(names[len(args)]))
	case len(args) > len(names) && s.ExtraArgMessage != "":
		wrong = fault.New(fault.Usage, "%s", s.ExtraArgMessage)
	case len(args) > len(names) && !strings.Contains(s.Args, "..."):
		wrong = fault.New(fault.Usage, "%s does not expect %q. Put quotes around text that has spaces.", path, args[len(names)])
	default:
		return nil
	}
	first, _, _ := strings.Cut(s.Example, "\n")
	return wrong.WithHint("For example: localagent %s", first)
}
