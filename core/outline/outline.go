// Package outline finds the definitions in a file, with their lines. It parses no language in
// full: it blanks comments and strings, reads how each line starts, and follows brackets and
// indentation to the end. So it also works on code that does not compile. It does no I/O.
package outline

import (
	"slices"
	"strings"
)

// Kind is what a definition defines.
type Kind string

// A method is a Function, a class is a Type, and a heading of Markdown starts a Section.
const (
	Function Kind = "function"
	Type     Kind = "type"
	Value    Kind = "value"
	Section  Kind = "section"
)

// Definition is a named run of lines, which are counted from 1.
type Definition struct {
	Name string
	Kind Kind
	// Parent names the definition that it lies in, or the type that it is a method of.
	Parent string
	// Depth is how many definitions it lies in.
	Depth int
	// Start takes in the comments and attributes above Line, which has the name.
	Start, Line, End int
}

// FullName is the name after its parent's.
func (d Definition) FullName() string {
	if d.Parent == "" || d.Kind == Section {
		return d.Name
	}
	return d.Parent + "." + d.Name
}

// maxDepth bounds the work for a file of nothing but openings.
const maxDepth = 32

// Outline is what is known of a file's structure.
type Outline struct {
	// Definitions are in the order of their lines. One either lies within another or shares no line with it.
	Definitions []Definition
	code        string
}

// Of outlines a file's text, which has LF endings.
func Of(name, text string) Outline {
	switch l := languageOf(name); l {
	case unknown:
		return Outline{code: text}
	case markdown:
		return Outline{sections(text), text}
	default:
		r := reader{language: l, text: text, code: l.stripped(text)}
		r.splitLines()
		return Outline{r.definitions(), r.code}
	}
}

// InTests reports whether a line lies in a module of tests, as Rust keeps them in its source files.
func (o Outline) InTests(line int) bool {
	return slices.ContainsFunc(o.Definitions, func(d Definition) bool {
		return (d.Name == "tests" || d.Name == "test") && d.Kind != Function && d.Kind != Section && d.Start <= line && line <= d.End
	})
}

// InComment reports whether the word at an offset is in a comment.
func (o Outline) InComment(offset int) bool { return o.code[offset] == ' ' }

// InString reports whether the word at an offset is in a string.
func (o Outline) InString(offset int) bool { return o.code[offset] == inString }

type line struct {
	// start is the offset of the first byte of code, and end is past the last. They are equal if there is no code.
	start, end int
	indent     int
	// depth is how many brackets are open where the line starts.
	depth     int
	isComment bool
}

type reader struct {
	language   language
	text, code string
	lines      []line
	// balanced is false if the brackets cannot be trusted, as when each side of an #if opens one.
	balanced bool
}

func (r *reader) splitLines() {
	r.lines, r.balanced = make([]line, 0, strings.Count(r.code, "\n")+1), true
	offset, depth := 0, 0
	for code := range strings.Lines(r.code) {
		bare := skipIndent(code)
		l := line{start: offset + len(code) - len(bare), indent: len(code) - len(bare), depth: depth}
		for l.end = l.start + len(bare); l.end > l.start && isSpace(r.code[l.end-1]); {
			l.end--
		}
		l.isComment = bare == "" && strings.TrimSpace(r.text[offset:offset+len(code)]) != ""
		for at := range len(bare) {
			switch bare[at] {
			case '(', '[', '{':
				depth++
			case ')', ']', '}':
				depth--
			}
		}
		r.lines, offset, r.balanced = append(r.lines, l), offset+len(code), r.balanced && depth >= 0
	}
	r.balanced = r.balanced && depth == 0
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func skipIndent(code string) string {
	for code != "" && isSpace(code[0]) {
		code = code[1:]
	}
	return code
}

func (r *reader) codeOf(l line) string { return r.code[l.start:l.end] }

func (r *reader) definitions() (found []Definition) {
	// open has the positions in found of the definitions that have not ended.
	var open []int
	// taken is the last line of those that have.
	taken := 0
	for i, l := range r.lines {
		if l.start == l.end {
			continue
		}
		for len(open) > 0 && !r.continues(found[open[len(open)-1]], l) {
			taken, open = max(taken, found[open[len(open)-1]].End), open[:len(open)-1]
		}
		var parent Definition
		for _, at := range open {
			found[at].End = i + 1
			parent = found[at]
		}
		if r.code[l.start] == inString || len(open) == maxDepth {
			continue
		}
		d := r.language.head(r.code[l.start:], parent.Kind)
		if d.Name == "" || d.Kind == Value && l.indent > 0 {
			continue
		}
		if d.Parent == "" {
			d.Parent = parent.Name
		}
		d.Depth, d.Start, d.Line, d.End = len(open), i+1, i+1, i+1
		for d.Start-1 > max(taken, parent.Line) && r.leadsIn(r.lines[d.Start-2]) {
			d.Start--
		}
		found, open = append(found, d), append(open, len(found))
	}
	return found
}

// continues reports whether the next line of code belongs to a definition.
func (r *reader) continues(d Definition, next line) bool {
	first, code := r.lines[d.Line-1], r.codeOf(next)
	last := r.code[r.lines[d.End-1].end-1]
	switch {
	case code[0] == inString, r.balanced && next.depth > first.depth:
		return true
	case r.balanced && (next.depth < first.depth || r.language != python && r.language != ruby && (last == '}' || last == ';')):
		return false
	case r.language == cFamily && code[0] == '#':
		return !r.balanced && d.Kind != Value && last != '}' && last != ';'
	case next.indent != first.indent:
		return next.indent > first.indent
	}
	closes := !r.balanced && startsWith(code, "}", ")", "]") || r.language == ruby && code == "end"
	return closes || code[0] == '{' && r.language != python || r.language == rust && startsWith(code, "where")
}

// leadsIn reports whether a line belongs to the definition right below it.
func (r *reader) leadsIn(l line) bool {
	code := r.codeOf(l)
	if code == "" {
		return l.isComment
	}
	// C may have a function's type on a line of its own.
	isType := r.language == cFamily && !strings.ContainsAny(code, "#;{}():,=")
	return isType || startsWith(code, "@", "#[") || r.language == cSharp && code[0] == '[' ||
		r.language == cFamily && startsWith(code, "template")
}

// sections gives each heading the lines up to the next of its level or above.
func sections(text string) (found []Definition) {
	var open, levels []int
	number, fenced := 0, false
	for line := range strings.Lines(text) {
		number++
		fenced = fenced != startsWith(strings.TrimSpace(line), "```", "~~~")
		title := strings.TrimLeft(line, "#")
		level := len(line) - len(title)
		if name := strings.TrimSpace(title); !fenced && level > 0 && level <= 6 && strings.HasPrefix(title, " ") && name != "" {
			for len(open) > 0 && levels[len(open)-1] >= level {
				open, levels = open[:len(open)-1], levels[:len(open)-1]
			}
			d := Definition{Name: name, Kind: Section, Depth: len(open), Start: number, Line: number}
			if len(open) > 0 {
				d.Parent = found[open[len(open)-1]].Name
			}
			found, open, levels = append(found, d), append(open, len(found)), append(levels, level)
		}
		if strings.TrimSpace(line) != "" {
			for _, at := range open {
				found[at].End = number
			}
		}
	}
	return found
}
