package golden

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

// servedConsole is a console in a project that is not approved yet, for lsp/vscode/test/console.ts to use.
type servedConsole struct {
	link, project string
	model         *modelserver.Server
	end           func()
}

func startConsole(t *testing.T) servedConsole {
	write := func(path, content string) modelserver.Call {
		return modelserver.Call{Name: "write_file", Arguments: asJSON(map[string]string{"path": path, "content": content})}
	}
	server := modelserver.Start([]modelserver.Reply{
		{Text: "I will greet.", Calls: []modelserver.Call{write("hello.txt", "hi\n")}},
		{Calls: []modelserver.Call{write("hello.txt", "hello "+hostileText+"\n"), write("extra.txt", "unwanted\n")}},
		{Text: "I wrote it: " + hostileText + "\n```sh\ncat hello.txt\n```"},

		{Calls: []modelserver.Call{write("boxed.txt", "made in a sandbox\n")}},
		{Text: "It is in the sandbox."},

		{Text: "Let me think this over for a long, long while, one word after another", Stall: true},
	})
	t.Cleanup(server.Close)
	work := t.TempDir()
	testbed.WriteFiles(t, work, map[string]string{
		"data/settings.toml": "transcription_provider = \"openai\"\nspeech_provider = \"openai\"\n" + settingsFor(server),
		"home/.keep":         "", "shop/a.txt": "a\n", "shop/task.wav": recording(),
	})
	c := servedConsole{project: filepath.Join(work, "shop"), model: server}
	c.link, c.end = servePage(t, c.project, environment(work), "console")
	return c
}

// check presses Ctrl+C while a run is still under way, and looks at what the model was told.
func (c servedConsole) check(t *testing.T) {
	c.end()
	spoken := c.model.Spoken()
	if len(spoken) != 2 || !strings.HasSuffix(spoken[0], "Some code is left out here.") || spoken[1] != "It is in the sandbox." {
		t.Errorf("read aloud: %q", spoken)
	}
	requests := c.model.Requests()
	for request, words := range map[int][]string{1: {"Say hello in full", modelserver.Heard + " Be polite"}, 3: {"I undid your last edits"}} {
		for _, word := range words {
			if !bytes.Contains(requests[request], []byte(word)) {
				t.Errorf("request %d lacks %q: %s", request+1, word, requests[request])
			}
		}
	}
}

// recording is a second of a tone.
func recording() string {
	return string(modelserver.WAV(slices.Repeat([]int16{0, 9000, 9000, 0, -9000, -9000}, 2667)...))
}
