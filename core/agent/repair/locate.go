package repair

import (
	"context"
	"path"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/editing"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/window"
	"localagent/core/notable"
	"localagent/core/outline"
	"localagent/core/trial"
	"localagent/policy"
)

const (
	mostPlaces = 12
	// A file of up to shortFile lines is one place, and so is a function of up to longFunction.
	shortFile, longFunction = 30, 40
	// testLines is how much of a failing test the model is shown.
	testLines = 12
)

// brief is what every request of a search starts with, so that the server reads it once.
type brief struct {
	task    string
	failure trial.Report
	// test is the source of the test that fails, if it was found. shown is its part that matters most.
	test, shown string
}

func (b brief) text() string {
	parts := []string{b.task}
	if b.shown != "" {
		parts = append(parts, "This test fails:\n"+prompts.Block(b.shown))
	}
	return strings.Join(append(parts, "The failure:\n"+prompts.Block(b.failure.Gist), ""), "\n\n")
}

func (s *Search) source(ctx context.Context, name string) *retrieval.Source {
	source, err := core.Do[*retrieval.Source](ctx, s.Session, retrieval.SourceOperation, retrieval.SourceQuery{Path: name})
	if err != nil {
		return nil // such a file is no place to look
	}
	return source
}

// brief finds the failing test by its name, or else by a line of it that the failure gives.
func (s *Search) brief(ctx context.Context) brief {
	b := brief{task: strings.Join(append(slices.Clone(s.Given), "Task: "+s.Task), "\n\n"), failure: s.judge.focused}
	var name string
	var files []string
	if len(b.failure.Failing) > 0 {
		test := b.failure.Failing[0]
		name = test.Name[strings.LastIndexAny(test.Name, ".:")+1:]
		files = []string{test.File}
	}
	files = s.Files.Existing(append(files, retrieval.PathsIn(b.failure.Failure)...), mostPlaces)
	if name != "" {
		found := retrieval.PathsOf(s.Files.Search(ctx, retrieval.Query{Names: []string{name}}).Passages)
		files = append(files, found[:min(len(found), 3)]...)
	}
	for _, file := range files {
		source := s.source(ctx, file)
		if source == nil {
			continue
		}
		if b.test, b.shown = testIn(source, name, retrieval.LineBlamed(b.failure.Failure, path.Base(file))); b.test != "" {
			break
		}
	}
	return b
}

// testIn cuts a long test down to its first line and those that lead up to the failure.
func testIn(source *retrieval.Source, name string, blamed int) (whole, shown string) {
	lines := retrieval.Lines{Start: max(blamed-testLines/2, 1), End: min(blamed+1, len(source.Lines))}
	at := slices.IndexFunc(source.Definitions, func(d outline.Definition) bool { return d.Name == name && d.Kind == outline.Function })
	switch {
	case at >= 0:
		lines = retrieval.Lines{Start: source.Definitions[at].Line, End: source.Definitions[at].End}
	case blamed > 0 && source.InTests(blamed):
		lines = retrieval.Lines{Start: blamed, End: blamed} // a macro made the test from this line
	case blamed == 0 || blamed > len(source.Lines) || !notable.IsTest(source.Path):
		return "", ""
	}
	whole = source.Between(lines)
	if lines.Start < blamed && blamed < lines.End {
		lines.End = blamed + 1
	} else {
		lines.End = min(lines.End, lines.Start+testLines)
	}
	kept := slices.DeleteFunc(slices.Clone(source.Lines[lines.Start-1:lines.End]), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(kept) > testLines+1 {
		kept = slices.Concat(kept[:1], []string{"..."}, kept[len(kept)-testLines+2:])
	}
	return whole, editing.Dedent(strings.Join(kept, "\n"))
}

// locate ranks the places by the task, the failure and the failing test's own words.
func (s *Search) locate(ctx context.Context, b brief) (places []*place) {
	var names []string
	for _, test := range s.judge.whole.Failing[:min(len(s.judge.whole.Failing), mostPlaces)] {
		names = append(names, test.Name)
	}
	// The first line counts most.
	text := strings.Join([]string{strings.Join(slices.Concat(slices.Compact(names), s.Named), " "), b.task, b.failure.Failure, b.test}, "\n")
	sources, state := map[string]*retrieval.Source{}, s.Session.Authority()
	original := s.Session.Project.Original()
	for _, passage := range s.Files.Search(ctx, retrieval.Query{Text: text, NoTests: true}).Passages {
		source, read := sources[passage.Path]
		effect := state.Decide(original.Action(policy.Write, passage.Path)).Effect
		mayEdit := effect == policy.Allow || effect == policy.Confirm && !s.Session.Sandbox.OnlyGranted
		if !read && mayEdit && notable.KindOf(passage.Path) == "" {
			source = s.source(ctx, passage.Path)
			sources[passage.Path] = source
		}
		if source == nil || passage.End > len(source.Lines) {
			continue
		}
		p := placeOf(source, passage)
		if p != nil && !slices.ContainsFunc(places, p.overlaps) && window.Tokens(b.text()+p.shown()) < s.Model.Window.Room() {
			p.suspects, places = suspectsIn(p, b), append(places, p)
		}
		if len(places) == mostPlaces {
			break
		}
	}
	return places
}

// placeOf is the smallest unit around a passage that makes sense by itself. It is nil for one of nothing but comments.
func placeOf(source *retrieval.Source, passage retrieval.Passage) *place {
	p := &place{source: source, Lines: passage.Lines, score: passage.Score}
	d, inFunction := source.FunctionAt(passage.End)
	isTest := func(d outline.Definition) bool {
		return source.InTests(d.Line) || strings.Contains(source.Between(retrieval.Lines{Start: d.Start, End: d.Line}), "#[test]")
	}
	switch {
	case inFunction && isTest(d):
		return nil
	case len(source.Lines) <= shortFile && !slices.ContainsFunc(source.Definitions, isTest):
		p.Lines, p.isWhole = retrieval.Lines{Start: 1, End: len(source.Lines)}, true
		for p.End > 1 && strings.TrimSpace(source.Lines[p.End-1]) == "" {
			p.End--
		}
	case inFunction && d.End-d.Line < longFunction:
		p.Lines, p.name, p.isWhole = retrieval.Lines{Start: d.Line, End: d.End}, d.FullName(), true
	case inFunction:
		p.name = d.FullName()
	}
	if p.code(p.lines()) == "" {
		return nil
	}
	return p
}

// describe names the first few places.
func describe(places []*place) string {
	const mostNamed = 6
	var names []string
	for _, p := range places[:min(len(places), mostNamed)] {
		names = append(names, p.String())
	}
	return strings.Join(slices.Compact(names), ", ")
}
