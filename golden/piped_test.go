package golden

import (
	"os"
	"strings"
	"testing"

	"localagent/golden/modelserver"
)

func TestASilentPipeIsGivenUpAndAnOversizedOneRefused(t *testing.T) {
	t.Parallel()
	in := installAt(t, t.TempDir())
	in.must("project", "approve", ".", "--yes")
	server := modelserver.Start([]modelserver.Reply{{Text: "Fine.", Window: 4096}})
	defer server.Close()
	in.check(useServer(in.data, "openai", server.URL))

	silent, held, err := os.Pipe()
	in.check(err)
	defer held.Close()
	defer silent.Close()
	command := in.command("run", "say hello")
	command.Stdin = silent
	if ended := in.finish(command, nil); ended.status != 0 || !strings.Contains(ended.errors, "stayed silent") {
		t.Errorf("with a silent pipe: %s", ended)
	}
	for size, limit := range map[int]string{2 << 20: "1 MiB", 100 << 10: "too much for the model's context of 4096"} {
		command = in.command("run", "say hello")
		command.Stdin = strings.NewReader(strings.Repeat("a word\n", size/7))
		if ended := in.finish(command, nil); ended.status == 0 || !strings.Contains(ended.errors, limit) || len(server.Requests()) != 1 {
			t.Errorf("with %d bytes: %s", size, ended)
		}
	}
}
