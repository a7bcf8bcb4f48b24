package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/memory/internal/book"
)

type linkArgs struct {
	ID           string   `json:"id" help:"the note's id, or the start of it"`
	Other        string   `json:"other,omitempty" help:"the id of the other note"`
	About        []string `json:"about,omitempty" help:"a thing that the note is about, such as a service or a person; repeatable"`
	Scope        string   `json:"scope,omitempty" help:"look only in session, project or personal memory"`
	Conversation string   `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

// linkEnd is one of the notes of a link, with what it gains or loses.
type linkEnd struct {
	where        scopeFile
	id           string
	links, about book.Names
}

// ends finds the notes. A link is stored in the note of the narrower scope, which comes first.
func (a linkArgs) ends(ctx context.Context, s *core.Session) ([]linkEnd, error) {
	named := book.Note{Text: a.ID, About: a.About}
	if err := (editArgs{}).applyTo(s, &named); err != nil {
		return nil, err
	}
	if a.Other == "" && named.About == nil {
		return nil, fault.New(fault.Usage, "Name another note, or a thing that this one is about.").
			WithHint("For example: localagent memory link %s --about billing", a.ID)
	}
	where, id, err := locate(ctx, s, a.ID, a.Scope, a.Conversation)
	ends := []linkEnd{{where: where, id: id, about: named.About}}
	if err != nil || a.Other == "" {
		return ends, err
	}
	otherWhere, other, err := locate(ctx, s, a.Other, a.Scope, a.Conversation)
	if err != nil {
		return nil, err
	}
	if other == id {
		return nil, fault.New(fault.Usage, "A note cannot link to itself.").WithHint("Name another note.")
	}
	ends[0].links = book.Names{other}
	ends = append(ends, linkEnd{where: otherWhere, id: other, links: book.Names{id}})
	if otherWhere.narrowerThan(where) {
		slices.Reverse(ends)
	}
	return ends, nil
}

func (sh scopeFile) narrowerThan(other scopeFile) bool {
	order := []string{sessionScope, projectScope, personalScope}
	return slices.Index(order, sh.scope) < slices.Index(order, other.scope)
}

// linkPlans add a link and things, with a plan for each note that changes.
func linkPlans(s *core.Session, ends []linkEnd) (plans []*core.Plan) {
	for i, end := range ends {
		if i > 0 {
			end.links = nil
		}
		if end.links != nil || end.about != nil {
			plans = append(plans, notePlan(s, end.where, end.id, "", func(_ *book.Draft, note *book.Note) error {
				note.Links, note.About = note.Links.With(end.links...), note.About.With(end.about...)
				return editArgs{}.applyTo(s, note)
			}))
		}
	}
	return plans
}

func link(ctx context.Context, s *core.Session, args linkArgs) (*core.Plan, error) {
	ends, err := args.ends(ctx, s)
	if err != nil {
		return nil, err
	}
	plan := inSequence(linkPlans(s, ends), func(context.Context) (core.Result, error) {
		return core.Done{Message: "Linked " + describeLink(ends) + "."}, nil
	})
	return plan.Asking("Link " + describeLink(ends) + "?"), nil
}

func unlink(ctx context.Context, s *core.Session, args linkArgs) (*core.Plan, error) {
	ends, err := args.ends(ctx, s)
	if err != nil {
		return nil, err
	}
	var plans []*core.Plan
	removed := 0
	for _, end := range ends {
		plans = append(plans, notePlan(s, end.where, end.id, "", func(_ *book.Draft, note *book.Note) error {
			before := len(note.Links) + len(note.About)
			note.Links, note.About = note.Links.Without(end.links...), note.About.Without(end.about...)
			removed += before - len(note.Links) - len(note.About)
			return nil
		}))
	}
	plan := inSequence(plans, func(context.Context) (core.Result, error) {
		if removed == 0 {
			return nil, fault.New(fault.NotFound, "Nothing links %s.", describeLink(ends)).
				WithHint("Notes that are about the same thing are related too. See with: localagent memory related %s", args.ID)
		}
		return core.Done{Message: "Unlinked " + describeLink(ends) + "."}, nil
	})
	return plan.Asking("Unlink " + describeLink(ends) + "?"), nil
}

func describeLink(ends []linkEnd) string {
	var parts []string
	if len(ends) == 2 {
		parts = append(parts, ends[0].id+" and "+ends[1].id)
	}
	for _, end := range ends {
		if end.about != nil {
			parts = append(parts, fmt.Sprintf("%s and %q", end.id, strings.Join(end.about, ", ")))
		}
	}
	return strings.Join(parts, ", and ")
}

// inSequence is one plan that executes several, and then gives a result.
func inSequence(plans []*core.Plan, finish func(context.Context) (core.Result, error)) *core.Plan {
	joined := &core.Plan{Execute: func(ctx context.Context, p core.Permit) (core.Result, error) {
		for _, plan := range plans {
			if _, err := plan.Execute(ctx, p); err != nil {
				return nil, err
			}
		}
		return finish(ctx)
	}}
	for _, plan := range plans {
		for _, action := range plan.Actions {
			if !slices.Contains(joined.Actions, action) {
				joined.Actions = append(joined.Actions, action)
			}
		}
	}
	return joined
}

// linksFor gives the whole ids of the notes that a new note is to link to.
func linksFor(ctx context.Context, s *core.Session, where scopeFile, ids []string, conversation string) (links book.Names, err error) {
	for _, id := range ids {
		otherWhere, other, err := locate(ctx, s, id, "", conversation)
		if err != nil {
			return nil, err
		}
		if otherWhere.narrowerThan(where) {
			return nil, fault.New(fault.Usage, "A %s note cannot hold a link to the %s note %s.", where.scope, otherWhere.scope, other).
				WithHint("Add it without --link, and then: localagent memory link ID %s", other)
		}
		links = links.With(other)
	}
	return links, nil
}

// inheritLinks gives a note the links of the one that it supersedes, and its things unless it names its own.
func inheritLinks(d *book.Draft, note *book.Note) error {
	entry, err := findNote(note.Supersedes, d.Book)
	if err != nil {
		return err
	}
	older, err := entry.Note()
	if note.About == nil {
		note.About = older.About
	}
	note.Links = note.Links.With(older.Links...)
	for _, source := range d.LinkingTo(older.ID) {
		note.Links = note.Links.With(source.ID())
	}
	return err
}

// dropLinksTo takes the links to removed notes out of the notes that stay.
func dropLinksTo(d *book.Draft, ids []string, removed func(book.Entry) bool) error {
	dropped := map[book.Entry][]string{}
	for _, id := range ids {
		for _, source := range d.LinkingTo(id) {
			if !removed(source) {
				dropped[source] = append(dropped[source], id)
			}
		}
	}
	for source, ids := range dropped {
		note, err := source.Note()
		if err != nil {
			return err
		}
		note.Links = note.Links.Without(ids...)
		if err := d.Rewrite(source, note); err != nil {
			return err
		}
	}
	return nil
}
