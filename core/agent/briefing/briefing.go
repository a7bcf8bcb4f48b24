// Package briefing gathers what a model is told before it starts: instructions,
// the project's map and notes, skills and memory.
package briefing

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/dialect"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/receipt"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/toolset"
	"localagent/core/history"
	"localagent/core/model"
)

// Briefing is what a model is told before it starts. Nothing that changes from
// request to request goes into it, so the server's cache holds.
type Briefing struct {
	// Instructions start with SystemPrompt, which is the product's own part of them.
	Instructions, SystemPrompt string
	// Task is masked, and survives every compaction.
	Task string
	// Map outlines the project. Files is set when it names them all.
	Map   string
	Files []string
	// Passages are those that the task is probably about, best first.
	Passages []retrieval.Passage
	// Notes are those from memory that go with the task.
	Notes []receipt.NoteUse
	// unread are the files of instructions that were empty or could not be read.
	unread []string
}

// Instruct writes the instructions. profile comes before the project's notes and the skills, and last after them.
func (b *Briefing) Instruct(ctx context.Context, s *core.Session, m *backend.Model, plan bool, profile, last string) {
	file := "system.md"
	if plan {
		file = "plan.md"
	}
	b.SystemPrompt = prompts.Get(file, "assistant", cmp.Or(m.Settings.AssistantName, "localagent"))
	text := b.SystemPrompt
	if m.Settings.UserName != "" {
		text += "\nThe user's name is " + m.Settings.UserName + "."
	}
	if m.Settings.Language != "" {
		text += "\nAnswer in " + m.Settings.Language + "."
	}
	b.Instructions = s.Mask.Text(text + profile + projectNotes(ctx, s, &m.Window) + skillIndex(ctx, s, &m.Window) + last)
}

// Plain is the instructions for a request that offers no tools.
func (b *Briefing) Plain() string {
	return strings.Replace(b.Instructions, b.SystemPrompt, prompts.Get("plain.md"), 1)
}

// mapBytes keeps the map within the first request's budget.
const mapBytes = 1000

// Survey searches the project for a task. At the start of a conversation it adds a map of the project.
// A model that cannot read files is told only their names.
func (b *Briefing) Survey(ctx context.Context, files *retrieval.Files, m *backend.Caller, tools *toolset.Set, task string) {
	q := retrieval.Query{Text: task, ByMeaning: true, PathsOnly: !tools.Reaches(toolset.Read)}
	if len(m.Conversation.Messages) == 0 {
		q.MapBytes = min(mapBytes, m.Window.Size/4)
	} else if m.Dialect != dialect.JSON {
		return // It has what it found before, and can search for more.
	}
	found := files.Search(ctx, q)
	if found.Map != "" {
		b.Map, b.Files = "Project files: "+found.Map, found.Files
	}
	b.Passages = found.Passages
}

// Whereabouts says which folder the person is in, unless the model knows. It assumes the root until it is told otherwise.
func Whereabouts(s *core.Session, c *history.Conversation) []string {
	const lead = "The user is in the folder "
	say := func(folder string) string {
		return lead + strconv.Quote(cmp.Or(folder, ".")) + ". Paths in tool calls still start at the project's root."
	}
	now, known := say(s.Project.Current), s.Project.Current == ""
	for _, message := range c.Context() {
		if message.Role == model.User && strings.Contains(message.Content, lead) {
			known = strings.Contains(message.Content, now)
		}
	}
	if known {
		return nil
	}
	return []string{now}
}
