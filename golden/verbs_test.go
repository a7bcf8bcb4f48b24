package golden

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"localagent/golden/modelserver"
)

type verb = func(ts *testscript.TestScript, negated bool, args []string)

func verbs() map[string]verb {
	var servers serverSet
	return map[string]verb{
		"exits": exits, "json": jsonField, "keep": keep, "put": put, "bytes": hasBytes, "replace": replace,
		"website": website, "nowhere": nowhere,
		"model": servers.start, "sent": servers.sent, "requests": servers.count,
	}
}

// exits STATUS PROGRAM ARGS... runs a program and wants that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// field reads a dotted path from standard output, which must be one JSON
// document. A number picks from an array, and length counts it.
func field(ts *testscript.TestScript, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(path, ".") {
		found := false
		switch container := value.(type) {
		case map[string]any:
			value, found = container[key]
		case []any:
			if key == "length" {
				return strconv.Itoa(len(container))
			}
			if i, err := strconv.Atoi(key); err == nil && i < len(container) {
				value, found = container[i], true
			}
		}
		if !found {
			ts.Fatalf("the JSON has no %s", path)
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// json PATH VALUE compares a field; json PATH ~ REGEXP searches it.
func jsonField(ts *testscript.TestScript, negated bool, args []string) {
	got := field(ts, args[0])
	same := got == args[1]
	if len(args) == 3 && args[1] == "~" {
		same = regexp.MustCompile(args[2]).MatchString(got)
	}
	if same == negated {
		ts.Fatalf("%s is %q", args[0], got)
	}
}

// keep VARIABLE PATH stores a JSON field in the environment.
func keep(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], field(ts, args[1])) }

func unescape(ts *testscript.TestScript, text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	ts.Check(err)
	return plain
}

// put FILE TEXT writes exact bytes, given with Go's escapes.
func put(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(unescape(ts, args[1])), 0o644))
}

// bytes FILE TEXT wants exact bytes, given with Go's escapes.
func hasBytes(ts *testscript.TestScript, _ bool, args []string) {
	if got := ts.ReadFile(args[0]); got != unescape(ts, args[1]) {
		ts.Fatalf("%s holds %q", args[0], got)
	}
}

// replace FILE REGEXP TEXT rewrites a file, which must match.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	content, pattern := ts.ReadFile(args[0]), regexp.MustCompile(args[1])
	if !pattern.MatchString(content) {
		ts.Fatalf("%s does not match %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(pattern.ReplaceAllString(content, unescape(ts, args[2]))), 0o644))
}

// nowhere FOLDER REGEXP wants no match in any file below a folder, but for the
// copies of the project's own files that undo needs.
func nowhere(ts *testscript.TestScript, _ bool, args []string) {
	pattern, files := regexp.MustCompile(args[1]), 0
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(name string, entry os.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"backups", "snapshot", "workspace"}, entry.Name()):
			return filepath.SkipDir
		case entry.Type().IsRegular():
			if files++; pattern.MatchString(ts.ReadFile(name)) {
				ts.Fatalf("%s holds %s", name, pattern.FindString(ts.ReadFile(name)))
			}
		}
		return nil
	}))
	if files == 0 {
		ts.Fatalf("%s holds no file", args[0])
	}
}

// serverSet finds a transcript's model server by its address.
type serverSet struct{ byURL sync.Map }

// model SCRIPT [PROVIDER] starts a scripted server at $MODEL_URL, and makes it
// the one that the product uses.
func (s *serverSet) start(ts *testscript.TestScript, _ bool, args []string) {
	script, err := modelserver.ParseScript(ts.ReadFile(args[0]))
	ts.Check(err)
	server := modelserver.Start(script)
	ts.Defer(server.Close)
	s.byURL.Store(server.URL, server)
	ts.Setenv("MODEL_URL", server.URL)
	ts.Check(useServer(ts.Getenv("LOCALAGENT_HOME"), append(args, "openai")[1], server.URL))
}

func useServer(data, provider, url string) error {
	settings := fmt.Sprintf("provider = %q\n\n[providers.%s]\nbase_url = %q\nmodel = \"m\"\n", provider, provider, url)
	return errors.Join(os.MkdirAll(data, 0o700), os.WriteFile(filepath.Join(data, "settings.toml"), []byte(settings), 0o600))
}

func (s *serverSet) requests(ts *testscript.TestScript) [][]byte {
	server, ok := s.byURL.Load(ts.Getenv("MODEL_URL"))
	if !ok {
		ts.Fatalf("no model server was started")
	}
	return server.(*modelserver.Server).Requests()
}

// sent [N] REGEXP searches the JSON of the Nth request, counted from 1, or of all.
func (s *serverSet) sent(ts *testscript.TestScript, negated bool, args []string) {
	requests := s.requests(ts)
	if len(args) == 2 {
		n, _ := strconv.Atoi(args[0])
		if n < 1 || n > len(requests) {
			ts.Fatalf("there were %d requests", len(requests))
		}
		requests = requests[n-1 : n]
	}
	all := bytes.Join(requests, []byte("\n"))
	if regexp.MustCompile(args[len(args)-1]).Match(all) == negated {
		ts.Fatalf("the model was sent:\n%s", all)
	}
}

// requests N wants that many chat requests.
func (s *serverSet) count(ts *testscript.TestScript, _ bool, args []string) {
	if got := len(s.requests(ts)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("there were %d requests", got)
	}
}
