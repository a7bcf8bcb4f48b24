package golden

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

func TestARunEndsOnLackOfProgressAndNotOnItsLength(t *testing.T) {
	// steps writes a script's line so many times, with each # replaced by the step's number.
	steps := func(count int, line string) (script string) {
		for i := range count {
			script += strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "\n"
		}
		return script
	}
	const (
		read    = `call read_file {"path":"note-number-#.txt"}`
		guess   = `call read_file {"path":"missing-#.txt"}`
		search  = `call search_text {"pattern":"absent#"}`
		create  = `call write_file {"path":"new-#.txt","content":"x"}`
		flip    = `call edit_file {"path":"a.txt","old":"left","new":"right"}` + "\n" + `call edit_file {"path":"a.txt","old":"right","new":"left"}`
		stalled = "its last 12 steps changed no file and found nothing new"
	)
	for name, c := range map[string]struct {
		script   string
		flags    []string
		requests int
		failure  string
	}{
		"reading on":             {script: steps(40, read), requests: 41},
		"writing on":             {script: steps(27, create), requests: 28},
		"a find renews the wait": {script: steps(11, guess) + steps(1, read) + steps(11, `call read_file {"path":"gone-#"}`), requests: 24},
		"guessing at files":      {script: steps(30, guess), requests: 12, failure: stalled},
		"finding nothing":        {script: steps(30, search), requests: 13, failure: stalled},
		"editing back and forth": {script: steps(15, flip), requests: 14, failure: stalled},
		"a limit of one's own":   {script: steps(30, guess), flags: []string{"--max-steps", "20"}, requests: 20, failure: "limit of 20 steps"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			replies, err := modelserver.ParseScript(c.script + "say That is all.")
			if err != nil {
				t.Fatal(err)
			}
			server := modelserver.Start(replies)
			defer server.Close()
			work := t.TempDir()
			files, _ := manyNotes(40, 1)
			files["a.txt"] = "left\n"
			testbed.WriteFiles(t, filepath.Join(work, "project"), files)
			silent, held, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer held.Close()
			defer silent.Close()
			var output []byte
			for _, line := range [][]string{
				{"project", "approve", ".", "--yes"},
				append([]string{"run", "Work.", "--provider", "openai", "--base-url", server.URL, "--model", "m", "--allow", "write"}, c.flags...),
			} {
				command := exec.Command(binary, line...)
				command.Dir, command.Env, command.Stdin = filepath.Join(work, "project"), environment(work), silent
				output, err = command.CombinedOutput()
			}
			if (err != nil) != (c.failure != "") || !strings.Contains(string(output), c.failure) {
				t.Errorf("%v\n%s", err, output)
			}
			if got := len(server.Requests()); got != c.requests {
				t.Errorf("%d requests, want %d\n%s", got, c.requests, output)
			}
		})
	}
}
