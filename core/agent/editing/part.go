package editing

import (
	"slices"
	"strings"

	"localagent/core/agent/internal/words"
)

// MostRewritten is the most lines that a small model is trusted to write anew.
const MostRewritten = 60

// Part is a run of a file's lines that stands on its own, such as a function with
// its comment.
type Part struct {
	// first is the number of its first line, from 1.
	first int
	Lines []string
	// margin is the indentation that all its lines share.
	margin string
}

// Holds reports whether a line, by its number, is in the part.
func (p Part) Holds(line int) bool { return p.first <= line && line < p.first+len(p.Lines) }

// Text is the part as the file has it.
func (p Part) Text() string { return strings.Join(p.Lines, "\n") }

// Flush is the text without its margin, as a model would write it.
func (p Part) Flush() string { return Flush(p.Lines, p.margin) }

// Flush joins lines, each without the margin.
func Flush(lines []string, margin string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimPrefix(line, margin) + "\n")
	}
	return text.String()
}

// Indented gives text the part's margin.
func (p Part) Indented(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	own := MarginOf(lines[0])
	for i, line := range lines {
		if !blank(line) {
			lines[i] = p.margin + strings.TrimPrefix(line, own)
		}
	}
	return strings.Join(lines, "\n")
}

// Dedent takes the margin of its first line off a text.
func Dedent(text string) string { return Part{}.Indented(text) }

// head is the words of the part's first line of code, before that turns to arguments or a value.
func (p Part) head() []string {
	for line := range strings.Lines(p.Flush()) {
		if !blank(line) && words.InName(rune(line[0])) {
			return strings.FieldsFunc(strings.ToLower(headOf(line)), func(r rune) bool { return !words.InName(r) })
		}
	}
	return nil
}

// Name is what the part defines. A call, an assignment or a statement has none.
func (p Part) Name() string {
	const statements = " assert await case defer elif else except for foreach go if match raise return switch throw while with yield "
	head := p.head()
	if len(head) < 2 || words.Among(statements, head[0]) {
		return ""
	}
	// What follows such a name is its type or its parent.
	keyword := func(word string) bool { return words.Among(" class interface type var ", word) }
	if at := slices.IndexFunc(head[:len(head)-1], keyword); at >= 0 && head[0] != "func" {
		return head[at+1]
	}
	return head[len(head)-1]
}

// Defines is the name, with the receiver that tells a Go method from others of that name.
func (p Part) Defines() string {
	if head := p.head(); len(head) > 2 && head[0] == "func" {
		return head[len(head)-2] + "." + p.Name()
	}
	return p.Name()
}

// IsPreamble reports whether the part only names its package, or another.
func (p Part) IsPreamble() bool {
	head := p.head()
	return len(head) > 0 && words.Among(" from import package use using ", head[0])
}

// MarginOf is a line's indentation.
func MarginOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// PartsOf cuts lines at the blank ones that lie between definitions. What is still
// too long, such as a class, is cut in turn at the next depth.
func PartsOf(lines []string) []Part { return partsOf(lines, 1, 0) }

func partsOf(lines []string, first, depth int) (parts []Part) {
	const mostLevels = 3
	start := slices.IndexFunc(lines, func(line string) bool { return !blank(line) })
	if start < 0 || depth > mostLevels {
		return nil
	}
	margin := MarginOf(lines[start])
	for end := start + 1; end <= len(lines); end++ {
		if end < len(lines) && (!blank(lines[end-1]) || !opensAt(lines[end], margin)) {
			continue
		}
		run := lines[start:end]
		for blank(run[len(run)-1]) {
			run = run[:len(run)-1]
		}
		deeper := func(line string) bool { return !blank(line) && len(MarginOf(line)) > len(margin) }
		outdented := func(line string) bool { return !blank(line) && !strings.HasPrefix(line, margin) }
		if body := slices.IndexFunc(run, deeper); len(run) > MostRewritten && body >= 0 {
			for !deeper(run[len(run)-1]) {
				run = run[:len(run)-1]
			}
			parts = append(parts, partsOf(run[body:], first+start+body, depth+1)...)
		} else if len(run) <= MostRewritten && !slices.ContainsFunc(run, outdented) {
			parts = append(parts, Part{first + start, run, margin})
		}
		start = end
	}
	return parts
}

func opensAt(line, margin string) bool {
	return !blank(line) && MarginOf(line) == margin && !strings.ContainsAny(line[len(margin):][:1], "})]")
}
