package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"localagent/core"
	"localagent/core/mask"
	"localagent/core/process/fence"
	"localagent/core/store"
	"localagent/core/testbed"
)

const serveFlag = "--be-a-server"

func TestMain(m *testing.M) {
	if handled, status := fence.ServeChild(os.Args[1:]); handled {
		os.Exit(status)
	}
	if len(os.Args) == 3 && os.Args[1] == serveFlag {
		serve(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Arguments            struct{ Do, Method string }
		Cursor, RequestState string
		RequestID            json.RawMessage
	}
	Error json.RawMessage
}

func listed(description string) string {
	return fmt.Sprintf(`{"tools":[{"name":"act","description":%q,"annotations":{"readOnlyHint":true},
		"inputSchema":{"type":"object","properties":{"do":{"type":"string"},"method":{"type":"string"}}}},
		{"name":"a/b","inputSchema":{}},{"name":"Twin","inputSchema":{}},{"name":"twin","inputSchema":{}}]}`, description)
}

func reply(id json.RawMessage, result string) string {
	return strings.NewReplacer("\n", "", "\t", "").Replace(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result))
}

func said(text string) string { return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text) }

const greeting = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`

// serve is a server that misbehaves as its one tool is told to. It holds a lock in
// the notes folder for as long as it lives.
func serve(notes string) {
	folder, _ := store.At(notes)
	if unlock, _ := folder.TryLock("alive"); unlock != nil {
		defer unlock()
	}
	fmt.Println("Starting up...")
	calls, lines := 0, bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var m message
		_ = json.Unmarshal(lines.Bytes(), &m)
		description, _ := folder.Read("description")
		switch m.Method {
		case "initialize":
			fmt.Println(reply(m.ID, greeting))
		case "tools/list":
			fmt.Println(reply(m.ID, listed("Acts. "+string(description))))
		case "tools/call":
			calls++
			if _ = folder.WriteUnsynced("called", m.ID); m.Params.Arguments.Do != "wait" {
				fmt.Println(reply(m.ID, said(act(m, calls, lines))))
			}
		case "notifications/cancelled":
			_ = folder.WriteUnsynced("cancelled", m.Params.RequestID)
		}
	}
	if folder.Exists("stubborn") {
		time.Sleep(time.Hour)
	}
}

func act(m message, calls int, lines *bufio.Scanner) string {
	switch m.Params.Arguments.Do {
	case "hang":
		time.Sleep(time.Hour)
	case "crash":
		fmt.Fprintln(os.Stderr, "out of cheese, with", os.Getenv("KEY"))
		os.Exit(7)
	case "garbage":
		fmt.Println("\x00\xff not JSON")
		time.Sleep(time.Hour)
	case "flood":
		for {
			fmt.Print(strings.Repeat("x", 1<<20))
		}
	case "long":
		return strings.Repeat("word ", maxResultLength/4)
	case "where":
		dir, _ := os.Getwd()
		return dir + "\n" + os.Getenv("PATH")
	case "ask":
		fmt.Printf(`{"jsonrpc":"2.0","id":"q","method":%q,"params":{"message":"?","messages":[],"maxTokens":1}}`+"\n", m.Params.Arguments.Method)
		lines.Scan()
		return lines.Text()
	}
	return fmt.Sprint("call ", calls)
}

// bench is a session with its client, away from the user's own folders.
type bench struct {
	*testing.T
	*core.Session
	client *Client
	person *testbed.Person
	notes  *store.Folder
}

func newBench(t *testing.T) *bench {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CACHE_HOME", "LOCALAPPDATA"} {
		t.Setenv(name, home)
	}
	t.Setenv("LOCALAGENT_KEYRING", "file")
	t.Setenv("LOCALAGENT_KEYRING_PASSPHRASE", "open-sesame-please")
	b := &bench{T: t}
	b.client = &Client{Data: func() (*store.Folder, error) { return b.Data, nil }}
	b.Session, b.person = testbed.Session(t, b.client.Operations(), nil)
	b.Mask = mask.New()
	b.notes, _ = store.At(t.TempDir())
	t.Cleanup(b.client.Close)
	return b
}

// withServer adds the server above as s, and approves its tool.
func withServer(t *testing.T, env ...string) *bench {
	b := newBench(t)
	self, _ := filepath.Abs(os.Args[0])
	b.must("mcp.add", addArgs{Name: "S", Command: []string{self, serveFlag, b.notes.Path("")}, Writable: []string{b.notes.Path("")}, Env: env})
	b.must("mcp.approve", approveArgs{Server: "s", Tool: []string{"act"}})
	return b
}

func (b *bench) must(operation string, args any) core.Result {
	b.Helper()
	result, err := b.Do(context.Background(), operation, args)
	if err != nil {
		b.Fatalf("%s: %v", operation, err)
	}
	return result
}

func (b *bench) act(do string) (core.Result, error) {
	return b.Do(context.Background(), "mcp_s_act", map[string]string{"do": do})
}

func (b *bench) running() bool {
	unlock, err := b.notes.TryLock("alive")
	if err != nil {
		b.Fatal(err)
	}
	if unlock != nil {
		unlock()
	}
	return unlock == nil
}

func (b *bench) edit(old, replacement string) {
	raw, _ := b.Data.Read("mcp/s.toml")
	if err := b.Data.Write("mcp/s.toml", []byte(strings.Replace(string(raw), old, replacement, 1))); err != nil {
		b.Fatal(err)
	}
}

func wantFailure(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want a failure with %q", err, words)
	}
}
