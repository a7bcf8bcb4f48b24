// Package helpcmd describes the other commands: --help and Tab completion.
package helpcmd

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
)

// Page is a page of help, as a result.
type Page struct {
	Help string `json:"help"`
}

func (h Page) Text() string { return h.Help }

// Help returns the page for the command or group that a line names.
func Help(l *cmd.Line, registry core.Registry) (core.Result, error) {
	var page strings.Builder
	table := tabwriter.NewWriter(&page, 0, 0, 3, ' ', 0)
	usage, examples := strings.TrimSpace("[FLAGS] "+l.Command.Args), l.Command.Example
	if l.Command.Members != nil {
		usage = "COMMAND ..."
	}
	fmt.Fprintf(table, "%s\n\nUsage: %s %s\n", l.Command.Summary, l.Name(), usage)
	if l.Command.Members != nil {
		fmt.Fprint(table, "\nCommands:\n")
	}
	for _, member := range l.Command.Members {
		fmt.Fprintf(table, "  %s\t%s\n", member.Name, member.Resolved(registry).Summary)
		if first, _, _ := strings.Cut(member.Example, "\n"); l.Path != nil {
			examples += first + "\n"
		}
	}
	if l.Path == nil {
		examples = "project approve .\nrun \"make the failing test pass\"\nchange undo"
	}
	fmt.Fprint(table, "\nFlags:\n")
	for _, flag := range l.Command.Flags {
		fmt.Fprintf(table, "  %s\n", FlagHelp(flag))
	}
	for _, flag := range CommonFlags(l.Command.Operation != "" || l.Command.Members != nil, l.Path == nil) {
		fmt.Fprintf(table, "  %s\n", flag)
	}
	fmt.Fprint(table, "\nExamples:\n")
	for example := range strings.Lines(examples) {
		fmt.Fprintf(table, "  localagent %s\n", strings.TrimSpace(example))
	}
	err := table.Flush()
	return Page{page.String()}, err
}

// CommonFlags are those that no command defines, in the form that flagHelp gives.
func CommonFlags(withYes, withVersion bool) (flags []string) {
	if withYes {
		flags = append(flags, "--yes, -y\tconfirm the one operation that this command line names")
	}
	flags = append(flags, "-C DIR\twork as if started in DIR", "--json\tprint one JSON document", "--help, -h\tshow the command's help")
	if withVersion {
		flags = append(flags, "--version\tshow the version, when no command is named")
	}
	return flags
}

// FlagHelp takes a value's name from the usage text, where it stands in backquotes.
func FlagHelp(flag cli.Flag) string {
	documented := flag.(cli.DocGenerationFlag)
	names := "--" + strings.Join(flag.Names(), ", -")
	if parts := strings.Split(documented.GetUsage(), "`"); len(parts) > 2 {
		names += " " + parts[1]
	} else if _, isNumber := flag.(*cli.IntFlag); isNumber {
		names += " N"
	} else if documented.TakesValue() {
		names += " VALUE"
	}
	return names + "\t" + strings.ReplaceAll(documented.GetUsage(), "`", "")
}
