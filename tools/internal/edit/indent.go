package edit

import (
	"slices"
	"strings"
)

// A shift converts the indents that were sent to the file's. Every line gains or loses the same number
// of columns, at one tab width.
type shift struct {
	tabWidth, columns int
}

// fitShift finds the shift between two versions of the same lines, trying
// likelyWidth first. Text that starts inside a line has no first indent to judge.
func fitShift(sent, actual []string, withFirst bool, likelyWidth int) (shift, bool) {
widths:
	for _, width := range []int{likelyWidth, 4, 2, 8, 3} {
		if width == 0 {
			continue
		}
		s, seen := shift{tabWidth: width}, false
		for i, line := range actual {
			if (i == 0 && !withFirst) || isBlank(line) {
				continue
			}
			by := s.column(line) - s.column(sent[i])
			if seen && by != s.columns {
				continue widths
			}
			s.columns, seen = by, true
		}
		return s, true
	}
	return shift{}, false
}

func (s shift) column(line string) (column int) {
	for _, b := range []byte(indentOf(line)) {
		column++
		if b == '\t' {
			column += (s.tabWidth - column%s.tabWidth) % s.tabWidth
		}
	}
	return column
}

// reindent shifts the wanted lines by the same amount as the actual lines differ from the sent ones.
// The actual lines begin at offset start of content.
func reindent(content string, start int, sent, actual, wanted []string) []string {
	style := actual
	if !slices.ContainsFunc(style, func(line string) bool { return indentOf(line) != "" && !isBlank(line) }) {
		style = slices.Collect(strings.Lines(content))
	}
	// Whichever side uses spaces shows how wide a tab is meant to be.
	tabs, likelyWidth := mostlyTabs(style), commonStep(slices.Concat(sent, wanted))
	if !tabs {
		likelyWidth = commonStep(slices.Collect(strings.Lines(content)))
	}
	s, withFirst := fitShift(sent, actual, true, likelyWidth)
	withFirst = withFirst && (start == 0 || content[start-1] == '\n')
	if !withFirst {
		s, _ = fitShift(sent, actual, false, likelyWidth)
	}
	// An indent that the match already has is copied, however it mixes its space.
	known := map[int]string{}
	for i, line := range actual {
		if (i > 0 || withFirst) && !isBlank(line) {
			known[s.column(line)] = indentOf(line)
		}
	}
	moved := slices.Clone(wanted)
	for i, line := range wanted {
		if (i == 0 && !withFirst) || (isBlank(line) && indentOf(line) == "") {
			continue
		}
		column := max(0, s.column(line)+s.columns)
		indent, ok := known[column]
		if !ok && tabs {
			indent = strings.Repeat("\t", column/s.tabWidth) + strings.Repeat(" ", column%s.tabWidth)
		} else if !ok {
			indent = strings.Repeat(" ", column)
		}
		moved[i] = indent + line[len(indentOf(line)):]
	}
	return moved
}

func mostlyTabs(lines []string) bool {
	lead := 0
	for _, line := range lines {
		switch {
		case isBlank(line):
		case line[0] == '\t':
			lead++
		case strings.HasPrefix(line, "  "):
			lead--
		}
	}
	return lead > 0
}

// commonStep is the usual number of spaces in one level of indent, or 0.
func commonStep(lines []string) int {
	var counts [9]int
	previous := -1
	for _, line := range lines {
		indent := indentOf(line)
		if isBlank(line) || strings.Contains(indent, "\t") {
			continue
		}
		// A step of one is the star of a block comment.
		if step := max(len(indent)-previous, previous-len(indent)); previous >= 0 && step > 1 && step < len(counts) {
			counts[step]++
		}
		previous = len(indent)
	}
	return slices.Index(counts[:], slices.Max(counts[:]))
}
