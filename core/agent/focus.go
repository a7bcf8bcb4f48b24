package agent

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"localagent/core/model"
)

// mostPartTries is how often a part is composed before the model may quote from anywhere.
const mostPartTries = 2

// focusOn picks the one part of a long file that a small model is to write anew,
// since it garbles code that it has to quote inside JSON. pick may find none.
func (t *turn) focusOn(ctx context.Context, target string, pick func([]part) (part, bool)) (part, bool) {
	delete(t.steer.focus, target)
	if t.mode != constrained || !t.small || t.rewritable(target) || !t.offers(editOperation) || t.steer.tries[target] >= mostPartTries || !t.readable(target) {
		return part{}, false
	}
	result, _ := t.model.Do(ctx, readOperation, map[string]any{"path": target})
	read, ok := result.(excerpt)
	if !ok {
		return part{}, false
	}
	parts := partsOf(strings.Split(read.Plain(), "\n"), 1, 0)
	if !read.Whole() && len(parts) > 0 {
		parts = parts[:len(parts)-1]
	}
	chosen, found := pick(slices.Clone(parts))
	if text := chosen.text(); !found || strings.Count(read.Plain(), text) != 1 || strings.Contains(text, "```") || tokens(text) > t.replyTokens {
		return part{}, false
	}
	t.steer.focus[target] = focusAmong(parts, chosen)
	return chosen, true
}

// focusOnTask looks, in each file that the model has, for the lines that the
// person pointed at, or else the one definition that the task names.
func (t *turn) focusOnTask(ctx context.Context) {
	selected := t.task.Lines[0] > 0 && len(t.task.Files) > 0
	if t.steer.aim < toChangeIf && !selected || t.task.Plan {
		return
	}
	names := strings.FieldsFunc(strings.ToLower(withoutModels(t.task.Text)), func(r rune) bool { return !inName(r) && r != '.' && r != '/' })
	for i, name := range names {
		names[i] = strings.Trim(name, ".")
	}
	for _, target := range t.seenPaths() {
		t.focusOn(ctx, target, func(parts []part) (part, bool) {
			parts = slices.DeleteFunc(parts, func(p part) bool {
				if selected {
					return target != t.target(t.task.Files[0]) || !p.holds(t.task.Lines[0]) || !p.holds(t.task.Lines[1])
				}
				return len(p.name()) < 3 || p.isPreamble() || among(changeVerbs, p.name()) || !slices.Contains(names, p.name())
			})
			if len(parts) != 1 {
				return part{}, false
			}
			return parts[0], true
		})
	}
}

// narrowToFocus cuts the attached files that are long down to their part in focus.
// On a processor alone, a small model takes minutes to read the rest.
func (t *turn) narrowToFocus(files []string) {
	for i, file := range t.shown {
		focus, focused := t.steer.focus[file.path]
		if at := slices.Index(files, file.text); focused && at >= 0 && tokens(file.text) > gatheredTokens/2 {
			files[at], t.steer.paging = fencedPart(file.path, focus.flush()), true
			t.shown[i] = shownFile{path: file.path, text: files[at], partial: true}
		}
	}
}

// notePart keeps what the model is shown of a part up with an edit to it.
func (t *turn) notePart(target, text string) {
	for i, file := range t.shown {
		if file.path == target && file.partial {
			t.shown[i].edited = fencedPart(target, part{}.indented(text))
		}
	}
}

// attachBlamed gives the part of a long file that a failure points at: by a line,
// or else by the name of what was tested or called.
func (t *turn) attachBlamed(ctx context.Context, target, failure string) string {
	blamed, found := t.focusOn(ctx, target, func(parts []part) (part, bool) {
		line := lineBlamed(failure, path.Base(target))
		at := slices.IndexFunc(parts, func(p part) bool { return p.holds(line) })
		for _, name := range slices.Concat(subjectsOfTests(failure), namesIn(failure)) {
			if at < 0 {
				at = slices.IndexFunc(parts, func(p part) bool { return p.name() == name })
			}
		}
		if at < 0 {
			return part{}, false
		}
		return parts[at], true
	})
	if !found || t.attached[target] {
		return ""
	}
	t.attached[target], t.seen[target], t.partial[target] = true, blamed.text(), true
	t.shown = append(t.shown, shownFile{path: target, text: fencedPart(target, blamed.flush()), partial: true})
	return fencedPart(target, blamed.flush())
}

// lineBlamed is the last line of a file that a failure names, as a.go:12, a.cs(12,3),
// a.cs:line 12 or "a.py", line 12. It is 0 when there is none.
func lineBlamed(failure, file string) (line int) {
	pieces := strings.Split(failure, file)
	for i, after := range pieces[1:] {
		if before := pieces[i]; before != "" && inName(rune(before[len(before)-1])) {
			continue
		}
		digits := strings.TrimPrefix(strings.TrimLeft(after, `:(", `), "line ")
		if number, err := strconv.Atoi(digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789"))]); err == nil {
			line = number
		}
	}
	return line
}

// subjectsOfTests guesses what is tested from names such as TestCommas and test_ordinal.
func subjectsOfTests(failure string) (subjects []string) {
	for word := range strings.FieldsFuncSeq(failure, func(r rune) bool { return !inName(r) && r != '.' }) {
		subject, isTest := strings.CutPrefix(word, "Test")
		if !isTest {
			subject, isTest = strings.CutPrefix(word, "test_")
		}
		if subject = strings.ToLower(subject); !isTest || subject == "ing" || len(subject) < 3 || strings.Contains(subject, ".") {
			continue
		}
		for _, form := range []string{subject, strings.TrimSuffix(subject, "s")} {
			if !slices.Contains(subjects, form) && len(subjects) < mostClues {
				subjects = append(subjects, form)
			}
		}
	}
	return subjects
}

// composePart has the part in focus written anew, and makes an edit of that.
func (t *turn) composePart(ctx context.Context, call model.Call, target string, focus focus) (utterance, error) {
	content, slip, err := t.newTextOf(ctx, target, focus)
	if slip != "" || err != nil {
		// A part that is to go altogether has no new text, and can only be quoted.
		if t.steer.tries[target] >= mostPartTries {
			delete(t.steer.focus, target)
		}
		return utterance{flaw: slip}, err
	}
	call.Name = editOperation
	call.Arguments = `{"path":` + toJSON(target) + `,"old":` + toJSON(focus.text()) + `,"new":` + toJSON(content) + "}"
	return utterance{calls: []model.Call{call}}, nil
}

func (t *turn) newTextOf(ctx context.Context, target string, focus focus) (content string, slip flaw, err error) {
	// An objection of the person's takes more than a new name.
	if r := t.steer.renaming; r.path == target && r.next == focus.text() && t.steer.revision.path != target {
		return t.renamedIn(ctx, target, focus.part)
	}
	if content, slip, err = t.askForText(ctx, target, focus.flush()); slip != "" || err != nil {
		return "", slip, err
	}
	return focus.indented(focus.rewritten(content, t.mayTakeAway())), "", nil
}

func fencedPart(path, content string) string {
	return fmt.Sprintf("Part of %s:\n```\n%s\n```", path, strings.TrimSuffix(content, "\n"))
}
