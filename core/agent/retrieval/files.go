// Package retrieval finds the files that a task is about, and attaches them to it.
package retrieval

import (
	"context"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/policy"
)

// Files is what a model has been shown of the project in one run. Every read goes
// through the pipeline, with the model's authority.
type Files struct {
	// Attached holds the files that the model has been given since they last changed.
	Attached map[string]bool
	// Text is each file's text, which for a Partial one is not all of it.
	Text    map[string]string
	Partial map[string]bool
	Shown   []Shown
	// Paging is set once a file was shown in part, so that line numbers are worth asking for.
	Paging    bool
	Retriever Retriever

	session *core.Session
	window  *window.Window
}

// Shown is a file, or some of it, as it stands in the conversation.
type Shown struct {
	Path, Text string
	Partial    bool
	// Edited takes the place of a partial text once its part has been changed.
	Edited string
}

// Excerpt is the result of a read.
type Excerpt interface {
	core.Result
	Plain() string
	Whole() bool
}

// New returns the files of a model's session, of which none has been shown yet.
func New(s *core.Session, w *window.Window) *Files {
	return &Files{
		Attached: map[string]bool{}, Text: map[string]string{}, Partial: map[string]bool{},
		Retriever: projectIndex{s}, session: s, window: w,
	}
}

// Paths lists the files that have been shown.
func (f *Files) Paths() []string { return slices.Sorted(maps.Keys(f.Text)) }

// Has reports whether any of a file has been shown.
func (f *Files) Has(target string) bool {
	_, shown := f.Text[target]
	return shown
}

// Read reads a file for the harness's own use.
func (f *Files) Read(ctx context.Context, target string) (core.Result, error) {
	return f.session.Do(ctx, toolset.Read, map[string]any{"path": target})
}

// Target is the one spelling of a path.
func (f *Files) Target(name string) string { return f.session.Project.Named(policy.Read, name).Target }

// Readable reports whether the harness can read a path unasked, on its own initiative.
func (f *Files) Readable(name string) bool {
	return f.session.Authority().Decide(f.session.Project.Action(policy.Read, name)).Effect == policy.Allow
}

// Existing keeps the first few names that are files which may be read unasked.
func (f *Files) Existing(names []string, most int) (targets []string) {
	for _, name := range names[:min(len(names), MostLookups)] {
		if len(targets) == most || !f.session.Project.HasFile(f.Target(name)) {
			continue
		}
		if target := f.Target(name); !slices.Contains(targets, target) && f.Readable(target) {
			targets = append(targets, target)
		}
	}
	return targets
}

// Note remembers what a read showed.
func (f *Files) Note(target string, result core.Result) {
	if read, ok := result.(Excerpt); ok {
		f.Text[target], f.Partial[target] = read.Plain(), !read.Whole()
	}
}

// Reread forgets a file that is gone, or is no longer text.
func (f *Files) Reread(ctx context.Context, target string) {
	result, err := f.Read(ctx, target)
	f.Note(target, result)
	if err != nil {
		delete(f.Text, target)
	}
}

// Outdated reads a file again, and reports whether it has been changed, made or
// deleted since the model saw it.
func (f *Files) Outdated(ctx context.Context, target string) bool {
	before, seen := f.Text[target]
	if !seen {
		return f.session.Project.HasFile(target)
	}
	if f.Readable(target) {
		f.Reread(ctx, target)
	}
	now, still := f.Text[target]
	return !still || now != before
}

// Present words a read for the conversation: in a code block when it is whole.
func (f *Files) Present(target string, result core.Result, budget int) string {
	f.Note(target, result)
	content := f.Text[target]
	f.Partial[target] = f.Partial[target] || window.Tokens(content) > budget
	if f.Partial[target] || strings.Contains(content, "```") {
		f.Paging = true
		numbered := "File " + target + ":\n" + strings.TrimSuffix(window.Clip(result.Text(), budget), "\n")
		if f.Partial[target] {
			f.Shown = append(f.Shown, Shown{Path: target, Text: numbered, Partial: true})
		}
		return numbered
	}
	f.Shown = append(f.Shown, Shown{Path: target, Text: prompts.File(target, content)})
	return prompts.File(target, content)
}
