package repair

import (
	"fmt"
	"math"
	"strings"

	"localagent/core/agent/editing"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/retrieval"
)

// place is some lines in which the fault may lie.
type place struct {
	source *retrieval.Source
	retrieval.Lines
	// name is that of its function, if it lies in one. isWhole is set if it is all of that, or of its file.
	name    string
	isWhole bool
	// score is how likely it is, where the best has 1.
	score float64

	visits int
	// suspects are its lines by likelihood, and swept counts how often the model has been pointed at one.
	suspects []int
	swept    int
	// closed is set once nothing can be changed there.
	closed bool
}

func (p *place) String() string {
	if p.name == "" {
		return p.source.Path
	}
	return p.name + " in " + p.source.Path
}

func (p *place) key() string { return fmt.Sprint(p.source.Path, ":", p.Start, "\n") }

func (p *place) lines() []string { return p.source.Lines[p.Start-1 : p.End] }

func (p *place) overlaps(other *place) bool {
	return p.source == other.source && p.Start <= other.End && other.Start <= p.End
}

// margin is the indentation that all its lines share.
func (p *place) margin() string {
	margin, known := "", false
	for _, line := range p.lines() {
		if strings.TrimSpace(line) != "" && (!known || !strings.HasPrefix(line, margin)) {
			margin, known = editing.MarginOf(line), true
		}
	}
	return margin
}

// flush is the text without its margin, as a model would write it.
func (p *place) flush() string { return editing.Flush(p.lines(), p.margin()) }

func (p *place) shown() string {
	return "The bug is in this code from " + p.source.Path + ":\n" + prompts.Block(p.flush())
}

// code is what some lines mean, without their comments and spacing. Indentation stays, since it can mean something.
func (p *place) code(lines []string) string {
	source := retrieval.NewSource(p.source.Path, strings.Join(lines, "\n"))
	var code strings.Builder
	offset := 0
	for _, line := range lines {
		var kept []byte
		for at := range len(line) {
			if line[at] != '\t' && !source.InComment(offset+at) {
				kept = append(kept, line[at])
			}
		}
		if kept != nil {
			fmt.Fprintf(&code, "%d %s\n", len(editing.MarginOf(line)), kept)
		}
		offset += len(line) + 1
	}
	return code.String()
}

// next is the place that promises most for one more visit. Every visit that finds nothing makes a place less likely.
func next(places []*place) (best *place) {
	// Scores differ by far more than their places' real chances do.
	const flattening, afterVisit = 0.35, 0.55
	promise := func(p *place) float64 { return math.Pow(p.score, flattening) * math.Pow(afterVisit, float64(p.visits)) }
	for _, p := range places {
		if !p.closed && (best == nil || promise(p) > promise(best)) {
			best = p
		}
	}
	return best
}
