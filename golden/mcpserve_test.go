package golden

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core/mask"
	"localagent/core/testbed"
)

// servedClient speaks to the real server line by line, and so sees all that it prints.
type servedClient struct {
	*testing.T
	server *exec.Cmd
	to     io.WriteCloser
	from   *bufio.Scanner
}

func startServing(t *testing.T, w *lspWorkspace, flags ...string) *servedClient {
	server := w.command(binary, append([]string{"mcp", "serve"}, flags...)...)
	to, _ := server.StdinPipe()
	from, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = to.Close(), server.Wait() })
	c := &servedClient{t, server, to, bufio.NewScanner(from)}
	fmt.Fprint(to, "\ufeff")
	c.send(`"id":0,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	c.await(`"protocolVersion":"2024-11-05"`)
	c.send(`"method":"notifications/initialized"`)
	return c
}

func (c *servedClient) send(members string) {
	fmt.Fprintf(c.to, "{\"jsonrpc\":\"2.0\",%s}\r\n", members)
}

func (c *servedClient) await(text string) {
	c.Helper()
	var passed []string
	for c.from.Scan() {
		var message struct{ JSONRPC string }
		if json.Unmarshal(c.from.Bytes(), &message) != nil || message.JSONRPC != "2.0" {
			c.Errorf("This is not the protocol: %s", c.from.Text())
		}
		if strings.Contains(c.from.Text(), text) {
			return
		}
		if passed = append(passed, c.from.Text()); strings.Contains(c.from.Text(), `"result":`) {
			break
		}
	}
	c.Fatalf("No %s came, only: %v", text, passed)
}

func TestTheMCPServerStartsAnywhereAndSaysWhyItRefuses(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, "say Unused.")
	w.cli("project", "revoke", ".", "--yes")
	c := startServing(t, w, "--json")
	const read = `"id":1,"method":"tools/call","params":{"name":"read_file","arguments":{"path":"a.txt"}}`
	c.send(read)
	c.await("is not an approved project")
	w.cli("project", "approve", ".", "--yes")
	c.send(strings.Replace(read, "1", "2", 1))
	c.await(`1| a`)
	fmt.Fprintln(c.to, "Content-Length: 2")
	if c.from.Scan() || c.server.Wait() == nil || c.server.ProcessState.ExitCode() != 1 {
		t.Errorf("After a broken line it printed %q, and ended with %v.", c.from.Text(), c.server.ProcessState)
	}
}

func TestTheMCPServerTakesItsAuthorityFromFlags(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n"}, "say Unused.")
	for _, test := range []struct{ flags, path, want string }{
		{"--no-elicitation", "b.txt", "this server does not ask"},
		{"--read-only --allow write", "b.txt", "rule read-only"},
		{"--profile reviewer --allow write", "b.txt", "profile reviewer"},
		{"--allow write:src/**", "b.txt", "pending change"},
		{"--allow write:src/**", "src/b.txt", "Applied: src/b.txt"},
	} {
		server := &mcp.CommandTransport{Command: w.command(binary, strings.Fields("mcp serve "+test.flags)...)}
		client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), server, nil)
		if err != nil {
			t.Fatal(err)
		}
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "write_file", Arguments: lspObject{"path": test.path, "content": "b\n"}})
		if said, _ := json.Marshal(result); !strings.Contains(string(said), test.want) || client.InitializeResult().ProtocolVersion != "2026-07-28" {
			t.Errorf("%s: %s, %v", test.flags, said, err)
		}
		if err := client.Close(); err != nil {
			t.Errorf("%s ended with: %v", test.flags, err)
		}
	}
	w.holds("b.txt", "")
	w.holds("src/b.txt", "b\n")
	for _, flags := range []string{"--yes", "--profile nobody", "--allow wirte"} {
		server := w.command(binary, strings.Fields("--json mcp serve "+flags)...)
		if output, _ := server.Output(); len(output) > 0 || server.ProcessState.ExitCode() != 2 {
			t.Errorf("%s printed %q, and ended with %v.", flags, output, server.ProcessState)
		}
	}
}

func TestTheTypeScriptSDKsClientDoesTheMainJob(t *testing.T) {
	t.Parallel()
	node := testbed.Program(t, "node")
	script, _ := filepath.Abs("testdata/mcp/serve-client.js")
	if _, err := os.Stat("testdata/mcp/node_modules/@modelcontextprotocol/client"); err != nil {
		testbed.Missing(t, "run npm ci in golden/testdata/mcp")
	}
	for sdk, revision := range map[string]string{"1": "2025-11-25", "2": "2026-07-28"} {
		t.Run("version "+sdk, func(t *testing.T) {
			w := newLSPWorkspace(t, map[string]string{
				"sum.js": "module.exports = (a, b) => a - b;\n", "check.js": "require('assert').equal(require('./sum.js')(1, 2), 3);\n",
				".localagent/commands.toml": "[test]\nrun = ['node', 'check.js']\n[build]\nrun = ['node', '-e', 'console.log(1 + 1); setInterval(() => {}, 1000)']\n",
			}, "say Unused.")
			w.git("init", "-b", "work")
			if output, err := w.command(node, script, binary, sdk, revision).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			if got := w.git("show", "--format=%s", "HEAD", "--", "sum.js"); !strings.Contains(got, "Add properly") || !strings.Contains(got, "a + b") {
				t.Errorf("The commit is:\n%s", got)
			}
			w.holds("sum.js", "module.exports = (a, b) => a - b;\n")
			w.cli("audit", "verify")
		})
	}
}

func TestAnMCPClientReplacesOnlyWhatItHasSeen(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "one\n", "b.txt": "one\n"}, "say Unused.")
	server := &mcp.CommandTransport{Command: w.command(binary, "mcp", "serve", "--allow", "write")}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), server, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	call := func(tool string, arguments lspObject, want string) {
		t.Helper()
		result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if said, _ := json.Marshal(result); !strings.Contains(string(said), want) {
			t.Fatalf("%s: %s, %v", tool, said, err)
		}
	}
	call("change_propose", lspObject{"path": "b.txt", "content": "two\n"}, "have not seen")
	call("read_file", lspObject{"path": "a.txt"}, "1| one")
	call("write_file", lspObject{"path": "a.txt", "content": "two\n"}, "Applied")
	testbed.WriteFiles(t, server.Command.Dir, map[string]string{"a.txt": "two\nmine\n"})
	call("write_file", lspObject{"path": "a.txt", "content": "three\n"}, "2| mine")
	w.holds("a.txt", "two\nmine\n")
	call("write_file", lspObject{"path": "a.txt", "content": "three\nmine\n"}, "Applied")
}

func TestAnMCPClientSeesNoValueThatDotenvHoldsOrHeld(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "first-of-its-kind second-of-its-kind end\n"}, "say Unused.")
	read := func(c *servedClient, id int, want string) {
		c.send(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":"read_file","arguments":{"path":"a.txt"}}`, id))
		c.await(want)
	}
	setSecret := func(value string) {
		if err := os.WriteFile(filepath.Join(w.root, ".env"), []byte("APP_SECRET="+value+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	first, second := mask.New("first-of-its-kind").Text("first-of-its-kind"), mask.New("second-of-its-kind").Text("second-of-its-kind")
	setSecret("first-of-its-kind")
	c := startServing(t, w)
	read(c, 1, first+" second-of-its-kind end")
	setSecret("second-of-its-kind")
	read(c, 2, first+" "+second+" end")
	setSecret("")
	read(startServing(t, w), 1, first+" "+second+" end")
}
