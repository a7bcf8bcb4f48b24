package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/memory/internal/book"
	"localagent/policy"
)

// The scopes, which are also the targets of the policy's memory kinds.
const (
	sessionScope  = "session"
	projectScope  = "project"
	personalScope = "personal"
)

// shelf is where the notes of a scope are kept.
type shelf struct{ scope, stem string }

func personalShelf() shelf { return shelf{personalScope, "memory/personal"} }

func projectShelf(s *core.Session) shelf {
	return shelf{projectScope, s.Project.Stored("memory/project")}
}

func sessionShelf(s *core.Session, conversation string) shelf {
	return shelf{sessionScope, history.RelatedFolder(s, conversation) + "/session"}
}

// shelfFor is the scope that was named: by default the project, or the session
// if a conversation was.
func shelfFor(s *core.Session, scope, conversation string) (shelf, error) {
	if scope = book.Name(scope); conversation != "" {
		scope = cmp.Or(scope, sessionScope)
	}
	switch scope {
	case projectScope, "":
		return projectShelf(s), nil
	case personalScope:
		return personalShelf(), nil
	case sessionScope:
		id, err := history.Resolve(s, conversation)
		return sessionShelf(s, id), err
	}
	return shelf{}, fault.New(fault.Usage, "There is no scope %q.", scope).
		WithHint("%s", fault.Suggest(scope, []string{sessionScope, projectScope, personalScope}))
}

// shelvesFor is the scope that was named, or else all that may be read.
func shelvesFor(s *core.Session, scope, conversation string) ([]shelf, error) {
	if scope != "" {
		only, err := shelfFor(s, scope, conversation)
		return []shelf{only}, err
	}
	all := []shelf{projectShelf(s), personalShelf()}
	if id, err := history.Resolve(s, conversation); err == nil {
		all = slices.Insert(all, 0, sessionShelf(s, id))
	} else if conversation != "" {
		return nil, err
	}
	if open := undenied(s, all); len(open) > 0 {
		return open, nil
	}
	return all, nil
}

// undenied lets a rule against one scope hide that scope, and not stop the rest.
func undenied(s *core.Session, shelves []shelf) []shelf {
	state := s.Authority()
	return slices.DeleteFunc(slices.Clone(shelves), func(one shelf) bool {
		return state.Decide(policy.Action{Kind: policy.MemoryRead, Target: one.scope}).Effect == policy.Deny
	})
}

func (sh shelf) open(ctx context.Context, s *core.Session) (*book.Book, error) {
	return book.Open(ctx, s.Data, sh.stem, sh.scope)
}

// reading is the plan of an operation that only looks at notes.
func reading(s *core.Session, shelves []shelf, use func(context.Context, []*book.Book) (core.Result, error)) *core.Plan {
	plan := &core.Plan{Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) {
		books := make([]*book.Book, len(shelves))
		for i, one := range shelves {
			var err error
			if books[i], err = one.open(ctx, s); err != nil {
				return nil, err
			}
		}
		return use(ctx, books)
	}}
	for _, one := range shelves {
		plan.Actions = append(plan.Actions, policy.Action{Kind: policy.MemoryRead, Target: one.scope})
	}
	return plan
}

// writing is the plan of an operation that changes one scope, under its lock.
func writing(s *core.Session, sh shelf, change func(context.Context, *book.Draft) (core.Result, error)) *core.Plan {
	return core.Simple(policy.MemoryWrite, sh.scope, func(ctx context.Context, p core.Permit) (result core.Result, err error) {
		if err := p.Require(policy.MemoryWrite, sh.scope); err != nil {
			return nil, err
		}
		err = book.Update(ctx, s.Data, sh.stem, sh.scope, func(d *book.Draft) (err error) {
			result, err = change(ctx, d)
			return err
		})
		if err != nil {
			return nil, err
		}
		return result, nil
	})
}

// locate finds the scope of a note, and its whole id.
func locate(ctx context.Context, s *core.Session, id, scope, conversation string) (shelf, string, error) {
	shelves, err := shelvesFor(s, scope, conversation)
	if err != nil {
		return shelf{}, "", err
	}
	books := make([]*book.Book, len(shelves))
	for i, one := range shelves {
		if books[i], err = one.open(ctx, s); err != nil {
			return shelf{}, "", err
		}
	}
	entry, err := findNote(id, books...)
	if err != nil {
		return shelf{}, "", err
	}
	return shelves[slices.Index(books, entry.Book)], entry.ID(), nil
}

// findNote takes an id, or the start of one.
func findNote(id string, books ...*book.Book) (book.Entry, error) {
	id = book.Name(id)
	var exact, starting []book.Entry
	for _, b := range books {
		for _, entry := range b.Entries {
			if own := entry.ID(); own == id {
				exact = append(exact, entry)
			} else if id != "" && strings.HasPrefix(own, id) {
				starting = append(starting, entry)
			}
		}
	}
	twins := !slices.ContainsFunc(exact, func(e book.Entry) bool { return e.Book != exact[0].Book || e.Print() != exact[0].Print() })
	switch {
	case len(exact) > 0 && twins:
		return exact[0], nil
	case len(exact) > 0:
		first, last := exact[0], exact[len(exact)-1]
		return first, fault.New(fault.Conflict, "The id %s is used at %s:%d and at %s:%d.", id, first.Book.Path(), first.Line(), last.Book.Path(), last.Line()).
			WithHint("Add --scope, or delete the id of one of them there.")
	case len(starting) == 1:
		return starting[0], nil
	case len(starting) > 1:
		return starting[0], fault.New(fault.Usage, "%d notes have an id that starts with %q.", len(starting), id).WithHint("Give more of the id.")
	}
	return book.Entry{}, fault.New(fault.NotFound, "There is no note with the id %.40q.", id).WithHint("See the ids with: localagent memory list")
}
