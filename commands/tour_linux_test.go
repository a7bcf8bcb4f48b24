package commands

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"localagent/commands/helpcmd"
	"localagent/commands/inspectcmd"
	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/testbed"
	"localagent/golden/modelserver"
	"localagent/tools/peers"
	"localagent/tools/peerserve"
)

// The transcripts of this package need Linux, where a shell script on PATH can
// stand in for the desktop. No shape and no example depends on the system.

func TestContractOfJSON(t *testing.T) {
	shapes := filepath.Join(t.TempDir(), "shapes")
	if !t.Run("tour", func(t *testing.T) { play(t, "testdata/tour", "SHAPES="+shapes) }) {
		return
	}
	noted, err := os.ReadFile(shapes)
	if err != nil {
		t.Skip("the tour was skipped")
	}
	lines := slices.Concat(
		strings.Split(strings.TrimSpace(string(noted)), "\n"),
		shape("(document)", reflect.TypeFor[cmd.Envelope]()), shape("(event)", reflect.TypeFor[core.Event]()),
		// No command returns these: they are printed for it.
		shape("--help", reflect.TypeFor[helpcmd.Page]()), shape("--version", reflect.TypeFor[cmd.VersionInfo]()),
		shape("inspect", reflect.TypeFor[inspectcmd.PageLink]()), shape("console", reflect.TypeFor[inspectcmd.PageLink]()),
		shape("peer serve", reflect.TypeFor[peerserve.Address]()), shape("channel serve", reflect.TypeFor[core.Done]()),
		// These need someone at the other end, and golden has them.
		shape("peer ask", reflect.TypeFor[peers.Reply]()), shape("channel add telegram", reflect.TypeFor[core.Done]()),
	)
	for _, name := range spellings(t, "core/event.go", "EventType") {
		// These two never leave the process.
		if kind := core.EventType(name); kind != core.EventEffect && kind != core.EventTrace {
			lines = append(lines, "(event): .type = "+name)
		}
	}
	eachCommand(func(name string, _ cmd.Command) {
		// Those that speak a protocol print no result. command exec needs a whole fence,
		// which not every machine has, and gives its result by the code of command run.
		exempt := slices.Contains([]string{"lsp", "acp", "mcp serve", "command exec"}, name)
		if !exempt && !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+": ") }) {
			t.Errorf("No transcript in commands/testdata/tour gets a result from: %s", name)
		}
	})
	keeps(t, "json.txt", lines)
}

func TestTheManualsWalkThroughs(t *testing.T) { play(t, "testdata/manual") }

// play runs a folder of transcripts. Each starts in $WORK/project, with $WORK/bin first on PATH.
func play(t *testing.T, folder string, variables ...string) {
	testbed.Program(t, "git")
	self, err := exec.LookPath("localagent")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: folder, RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model": startModel, "site": startSite, "keep": keepField, "page": openPage, "follow": follow,
		},
		Setup: func(env *testscript.Env) error {
			bin := filepath.Join(env.WorkDir, "bin")
			env.Vars = slices.Concat(env.Vars, isolated(env.WorkDir), variables, []string{"PATH=" + bin + ":" + env.Getenv("PATH"), "SELF=" + self})
			env.Cd, env.Values["reader"] = filepath.Join(env.WorkDir, "project"), &reader{t: t}
			testbed.WriteFiles(t, env.WorkDir, map[string]string{"home/.gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n"})
			standIns, _ := filepath.Glob(filepath.Join(bin, "*"))
			for _, name := range standIns {
				if err := os.Chmod(name, 0o755); err != nil {
					return err
				}
			}
			return os.MkdirAll(env.Cd, 0o755)
		},
	})
}

// model SCRIPT starts a scripted server at $MODEL_URL, and makes it the product's Ollama.
func startModel(ts *testscript.TestScript, _ bool, args []string) {
	script, err := modelserver.ParseScript(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[0])))
	ts.Check(err)
	server := modelserver.Start(script)
	ts.Defer(server.Close)
	ts.Setenv("MODEL_URL", server.URL)
	ts.Setenv("OLLAMA_HOST", server.URL)
	ts.Check(ts.Exec("localagent", "config", "set", "provider", "ollama"))
}

// site serves $WORK/site at $SITE.
func startSite(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(ts.Getenv("WORK"), "site"))))
	ts.Defer(server.Close)
	ts.Setenv("SITE", server.URL)
}

// keep VARIABLE KEY... stores a part of the last result, which was printed as JSON.
func keepField(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for _, key := range append([]string{"result"}, args[1:]...) {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		object, _ := value.(map[string]any)
		value = object[key]
		if value == nil {
			ts.Fatalf("the JSON has no %s", key)
		}
	}
	ts.Setenv(args[0], fmt.Sprint(value))
}

// A reader follows the command lines of a page.
type reader struct {
	t     *testing.T
	lines [][]string
}

// page NAME WORDS... turns to the first line of a page that starts with those words. It
// and the rest of its block are then for follow.
func openPage(ts *testscript.TestScript, _ bool, args []string) {
	r, start := ts.Value("reader").(*reader), args[1:]
	_, blocks := splitPage(r.t, args[0])
	for _, block := range blocks {
		lines := commandLines(block.text)
		if at := slices.IndexFunc(lines, func(words []string) bool { return slices.Equal(words[:min(len(words), len(start))], start) }); at >= 0 {
			r.lines = lines[at:]
			return
		}
	}
	ts.Fatalf("%s has no such line", args[0])
}

// follow [COUNT] [OLD=>NEW...] [--FLAG...] runs the next lines, by default all, as the
// page has them but for the words that are replaced and the flags that are added.
func follow(ts *testscript.TestScript, _ bool, args []string) {
	r := ts.Value("reader").(*reader)
	count, replaced := len(r.lines), map[string]string{}
	var added []string
	for _, arg := range args {
		if old, replacement, found := strings.Cut(arg, "=>"); found {
			replaced[old] = replacement
		} else if cmd.IsFlag(arg) {
			added = append(added, arg)
		} else {
			count, _ = strconv.Atoi(arg)
		}
	}
	if count < 1 || count > len(r.lines) {
		ts.Fatalf("the block has %d lines left", len(r.lines))
	}
	for _, words := range r.lines[:count] {
		for i, word := range words {
			if replacement, found := replaced[word]; found {
				words[i] = replacement
			}
		}
		ts.Logf("localagent %q", words)
		if err := ts.Exec("localagent", append(words, added...)...); err != nil {
			ts.Fatalf("localagent %q: %v", words, err)
		}
	}
	r.lines = r.lines[count:]
}
