package retrieval

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/notable"
)

// joinedGap is how many lines may lie between two passages that are shown as one.
const joinedGap = 2

// Budget bounds what is attached of a search's passages.
type Budget struct {
	Tokens, Files int
	// WholeTokens is the size up to which a file is shown whole.
	WholeTokens int
	// LeastScore leaves out passages that are far less likely than the best.
	LeastScore float64
}

// Search asks the Retriever, and leaves out the passages that the model may not read unasked.
// A search that fails finds nothing, since the model can still look for itself.
func (f *Files) Search(ctx context.Context, q Query) Found {
	if !f.Readable(".") {
		return Found{}
	}
	q.Text = f.session.Mask.Text(q.Text)
	found, err := f.Retriever.Retrieve(ctx, q)
	if err != nil && ctx.Err() == nil {
		f.session.Notice("The project was not searched: %v", err)
	}
	withheld := map[string]bool{}
	for _, path := range PathsOf(found.Passages) {
		withheld[path] = isInstructions(path) || isLockFile(path) || !f.Readable(path)
	}
	found.Passages = slices.DeleteFunc(found.Passages, func(p Passage) bool { return withheld[p.Path] })
	return found
}

// isInstructions picks out the project's notes, skills and profiles, which reach a model in their own ways.
func isInstructions(path string) bool {
	path = "/" + strings.ToLower(path)
	return strings.HasSuffix(path, "/agents.md") || strings.HasSuffix(path, "/claude.md") || strings.HasPrefix(path, "/.localagent/")
}

// isLockFile picks out what a package manager wrote, which shares words with most tasks. People edit requirements.txt themselves.
func isLockFile(path string) bool {
	return notable.KindOf(path) == "lock_file" && !strings.HasSuffix(strings.ToLower(path), ".txt")
}

// AttachPassages gives the passages that are worth most for their size, as one text for each file, the best file first.
func (f *Files) AttachPassages(ctx context.Context, passages []Passage, budget Budget) (files []string) {
	passages = slices.DeleteFunc(slices.Clone(passages), func(p Passage) bool {
		return p.Score < budget.LeastScore || f.Attached[p.Path] || f.Partial[p.Path] && strings.Contains(f.Text[p.Path], p.Text)
	})
	chosen, room := choose(passages, budget), budget.Tokens
	for _, path := range PathsOf(passages) {
		stretches, wanted := chosen[path]
		if !wanted {
			continue
		}
		file := ""
		if stretches == nil {
			file = f.AttachWithin(ctx, path, room)
		} else {
			file = f.attachStretches(ctx, path, stretches, room)
		}
		if file != "" {
			files, room = append(files, file), room-window.Tokens(file+"\n\n")
		}
	}
	return files
}

// choose picks each file's lines. A file that is to be shown whole has nil.
func choose(bestFirst []Passage, budget Budget) map[string][]Lines {
	worth := func(p Passage) float64 {
		return p.Score / math.Sqrt(float64(len(p.Text)+len(prompts.Lines(p.Path, 0, 0, ""))))
	}
	ordered := slices.Clone(bestFirst)
	slices.SortStableFunc(ordered[min(len(ordered), 1):], func(a, b Passage) int { return cmp.Compare(worth(b), worth(a)) })
	chosen, room := map[string][]Lines{}, budget.Tokens
	for _, p := range ordered {
		taken, known := chosen[p.Path]
		if known && taken == nil || !known && len(chosen) == budget.Files {
			continue
		}
		heading := window.Tokens(prompts.Lines(p.Path, p.Start, p.End, "") + "\n\n")
		if whole := p.FileSize/3 + heading; !known && p.FileSize/3 <= budget.WholeTokens && whole <= room {
			chosen[p.Path], room = nil, room-whole
			continue
		}
		if slices.ContainsFunc(taken, p.touches) {
			heading = joinedGap
		}
		if cost := heading + window.Tokens(p.Text); cost <= room {
			chosen[p.Path], room = append(taken, p.Lines), room-cost
		}
	}
	return chosen
}

func (l Lines) touches(other Lines) bool {
	return l.Start <= other.End+joinedGap+1 && other.Start <= l.End+joinedGap+1
}

// joined puts stretches in order, and makes one of those that touch.
func joined(stretches []Lines) (all []Lines) {
	for _, next := range slices.SortedFunc(slices.Values(stretches), func(a, b Lines) int { return a.Start - b.Start }) {
		if last := len(all) - 1; last >= 0 && all[last].touches(next) {
			all[last].End = next.End
		} else {
			all = append(all, next)
		}
	}
	return all
}

// attachStretches reads each stretch as the model would, so that the policy and the audit log see it.
func (f *Files) attachStretches(ctx context.Context, path string, stretches []Lines, room int) string {
	var parts, texts []string
	for _, lines := range joined(stretches) {
		read, err := core.Do[Excerpt](ctx, f.session, toolset.Read, map[string]any{"path": path, "start_line": lines.Start, "end_line": lines.End})
		if err != nil {
			break
		}
		part := prompts.Lines(path, lines.Start, lines.Start+strings.Count(strings.TrimSuffix(read.Plain(), "\n"), "\n"), read.Plain())
		if cost := window.Tokens(part); cost <= room {
			parts, texts, room = append(parts, part), append(texts, read.Plain()), room-cost
		}
	}
	if parts == nil {
		return ""
	}
	if f.Partial[path] {
		texts = append([]string{f.Text[path]}, texts...)
	}
	shown := Shown{Path: path, Text: strings.Join(parts, "\n\n"), Partial: true}
	f.Text[path], f.Partial[path], f.Paging, f.Shown = strings.Join(texts, "\n"), true, true, append(f.Shown, shown)
	return shown.Text
}
