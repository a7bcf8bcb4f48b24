package commands

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

const acceptCommand = "go test ./commands -run Contract -accept"

var (
	accept = flag.Bool("accept", false, "add what is new to golden/contract, and write docs/reference/cli.md")
	drop   = flag.Bool("drop", false, "with -accept, also take out of golden/contract what is gone")
)

// keeps compares the product's promises, one a line, with their golden copy.
func keeps(t *testing.T, name string, present []string) {
	t.Helper()
	name = "golden/contract/" + name
	present = slices.Compact(slices.Sorted(slices.Values(present)))
	promised := strings.FieldsFunc(read(t, name), func(r rune) bool { return r == '\n' })
	slices.Sort(promised)
	if gone := without(promised, present); gone != nil && (!*accept || !*drop) {
		t.Fatalf("%s promises what is gone or renamed:\n%s\nPut it back. To break the promise: %s -drop", name, strings.Join(gone, "\n"), acceptCommand)
	}
	if *accept {
		rewrite(t, name, strings.Join(present, "\n")+"\n")
	} else if added := without(present, promised); added != nil {
		t.Errorf("%s lacks:\n%s\nTo promise it: %s", name, strings.Join(added, "\n"), acceptCommand)
	}
}

func without(lines, sorted []string) (rest []string) {
	for _, line := range lines {
		if _, found := slices.BinarySearch(sorted, line); !found {
			rest = append(rest, line)
		}
	}
	return rest
}

func rewrite(t *testing.T, name, content string) {
	if err := os.WriteFile(filepath.Join(repository, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestContractOfTheCommandLine(t *testing.T) {
	var lines []string
	eachCommand(func(name string, command cmd.Command) {
		lines = append(lines, name)
		for i, argument := range strings.Fields(command.Args) {
			lines = append(lines, fmt.Sprintf("%s: argument %d %s", name, i+1, argument))
		}
		for _, flag := range command.Flags {
			kind := strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%T", flag), "*cli."), "Flag"))
			for i, spelling := range flag.Names() {
				lines = append(lines, fmt.Sprintf("%s: %s%s %s", name, "--"[min(i, 1):], spelling, kind))
			}
		}
	})
	for _, group := range catalogue() {
		if group.DefaultMember != "" {
			lines = append(lines, group.Name+": alone means "+group.DefaultMember)
		}
	}
	for _, code := range spellings(t, "core/fault/fault.go", "Code") {
		lines = append(lines, fmt.Sprintf("exit status %d: %s", exitStatus(fault.New(fault.Code(code), "Failed.")), code))
	}
	for _, kind := range policy.KindNames() {
		lines = append(lines, "kind of action: "+kind)
	}
	keeps(t, "commands.txt", lines)
}

// These are what localagent/do and a workflow's steps name, and what a model's tools are made from.
func TestContractOfOperations(t *testing.T) {
	var lines []string
	for _, operation := range operations(&cmd.Call{}) {
		if operation.Internal {
			continue
		}
		lines = append(lines, operation.Name)
		if use := map[core.ToolUse]string{core.DefaultTool: "a default", core.OptionalTool: "an optional"}[operation.Tool]; use != "" {
			lines = append(lines, operation.Name+": is "+use+" tool of a model")
		}
		for _, param := range operation.Params() {
			lines = append(lines, argumentLine(operation.Name, param.Name, param.Type+" "+param.Items, param.Required))
		}
	}
	keeps(t, "operations.txt", lines)
}

func argumentLine(owner, name, kind string, required bool) string {
	if !required {
		name += "?"
	}
	return strings.TrimSpace(owner + ": " + name + " " + kind)
}

func parsed(t *testing.T, name string) *ast.File {
	file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// typeName leaves out a pointer, a package and type parameters.
func typeName(expression ast.Expr) string {
	for node := range ast.Preorder(expression) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			return node.Sel.Name
		case *ast.Ident:
			return node.Name
		}
	}
	return ""
}

// spellings lists the values of a file's string constants of one type.
func spellings(t *testing.T, name, ofType string) (values []string) {
	for node := range ast.Preorder(parsed(t, name)) {
		if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && typeName(spec.Type) == ofType && len(spec.Values) == 1 {
			value, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			values = append(values, value)
		}
	}
	return values
}
