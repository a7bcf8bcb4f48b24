package commands

import (
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/testbed"
)

// newParser returns the real command line, with commands that do nothing.
func newParser() func(words ...string) error {
	registry := operations(&cmd.Call{})
	root := withEach(program(), nil, registry, func(_ string, command cmd.Command) cmd.Command {
		command.Standalone, command.Run = true, func(context.Context, *cmd.Call) (core.Result, error) { return nil, nil }
		return command
	})
	return func(words ...string) error {
		_, err := dispatch(context.Background(), &cmd.Call{Registry: registry}, root, words)
		return err
	}
}

func TestEveryCommandHasExamplesOfItselfThatParse(t *testing.T) {
	parse, registry := newParser(), operations(&cmd.Call{})
	eachCommand(func(name string, command cmd.Command) {
		for example := range strings.SplitSeq(command.Example, "\n") {
			words := shellWords(example)
			if err := parse(words...); err != nil || strings.Join(cmd.Parse(program(), registry, words).Path, " ") != name {
				t.Errorf("%s has the example %q: %v", name, example, err)
			}
		}
	})
}

func TestEveryCommandLineInTheManualParses(t *testing.T) {
	parse := newParser()
	for _, page := range pageNames() {
		prose, blocks := splitPage(t, page)
		for _, block := range blocks {
			for _, words := range commandLines(block.text) {
				if err := parse(filledIn(words)...); err != nil {
					t.Errorf("%s: %q: %v", page, words, err)
				}
			}
		}
		for _, span := range codeSpans(prose) {
			for _, words := range mentions(span) {
				// A sentence may name a command without its arguments, or a flag without its value.
				if err := parse(filledIn(words)...); err != nil && !strings.Contains(err.Error(), " needs ") {
					t.Errorf("%s: `%s`: %v", page, span, err)
				}
			}
		}
	}
}

// mentions also takes a span that starts with a command, such as `change undo`.
// Git's own commands are spelt like ours, so those need the program's name.
func mentions(span string) [][]string {
	words := shellWords(span)
	if len(words) > 1 && !strings.Contains(span, "localagent ") && words[0] != "git" && words[1] != "=" && slices.Contains(program().MemberNames(), words[0]) {
		return [][]string{words}
	}
	return commandLines(span)
}

// filledIn gives a value to the placeholders that the parser would look into.
func filledIn(words []string) (filled []string) {
	for i, word := range words {
		switch {
		case word == "...":
		case word == "N", word == "TOKENS":
			filled = append(filled, "1")
		case word == "COMMAND" && (i == 0 || words[i-1] == "--json"):
			filled = append(filled, "doctor")
		default:
			filled = append(filled, word)
		}
	}
	return filled
}

func TestAWrongCommandLineInTheManualWouldBeFound(t *testing.T) {
	parse := newParser()
	for _, code := range []string{
		"localagent chnage list", "$ localagent change list --every", "$x = localagent file read --json | ConvertFrom-Json",
		"(localagent change show a b).result", "- run: localagent audit tail -n ten", "cat a | localagent change",
	} {
		if lines := commandLines(code); len(lines) != 1 || parse(lines[0]...) == nil {
			t.Errorf("%s is read as %q, and passes.", code, lines)
		}
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	for _, page := range pageNames() {
		prose, _ := splitPage(t, page)
		prose = regexp.MustCompile("`[^`\n]+`").ReplaceAllString(prose, "")
		for _, link := range regexp.MustCompile(`\]\(([^\s)#:]*)(?:#([^\s)]+))?[ )]`).FindAllStringSubmatch(prose, -1) {
			target := page
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which is not there.", page, target)
			} else if link[2] != "" {
				if other, _ := splitPage(t, target); !slices.Contains(anchors(other), link[2]) {
					t.Errorf("%s links to %s#%s, which is no heading.", page, target, link[2])
				}
			}
		}
		if page != "README.md" && !strings.Contains(read(t, "README.md"), "]("+page+")") {
			t.Errorf("README.md does not list %s.", page)
		}
	}
}

