package steering

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"localagent/core/agent/dialect"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
)

const (
	mostGathered = 4
	mostBlamed   = 3
	readmeTokens = 500
)

// budget is for passages in so many tokens. Every file that is beside the point misleads a
// model that is held to a schema, and it edits best what it has whole.
func (s *Steering) budget(tokens int) retrieval.Budget {
	if s.Model.Dialect == dialect.JSON {
		return retrieval.Budget{Tokens: tokens, Files: max(mostGathered-len(s.Files.Text), 0), WholeTokens: mostRewrittenTokens, LeastScore: 0.03}
	}
	return retrieval.Budget{Tokens: tokens, Files: math.MaxInt, WholeTokens: mostRewrittenTokens / 2, LeastScore: 0.003}
}

// gather attaches the code that a task is probably about. That saves a larger model some
// steps; the smallest do not look for it, or look in places that do not exist.
func (s *Steering) gather(ctx context.Context) (files []string) {
	led := s.Model.Dialect == dialect.JSON
	room := retrieval.FoundBytes / 3
	if led {
		room = retrieval.GatheredTokens
	}
	room = min(room, s.Model.Window.ResultRoom())
	for _, file := range s.Files.Shown {
		room -= window.Tokens(file.Text)
	}
	take := func(passages []retrieval.Passage) {
		for _, file := range s.Files.AttachPassages(ctx, passages, s.budget(room)) {
			files, room = append(files, file), room-window.Tokens(file)
		}
	}
	if !led {
		take(s.Briefing.Passages)
		return files
	}
	if !s.Files.Readable(".") {
		return nil
	}
	if len(s.Files.Text) == 0 && s.aim != toChange && !s.namesAnyCode() {
		if readme := s.Files.AttachReadme(ctx, min(room, readmeTokens)); readme != "" {
			files, room = append(files, readme), room-window.Tokens(readme)
		}
	}
	if len(s.Files.Text) == len(files) {
		take(s.Briefing.Passages)
		s.likeliest = clearlyBest(s.Briefing.Passages)
	}
	// An answer often lies in what those files call. A change rarely does.
	if s.aim != toChange {
		var shown strings.Builder
		for _, path := range s.Files.Paths() {
			shown.WriteString(s.Files.Text[path] + "\n")
		}
		if names := retrieval.NamesIn(shown.String()); names != nil {
			take(s.Files.Search(ctx, retrieval.Query{Names: names}).Passages)
		}
	}
	// A small model heeds most what it read last.
	slices.Reverse(files)
	return files
}

// namesAnyCode reports whether a word of the task is in the name of a likely file or definition.
// Otherwise it may be about the project as a whole.
func (s *Steering) namesAnyCode() bool {
	clues := retrieval.CluesIn(s.Task.Text)
	return slices.ContainsFunc(s.Briefing.Passages[:min(len(s.Briefing.Passages), mostGathered)], func(p retrieval.Passage) bool {
		name := strings.ToLower(p.Path + " " + cmp.Or(p.Definition, &retrieval.Definition{}).Name)
		return slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(name, clue) })
	})
}

// clearlyBest is the best passage's file, if there are others and all are far less likely.
func clearlyBest(passages []retrieval.Passage) string {
	const farLess = 0.25
	other := slices.IndexFunc(passages, func(p retrieval.Passage) bool { return p.Path != passages[0].Path })
	if other < 0 || passages[other].Score > farLess {
		return ""
	}
	return passages[0].Path
}

// attachNamedIn follows a failure with the files that it points at and, for a
// test, the code beside it. Where none of that fits whole, the model gets parts.
func (s *Steering) attachNamedIn(ctx context.Context, failure string) (files string) {
	if s.Model.Bare {
		return ""
	}
	var names []string
	for _, name := range retrieval.PathsIn(failure) {
		names = append(append(names, name), retrieval.TestedBy(name)...)
	}
	room := min(s.Model.Window.ResultRoom()-window.Tokens(failure), retrieval.GatheredTokens)
	s.suspects, s.failure = nil, window.Clip(s.Session.Mask.Text(failure), s.Model.Window.ResultRoom()/2)
	if names = s.Files.Existing(names, mostBlamed); s.Model.Dialect == dialect.JSON {
		names = s.codeUnderTest(ctx, names, failure)
	}
	for _, name := range names {
		if file := s.Files.AttachWithin(ctx, name, room-window.Tokens(files)); file != "" {
			files += "\n\n" + file
		}
		if part := s.attachBlamed(ctx, name, failure); part != "" {
			files += "\n\n" + part
		}
		if s.Files.Attached[name] && !retrieval.IsTest(name) {
			s.suspects = append(s.suspects, name)
		}
	}
	if s.Model.Dialect != dialect.JSON && s.suspects == nil && s.Tools.Reaches(toolset.Read) {
		// Unlike a task, a failure is mostly words that are beside the point.
		budget := s.budget(room - window.Tokens(files))
		budget.LeastScore = 0.1
		for _, file := range s.Files.AttachPassages(ctx, s.Files.Search(ctx, retrieval.Query{Text: failure}).Passages, budget) {
			files += "\n\n" + file
		}
	}
	if s.Model.Dialect == dialect.JSON && s.suspects != nil {
		files += "\n\n" + prompts.Get("suspects.md", "files", strings.Join(s.suspects, " or "))
	}
	return files
}

// codeUnderTest leaves the tests out, since the smallest models copy a test's lines
// into the code when they see both. With no code named, it looks for what failed.
func (s *Steering) codeUnderTest(ctx context.Context, names []string, failure string) []string {
	code := slices.DeleteFunc(slices.Clone(names), retrieval.IsTest)
	if len(code) == 0 {
		wanted := append([]string{}, slices.Concat(retrieval.NamesIn(failure), retrieval.SubjectsOfTests(failure))...)
		found := s.Files.Search(ctx, retrieval.Query{Text: failure, Names: wanted}).Passages
		code = retrieval.PathsOf(slices.DeleteFunc(found, func(p retrieval.Passage) bool { return p.Test || s.Files.Attached[p.Path] }))
		code = code[:min(len(code), mostBlamed)]
	}
	if len(code) == 0 {
		return names
	}
	return code
}
