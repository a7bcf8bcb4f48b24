package steering

import (
	"context"
	"path"
	"slices"
	"strings"

	"localagent/core/agent/dialect"
	"localagent/core/agent/editing"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/internal/words"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
)

// mostPartTries is how often a part is composed before the model may quote from anywhere.
const mostPartTries = 2

// focusOn picks the one part of a long file that a small model is to write anew,
// since it garbles code that it has to quote inside JSON. pick may find none.
func (s *Steering) focusOn(ctx context.Context, target string, pick func([]editing.Part) (editing.Part, bool)) (editing.Part, bool) {
	delete(s.focus, target)
	if s.Model.Dialect != dialect.JSON || !s.Model.Small || s.rewritable(target) || !s.Tools.Offers(toolset.Edit) || s.tries[target] >= mostPartTries || !s.Files.Readable(target) {
		return editing.Part{}, false
	}
	result, _ := s.Files.Read(ctx, target)
	read, ok := result.(retrieval.Excerpt)
	if !ok {
		return editing.Part{}, false
	}
	parts := editing.PartsOf(strings.Split(read.Plain(), "\n"))
	if !read.Whole() && len(parts) > 0 {
		parts = parts[:len(parts)-1]
	}
	chosen, found := pick(slices.Clone(parts))
	if text := chosen.Text(); !found || strings.Count(read.Plain(), text) != 1 || strings.Contains(text, "```") || window.Tokens(text) > s.Model.Window.Reply {
		return editing.Part{}, false
	}
	s.focus[target] = editing.NewDefinition(target, parts, chosen)
	return chosen, true
}

// focusOnTask looks, in each file that the model has, for the lines that the
// person pointed at, or else the one definition that the task names.
func (s *Steering) focusOnTask(ctx context.Context) {
	selected := s.Task.Lines[0] > 0 && len(s.Task.Files) > 0
	if s.Task.Plan {
		return
	}
	names := strings.FieldsFunc(strings.ToLower(s.Task.Text), func(r rune) bool { return !words.InName(r) && r != '.' && r != '/' })
	for i, name := range names {
		names[i] = strings.Trim(name, ".")
	}
	for _, target := range s.Files.Paths() {
		s.focusOn(ctx, target, func(parts []editing.Part) (editing.Part, bool) {
			parts = slices.DeleteFunc(parts, func(p editing.Part) bool {
				if selected {
					return target != s.Files.Target(s.Task.Files[0]) || !p.Holds(s.Task.Lines[0]) || !p.Holds(s.Task.Lines[1])
				}
				return len(p.Name()) < 3 || p.IsPreamble() || !slices.Contains(names, p.Name())
			})
			if len(parts) != 1 {
				return editing.Part{}, false
			}
			return parts[0], true
		})
	}
}

// narrowToFocus cuts the attached files that are long down to their part in focus.
// On a processor alone, a small model takes minutes to read the rest.
func (s *Steering) narrowToFocus(files []string) {
	for i, file := range s.Files.Shown {
		focus, focused := s.focus[file.Path]
		if at := slices.Index(files, file.Text); focused && at >= 0 && window.Tokens(file.Text) > retrieval.GatheredTokens/2 {
			files[at], s.Files.Paging = prompts.Part(file.Path, focus.Flush()), true
			s.Files.Shown[i] = retrieval.Shown{Path: file.Path, Text: files[at], Partial: true}
		}
	}
}

// notePart keeps what the model is shown of a part up with an edit to it.
func (s *Steering) notePart(target, text string) {
	for i, file := range s.Files.Shown {
		if file.Path == target && file.Partial {
			s.Files.Shown[i].Edited = prompts.Part(target, editing.Dedent(text))
		}
	}
}

// attachBlamed gives the part of a long file that a failure points at: by a line,
// or else by the name of what was tested or called.
func (s *Steering) attachBlamed(ctx context.Context, target, failure string) string {
	blamed, found := s.focusOn(ctx, target, func(parts []editing.Part) (editing.Part, bool) {
		line := retrieval.LineBlamed(failure, path.Base(target))
		at := slices.IndexFunc(parts, func(p editing.Part) bool { return p.Holds(line) })
		for _, name := range slices.Concat(retrieval.SubjectsOfTests(failure), retrieval.NamesIn(failure)) {
			if at < 0 {
				at = slices.IndexFunc(parts, func(p editing.Part) bool { return p.Name() == name })
			}
		}
		if at < 0 {
			return editing.Part{}, false
		}
		return parts[at], true
	})
	if !found || s.Files.Attached[target] {
		return ""
	}
	s.Files.Attached[target], s.Files.Text[target], s.Files.Partial[target] = true, blamed.Text(), true
	s.Files.Shown = append(s.Files.Shown, retrieval.Shown{Path: target, Text: prompts.Part(target, blamed.Flush()), Partial: true})
	return prompts.Part(target, blamed.Flush())
}
