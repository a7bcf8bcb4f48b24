package mcp

import (
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core"
	"localagent/core/process/fence"
	"localagent/core/text"
	"localagent/tools/internal/untrusted"
)

// The bounds on what a server says, in bytes.
const (
	maxResultLength    = 256 << 10
	maxComplaintLength = 4 << 10
)

// answer is what a tool returned, masked and bounded.
type answer struct {
	Tool    string `json:"tool"`
	Content string `json:"content"`
	// Structured is the tool's result as JSON, if it gave one that is within the bound.
	Structured json.RawMessage `json:"structured,omitempty"`
	// Untrusted is always set, for scripts that pass results on.
	Untrusted bool `json:"untrusted"`
}

func (a answer) Text() string { return a.Content }

// Plain is what a workflow passes from one step to the next.
func (a answer) Plain() string { return a.Content }

func (a answer) ForModel() string {
	return untrusted.Mark(a.Content, "the MCP tool "+a.Tool)
}

func answerOf(s *core.Session, target string, result *sdk.CallToolResult) answer {
	var parts []string
	worded := false
	for _, content := range result.Content {
		parts = append(parts, contentText(content))
		if words, ok := content.(*sdk.TextContent); ok && strings.TrimSpace(words.Text) != "" {
			worded = true
		}
	}
	a := answer{Tool: target, Untrusted: true}
	if result.StructuredContent != nil {
		raw, _ := text.JSON(masked(s, result.StructuredContent))
		if len(raw) <= maxResultLength && !s.Mask.Contains(string(raw)) {
			a.Structured = raw
		}
		// A server is only advised to repeat it as text.
		if !worded {
			parts = append(parts, string(raw))
		}
	}
	a.Content = maskAndTruncate(s, strings.Join(parts, "\n"), maxResultLength)
	return a
}

func contentText(content sdk.Content) string {
	leftOut := func(what, kind string, data []byte) string {
		return fmt.Sprintf("[Left out: %s, %s, %d bytes]", what, kind, len(data))
	}
	switch content := content.(type) {
	case *sdk.TextContent:
		return content.Text
	case *sdk.ImageContent:
		return leftOut("an image", content.MIMEType, content.Data)
	case *sdk.AudioContent:
		return leftOut("a recording", content.MIMEType, content.Data)
	case *sdk.ResourceLink:
		return "[A link to " + content.Name + ": " + content.URI + "]"
	case *sdk.EmbeddedResource:
		if resource := content.Resource; resource != nil && len(resource.Blob) > 0 {
			return leftOut(resource.URI, resource.MIMEType, resource.Blob)
		} else if resource != nil {
			return resource.Text
		}
	}
	return "[Left out: content of an unknown kind]"
}

// masked hides secrets before JSON's escapes can disguise them.
func masked(s *core.Session, value any) any {
	switch value := value.(type) {
	case string:
		return s.Mask.Text(value)
	case []any:
		for i, item := range value {
			value[i] = masked(s, item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = masked(s, item)
		}
	}
	return value
}

// maskAndTruncate masks before it cuts, since half a secret would not be recognised.
func maskAndTruncate(s *core.Session, said string, limit int) string {
	said = s.Mask.Text(said)
	if len(said) <= limit {
		return said
	}
	return fmt.Sprintf("%s\n[Cut: %d more bytes.]", text.Head(said, limit), len(said)-limit)
}

// fenceHint says how to widen the fence, if a failure's message suggests that the fence caused it.
func fenceHint(s *core.Session, v *server, f *fence.Fence, words string) string {
	if f == nil {
		return ""
	}
	report := f.Report
	hidden, credential := f.HiddenPath(words)
	file := s.Data.Path(folder + "/" + v.Name + ".toml")
	switch suspect := report.Suspect(words); {
	case suspect == fence.Network, report.Holds(fence.Network) && strings.Contains(words, "ENOTCACHED"):
		return "The cause may be that it is confined, with no network. The user can set network = true in " + file + "."
	case hidden != "" && !credential && (suspect != fence.Writes || !f.Mounts()):
		return fmt.Sprintf("The cause may be that it is confined, and cannot read %s. The user can set readable = [%[1]q] in %s.", hidden, file)
	case suspect == fence.Writes:
		return `The cause may be that it is confined, and never writes to .git or outside its folders. The user can set writable = ["PATH"] in ` + file + "."
	}
	return ""
}
