package briefing

import (
	"context"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/receipt"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/history"
)

const (
	recallOperation = "memory.recall"
	// mostNoteTokens holds the longest note, and leaves a large window to the work.
	mostNoteTokens = 1000
)

// Recall is the argument of the operation that finds a task's notes. That also
// takes out of the conversation every note that has been forgotten since.
type Recall struct {
	Conversation *history.Conversation
	// Task is empty when no notes are wanted.
	Task string
	// Fits reports whether a paragraph of notes is within the budget.
	Fits func(paragraph string) bool
}

// Recalled is the result of a Recall.
type Recalled struct {
	// Paragraph holds those of the notes that the conversation does not yet.
	Paragraph string
	Notes     []receipt.NoteUse
}

func (r Recalled) Text() string { return r.Paragraph }

// RecallNotes returns the paragraph of notes for the task's message, if there is one.
func (b *Briefing) RecallNotes(ctx context.Context, c *backend.Caller) []string {
	if _, err := c.Session.Registry.Find(recallOperation); err != nil || c.Bare {
		return nil
	}
	fits := func(paragraph string) bool { return window.Tokens(paragraph) <= min(c.Window.Size/8, mostNoteTokens) }
	result, err := c.Session.Do(ctx, recallOperation, Recall{c.Conversation, b.Task, fits})
	if err != nil && !fault.Is(err, fault.NotFound) {
		c.Session.Notice("The notes were left out: %v", err)
	}
	recalled, _ := result.(Recalled)
	b.Notes = recalled.Notes
	if recalled.Paragraph == "" {
		return nil
	}
	return []string{recalled.Paragraph}
}

// DropForgottenNotes keeps a note that was forgotten during the turn from being
// stored again with the conversation.
func (b *Briefing) DropForgottenNotes(ctx context.Context, c *backend.Caller) {
	if len(b.Notes) > 0 {
		quiet := *c.Session
		quiet.Confirmer, quiet.Run = core.Unattended{}, nil
		// Should this fail, the next turn tries again.
		_, _ = quiet.Do(context.WithoutCancel(ctx), recallOperation, Recall{Conversation: c.Conversation})
	}
}