func TestEveryTestThatTheManualNamesExists(t *testing.T) {
	var tests strings.Builder
	for _, name := range sources(t) {
		if strings.HasSuffix(name, "_test.go") {
			tests.WriteString(read(t, name))
		}
	}
	for _, page := range pageNames() {
		prose, _ := splitPage(t, page)
		for _, span := range codeSpans(prose) {
			if strings.HasPrefix(span, "Test") && !strings.Contains(tests.String(), "func "+span+"(") {
				t.Errorf("%s names %s, which is no test.", page, span)
			}
		}
	}
}

func TestEveryTOMLExampleInTheManualIsLoaded(t *testing.T) {
	// For each page's examples in turn: the file, a command that loads it, and a word of its output.
	// An example with no file is for another program.
	loaders := map[string][][3]string{
		"docs/guide.md":                 {{"project/.localagent/commands.toml", "command list", "gradlew"}},
		"docs/reference/automation.md":  {{"data/automation.toml", "automation list", "website.wiki"}},
		"docs/reference/commands.md":    {{"project/.localagent/commands.toml", "command list", "prettier"}},
		"docs/reference/confinement.md": {{"project/.localagent/commands.toml", "command list", "test"}},
		"docs/reference/editors.md":     {{}},
		"docs/reference/eval.md":        {{"project/tasks/double.toml", "eval list --tasks tasks", "double"}},
		"docs/reference/mcp-server.md":  {{}},
		"docs/reference/mcp.md":         {{"data/mcp/notes.toml", "mcp list", "server-filesystem"}},
		"docs/reference/memory.md": {
			{"data/memory/personal.toml", "memory list --all", "cents"},
			{"data/settings.toml", "config get embedding_model", "all-minilm"},
		},
		"docs/reference/policy.md":    {{"data/policy.toml", "policy show", "no-migrations"}},
		"docs/reference/profiles.md":  {{"data/profiles/docs.toml", "profile show docs", "Edits the manual."}},
		"docs/reference/providers.md": {{"data/settings.toml", "config get providers.work.model", "big-coder"}},
		"docs/reference/workflows.md": {{"data/workflows/task.toml", "workflow check task", "task"}},
	}
	for _, page := range pageNames() {
		_, blocks := splitPage(t, page)
		blocks = slices.DeleteFunc(blocks, func(b block) bool { return b.language != "toml" })
		if len(blocks) != len(loaders[page]) {
			t.Errorf("%s has %d TOML examples, and this test has loaders for %d.", page, len(blocks), len(loaders[page]))
			continue
		}
		for i, loader := range loaders[page] {
			if _, err := toml.Decode(blocks[i].text, new(map[string]any)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if loader[0] != "" {
				start := approvedProject(t, map[string]string{loader[0]: withLocalPaths(blocks[i].text), "project/Makefile": "test:\nbuild:\n"})
				if output, err := start(strings.Fields(loader[1])...).CombinedOutput(); err != nil || !strings.Contains(string(output), loader[2]) {
					t.Errorf("%s, as %s: %v\n%s", page, loader[0], err, output)
				}
			}
		}
	}
}

// withLocalPaths makes an example's absolute paths absolute on this system too.
func withLocalPaths(example string) string {
	if runtime.GOOS == "windows" {
		return strings.ReplaceAll(example, `"/home/`, `"C:/home/`)
	}
	return strings.NewReplacer(`'C:\`, "'/", `'D:\`, "'/").Replace(example)
}

// approvedProject writes files below project/ and data/, and returns a way to start the program there.
func approvedProject(t *testing.T, files map[string]string) func(args ...string) *exec.Cmd {
	work := t.TempDir()
	testbed.WriteFiles(t, work, files)
	start := func(args ...string) *exec.Cmd {
		command := exec.Command("localagent", args...)
		command.Dir, command.Env = filepath.Join(work, "project"), append(os.Environ(), isolated(work)...)
		return command
	}
	if output, err := start("project", "approve", ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return start
}
