// Package diff compares and merges text by lines. It does no I/O, and knows
// nothing of encodings: a CR is just part of its line.
package diff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactEdits is how many edits the library searches through before it gives up
// and reports the middle of its input as replaced.
const exactEdits = 100

// A Change replaces lines OldStart up to OldEnd, counted from 0, by lines
// NewStart up to NewEnd of the new text.
type Change struct {
	OldStart, OldEnd, NewStart, NewEnd int
}

func (c Change) size() int { return c.OldEnd - c.OldStart + c.NewEnd - c.NewStart }

func (c Change) oneSided() bool { return c.OldStart == c.OldEnd || c.NewStart == c.NewEnd }

// Lines splits s into lines that keep their \n.
func Lines(s string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(s, "\n")+1), strings.Lines(s))
}

// Changes lists, in order, what turns the lines before into the lines after.
// A short list is the shortest possible; a long one is found in n log n time.
func Changes(before, after []string) []Change {
	whole := trim(before, after, Change{OldEnd: len(before), NewEnd: len(after)})
	if whole.size() == 0 {
		return nil
	}
	c := number(before, after, whole)
	changes := c.search(whole)
	if cost(changes) > exactEdits {
		anchored, anchors := c.betweenAnchors(whole)
		changes = cheaper(changes, anchored)
		// A few unique lines that moved would drag repetitive text with them.
		if anchors > 0 && anchors*8 < whole.size() {
			changes = cheaper(changes, c.diffFromEnds(whole))
		}
	}
	return slideDown(before, after, changes)
}

func trim[T comparable](before, after []T, c Change) Change {
	for !c.oneSided() && before[c.OldStart] == after[c.NewStart] {
		c.OldStart, c.NewStart = c.OldStart+1, c.NewStart+1
	}
	for !c.oneSided() && before[c.OldEnd-1] == after[c.NewEnd-1] {
		c.OldEnd, c.NewEnd = c.OldEnd-1, c.NewEnd-1
	}
	return c
}

// A comparison holds a number for each line, equal where the lines are equal.
type comparison struct {
	before, after []rune
	distinct      int
}

func number(before, after []string, within Change) comparison {
	numbers := make(map[string]rune, within.OldEnd-within.OldStart)
	convert := func(lines []string, start, end int) []rune {
		converted := make([]rune, end)
		for i := start; i < end; i++ {
			n, known := numbers[lines[i]]
			if !known {
				n = rune(len(numbers))
				numbers[lines[i]] = n
			}
			converted[i] = n
		}
		return converted
	}
	c := comparison{before: convert(before, within.OldStart, within.OldEnd), after: convert(after, within.NewStart, within.NewEnd)}
	c.distinct = len(numbers)
	return c
}

func (c comparison) search(within Change) []Change {
	within = trim(c.before, c.after, within)
	if within.size() == 0 {
		return nil
	}
	if within.oneSided() || within.size() == 2 {
		return []Change{within}
	}
	var changes []Change
	for _, d := range lcs.DiffRunes(c.before[within.OldStart:within.OldEnd], c.after[within.NewStart:within.NewEnd]) {
		changes = append(changes,
			Change{within.OldStart + d.Start, within.OldStart + d.End, within.NewStart + d.ReplStart, within.NewStart + d.ReplEnd})
	}
	return changes
}

// diffFromEnds repeats the search wherever the library gave up, working inwards from both ends. The budget
// keeps the cost linear when each search gains little.
func (c comparison) diffFromEnds(within Change) []Change {
	var done []Change
	budget := 1 + within.size()/(exactEdits/2)
	for pending := []Change{within}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if budget == 0 || next.oneSided() || (next != within && next.size() <= exactEdits/2) {
			done = append(done, next)
			continue
		}
		budget--
		found := c.search(next)
		if total := cost(found); total <= exactEdits/2 || total == next.size() {
			done = append(done, found...)
			continue
		}
		slices.Reverse(found)
		pending = append(pending, found...)
	}
	return done
}

// betweenAnchors pairs the longest ordered run of lines that occur once on each
// side, and compares only what lies between them.
func (c comparison) betweenAnchors(within Change) (changes []Change, anchors int) {
	type tally struct{ before, after, newLine int32 }
	tallies := make([]tally, c.distinct)
	for i := within.OldStart; i < within.OldEnd; i++ {
		tallies[c.before[i]].before++
	}
	for i := within.NewStart; i < within.NewEnd; i++ {
		tallies[c.after[i]].after++
		tallies[c.after[i]].newLine = int32(i)
	}
	partner := func(line int) int { return int(tallies[c.before[line]].newLine) }

	// Going backwards leaves each run linked from its first line to its last.
	var heads []int
	following := make([]int, within.OldEnd)
	for line := within.OldEnd - 1; line >= within.OldStart; line-- {
		if t := tallies[c.before[line]]; t.before != 1 || t.after != 1 {
			continue
		}
		length := sort.Search(len(heads), func(i int) bool { return partner(heads[i]) < partner(line) })
		if length > 0 {
			following[line] = heads[length-1]
		}
		if length == len(heads) {
			heads = append(heads, line)
		}
		heads[length] = line
	}
	gap := within
	anchors = len(heads)
	if anchors > 0 {
		line := heads[anchors-1]
		for range anchors {
			gap.OldEnd, gap.NewEnd = line, partner(line)
			if gap.size() > 0 {
				changes = append(changes, c.diffFromEnds(gap)...)
			}
			gap = Change{line + 1, within.OldEnd, partner(line) + 1, within.NewEnd}
			line = following[line]
		}
	}
	return append(changes, c.diffFromEnds(gap)...), anchors
}

// slideDown moves each insertion and deletion as far down as equal lines allow, and joins changes that
// meet. Merging needs the same edit always to have the same form.
func slideDown(before, after []string, changes []Change) []Change {
	var settled []Change
	for i, c := range changes {
		if c.size() == 0 {
			continue
		}
		if last := len(settled) - 1; last >= 0 && settled[last].OldEnd == c.OldStart {
			c.OldStart, c.NewStart = settled[last].OldStart, settled[last].NewStart
			settled = settled[:last]
		}
		limit := len(before)
		if i+1 < len(changes) {
			limit = changes[i+1].OldStart
		}
		for c.oneSided() && c.OldEnd < limit && before[c.OldStart] == after[c.NewStart] {
			c = Change{c.OldStart + 1, c.OldEnd + 1, c.NewStart + 1, c.NewEnd + 1}
		}
		settled = append(settled, c)
	}
	return settled
}

func cost(changes []Change) (lines int) {
	for _, c := range changes {
		lines += c.size()
	}
	return lines
}

func cheaper(a, b []Change) []Change {
	if cost(b) < cost(a) {
		return b
	}
	return a
}

// Common counts the lines that two texts share at their start, and then at their end.
func Common(a, b []string) (head, tail int) {
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}
