// Package editing has the ways in which a model's text becomes an edit: a whole
// file, one definition, or a quoted passage. A new one is a file with a Strategy.
package editing

import (
	"localagent/core/agent/internal/prompts"
	"localagent/core/model"
)

// Strategy asks a model for new text in plain words, and makes a call of its reply.
// Small models write far worse inside a JSON string.
type Strategy interface {
	// Current is the text that is to be replaced, as the model is shown it.
	Current() string
	// Prompt is the last message of the request.
	Prompt(Brief) string
	// Call puts the text from a reply into the file. Unless mayDrop, what the reply leaves out is kept.
	Call(text string, mayDrop bool) model.Call
}

// Brief is why text is asked for.
type Brief struct {
	Task string
	// Failure is what a command that should pass has said.
	Failure string
	// Draft is a text that a person refused, and Objection what they want instead.
	Draft, Objection string
}

// prompt words a brief for some text. what is "part" or a path, and show puts a text in a code block.
func (b Brief) prompt(current, what, where string, show func(string) string) string {
	order := "rewrite.md"
	if b.Objection != "" {
		order, current = "revise.md", b.Draft
	} else if b.Failure != "" {
		order = "repair.md"
	}
	order = prompts.Get(order, "what", what, "where", where, "task", b.Task, "failure", b.Failure, "wish", b.Objection)
	return show(current) + "\n\n" + order
}
