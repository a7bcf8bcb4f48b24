package acpcmd

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"localagent/commands/acpcmd/internal/markdown"
	"localagent/core"
	"localagent/core/present"
	"localagent/core/store"
	"localagent/core/text"
)

const (
	// shownOutput is how much of a call's output the editor gets, in bytes.
	shownOutput = 16 << 10
	// outputInterval spaces the updates of a running command, each of which repeats all that is shown.
	outputInterval = 200 * time.Millisecond
)

// toolCall is a call as the editor shows it.
type toolCall struct {
	id           acp.ToolCallId
	agent, title string
	// preview, the end of output and failure are its content, in that order.
	preview         []acp.ToolCallContent
	output, failure string
	locations       []acp.ToolCallLocation
	// refresh is set while there is output that the editor has not been sent.
	refresh *time.Timer
}

func newCallID() acp.ToolCallId { return acp.ToolCallId("t" + store.NewID(8)) }

func kindOfTool(tool string) acp.ToolKind {
	return cmp.Or(map[string]acp.ToolKind{
		"read_file": acp.ToolKindRead, "list_files": acp.ToolKindSearch, "search_text": acp.ToolKindSearch,
		"edit_file": acp.ToolKindEdit, "write_file": acp.ToolKindEdit, "delete_file": acp.ToolKindDelete, "move_file": acp.ToolKindMove,
		"run_command": acp.ToolKindExecute, "shell": acp.ToolKindExecute, "git_diff": acp.ToolKindRead, "git_log": acp.ToolKindRead,
		"web_fetch": acp.ToolKindFetch, "web_search": acp.ToolKindFetch, "todo": acp.ToolKindThink,
	}[tool], acp.ToolKindOther)
}

func (ss *session) startCall(agent, tool string, args json.RawMessage) *toolCall {
	call := &toolCall{id: newCallID(), agent: agent, title: oneLine(withAgent(agent, present.Call(tool, args)))}
	kind := kindOfTool(tool)
	options := []acp.ToolCallStartOpt{acp.WithStartKind(kind), acp.WithStartStatus(acp.ToolCallStatusInProgress)}
	var named struct {
		Path string
		Line int64 `json:"start_line"`
	}
	if json.Unmarshal(args, &named) == nil {
		options = append(options, acp.WithStartRawInput(args))
	}
	// An editor may open a location, and the policy has not seen this path yet.
	if filepath.IsLocal(named.Path) && (kind == acp.ToolKindRead || kind == acp.ToolKindEdit) {
		options = append(options, acp.WithStartLocations([]acp.ToolCallLocation{ss.location(named.Path, named.Line)}))
	}
	ss.update(acp.StartToolCall(call.id, call.title, options...))
	return call
}

func oneLine(s string) string { return markdown.Plain(text.EscapeLine(s)) }

// location has no line for 0.
func (ss *session) location(target string, line int64) acp.ToolCallLocation {
	at := acp.ToolCallLocation{Path: ss.editorPath(target)}
	if line > 0 {
		at.Line = &line
	}
	return at
}

// currentCall is the one that a preview, a question or output belongs to: the first of the latest agent's. It may be nil.
func (t *turn) currentCall() *toolCall {
	if len(t.calls) == 0 {
		return nil
	}
	agent := t.calls[len(t.calls)-1].agent
	return t.calls[slices.IndexFunc(t.calls, func(call *toolCall) bool { return call.agent == agent })]
}

func (call *toolCall) content() []acp.ToolCallContent {
	return slices.Concat(call.preview, textContent(call.output), textContent(call.failure))
}

// textContent is empty for an empty text.
func textContent(s string) []acp.ToolCallContent {
	if strings.TrimSpace(s) == "" {
		return nil
	}
	return []acp.ToolCallContent{acp.ToolContent(acp.TextBlock(markdown.Code(s)))}
}

func (t *turn) showPreview(call *toolCall, preview core.Preview) {
	call.preview, call.locations = t.previewContent(preview)
	options := []acp.ToolCallUpdateOpt{acp.WithUpdateContent(call.content())}
	if call.locations != nil {
		options = append(options, acp.WithUpdateLocations(call.locations))
	}
	t.update(acp.UpdateToolCall(call.id, options...))
}

func (t *turn) addOutput(call *toolCall, output string) {
	call.output += output
	if excess := len(call.output) - shownOutput; excess > 0 {
		call.output = "[cut short]\n" + strings.ToValidUTF8(call.output[excess+shownOutput/4:], "")
	}
	if call.refresh != nil {
		return
	}
	call.refresh = time.AfterFunc(outputInterval, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		call.refresh = nil
		if slices.Contains(t.calls, call) {
			t.update(acp.UpdateToolCall(call.id, acp.WithUpdateContent(call.content())))
		}
	})
}

func endStatus(failed bool) acp.ToolCallStatus {
	if failed {
		return acp.ToolCallStatusFailed
	}
	return acp.ToolCallStatusCompleted
}

func (t *turn) endCalls(chosen func(*toolCall) bool, failed bool) {
	for _, call := range t.calls {
		if !chosen(call) {
			continue
		}
		options := []acp.ToolCallUpdateOpt{acp.WithUpdateStatus(endStatus(failed))}
		if call.output != "" || call.failure != "" {
			options = append(options, acp.WithUpdateContent(call.content()))
		}
		t.update(acp.UpdateToolCall(call.id, options...))
	}
	t.calls = slices.DeleteFunc(t.calls, chosen)
}
