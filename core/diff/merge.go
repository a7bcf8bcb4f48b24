package diff

import (
	"fmt"
	"strings"
)

// A Conflict is a stretch of lines that both sides changed, differently.
type Conflict struct {
	// Line is where it starts in ours, counted from 1.
	Line   int    `json:"line"`
	Base   string `json:"base"`
	Ours   string `json:"ours"`
	Theirs string `json:"theirs"`
}

// String is Show with plain labels.
func (c Conflict) String() string { return c.Show("ours", "base", "theirs") }

// Show lays out the three versions between Git's markers, with these labels.
// The result is the files' own text: escape it before printing.
func (c Conflict) Show(ours, base, theirs string) string {
	ended := func(lines string) string {
		if lines != "" && !strings.HasSuffix(lines, "\n") {
			lines += "\n"
		}
		return strings.ReplaceAll(lines, "\r\n", "\n")
	}
	return fmt.Sprintf("<<<<<<< %s, line %d\n%s||||||| %s\n%s=======\n%s>>>>>>> %s\n",
		ours, c.Line, ended(c.Ours), base, ended(c.Base), ended(c.Theirs), theirs)
}

// Merge makes both the changes from base to ours and those from base to theirs.
// Changes that overlap or touch conflict, unless they are the same or merely
// replace neighbouring lines one for one. At a conflict, merged keeps ours.
func Merge(base, ours, theirs string) (merged string, conflicts []Conflict) {
	if base == ours {
		return theirs, nil
	}
	if base == theirs || ours == theirs {
		return ours, nil
	}
	lines := Lines(base)
	us, them := newSide(lines, ours), newSide(lines, theirs)
	var out strings.Builder
	copied := 0
	for len(us.pending)+len(them.pending) > 0 {
		first := us
		if len(us.pending) == 0 || (len(them.pending) > 0 && them.pending[0].OldStart < us.pending[0].OldStart) {
			first = them
		}
		start := first.pending[0].OldStart
		ourStart, theirStart := start+us.shift, start+them.shift
		r := region{end: start}
		for grown := true; grown; {
			grown = first.extend(&r) || us.extend(&r) || them.extend(&r)
		}
		c := Conflict{
			Line:   ourStart + 1,
			Base:   strings.Join(lines[start:r.end], ""),
			Ours:   strings.Join(us.lines[ourStart:r.end+us.shift], ""),
			Theirs: strings.Join(them.lines[theirStart:r.end+them.shift], ""),
		}
		out.WriteString(strings.Join(lines[copied:start], ""))
		copied = r.end
		if c.Ours == c.Base {
			out.WriteString(c.Theirs)
			continue
		}
		out.WriteString(c.Ours)
		if c.Theirs != c.Base && c.Theirs != c.Ours {
			conflicts = append(conflicts, c)
		}
	}
	out.WriteString(strings.Join(lines[copied:], ""))
	return out.String(), conflicts
}

// A region is a stretch of base whose changes must be judged together.
type region struct {
	end int
	// oneForOne is true when the region has changes, and none of them adds or removes lines.
	oneForOne, started bool
}

type side struct {
	lines   []string
	pending []Change
	// shift turns a line number of base into one of this side.
	shift int
}

func newSide(base []string, version string) *side {
	lines := Lines(version)
	return &side{lines: lines, pending: Changes(base, lines)}
}

// extend takes the side's next change into r, if it belongs there.
func (s *side) extend(r *region) bool {
	if len(s.pending) == 0 {
		return false
	}
	c := s.pending[0]
	oneForOne := c.OldEnd-c.OldStart == c.NewEnd-c.NewStart
	if c.OldStart > r.end || (c.OldStart == r.end && r.oneForOne && oneForOne) {
		return false
	}
	r.end = max(r.end, c.OldEnd)
	r.oneForOne, r.started = oneForOne && (r.oneForOne || !r.started), true
	s.pending, s.shift = s.pending[1:], c.NewEnd-c.OldEnd
	return true
}
