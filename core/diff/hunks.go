package diff

import (
	"fmt"
	"strings"

	"localagent/core/fault"
)

const (
	contextLines = 3
	noNewline    = `\ No newline at end of file`
)

// A Hunk is a group of nearby changes. Its numbers are those of a unified diff:
// lines count from 1, and an empty side names the line before it.
type Hunk struct {
	OldStart int `json:"old_start"`
	OldLines int `json:"old_lines"`
	NewStart int `json:"new_start"`
	NewLines int `json:"new_lines"`
	// Lines have no \n. Each starts with a space, - or +, or with a backslash
	// to say that the line before it has no ending.
	Lines []string `json:"lines"`
}

// Header is the hunk's @@ line.
func (h Hunk) Header() string {
	side := func(start, lines int) string {
		if lines == 1 {
			return fmt.Sprint(start)
		}
		return fmt.Sprintf("%d,%d", start, lines)
	}
	return "@@ -" + side(h.OldStart, h.OldLines) + " +" + side(h.NewStart, h.NewLines) + " @@"
}

// Hunks describes how after differs from before, with three lines of context.
func Hunks(before, after string) []Hunk {
	if before == after {
		return nil
	}
	oldLines, newLines := Lines(before), Lines(after)
	var hunks []Hunk
	for changes := Changes(oldLines, newLines); len(changes) > 0; {
		n := 1
		for n < len(changes) && changes[n].OldStart-changes[n-1].OldEnd <= 2*contextLines {
			n++
		}
		hunks = append(hunks, newHunk(oldLines, newLines, changes[:n]))
		changes = changes[n:]
	}
	return hunks
}

func newHunk(before, after []string, changes []Change) Hunk {
	first, last := changes[0], changes[len(changes)-1]
	lead, tail := min(contextLines, first.OldStart), min(contextLines, len(before)-last.OldEnd)
	h := Hunk{
		OldStart: first.OldStart - lead, OldLines: lead + last.OldEnd - first.OldStart + tail,
		NewStart: first.NewStart - lead, NewLines: lead + last.NewEnd - first.NewStart + tail,
	}
	add := func(sign string, lines []string) {
		for _, line := range lines {
			body, ended := strings.CutSuffix(line, "\n")
			h.Lines = append(h.Lines, sign+body)
			if !ended {
				h.Lines = append(h.Lines, noNewline)
			}
		}
	}
	shown := h.OldStart
	for _, c := range changes {
		add(" ", before[shown:c.OldStart])
		add("-", before[c.OldStart:c.OldEnd])
		add("+", after[c.NewStart:c.NewEnd])
		shown = c.OldEnd
	}
	add(" ", before[shown:shown+tail])
	h.OldStart += min(1, h.OldLines)
	h.NewStart += min(1, h.NewLines)
	return h
}

// Apply makes some or all of the hunks of Hunks(before, after), in their order.
func Apply(before string, hunks []Hunk) (string, error) {
	lines := Lines(before)
	var out strings.Builder
	out.Grow(len(before))
	at := 0
	for n, h := range hunks {
		start := h.OldStart - min(1, h.OldLines)
		if start < at || start > len(lines) {
			return "", hunkMismatch(n, h)
		}
		out.WriteString(strings.Join(lines[at:start], ""))
		at = start
		for i, line := range h.Lines {
			if line == "" || !strings.ContainsAny(line[:1], ` -+\`) {
				return "", hunkMismatch(n, h)
			}
			body := line[1:]
			if i+1 == len(h.Lines) || !strings.HasPrefix(h.Lines[i+1], `\`) {
				body += "\n"
			}
			if line[0] == ' ' || line[0] == '-' {
				if at == len(lines) || lines[at] != body {
					return "", hunkMismatch(n, h)
				}
				at++
			}
			if line[0] == ' ' || line[0] == '+' {
				out.WriteString(body)
			}
		}
	}
	out.WriteString(strings.Join(lines[at:], ""))
	return out.String(), nil
}

func hunkMismatch(index int, h Hunk) error {
	return fault.New(fault.Conflict, "Hunk %d (%s) does not fit the text.", index+1, h.Header()).
		WithHint("Propose the change again from the file as it is now.")
}
