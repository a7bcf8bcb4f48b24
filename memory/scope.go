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

// scopeFile is where the notes of a scope are kept.
type scopeFile struct{ scope, stem string }

func personalNotes() scopeFile { return scopeFile{personalScope, "memory/personal"} }

func projectNotes(s *core.Session) scopeFile {
	return scopeFile{projectScope, s.Project.Stored("memory/project")}
}

func sessionNotes(s *core.Session, conversation string) scopeFile {
	return scopeFile{sessionScope, history.RelatedFolder(s, conversation) + "/session"}
}

// scopeFileFor is the scope that was named: by default the project, or the session
// if a conversation was.
func scopeFileFor(s *core.Session, scope, conversation string) (scopeFile, error) {
	scope = book.Name(scope)
	if conversation != "" {
		scope = cmp.Or(scope, sessionScope)
	}
	switch scope {
	case projectScope, "":
		return projectNotes(s), nil
	case personalScope:
		return personalNotes(), nil
	case sessionScope:
		id, err := history.Resolve(s, conversation)
		return sessionNotes(s, id), err
	}
	return scopeFile{}, fault.New(fault.Usage, "There is no scope %q.", scope).
		WithHint("%s", fault.Suggest(scope, []string{sessionScope, projectScope, personalScope}))
}

// scopeFilesFor is the scope that was named, or else all that may be read.
func scopeFilesFor(s *core.Session, scope, conversation string) ([]scopeFile, error) {
	if scope != "" {
		only, err := scopeFileFor(s, scope, conversation)
		return []scopeFile{only}, err
	}
	all := []scopeFile{projectNotes(s), personalNotes()}
	if id, err := history.Resolve(s, conversation); err == nil {
		all = slices.Insert(all, 0, sessionNotes(s, id))
	} else if conversation != "" {
		return nil, err
	}
	if open := readableScopes(s, all); len(open) > 0 {
		return open, nil
	}
	return all, nil
}

// readableScopes lets a rule against one scope hide that scope, and not stop the rest.
func readableScopes(s *core.Session, files []scopeFile) []scopeFile {
	state := s.Authority()
	return slices.DeleteFunc(slices.Clone(files), func(one scopeFile) bool {
		return state.Decide(policy.Action{Kind: policy.MemoryRead, Target: one.scope}).Effect == policy.Deny
	})
}

func (sh scopeFile) open(ctx context.Context, s *core.Session) (*book.Book, error) {
	return book.Open(ctx, s.Data, sh.stem, sh.scope)
}

// readPlan is the plan of an operation that only looks at notes.
func readPlan(s *core.Session, files []scopeFile, use func(context.Context, []*book.Book) (core.Result, error)) *core.Plan {
	plan := &core.Plan{Execute: func(ctx context.Context, _ core.Permit) (core.Result, error) {
		books := make([]*book.Book, len(files))
		for i, one := range files {
			var err error
			books[i], err = one.open(ctx, s)
			if err != nil {
				return nil, err
			}
		}
		return use(ctx, books)
	}}
	for _, one := range files {
		plan.Actions = append(plan.Actions, policy.Action{Kind: policy.MemoryRead, Target: one.scope})
	}
	return plan
}

// writePlan is the plan of an operation that changes one scope, under its lock.
func writePlan(s *core.Session, sh scopeFile, change func(context.Context, *book.Draft) (core.Result, error)) *core.Plan {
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
func locate(ctx context.Context, s *core.Session, id, scope, conversation string) (scopeFile, string, error) {
	where, entry, err := locateEntry(ctx, s, id, scope, conversation)
	if err != nil {
		return where, "", err
	}
	return where, entry.ID(), nil
}

func locateEntry(ctx context.Context, s *core.Session, id, scope, conversation string) (scopeFile, book.Entry, error) {
	files, err := scopeFilesFor(s, scope, conversation)
	if err != nil {
		return scopeFile{}, book.Entry{}, err
	}
	books := make([]*book.Book, len(files))
	for i, one := range files {
		books[i], err = one.open(ctx, s)
		if err != nil {
			return scopeFile{}, book.Entry{}, err
		}
	}
	entry, err := findNote(id, books...)
	if err != nil {
		return scopeFile{}, book.Entry{}, err
	}
	return files[slices.Index(books, entry.Book)], entry, nil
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
	duplicates := !slices.ContainsFunc(exact, func(e book.Entry) bool {
		return e.Book != exact[0].Book || e.Fingerprint() != exact[0].Fingerprint()
	})
	switch {
	case len(exact) > 0 && duplicates:
		return exact[0], nil
	case len(exact) > 0:
		first, last := exact[0], exact[len(exact)-1]
		return first, fault.New(fault.Conflict, "The id %s is used at %s:%d and at %s:%d.",
			id, first.Book.Path(), first.Line(), last.Book.Path(), last.Line()).
			WithHint("Add --scope, or delete the id of one of them there.")
	case len(starting) == 1:
		return starting[0], nil
	case len(starting) > 1:
		return starting[0], fault.New(fault.Usage, "%d notes have an id that starts with %q.", len(starting), id).
			WithHint("Give more of the id.")
	}
	return book.Entry{}, fault.New(fault.NotFound, "There is no note with the id %.40q.", id).
		WithHint("See the ids with: localagent memory list")
}
