package terminal

import (
	"strings"

	"localagent/commands/internal/highlight"
	"localagent/core/text"
)

// markdown styles a reply as it streams: headings, bold text, code spans and
// fences. Libraries render whole documents, which would hold each word back
// until its paragraph ends. Only lines of code, and marks whose meaning is still open, wait here.
type markdown struct {
	held string
	// started is set once the current line's kind is known.
	started    bool
	fenced     bool
	line       Style
	bold, code bool
	previous   byte
	// language follows the fence's opening mark, and lexer is nil if it is unknown.
	language string
	lexer    *highlight.Lines
}

func (m *markdown) write(w *Writer, chunk string) {
	if !w.colour {
		w.Print(Plain, chunk)
		return
	}
	rest := m.held + chunk
	for m.held = ""; rest != ""; {
		used := m.step(w, rest)
		if used == 0 {
			m.held = rest
			return
		}
		m.previous, rest = rest[used-1], rest[used:]
	}
}

// step shows the start of s and returns its length, or 0 if more must come first.
func (m *markdown) step(w *Writer, s string) int {
	if !m.started {
		marks := len(s) - len(strings.TrimLeft(s, " #`"))
		if marks == len(s) {
			return 0
		}
		lead := s[:marks]
		isFence := strings.HasPrefix(strings.TrimSpace(lead), "```")
		line, _, whole := strings.Cut(s, "\n")
		if (isFence || m.fenced) && !whole && len(line) <= highlight.LongestLine {
			return 0
		}
		m.started, m.line = true, Plain
		switch {
		case isFence:
			m.fenced, m.line = !m.fenced, Dim
			m.language, _, _ = strings.Cut(strings.TrimSpace(line[marks:]), " ")
			m.lexer = highlight.ForLanguage(m.language)
		case m.fenced:
			m.line = Cyan
			if whole && line != "" {
				m.printCode(w, line)
				return len(line)
			}
		case strings.HasSuffix(lead, "# ") && strings.Trim(lead, "# ") == "":
			m.line = Bold
			return marks
		}
	}
	literal := m.line == Dim || m.line == Cyan
	switch {
	case s[0] == '\n':
		w.Print(Plain, "\n")
		m.started, m.bold, m.code = false, false, false
		return 1
	case literal:
	case s[0] == ' ' && w.screen != nil:
		return m.space(w, s)
	case s[0] == '`':
		m.code = !m.code
		return 1
	case m.code:
	case s == "*", s == "**" && !m.bold:
		return 0
	// Bold opens only at the start of a word, so that a**b keeps its stars.
	case strings.HasPrefix(s, "**") && (m.bold || s[2] > ' ' && (m.previous <= ' ' || m.previous == '(')):
		m.bold = !m.bold
		return 2
	}
	length := len(s)
	stops := "\n`* "
	if literal {
		stops = "\n"
	}
	if next := strings.IndexAny(s[1:], stops); next >= 0 {
		length = next + 1
	}
	w.Print(m.style(), s[:length])
	return length
}

// space breaks a line of prose between words, where the terminal would do it within one. It waits for the end of the next word.
func (m *markdown) space(w *Writer, s string) int {
	const longestWord = 60
	end := strings.IndexAny(s[1:], " \n") + 1
	switch {
	case end == 0 && len(s) <= longestWord:
		return 0
	case end > 1 && !m.code && !w.screen.fits(s[:end]):
		w.Print(Plain, "\n")
	default:
		w.Print(Plain, " ")
	}
	return 1
}

func (m *markdown) printCode(w *Writer, line string) {
	switch {
	case m.lexer != nil:
		w.raw(w.paintCode(Plain, m.lexer.Next(text.Escape(line))))
		w.midLine = true
	case m.language == "diff" || m.language == "patch":
		w.Print(diffStyle(line), line)
	default:
		w.Print(Cyan, line)
	}
}

// Markdown writes a whole reply.
func (w *Writer) Markdown(reply string) {
	var m markdown
	w.EndLine()
	m.write(w, strings.TrimRight(reply, "\n")+"\n")
	m.flush(w)
}

func (m *markdown) style() Style {
	switch {
	case m.code:
		return Cyan
	case m.bold:
		return Bold
	}
	return m.line
}

// flush ends a reply.
func (m *markdown) flush(w *Writer) {
	if m.held != "" {
		m.write(w, "\n")
	}
	*m = markdown{}
}
