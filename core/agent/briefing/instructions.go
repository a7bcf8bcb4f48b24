package briefing

import (
	"context"
	"path"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/policy"
)

// The files in which a project tells agents how to work, in the spellings that people use. The first in a folder counts.
var instructionFiles = []string{"AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD", "CLAUDE.md", "claude.md", "Claude.md", "CLAUDE.MD"}

func instructionsIn(s *core.Session, folder string) string {
	for _, name := range instructionFiles {
		if name = path.Join(folder, name); s.Project.HasFile(name) {
			return name
		}
	}
	return ""
}

// readInstructions reads such a file under the policy like any other, and cuts it to a share of the context.
func readInstructions(ctx context.Context, s *core.Session, name string, tokens int) string {
	read, err := core.Do[retrieval.Excerpt](ctx, s, toolset.Read, map[string]any{"path": name})
	if err != nil {
		s.Notice("%s was left out: %v", name, err)
		return ""
	}
	notes := window.Clip(read.Plain(), tokens)
	if notes != read.Plain() || !read.Whole() {
		s.Notice("%s was cut to fit the model's context.", name)
	}
	s.Seen.Shown("\n" + notes)
	return strings.TrimSpace(notes)
}

// projectNotes are the instructions in the project's root.
func projectNotes(ctx context.Context, s *core.Session, w *window.Window) string {
	name := instructionsIn(s, ".")
	if name == "" {
		return ""
	}
	notes := readInstructions(ctx, s, name, w.Size/4)
	if notes == "" {
		return ""
	}
	return "\n\nThe project's own notes (" + name + "):\n" + notes
}

// FolderNotes are the instructions in the folders on the way to some paths, the outermost first. Those that the model has in view are left out.
func (b *Briefing) FolderNotes(ctx context.Context, s *core.Session, m *backend.Caller, paths []string) (parts []string) {
	var folders []string
	for _, name := range paths {
		target := s.Project.Action(policy.Read, name).Target
		if s.Project.HasFile(target) {
			target = path.Dir(target)
		}
		for folder := target; !policy.Outside(target) && folder != "."; folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		name := instructionsIn(s, folder)
		heading := "Notes for work under " + folder + " (" + path.Base(name) + "):\n"
		inView := func(message model.Message) bool { return strings.Contains(message.Content, heading) }
		if name == "" || slices.Contains(b.unread, name) || slices.ContainsFunc(m.Conversation.Context(), inView) {
			continue
		}
		if notes := readInstructions(ctx, s, name, m.Window.Size/8); notes != "" {
			parts = append(parts, heading+notes)
		} else {
			b.unread = append(b.unread, name)
		}
	}
	return parts
}

// PathsInLastCalls lists the paths that the model's latest reply named.
func PathsInLastCalls(c *history.Conversation) (paths []string) {
	messages := c.Context()
	last := len(messages) - len(c.Unanswered()) - 1
	if last < 0 {
		return nil
	}
	for _, call := range messages[last].Calls {
		for _, key := range []string{"path", "from", "to"} {
			if name := arguments.Text(call, key); name != "" {
				paths = append(paths, name)
			}
		}
	}
	return paths
}
