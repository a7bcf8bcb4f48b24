package agent

import (
	"context"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/policy"
)

// sight is what the model has been shown of the project in this turn.
type sight struct {
	// attached holds the files that the model has been given since they last changed.
	attached map[string]bool
	// seen is each file's text, which for a partial one is not all of it.
	seen    map[string]string
	partial map[string]bool
	shown   []shownFile
	outline string
}

// shownFile is a file, or some of it, as it stands in the conversation.
type shownFile struct {
	path, text string
	partial    bool
	// edited takes the place of a partial text once its part has been changed.
	edited string
}

// excerpt is the result of a read.
type excerpt interface {
	Plain() string
	Whole() bool
}

func newSight() sight {
	return sight{attached: map[string]bool{}, seen: map[string]string{}, partial: map[string]bool{}}
}

func (s *sight) seenPaths() []string { return slices.Sorted(maps.Keys(s.seen)) }

// target is the one spelling of a path.
func (t *turn) target(name string) string { return t.person.Project.Named(policy.Read, name).Target }

// noteSeen remembers what a read showed.
func (t *turn) noteSeen(target string, result core.Result) {
	if read, ok := result.(excerpt); ok {
		t.seen[target], t.partial[target] = read.Plain(), !read.Whole()
	}
}

// reread forgets a file that is gone, or is no longer text.
func (t *turn) reread(ctx context.Context, target string) {
	result, err := t.model.Do(ctx, readOperation, map[string]any{"path": target})
	if t.noteSeen(target, result); err != nil {
		delete(t.seen, target)
	}
}

// outdated reads a file again, and reports whether it has been changed, made or
// deleted since the model saw it.
func (t *turn) outdated(ctx context.Context, target string) bool {
	before, seen := t.seen[target]
	if !seen {
		return t.person.Project.HasFile(target)
	}
	if t.readable(target) {
		t.reread(ctx, target)
	}
	now, still := t.seen[target]
	return !still || now != before
}

// present words a read for the conversation: in a code block when it is whole.
func (t *turn) present(target string, result core.Result, budget int) string {
	t.noteSeen(target, result)
	content := t.seen[target]
	if t.partial[target] = t.partial[target] || tokens(content) > budget; t.partial[target] || strings.Contains(content, "```") {
		t.steer.paging = true
		numbered := "File " + target + ":\n" + strings.TrimSuffix(clip(result.Text(), budget), "\n")
		if t.partial[target] {
			t.shown = append(t.shown, shownFile{path: target, text: numbered, partial: true})
		}
		return numbered
	}
	t.shown = append(t.shown, shownFile{path: target, text: fenced(target, content)})
	return fenced(target, content)
}

func fenced(path, content string) string {
	return "File " + path + ":\n```\n" + strings.TrimSuffix(content, "\n") + "\n```"
}
