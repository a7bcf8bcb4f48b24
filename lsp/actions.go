package lsp

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core/location"
	"localagent/core/text"
	"localagent/lsp/internal/wire"
)

// mostFixes keeps the menu short on a line with many diagnostics.
const mostFixes = 5

type codeActionParams struct {
	TextDocument struct{ URI string }
	Range        protocol.Range
	Context      struct {
		Only        []string
		Diagnostics []struct {
			Range  protocol.Range
			Source string
			// Message is a string, or markup.
			Message json.RawMessage
		}
	}
}

func commandOf(title, name string, args object) protocol.Command {
	raw, _ := json.Marshal(args)
	return protocol.Command{Title: title, Command: prefix + name, Arguments: []protocol.LSPAny{raw}}
}

// marksIn answers from memory, so a file that is not open is found by its folder.
func (s *server) marksIn(uri string) []mark {
	if open := s.documents.Named(uri); open != nil {
		return s.cache.on(open.Path)
	}
	path, _ := location.Here.Path(uri)
	f := s.folderFor(uri)
	if name, ok := location.Here.Below(f.dir, path); ok {
		path = filepath.Join(f.real, filepath.FromSlash(name))
	}
	return s.cache.on(path)
}

func (s *server) codeActions(params codeActionParams) any {
	actions := s.actionsFor(params)
	if s.client.actionLiterals {
		return actions
	}
	commands := make([]protocol.Command, len(actions))
	for i, action := range actions {
		commands[i] = action.Command
	}
	return commands
}

func (s *server) actionsFor(params codeActionParams) []protocol.CodeAction {
	actions, uri := []protocol.CodeAction{}, params.TextDocument.URI
	if _, isFile := location.Here.Path(uri); !isFile {
		return actions
	}
	offer := func(kind protocol.CodeActionKind, title, name string, args object) {
		wanted := func(only string) bool { return strings.HasPrefix(string(kind)+".", only+".") }
		if len(params.Context.Only) == 0 || slices.ContainsFunc(params.Context.Only, wanted) {
			actions = append(actions, protocol.CodeAction{Title: title, Kind: &kind, Command: commandOf(title, name, args)})
		}
	}
	const fix, refactor = protocol.CodeActionKindQuickFix, protocol.CodeActionKindRefactor
	first, last := linesOf(params.Range)
	offered := map[string]bool{}
	for _, m := range s.marksIn(uri) {
		id := m.change.ID
		if offered[id] || m.last < first || m.first > last {
			continue
		}
		offered[id] = true
		if !m.change.Stale {
			offer(fix, "Apply change "+id+describeExtent(m.change), "apply", object{"id": id, "token": s.cache.token(m)})
		}
		offer(fix, "Reject change "+id, "reject", object{"id": id})
		offer(fix, "Show the diff of change "+id, "showDiff", object{"id": id})
	}
	fixes := 0
	for _, d := range params.Context.Diagnostics {
		var markup struct{ Value string }
		if json.Unmarshal(d.Message, &markup.Value) != nil {
			_ = json.Unmarshal(d.Message, &markup)
		}
		if message := markup.Value; d.Source != changeSource && message != "" && !offered[message] && fixes < mostFixes {
			offered[message], fixes = true, fixes+1
			offer(fix, "Fix with localagent: "+brief(message), "run",
				object{"task": "Fix this problem in the selection: " + message, "uri": uri, "range": d.Range})
		}
	}
	if params.Range.Start != params.Range.End {
		task := func(words string) object { return object{"task": words, "uri": uri, "range": params.Range} }
		explain := task("Explain what the selection does.")
		explain["readOnly"] = true
		offer(refactor, "Explain with localagent", "run", explain)
		offer(protocol.CodeActionKindRefactorRewrite, "Refactor with localagent", "run",
			task("Refactor the selection so that it is simpler and clearer. Keep its behaviour."))
		offer(refactor, "Write tests with localagent", "run", task("Write tests for the selection, in the style of this project's tests."))
	}
	return actions
}

// describeExtent says how far a change reaches, since one place is all that the person may have seen.
func describeExtent(c *change) string {
	added, removed := 0, 0
	for _, file := range c.Files {
		added, removed = added+file.Added, removed+file.Removed
	}
	if len(c.Files) > 1 {
		return fmt.Sprintf(" (%d files, +%d -%d)", len(c.Files), added, removed)
	}
	return fmt.Sprintf(" (+%d -%d)", added, removed)
}

func brief(message string) string {
	const width = 60
	line, _, _ := strings.Cut(message, "\n")
	return wire.Inert(text.EscapeLine(text.Shorten(line, width, "…")))
}

// codeLenses carry no token: a lens is easily clicked by accident, so its Apply asks.
func (s *server) codeLenses(params documentParams) any {
	lenses, shown := []protocol.CodeLens{}, map[string]bool{}
	for _, m := range s.marksIn(params.TextDocument.URI) {
		id := m.change.ID
		if shown[id] {
			continue
		}
		add := func(title, name string) {
			lenses = append(lenses, protocol.CodeLens{Range: s.rangeOf(m.path, m.first, m.first), Command: commandOf(title, name, object{"id": id})})
		}
		shown[id] = true
		if m.change.Stale {
			add("Reject stale change "+id, "reject")
		} else {
			add("Apply change "+id+describeExtent(m.change), "apply")
			add("Reject", "reject")
		}
		add("Show the diff", "showDiff")
	}
	return lenses
}
