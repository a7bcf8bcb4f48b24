package steering

import (
	"context"
	"slices"
	"strings"

	"localagent/core/agent/dialect"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/window"
	"localagent/core/relevance"
)

const (
	mostGathered = 4
	mostBlamed   = 3
)

// gather attaches the files that a task is probably about, since the smallest
// models do not look for them, or look in places that do not exist.
func (s *Steering) gather(ctx context.Context) (files []string) {
	if s.Model.Dialect != dialect.JSON || s.failing != "" || !s.Files.Readable(".") {
		return nil
	}
	room := min(retrieval.GatheredTokens, s.Model.Window.ResultRoom())
	for _, content := range s.Files.Text {
		room -= window.Tokens(content)
	}
	take := func(leads relevance.Leads) {
		for _, lead := range leads {
			if len(s.Files.Text) >= mostGathered || lead.Score < leads[0].Score/3 {
				break
			}
			// Beside a long file, one with fewer of the words is mostly prose that mentions them.
			if s.Files.Partial[leads[0].Path] && lead.Found < leads[0].Found {
				continue
			}
			if file := s.Files.AttachLead(ctx, lead, room); file != "" {
				files, room = append(files, file), room-window.Tokens(file)
			}
		}
	}
	if len(s.Files.Text) == 0 && s.aim != toChange && aboutTheProject(s.Task.Text) {
		if readme := s.Files.AttachReadme(ctx, room); readme != "" {
			return []string{readme}
		}
	}
	if len(s.Files.Text) == 0 {
		leads := s.Files.Leads(ctx, relevance.Clues{Words: retrieval.CluesIn(s.Task.Text)})
		if take(leads); len(leads) > 1 && leads[0].Score > 1.2*leads[1].Score {
			s.likeliest = leads[0].Path
		}
	}
	// An answer often lies in what those files call. A change rarely does.
	if s.aim != toChange {
		var shown strings.Builder
		for _, path := range s.Files.Paths() {
			shown.WriteString(s.Files.Text[path] + "\n")
		}
		take(s.Files.Leads(ctx, relevance.Clues{Words: retrieval.NamesIn(shown.String()), Defining: true}))
	}
	// A small model heeds most what it read last.
	slices.Reverse(files)
	return files
}

// attachNamedIn follows a failure with the files that it points at and, for a
// test, the code beside it. Of one that does not fit, only a small model gets a part.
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
	if s.Model.Dialect == dialect.JSON && s.suspects != nil {
		files += "\n\n" + prompts.Get("suspects.md", "files", strings.Join(s.suspects, " or "))
	}
	return files
}

// codeUnderTest leaves the tests out, since the smallest models copy a test's lines
// into the code when they see both. With no code named, it looks for what failed.
func (s *Steering) codeUnderTest(ctx context.Context, names []string, failure string) []string {
	code := slices.DeleteFunc(slices.Clone(names), retrieval.IsTest)
	if len(code) == 0 && s.Files.Readable(".") {
		for _, lead := range s.Files.Leads(ctx, relevance.Clues{Words: slices.Concat(retrieval.NamesIn(failure), retrieval.SubjectsOfTests(failure)), Defining: true}) {
			if !retrieval.IsTest(lead.Path) && len(code) < mostBlamed {
				code = append(code, lead.Path)
			}
		}
	}
	if len(code) == 0 {
		return names
	}
	return code
}
