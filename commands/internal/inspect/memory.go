package inspect

import (
	"context"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/present"
	"localagent/memory"
)

func (l *renderer) memory(ctx context.Context) (*node, error) {
	operation, args := "memory.list", arguments{"all": true}
	words := strings.TrimSpace(l.query.Get("words"))
	if words != "" {
		// Looking at a page sends nothing to a model.
		operation, args = "memory.search", arguments{"query": words, "words_only": true}
	}
	args["scope"], args["limit"] = l.query.Get("scope"), l.skip()+pageSize
	list, err := core.Do[memory.Listing](ctx, l.session, operation, args)
	page := el("div.stack", l.heading("Memory"), el("form.filters", key("filters"), attr{"role", "search"}, l.searchBox("Search the notes"),
		l.filterMenu("scope", "Scope", "", "Every scope", "session", "Latest conversation", "project", "This project", "personal", "Personal")))
	switch {
	case err != nil:
		return page.Add(l.errorView(err)), nil
	case list.Unreviewed > 0:
		page.Add(el("p.callout.warn", present.Counted(list.Unreviewed, "suggestion"),
			" from a model to look at: ", el("code", "localagent memory review")))
	}
	if list.Total == 0 && words != "" {
		return page.Add(emptyState("No note has these words", "Try fewer, or another scope.", "")), nil
	} else if list.Total == 0 {
		return page.Add(emptyState("No notes", "A note is background that the model is given when it bears on a task. It permits nothing.",
			`localagent memory add "Money is stored in cents."`)), nil
	}
	return page.Add(l.notes(list), l.pager(list.Total)), nil
}

// relatedNotes shows the notes that are one hop from a note, or that are about a thing.
func (l *renderer) relatedNotes(ctx context.Context) (*node, error) {
	list, err := core.Do[memory.Listing](ctx, l.session, "memory.related", arguments{"name": l.id, "limit": l.skip() + pageSize})
	if err != nil {
		return nil, err
	}
	page := el("div.stack", l.heading("Related to "+l.id))
	if list.Total == 0 {
		return page.Add(emptyState("No note is linked with it", "", "localagent memory link "+l.id+" OTHER")), nil
	}
	return page.Add(l.notes(list), l.pager(list.Total)), nil
}

func (l *renderer) notes(list memory.Listing) *node {
	notes := el("ul.notes")
	for _, note := range paged(l, list.Notes) {
		facts := el("p.facts", el("span.badge.plain", note.Scope))
		if note.Status != "active" {
			facts.Add(badge(note.Status))
		} else if note.Pinned {
			facts.Add(el("span.badge.good", "pinned"))
		}
		facts.Add(el("code", note.ID), elementIfText("span", note.Category),
			el("span", "importance ", *note.Importance), elementIfText("span", fmt.Sprintf("%.10s", note.Created)))
		if note.Source != "" {
			facts.Add(el("span", "from ", note.Source))
		}
		if note.Expires != "" {
			facts.Add(el("span", "until ", string(note.Expires)))
		}
		links := el("p.facts")
		if note.Via != nil {
			links.Add(el("span.badge.plain", note.Via))
		}
		for _, thing := range note.About {
			links.Add(el("span", "about ", l.link("memory", thing, thing)))
		}
		if len(note.Links) > 0 {
			links.Add(el("span", "links to ", el("code", strings.Join(note.Links, ", "))))
		}
		links.Add(el("a", attr{"href", deepLink("memory", note.ID, nil)}, "Related notes"))
		notes.Add(el("li.card.padded", key(note.Scope+note.ID), el("p.prose", note.Text), facts, links))
	}
	return notes
}
