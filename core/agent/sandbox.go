package agent

import (
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/briefing"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/effects"
	"localagent/core/model"
	"localagent/core/trail"
)

// equipForSandbox adds the tools that are safe there, and returns what the model is told of it.
func equipForSandbox(tools *toolset.Set) string {
	for _, name := range []string{toolset.Delete, toolset.Move} {
		tools.Add(name)
	}
	if tools.Add(effects.Shell) {
		return prompts.Get("sandbox.md") + " " + prompts.Get("shell.md")
	}
	return prompts.Get("sandbox.md")
}

// sandboxOpening is what a turn in a sandbox starts with. It leaves out what the model has been told before.
func (t *turn) sandboxOpening(tools *toolset.Set) (parts []string) {
	about := equipForSandbox(tools)
	if !slices.ContainsFunc(t.model.Conversation.Context(), func(m model.Message) bool { return strings.Contains(m.Content, about) }) {
		parts = append(parts, about)
	}
	if t.task.News != "" {
		parts = append(parts, t.task.News)
	}
	return parts
}

// inbox gives the person's messages, the notes of the folders that the model has entered, and the news that it is now in a sandbox.
func (t *turn) inbox(ctx context.Context, s *core.Session, tools *toolset.Set) func() []string {
	told := s.Sandbox.IsOpen()
	return func() (messages []string) {
		messages = t.briefing.FolderNotes(ctx, s, t.model, briefing.PathsInLastCalls(t.model.Conversation))
		if !told && s.Sandbox.IsOpen() {
			told, messages = true, append(messages, equipForSandbox(tools))
			t.saveForSandbox()
		}
		if t.task.Inbox != nil {
			sent := t.task.Inbox()
			trail.Of(s).Messages(sent)
			messages = append(messages, t.withAttachments(ctx, sent)...)
		}
		return messages
	}
}

// saveForSandbox stores the conversation early, so that one which is killed can go on in its sandbox.
func (t *turn) saveForSandbox() {
	if s := t.model.Session; s.Sandbox.IsOpen() {
		_ = t.model.Conversation.Save(s) // the save at the turn's end reports a failure
	}
}
