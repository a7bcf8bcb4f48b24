package review

import (
	"fmt"
	"slices"
	"strings"

	"localagent/core/agent/window"
	"localagent/core/diff"
	"localagent/core/text"
)

const (
	// surroundingLines are shown on each side of a hunk, beyond its own three.
	surroundingLines = 12
	longestLine      = 500
)

// line is one line of a file as the model is shown it.
type line struct {
	path string
	// number counts in the new file. A removed line has that of the line that follows it, and a deleted file its old ones.
	number int
	mark   byte
	code   string
	// inDiff is false for the lines around a hunk.
	inDiff bool
}

// linesOf lists a file's hunks, each with the unchanged lines around it.
func linesOf(file diff.File, content string) (lines []line) {
	all, next := diff.Lines(content), 1
	unchanged := func(from, to int) {
		for next = max(next, from); next <= min(to, len(all)); next++ {
			lines = append(lines, line{file.Path, next, ' ', strings.TrimRight(all[next-1], "\r\n"), false})
		}
	}
	for i, hunk := range file.Hunks {
		unchanged(hunk.NewStart-surroundingLines, hunk.NewStart-1)
		next = max(hunk.NewStart, 1)
		last := max(hunk.NewStart+hunk.NewLines-1, 1)
		if file.Status == diff.Deleted {
			last = hunk.OldLines
		}
		for _, written := range hunk.Lines {
			if written[0] == '\\' {
				continue
			}
			lines = append(lines, line{file.Path, min(next, last), written[0], strings.TrimRight(written[1:], "\r"), true})
			if written[0] != '-' || file.Status == diff.Deleted {
				next++
			}
		}
		end := next + surroundingLines - 1
		if i+1 < len(file.Hunks) {
			end = min(end, file.Hunks[i+1].NewStart-1)
		}
		unchanged(next, end)
	}
	return lines
}

// render writes as many lines as fit in so many tokens, and at least one. It ends between two files where it can.
func render(lines []line, tokens int) (listing string, taken int) {
	var rows []string
	lastFile := 0
	for i, l := range lines {
		row := fmt.Sprintf("%d %c %s\n", l.number, l.mark, text.Head(l.code, longestLine))
		switch {
		case i == 0 || l.path != lines[i-1].path:
			row, lastFile = "\nFile "+text.EscapeLine(l.path)+"\n"+row, i
		case l.number > lines[i-1].number+1:
			row = "...\n" + row
		}
		tokens -= window.Tokens(row)
		if tokens < 0 && i > 0 {
			if lastFile > 0 {
				rows = rows[:lastFile]
			}
			break
		}
		rows = append(rows, row)
	}
	return strings.TrimSpace(strings.Join(rows, "")), len(rows)
}

// place finds the line of the diff that a finding means. Models count badly and copy well, so the quoted code counts before the number.
func place(lines []line, f Finding) (line, bool) {
	path := strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(f.Path), `\`, "/"), "./")
	quoted, _, _ := strings.Cut(strings.TrimSpace(f.Code), "\n")
	quoted = text.OneLine(quoted)
	var byCode, byNumber []line
	for _, l := range lines {
		if l.path != path && l.path != f.Path {
			continue
		}
		code := text.OneLine(l.code)
		// A model may copy the number and the mark too.
		asListed := text.OneLine(fmt.Sprintf("%d %c %s", l.number, l.mark, code))
		if quoted != "" && (strings.Contains(code, quoted) || code != "" && strings.HasSuffix(asListed, quoted)) {
			byCode = append(byCode, l)
		}
		if l.number == f.Line {
			byNumber = append(byNumber, l)
		}
	}
	if len(byCode) > 0 {
		distance := func(l line) int { return max(l.number-f.Line, f.Line-l.number) }
		nearest := slices.MinFunc(byCode, func(a, b line) int { return distance(a) - distance(b) })
		return nearest, nearest.inDiff
	}
	if len(byNumber) == 0 {
		return line{}, false
	}
	// Removed lines share their number with the one that follows them, which comes last.
	found := byNumber[len(byNumber)-1]
	return found, found.inDiff
}
