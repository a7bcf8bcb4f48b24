package commands

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"localagent/commands/helpcmd"
	"localagent/commands/internal/cmd"
	"localagent/core/fault"
)

func TestContractInTheReferenceIsCurrent(t *testing.T) {
	const name = "docs/reference.md"
	if page := reference(t); *accept {
		rewrite(t, name, page)
	} else if page != read(t, name) {
		t.Errorf("%s is stale. Write it again with: %s", name, acceptCommand)
	}
}

func reference(t *testing.T) string {
	page := &strings.Builder{}
	fmt.Fprintf(page, "# Command reference\n\n`%s` writes this page from the definitions behind `--help`. ", acceptCommand)
	page.WriteString("[Scripting](scripting.md) covers paths, output and work with no terminal.\n\n| Command | |\n| --- | --- |\n")
	registry := operations(&cmd.Call{})
	for _, command := range catalogue() {
		fmt.Fprintf(page, "| [`%s`](#%[1]s) | %s |\n", command.Name, cell(command.Resolved(registry).Summary))
	}
	page.WriteString("\n## Flags of every command\n")
	flagTable(page, helpcmd.CommonFlags(true, true))
	statusTable(t, page)

	var describe func(path []string, command cmd.Command)
	describe = func(path []string, command cmd.Command) {
		name := strings.Join(path, " ")
		fmt.Fprintf(page, "\n%s %s\n\n%s\n", strings.Repeat("#", len(path)+1), name, command.Summary)
		if command.DefaultMember != "" {
			fmt.Fprintf(page, "\nWith no command it is [`%s %s`](#%[1]s-%[2]s).\n", name, command.DefaultMember)
		}
		for _, member := range command.Members {
			describe(append(slices.Clip(path), member.Name), member.Resolved(registry))
		}
		if command.Members == nil {
			usage(page, name, command)
		}
	}
	for _, command := range catalogue() {
		describe([]string{command.Name}, command.Resolved(registry))
	}
	return page.String()
}

func usage(page *strings.Builder, name string, command cmd.Command) {
	fmt.Fprintf(page, "\nUsage: `%s`", strings.TrimSpace("localagent "+name+" "+command.Args))
	var rows []string
	if command.Operation != "" {
		if operation, _ := operations(&cmd.Call{}).Find(command.Operation); !operation.Internal {
			fmt.Fprintf(page, ". Operation: `%s`", operation.Name)
			names, _ := command.ArgNames()
			for _, param := range operation.Params() {
				if slices.Contains(names, param.Name) && param.Help != "" && !command.AlsoFlags {
					rows = append(rows, strings.ToUpper(param.Name)+"\t"+param.Help)
				}
			}
		}
	}
	page.WriteString(".\n")
	for _, flag := range command.Flags {
		rows = append(rows, helpcmd.FlagHelp(flag))
	}
	flagTable(page, rows)
	page.WriteString("\n")
	for example := range strings.SplitSeq(command.Example, "\n") {
		fmt.Fprintf(page, "    localagent %s\n", example)
	}
}

func flagTable(page *strings.Builder, rows []string) {
	if len(rows) > 0 {
		page.WriteString("\n| Argument or flag | |\n| --- | --- |\n")
	}
	for _, row := range rows {
		names, meaning, _ := strings.Cut(row, "\t")
		fmt.Fprintf(page, "| `%s` | %s |\n", strings.ReplaceAll(names, "|", `\|`), cell(meaning))
	}
}

// cell keeps plain text plain in a Markdown table.
func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, `\`, `\\`).Replace(text)
}

func statusTable(t *testing.T, page *strings.Builder) {
	meanings := map[int]string{
		0: "done", 1: "the work failed", 2: "wrong usage or configuration", 3: "denied, or needs confirmation",
		4: "the model server failed", 5: "a limit ended the run", 6: "the emergency stop is engaged", 130: "cancelled",
	}
	codes := map[int][]string{0: nil}
	for _, code := range spellings(t, "core/fault/fault.go", "Code") {
		status := exitStatus(fault.New(fault.Code(code), "Failed."))
		codes[status] = append(codes[status], "`"+code+"`")
	}
	page.WriteString("\n## Exit statuses\n\n| Status | Meaning | `error.code` under `--json` |\n| --- | --- | --- |\n")
	for _, status := range slices.Sorted(maps.Keys(codes)) {
		if meanings[status] == "" {
			t.Errorf("The status %d has no meaning.", status)
		}
		fmt.Fprintf(page, "| %d | %s | %s |\n", status, meanings[status], strings.Join(codes[status], ", "))
	}
}
