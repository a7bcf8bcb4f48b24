package mcpserve

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core"
	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
	"localagent/tools/authority"
	"localagent/tools/changes"
	"localagent/tools/command"
	"localagent/tools/files"
	"localagent/tools/git"
)

type object = map[string]any

// client is the Go SDK's client, connected to a server in this process.
type client struct {
	*testing.T
	*mcp.ClientSession
	// person works in the same project, from a terminal.
	person *core.Session
}

type setting struct {
	Options
	revision string
	answer   func(*mcp.ElicitParams) (*mcp.ElicitResult, error)
	// byHand leaves input_required results to the test.
	byHand    bool
	grants    []policy.Grant
	narrowing []policy.Layer
}

func project(t *testing.T, content map[string]string) *core.Session {
	person, _ := testbed.Session(t, slices.Concat(files.Operations(), changes.Operations(), command.Operations(), git.Operations(), authority.Operations()), content)
	return person
}

func connect(t *testing.T, person *core.Session, with setting) *client {
	t.Helper()
	session := *person
	session.Run, session.Narrowing = runstate.New(with.grants...), with.narrowing
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- Serve(context.Background(), serverIn, serverOut, &session, with.Options) }()
	options := &mcp.ClientOptions{MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: with.byHand}}
	if with.answer != nil {
		options.ElicitationHandler = func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return with.answer(r.Params) }
	}
	connected, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).
		Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, &mcp.ClientSessionOptions{ProtocolVersion: with.revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = connected.Close()
		<-served
	})
	return &client{t, connected, person}
}

// inEachEra runs a test with questions as requests, and as results.
func inEachEra(t *testing.T, test func(t *testing.T, revision string)) {
	for _, revision := range []string{"2025-06-18", roundTrips} {
		t.Run(revision, func(t *testing.T) { test(t, revision) })
	}
}

func accepted(content object) *mcp.ElicitResult {
	return &mcp.ElicitResult{Action: "accept", Content: content}
}

func yes(*mcp.ElicitParams) (*mcp.ElicitResult, error) { return accepted(object{"confirm": true}), nil }

func (c *client) send(params *mcp.CallToolParams) (*mcp.CallToolResult, structuredResult) {
	c.Helper()
	result, err := c.CallTool(c.Context(), params)
	if err != nil {
		c.Errorf("%s: %v", params.Name, err)
		return &mcp.CallToolResult{}, structuredResult{}
	}
	said := structuredResult{OK: !result.IsError}
	raw, _ := json.Marshal(result.StructuredContent)
	_ = json.Unmarshal(raw, &said)
	if len(result.Content) > 0 {
		said.Text = result.Content[0].(*mcp.TextContent).Text
	}
	return result, said
}

// expect calls a tool, and checks its error's code, which is "" for none.
func (c *client) expect(code, name string, args object) structuredResult {
	c.Helper()
	_, said := c.send(&mcp.CallToolParams{Name: name, Arguments: args})
	if string(said.Code) != code || said.OK != (code == "") {
		c.Errorf("%s %.200v: got %+v, want the code %q", name, args, said, code)
	}
	return said
}

func (c *client) toolNames() string {
	var names []string
	for tool, err := range c.Tools(c.Context(), nil) {
		if err != nil {
			c.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func (c *client) inTerminal(operation string, args object) core.Result {
	c.Helper()
	result, err := c.person.Do(c.Context(), operation, args)
	if err != nil {
		c.Errorf("%s: %v", operation, err)
	}
	return result
}

func (c *client) holds(name, want string) {
	c.Helper()
	if got, _ := os.ReadFile(filepath.Join(c.person.Project.Root, name)); string(got) != want {
		c.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func edit(path, before, after string) object {
	return object{"path": path, "old": before, "new": after}
}
