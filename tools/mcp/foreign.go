package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"localagent/core"
	"localagent/core/fault"
)

// maxImported keeps the prompt readable.
const maxImported = 100

// foreignFile is the settings of Claude Desktop, Claude Code, Cursor or VS Code.
type foreignFile struct {
	MCPServers map[string]json.RawMessage `json:"mcpServers"`
	Servers    map[string]json.RawMessage `json:"servers"`
	MCP        struct {
		Servers map[string]json.RawMessage `json:"servers"`
	} `json:"mcp"`
	Projects map[string]struct {
		MCPServers map[string]json.RawMessage `json:"mcpServers"`
	} `json:"projects"`
}

type foreignServer struct {
	Type, Command, URL, ServerURL, EnvFile string
	Args                                   []scalar
	Env, Headers                           map[string]scalar
	Disabled                               bool
}

// scalar is text, or a number or truth value that is meant as text.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	if strings.ContainsRune(`"{[n`, rune(raw[0])) {
		return json.Unmarshal(raw, (*string)(s))
	}
	*s = scalar(raw)
	return nil
}

func foreignEntries(text, root string) (map[string]json.RawMessage, error) {
	const hint = `Give a file with "mcpServers" or "servers" in it.`
	if nesting(text) > 1000 {
		return nil, fault.New(fault.Invalid, "The file is nested too deeply.").WithHint(hint)
	}
	// A comment on the last line needs its end.
	plain, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		// The rest of the message may quote a key.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fault.New(fault.Invalid, "The file is not JSON, at %s.", place).WithHint(hint)
	}
	var file foreignFile
	_ = json.Unmarshal(plain, &file) // a key that has another meaning in this file is passed over
	entries := map[string]json.RawMessage{}
	for _, found := range []map[string]json.RawMessage{
		file.MCP.Servers, file.Servers, file.MCPServers, file.Projects[root].MCPServers, file.Projects[filepath.ToSlash(root)].MCPServers,
	} {
		maps.Copy(entries, found)
	}
	if len(entries) == 0 {
		return nil, fault.New(fault.Invalid, "The file defines no MCP server.").WithHint(hint)
	}
	if len(entries) > maxImported {
		return nil, fault.New(fault.TooLarge, "The file defines more than %d servers.", maxImported).
			WithHint("Copy those that you want to another file.")
	}
	return entries, nil
}

// nesting is about how deep brackets go, since the parser would follow any depth.
func nesting(text string) (deepest int) {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

// convertForeignServer turns another program's entry into a server.
func convertForeignServer(s *core.Session, name string, raw json.RawMessage, network bool) (*newServer, error) {
	var entry foreignServer
	switch {
	case json.Unmarshal(raw, &entry) != nil:
		return nil, fault.New(fault.Invalid, "A value of it has the wrong type.")
	case entry.Disabled:
		return nil, fault.New(fault.Invalid, "It is disabled.")
	case strings.EqualFold(entry.Type, "sse"), strings.EqualFold(entry.Type, "ws"):
		return nil, fault.New(fault.Invalid, "Only stdio and streamable HTTP are supported.")
	case entry.EnvFile != "":
		return nil, fault.New(fault.Invalid, "It takes variables from a file, and credential files are never read.").
			WithHint("Use mcp add, with --secret.")
	}
	v := &server{
		Name: strings.TrimRight(fmt.Sprintf("%.*s", maxNameLength, slug(name)), "-"), Env: map[string]string{}, Headers: map[string]string{},
	}
	translate := func(value scalar) string { return translateVariables(string(value), v.Name, s.Project.Root) }
	v.URL = translate(scalar(cmp.Or(entry.URL, entry.ServerURL)))
	if v.URL == "" {
		v.Network = network
		for _, word := range append([]scalar{scalar(entry.Command)}, entry.Args...) {
			v.Command = append(v.Command, translate(word))
		}
		for name, value := range entry.Env {
			v.Env[name] = translate(value)
		}
	}
	for name, value := range entry.Headers {
		v.Headers[name] = translate(value)
	}
	return admit(s, v)
}

// translateVariables rewrites the ${...} of other programs.
func translateVariables(value, server, root string) string {
	parts := strings.Split(value, "${")
	for i := 1; i < len(parts); i++ {
		variable, rest, closed := strings.Cut(parts[i], "}")
		variable, fallback, hasFallback := strings.Cut(variable, ":-")
		_, isSet := os.LookupEnv(variable)
		input, isInput := strings.CutPrefix(variable, "input:")
		switch {
		case !closed:
			parts[i] = "${" + parts[i]
			continue
		case isInput:
			variable = reference{"secret", fmt.Sprintf("%s%.30s", secretPrefix(server), slug(input))}.String()
		case variable == "workspaceFolder", variable == "workspaceRoot":
			variable = root
		case variable == "workspaceFolderBasename":
			variable = filepath.Base(root)
		case variable == "userHome":
			variable, _ = os.UserHomeDir()
		case variable == "pathSeparator", variable == "/":
			variable = string(filepath.Separator)
		case hasFallback && !isSet:
			variable = fallback
		default:
			variable = reference{"env", strings.TrimPrefix(variable, "env:")}.String()
		}
		parts[i] = variable + rest
	}
	return strings.Join(parts, "")
}
