package index

import (
	"context"
	"math"
	"slices"
	"strings"

	"localagent/core/agent/retrieval"
	"localagent/core/outline"
)

// search runs both stages.
func (e Embedder) search(ctx context.Context, r *reader, asked retrieval.Query) (found retrieval.Found, c *catalog, err error) {
	c, err = r.catalog(ctx)
	if err != nil {
		return found, nil, err
	}
	if c.cut {
		r.session.Notice("Only the first %d files of the project were searched. Leave out what is not source with .gitignore.", len(c.files))
	}
	text := r.session.Mask.Text(asked.Text)
	q := parseQuery(text)
	for _, name := range asked.Names {
		q.add(r.vocabulary().whole(name), 1, true)
	}
	// In an evaluation, the file that was changed last is the answer.
	q.timeless = r.session.Sandbox.IsOpen() && r.session.Sandbox.Staged
	files := rankFiles(c.files, q, r.vocabulary())
	if r.followTests(q, files) {
		files = rankFiles(c.files, q, r.vocabulary())
	}
	meaning, err := e.open(ctx, r.session, asked.ByMeaning)
	if err != nil {
		return found, nil, err
	}
	best := candidates(files, func(f *rankedFile) bool {
		if asked.NoTests && f.role == test {
			return false
		}
		if asked.Names != nil {
			return f.evidence[definesName] > 0 || f.isNamed
		}
		return f.matches || meaning != nil
	})
	if err := r.inParallel(ctx, len(best), 4, func(i int, v *vocabulary) { r.examine(best[i], q, v) }); err != nil {
		return found, nil, err
	}
	passages := rankPassages(best, q)
	if err := meaning.fuse(ctx, text, passages); err != nil {
		return found, nil, err
	}
	passages = slices.DeleteFunc(passages, func(p *rankedPassage) bool {
		if asked.Names != nil {
			return p.evidence[isNamed] == 0 && !p.file.isNamed
		}
		return !p.matches || asked.NoTests && p.file.content.InTests(p.start)
	})
	found.Passages = results(passages[:min(len(passages), maxPassages)])
	if asked.MapBytes > 0 {
		found.Map, found.Files = r.projectMap(c, files, passages, asked.MapBytes)
	}
	return found, c, nil
}

// candidates are the best files that are wanted, as many as one search reads.
func candidates(files []*rankedFile, wanted func(*rankedFile) bool) (best []*rankedFile) {
	size := int64(0)
	for _, f := range files {
		if len(best) == maxCandidates || size > maxCandidateBytes {
			break
		}
		if f.length > 0 && wanted(f) {
			best, size = append(best, f), size+f.size
		}
	}
	return best
}

// read gives a file its content. One that cannot be read now has none, whatever the store says.
func (r *reader) read(f *rankedFile) *content {
	if f.content == nil {
		text, _ := r.text(f.path)
		f.content = newContent(f.path, text)
	}
	return f.content
}

// followTests adds to the query what is called by the tests that it names or whose lines it gives.
// It reports whether there was anything.
func (r *reader) followTests(q *query, files []*rankedFile) (added bool) {
	const mostFiles, mostBodies = 3, 6
	holdsTest := func(f *rankedFile, d outline.Definition) bool {
		return f.role == test || strings.HasPrefix(strings.ToLower(d.Name), "test") || d.Parent == "tests"
	}
	pointedAt := candidates(files, func(f *rankedFile) bool {
		return f.lines != nil || f.role == test && f.evidence[definesName] > 0
	})
	v := r.vocabulary()
	var bodies []string
	for _, f := range pointedAt[:min(len(pointedAt), mostFiles)] {
		c := r.read(f)
		for _, d := range c.Definitions {
			traced := slices.ContainsFunc(f.lines, func(line int) bool { return d.Start <= line && line <= d.End })
			if d.Kind == outline.Function && holdsTest(f, d) && (traced || q.clue(v.whole(d.Name)).isName) {
				bodies = append(bodies, c.lines(d.Line, d.End))
			}
		}
		// A test in JavaScript or PowerShell is a block without a name, so the lines before a failure stand for it.
		const linesBefore = 5
		for _, line := range f.lines {
			if f.role == test && line < len(c.starts) {
				bodies = append(bodies, c.lines(max(line-linesBefore, 1), line))
			}
		}
	}
	for _, body := range bodies[:min(len(bodies), mostBodies)] {
		for _, name := range callsIn(body) {
			q.add(v.whole(name), laterWeight, true)
			added = true
		}
	}
	return added
}

// callsIn lists the names before parentheses, and PowerShell's Verb-Noun.
func callsIn(code string) (names []string) {
	for start, end := nextWord(code, 0); start < end; start, end = nextWord(code, end) {
		if next, last := nextWord(code, end); next == end+1 && next < last && code[end] == '-' {
			names, end = append(names, code[start:last]), last
		} else if strings.HasPrefix(code[end:], "(") {
			names = append(names, code[start:end])
		}
	}
	return names
}

func results(passages []*rankedPassage) []retrieval.Passage {
	found := make([]retrieval.Passage, len(passages))
	for i, p := range passages {
		found[i] = retrieval.Passage{
			Path: p.file.path, Lines: retrieval.Lines{Start: p.start, End: p.end}, Text: p.text(),
			Score: math.Exp(p.score - passages[0].score), Test: p.file.role == test, FileSize: len(p.file.content.text),
		}
		if p.owner != nil {
			found[i].Definition = new(described(*p.owner))
		}
	}
	return found
}

func described(d outline.Definition) retrieval.Definition {
	return retrieval.Definition{Name: d.FullName(), Kind: string(d.Kind), Lines: retrieval.Lines{Start: d.Start, End: d.End}}
}
