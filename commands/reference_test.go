package commands

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"localagent/commands/helpcmd"
	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/fault"
)

func TestContractInTheReferenceIsCurrent(t *testing.T) {
	const name = "docs/reference/cli.md"
	if page := reference(t); *accept {
		rewrite(t, name, page)
	} else if page != read(t, name) {
		t.Errorf("%s is stale. Write it again with: %s", name, acceptCommand)
	}
}

func reference(t *testing.T) string {
	page := &referencePage{registry: operations(&cmd.Call{}), describedUnder: map[string]string{}}
	page.WriteString("# Command reference\n\nTo see a command's flags with examples, add `--help`:\n\n    localagent change undo --help\n\n")
	fmt.Fprintf(page, "`%s` writes this page from the same definitions. ", acceptCommand)
	page.WriteString("The name in brackets after a command is its operation, which a [workflow](workflows.md) or an [editor](lsp.md) can call.\n")
	page.WriteString("\n## Flags of every command\n\n")
	for _, flag := range helpcmd.CommonFlags(true, true) {
		page.item("", flag)
	}
	statusTable(t, &page.Builder)
	for _, command := range catalogue() {
		fmt.Fprintf(page, "\n## %s\n\n", command.Name)
		if command.Members != nil {
			fmt.Fprintf(page, "%s\n\n", escaped(command.Summary))
		}
		page.command(command.Name, command.Resolved(page.registry), false)
	}
	return page.String()
}

// A referencePage describes each flag once, under the first command that has it.
type referencePage struct {
	strings.Builder
	registry core.Registry
	// describedUnder maps a flag's line of help to that command.
	describedUnder map[string]string
}

func (p *referencePage) command(name string, command cmd.Command, isDefault bool) {
	if command.Members != nil {
		for _, member := range command.Members {
			p.command(name+" "+member.Name, member.Resolved(p.registry), member.Name == command.DefaultMember)
		}
		return
	}
	fmt.Fprintf(p, "- **`%s`**", strings.TrimSpace(name+" "+command.Args))
	var params []core.Param
	if command.Operation != "" {
		operation, _ := p.registry.Find(command.Operation)
		if !operation.Internal {
			fmt.Fprintf(p, " (`%s`)", operation.Name)
			params = operation.Params()
		}
	}
	fmt.Fprintf(p, ": %s", escaped(command.Summary))
	if isDefault {
		p.WriteString(" This is the default.")
	}
	p.WriteString("\n")
	arguments, _ := command.ArgNames()
	for _, param := range params {
		if slices.Contains(arguments, param.Name) && param.Help != "" && !command.AlsoFlags {
			p.item("  ", strings.ToUpper(param.Name)+"\t"+param.Help)
		}
	}
	p.flags(name, command)
}

func (p *referencePage) flags(name string, command cmd.Command) {
	repeated := map[string][]string{}
	for _, flag := range command.Flags {
		help := helpcmd.FlagHelp(flag)
		if first, found := p.describedUnder[help]; found {
			repeated[first] = append(repeated[first], "`--"+flag.Names()[0]+"`")
			continue
		}
		p.describedUnder[help] = name
		p.item("  ", help)
	}
	for _, first := range slices.Sorted(maps.Keys(repeated)) {
		fmt.Fprintf(p, "  - %s: see `%s`\n", strings.Join(repeated[first], ", "), first)
	}
}

// item writes a line of help, in which a tab parts the name from its meaning.
func (p *referencePage) item(indent, help string) {
	name, meaning, _ := strings.Cut(help, "\t")
	fmt.Fprintf(p, "%s- `%s`: %s\n", indent, name, escaped(meaning))
}

// escaped keeps plain text plain in Markdown.
func escaped(text string) string {
	return strings.NewReplacer("*", `\*`, "<", `\<`, `\`, `\\`).Replace(text)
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
