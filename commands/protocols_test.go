package commands

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/golden/acpclient"
	"localagent/golden/fakeeditor"
	"localagent/golden/modelserver"
)

func TestContractOfTheLanguageServer(t *testing.T) {
	server := approvedProject(t, map[string]string{"project/a.txt": ""})("lsp")
	to, _ := server.StdinPipe()
	from, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	editor := fakeeditor.Connect(t, from, to, fakeeditor.Options{Folders: []string{server.Dir}})
	defer func() {
		editor.Vanish()
		_ = server.Wait() // a server that was not shut down ends with status 1
	}()
	var answer struct{ Capabilities map[string]any }
	editor.Request("initialize", fakeeditor.Object{"rootUri": editor.URI("."), "capabilities": fakeeditor.Object{}}, &answer)
	lines := flattened("capabilities", answer.Capabilities)

	for _, name := range answer.Capabilities["executeCommandProvider"].(map[string]any)["commands"].([]any) {
		// The refusal of an argument that is no object lists the real ones.
		refusal := editor.Answer(editor.Send("workspace/executeCommand", fakeeditor.Object{"command": name, "arguments": []int{1}})).Error
		for argument := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(refusal.Data.Hint, "It may have: "), "."), ", ") {
			lines = append(lines, fmt.Sprintf("command %s: %s", name, argument))
		}
	}
	for _, name := range sources(t) {
		if path.Dir(name) != "lsp" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		// Anything else that is spelt like a method is an import.
		for _, method := range regexp.MustCompile(`(?:case |\()"(localagent/\w+)"`).FindAllStringSubmatch(read(t, name), -1) {
			lines = append(lines, "method "+method[1])
		}
	}
	keeps(t, "lsp.txt", lines)
}

func TestContractOfTheAgentClientProtocol(t *testing.T) {
	server := approvedProject(t, map[string]string{"project/a.txt": ""})("acp")
	client := acpclient.Start(t, server, nil)
	lines := flattened("initialize", client.Initialise()["agentCapabilities"])
	opened := client.NewSession(server.Dir)
	for _, mode := range opened["modes"].(acpclient.Object)["availableModes"].([]any) {
		lines = append(lines, fmt.Sprint("mode ", mode.(acpclient.Object)["id"]))
	}
	for _, option := range opened["configOptions"].([]any) {
		lines = append(lines, fmt.Sprint("option ", option.(acpclient.Object)["id"]))
	}
	for _, command := range client.Await("available_commands_update")["availableCommands"].([]any) {
		lines = append(lines, fmt.Sprint("command /", command.(acpclient.Object)["name"]))
	}
	// These parameters are valid for every method, so only one that is missing says so.
	params := acpclient.Object{
		"protocolVersion": 1, "sessionId": "none", "cwd": server.Dir, "mcpServers": []any{}, "prompt": []any{},
		"modeId": "ask", "configId": "mode", "value": "ask", "methodId": "none",
	}
	for _, method := range []string{
		acp.AgentMethodInitialize, acp.AgentMethodAuthenticate, acp.AgentMethodLogout, acp.AgentMethodSessionNew, acp.AgentMethodSessionLoad,
		acp.AgentMethodSessionResume, acp.AgentMethodSessionList, acp.AgentMethodSessionClose, acp.AgentMethodSessionDelete,
		acp.AgentMethodSessionPrompt, acp.AgentMethodSessionCancel, acp.AgentMethodSessionSetMode, acp.AgentMethodSessionSetConfigOption,
	} {
		const methodNotFound = -32601
		if client.Wait(client.Send(method, params)).Error.Code != methodNotFound {
			lines = append(lines, "method "+method)
		}
	}
	keeps(t, "acp.txt", lines)
}

// flattened has a line for each value in a JSON document.
func flattened(path string, value any) (lines []string) {
	switch value := value.(type) {
	case map[string]any:
		lines = append(lines, path)
		for key, member := range value {
			lines = append(lines, flattened(path+"."+key, member)...)
		}
	case []any:
		for _, item := range value {
			lines = append(lines, flattened(path+"[]", item)...)
		}
	default:
		lines = append(lines, fmt.Sprintf("%s = %v", path, value))
	}
	return lines
}

// The tools are as a model's server and an MCP client really get them.
func TestContractOfTools(t *testing.T) {
	start := approvedProject(t, map[string]string{
		"project/.localagent/commands.toml": "[test]\nrun = ['localagent', '--version']\n",
		"data/profiles/everything.toml":     "tools = ['*']\n",
	})
	var lines []string
	for _, profile := range []string{"coder", "everything"} {
		model := modelserver.Start([]modelserver.Reply{{Text: "Hello."}})
		output, err := start("run", "Say hello.", "--profile", profile, "--provider", "openai", "--base-url", model.URL+"/v1", "--model", "m").CombinedOutput()
		model.Close()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		var request struct {
			Tools []struct {
				Function struct {
					Name       string
					Parameters any
				}
			}
		}
		if err := json.Unmarshal(model.Requests()[0], &request); err != nil {
			t.Fatal(err)
		}
		for _, tool := range request.Tools {
			lines = append(lines, toolLines(t, "model "+tool.Function.Name, tool.Function.Parameters)...)
		}
	}

	client := mcp.NewClient(&mcp.Implementation{Name: "contract", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: start("mcp", "serve")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		name := "mcp serve " + tool.Name
		lines = append(lines, toolLines(t, name, tool.InputSchema)...)
		if tool.Annotations.ReadOnlyHint {
			lines = append(lines, name+": is read-only")
		}
	}
	keeps(t, "tools.txt", lines)
}

func toolLines(t *testing.T, name string, given any) []string {
	var schema struct {
		Properties map[string]struct{ Type string }
		Required   []string
	}
	raw, _ := json.Marshal(given)
	if err := json.Unmarshal(raw, &schema); err != nil {
		t.Fatal(err)
	}
	lines := []string{name}
	for argument, property := range schema.Properties {
		lines = append(lines, argumentLine(name, argument, property.Type, slices.Contains(schema.Required, argument)))
	}
	return lines
}
