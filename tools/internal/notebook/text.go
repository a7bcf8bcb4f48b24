package notebook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"localagent/core/fault"
)

const (
	// A cell starts with cellMark, as in the scripts of Jupytext and VS Code.
	cellMark   = "# %%"
	outputMark = "# out:"

	// What a cell printed is there to be glanced at.
	maxOutputLines = 20
	maxOutputLine  = 500
)

// Shown is a file's text as a model gets it: of a notebook its cells, and of any other file the text itself.
func Shown(name, content string) string {
	if !Is(name) {
		return content
	}
	if n := Parse(content); n != nil {
		return n.Text()
	}
	return content
}

// Text has each cell under a line with its kind and number, followed by the start of its outputs.
func (n *Notebook) Text() string {
	var page strings.Builder
	for i, c := range n.cells {
		fmt.Fprintf(&page, "%s [%s] cell %d\n", cellMark, c.kind, i+1)
		if c.source != "" {
			for line := range strings.Lines(c.source + "\n") {
				if isMarked(line) {
					page.WriteByte('\\')
				}
				page.WriteString(line)
			}
		}
		for _, line := range outputLines(c.fields["outputs"].of(n.content)) {
			page.WriteString(strings.TrimRight(outputMark+" "+line, " ") + "\n")
		}
	}
	return page.String()
}

// isMarked is true of a source line that would be read as a mark, or as an escaped one.
func isMarked(line string) bool {
	line = strings.TrimLeft(line, `\`)
	return strings.HasPrefix(line, cellMark) || strings.HasPrefix(line, outputMark)
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`) })

// outputLines leaves out whole lines only, since part of a secret would no longer be masked.
func outputLines(outputs string) (lines []string) {
	var list []struct {
		Text   multiline                  `json:"text"`
		Data   map[string]json.RawMessage `json:"data"`
		Name   string                     `json:"ename"`
		Reason string                     `json:"evalue"`
	}
	_ = json.Unmarshal([]byte(outputs), &list) // an output of another shape is not shown
	left := 0
	for _, output := range list {
		plain := output.Text
		_ = json.Unmarshal(output.Data["text/plain"], &plain)
		switch {
		case output.Name != "":
			plain = multiline(output.Name + ": " + output.Reason)
		case plain == "" && output.Data != nil:
			plain = multiline("[" + strings.Join(slices.Sorted(maps.Keys(output.Data)), ", ") + "]")
		}
		room := maxOutputLines - len(lines)
		if output.Name != "" {
			room = max(room, 1) // an error comes last, and matters most
		}
		for line := range strings.Lines(string(plain)) {
			switch {
			case room <= 0:
				left++
			case len(line) > maxOutputLine:
				lines = append(lines, fmt.Sprintf("[a line of %d bytes]", len(line)))
			default:
				lines = append(lines, strings.Map(printable, colourCode().ReplaceAllString(line, "")))
			}
			room--
		}
	}
	if left > 0 {
		lines = append(lines, fmt.Sprintf("[%d more lines]", left))
	}
	return lines
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// wanted is a cell of an edited text. number is the one that it has there, or 0.
type wanted struct {
	kind, source string
	number       int
}

// parseText also returns the lines of output, which are no part of any cell.
func parseText(text string) (cells []wanted, outputs []string, _ error) {
	var bodies [][]string
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		heading, starts := strings.CutPrefix(line, cellMark)
		switch {
		case starts:
			cells, bodies = append(cells, parseHeading(heading)), append(bodies, nil)
		case strings.HasPrefix(line, outputMark):
			outputs = append(outputs, line)
		case cells == nil && strings.TrimSpace(line) != "":
			return nil, nil, fault.New(fault.Invalid, "This is a notebook, and %.60q would be outside any cell.", line).
				WithHint("Write cells as read_file shows them. Start a new one with the line %s [code] or %[1]s [markdown].", cellMark)
		case cells == nil:
		case isMarked(line):
			bodies[len(bodies)-1] = append(bodies[len(bodies)-1], line[1:])
		default:
			bodies[len(bodies)-1] = append(bodies[len(bodies)-1], line)
		}
	}
	for i := range cells {
		cells[i].source = strings.Join(bodies[i], "\n")
	}
	return cells, outputs, nil
}

func parseHeading(heading string) (w wanted) {
	previous := ""
	endsWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(heading), endsWord) {
		switch {
		case isKind(word):
			w.kind = cmp.Or(w.kind, word)
		case word == "md":
			w.kind = cmp.Or(w.kind, "markdown")
		case previous == "cell":
			w.number, _ = strconv.Atoi(word)
		}
		previous = word
	}
	w.kind = cmp.Or(w.kind, code)
	return w
}
