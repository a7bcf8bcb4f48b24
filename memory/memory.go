// Package memory keeps notes that outlast a conversation, and finds those that
// bear on a task. A note never carries authority, a model can only suggest one,
// and one project's notes are never read in another.
package memory

import (
	"context"

	"localagent/core"
	"localagent/core/model"
	"localagent/memory/internal/book"
	"localagent/policy"
)

// MaxImport is the largest file of notes, in bytes.
const MaxImport = book.MaxFile

// embedder returns the client for the embedding model, or nil when none is configured.
type embedder func(context.Context, *core.Session) (*model.Client, error)

// Operations returns the operations on notes. They rank by words alone while
// embeddingModel gives no client.
func Operations(embeddingModel func(context.Context, *core.Session) (*model.Client, error)) []core.Operation {
	e := embedder(embeddingModel)
	return []core.Operation{
		core.Define(core.Spec{Name: "memory.add", Summary: "Remember a note."}, add),
		core.Define(core.Spec{Name: "memory.list", Summary: "List the notes, newest first."}, list),
		core.Define(core.Spec{Name: "memory.search", Summary: "Find the notes that bear on some words."}, e.search),
		core.Define(core.Spec{Name: "memory.show", Summary: "Show all of one note, and where it is stored."}, show),
		core.Define(core.Spec{Name: "memory.related", Summary: "List the notes that are linked with a note, or are about a thing."}, related),
		core.Define(core.Spec{Name: "memory.link", Summary: "Link a note with another, or with the things that it is about."}, link),
		core.Define(core.Spec{Name: "memory.unlink", Summary: "Remove a link between notes, or a thing from a note."}, unlink),
		core.Define(core.Spec{Name: "memory.edit", Summary: "Change a note."}, edit),
		core.Define(core.Spec{Name: "memory.pin", Summary: "Give a note to the model with every task."}, describePin(true)),
		core.Define(core.Spec{Name: "memory.unpin", Summary: "Give a note to the model only when it is relevant."}, describePin(false)),
		core.Define(core.Spec{Name: "memory.forget", Summary: "Remove a note, and its text from conversations and caches."}, forget),
		core.Define(core.Spec{Name: "memory.clear", Summary: "Forget every note of one scope."}, clearScope),
		core.Define(core.Spec{Name: "memory.import", Summary: "Add the notes of a TOML file: all of them, or none."}, importNotes),
		core.Define(core.Spec{Name: "memory.export", Summary: "Print the notes of one scope as TOML."}, exportNotes),
		core.Define(core.Spec{Name: "memory.review", Summary: "Accept or reject the notes and links that a model has suggested."}, review),
		core.Define(core.Spec{Name: "memory.embed", Summary: "Give every note to the embedding model now, ahead of a search."},
			e.embedAll),
		core.Define(core.Spec{Name: "memory.recall", Internal: true}, e.recall),
		core.Define(core.Spec{Name: "suggest_note", Summary: "Suggest a fact to remember for later tasks.",
			Tool: core.OptionalTool, Kind: policy.MemorySuggest}, suggest),
		core.Define(core.Spec{Name: "suggest_link", Summary: "Suggest linking a note with another, or with the things that it is about.",
			Tool: core.OptionalTool, Advanced: true, Kind: policy.MemorySuggest}, suggestLink),
	}
}
