package golden

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

type chatRequest struct {
	raw      []byte
	Messages []json.RawMessage
	Tools    json.RawMessage
}

// runScripted runs one task in a fresh project, and returns what the server was sent.
func runScripted(t *testing.T, provider string, files map[string]string, script string, args ...string) (requests []chatRequest) {
	t.Helper()
	replies, err := modelserver.ParseScript(script)
	if err != nil {
		t.Fatal(err)
	}
	server := modelserver.Start(replies)
	defer server.Close()
	work := t.TempDir()
	testbed.WriteFiles(t, filepath.Join(work, "project"), files)
	for _, line := range [][]string{
		{"project", "approve", ".", "--yes"},
		append([]string{"run", "--provider", provider, "--base-url", server.URL, "--model", "m"}, args...),
	} {
		command := exec.Command(binary, line...)
		command.Dir, command.Env = filepath.Join(work, "project"), environment(work)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	for _, raw := range server.Requests() {
		request := chatRequest{raw: raw}
		if err := json.Unmarshal(raw, &request); err != nil {
			t.Fatal(err)
		}
		requests = append(requests, request)
	}
	return requests
}

func manyNotes(count, lines int) (files map[string]string, reads string) {
	files = map[string]string{"package.json": `{"scripts":{"test":"t","lint":"l","build":"b","typecheck":"c","format:check":"f"}}`}
	for i := range count {
		name := fmt.Sprintf("note-number-%d.txt", i)
		files[name] = strings.Repeat(fmt.Sprintf("line of note %d\n", i), lines)
		reads += fmt.Sprintf("call read_file {\"path\":%q}\n", name)
	}
	return files, reads
}

func TestTheFirstRequestIsSmallAndLaterOnesOnlyAppend(t *testing.T) {
	files, _ := manyNotes(100, 3)
	const script = `call read_file {"path":"note-number-1.txt"}
and search_text {"pattern":"note 2"}
say I fixed it.
call write_file {"path":"new.txt","content":"<a & b>"}
say Done.`
	for _, provider := range []string{"openai", "ollama"} {
		for _, mode := range []string{"native", "json", "text"} {
			requests := runScripted(t, provider, files, script, "--tool-mode", mode, "--allow", "write", "x")
			if size := len(requests[0].raw); size > 4000 || len(requests) != 4 {
				t.Errorf("%s, %s: %d requests, the first of %d bytes", provider, mode, len(requests), size)
			}
			for i, request := range requests[1:] {
				earlier := requests[i]
				for j, message := range earlier.Messages {
					if !bytes.Equal(message, request.Messages[j]) || !bytes.Equal(earlier.Tools, request.Tools) {
						t.Errorf("%s, %s: request %d rewrites message %d, or the tools", provider, mode, i+2, j)
					}
				}
			}
		}
	}
}

func TestAResultLargerThanTheWindowIsCutAndSaysSo(t *testing.T) {
	files, reads := manyNotes(1, 50_000)
	last := runScripted(t, "openai", files, "window 4096\n"+reads+"say Done.", "the-task")[1].raw
	if len(last) > 4096*3 || !bytes.Contains(last, []byte("Truncated")) || !bytes.Contains(last, []byte("the-task")) {
		t.Errorf("%d bytes:\n%s", len(last), last)
	}
}

func TestALongRunIsCompactedRarelyAndKeepsItsTask(t *testing.T) {
	files, reads := manyNotes(60, 40)
	requests := runScripted(t, "openai", files, reads+"say Done.", "--context", "4096", "--max-steps", "70", "the-task")
	compactions, summaries := 0, 0
	for i, request := range requests {
		if request.Tools == nil {
			summaries++
			continue
		}
		if len(request.raw) > 4096*4 || !bytes.Contains(request.raw, []byte("the-task")) {
			t.Fatalf("request %d, of %d bytes:\n%s", i+1, len(request.raw), request.raw)
		}
		if i > 0 && len(request.raw) < len(requests[i-1].raw) {
			compactions++
		}
	}
	if compactions == 0 || summaries == 0 || compactions+summaries > len(requests)/4 {
		t.Errorf("%d compactions and %d summaries in %d requests", compactions, summaries, len(requests))
	}
}
