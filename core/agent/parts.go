package agent

import (
	"slices"
	"strings"
)

// mostComposed is the most lines that a small model is trusted to write anew.
const mostComposed = 60

// part is a run of a file's lines that stands on its own, such as a function with
// its comment.
type part struct {
	// first is the number of its first line, from 1.
	first int
	lines []string
	// margin is the indentation that all its lines share.
	margin string
}

func (p part) holds(line int) bool { return p.first <= line && line < p.first+len(p.lines) }

func (p part) text() string { return strings.Join(p.lines, "\n") }

// flush is the text without its margin, as a model would write it.
func (p part) flush() string {
	var text strings.Builder
	for _, line := range p.lines {
		text.WriteString(strings.TrimPrefix(line, p.margin) + "\n")
	}
	return text.String()
}

// indented gives text the part's margin.
func (p part) indented(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	own := marginOf(lines[0])
	for i, line := range lines {
		if !blank(line) {
			lines[i] = p.margin + strings.TrimPrefix(line, own)
		}
	}
	return strings.Join(lines, "\n")
}

// head is the words of the part's first line of code, before that turns to arguments or a value.
func (p part) head() []string {
	for line := range strings.Lines(p.flush()) {
		if !blank(line) && inName(rune(line[0])) {
			return strings.FieldsFunc(strings.ToLower(headOf(line)), func(r rune) bool { return !inName(r) })
		}
	}
	return nil
}

// name is what the part defines. A call, an assignment or a statement has none.
func (p part) name() string {
	const statements = " assert await case defer elif else except for foreach go if match raise return switch throw while with yield "
	words := p.head()
	if len(words) < 2 || among(statements, words[0]) {
		return ""
	}
	// What follows such a name is its type or its parent.
	if at := slices.IndexFunc(words[:len(words)-1], func(word string) bool { return among(" class interface type var ", word) }); at >= 0 && words[0] != "func" {
		return words[at+1]
	}
	return words[len(words)-1]
}

// defines is the name, with the receiver that tells a Go method from others of that name.
func (p part) defines() string {
	if words := p.head(); len(words) > 2 && words[0] == "func" {
		return words[len(words)-2] + "." + p.name()
	}
	return p.name()
}

// isPreamble reports whether the part only names its package, or another.
func (p part) isPreamble() bool {
	words := p.head()
	return len(words) > 0 && among(" from import package use using ", words[0])
}

func marginOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// partsOf cuts lines at the blank ones that lie between definitions. What is still
// too long, such as a class, is cut in turn at the next depth.
func partsOf(lines []string, first, depth int) (parts []part) {
	const mostLevels = 3
	start := slices.IndexFunc(lines, func(line string) bool { return !blank(line) })
	if start < 0 || depth > mostLevels {
		return nil
	}
	margin := marginOf(lines[start])
	for end := start + 1; end <= len(lines); end++ {
		if end < len(lines) && (!blank(lines[end-1]) || !opensAt(lines[end], margin)) {
			continue
		}
		run := lines[start:end]
		for blank(run[len(run)-1]) {
			run = run[:len(run)-1]
		}
		deeper := func(line string) bool { return !blank(line) && len(marginOf(line)) > len(margin) }
		if body := slices.IndexFunc(run, deeper); len(run) > mostComposed && body >= 0 {
			for !deeper(run[len(run)-1]) {
				run = run[:len(run)-1]
			}
			parts = append(parts, partsOf(run[body:], first+start+body, depth+1)...)
		} else if len(run) <= mostComposed && !slices.ContainsFunc(run, func(line string) bool { return !blank(line) && !strings.HasPrefix(line, margin) }) {
			parts = append(parts, part{first + start, run, margin})
		}
		start = end
	}
	return parts
}

func opensAt(line, margin string) bool {
	return !blank(line) && marginOf(line) == margin && !strings.ContainsAny(line[len(margin):][:1], "})]")
}
