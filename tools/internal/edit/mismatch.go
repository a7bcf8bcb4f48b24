package edit

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/text"
)

const (
	// These keep a refusal small enough for a small model's window.
	shownLines = 12
	shownWidth = 200
	// probeLines is how many lines of old vote on where it was meant to be.
	probeLines = 32
)

func ambiguous(content string, starts []int) error {
	var lines []string
	for _, start := range starts[:min(len(starts), maxMatches)] {
		lines = append(lines, strconv.Itoa(lineAt(content, min(start, len(content)))))
	}
	count, where := strconv.Itoa(len(starts)), "line"
	lines = slices.Compact(lines)
	if len(lines) > 1 {
		where = "lines"
	}
	if len(starts) > maxMatches {
		count, where = "more than "+strconv.Itoa(maxMatches), "first at "+where
	} else {
		where = "at " + where
	}
	return fault.New(fault.NoMatch, "The old text occurs %s times, %s %s.", count, where, strings.Join(lines, ", ")).
		WithHint("Add the lines around the one that you mean, to both old and new, so that it occurs once.")
}

func notFound(content string, r request) error {
	message := "The old text is not in the file."
	if at := strings.Index(content, r.old); at >= 0 && (splitsWord(content, at) || splitsWord(content, at+len(r.old))) {
		message = fmt.Sprintf("The old text is only part of a longer word or number, at line %d.", lineAt(content, at))
	}
	if wanted := strings.TrimSpace(r.replacement); len(wanted) >= 8 && !strings.Contains(r.old, wanted) {
		if at := strings.Index(content, wanted); at >= 0 {
			message += fmt.Sprintf(" The new text is already at line %d.", lineAt(content, at))
		}
	}
	lines, sent := diff.Lines(content), diff.Lines(strings.Trim(r.old, "\n"))
	start, ok := nearest(lines, sent)
	if !ok {
		return fault.New(fault.NoMatch, "%s", message).WithHint("Read the file, then copy the lines to change exactly into old.")
	}
	// In a long stretch, what matters is where it starts to differ.
	same := 0
	for same < len(sent) && start+same < len(lines) && strings.TrimSpace(sent[same]) == strings.TrimSpace(lines[start+same]) {
		same++
	}
	if same < len(sent) && start+same < len(lines) {
		message += oddCharacter(start+same+1, lines[start+same], sent[same])
	}
	first, end := max(0, start-1), min(len(lines), start+len(sent)+1)
	if end-first > shownLines && same < len(sent) {
		first = max(first, min(start+same-2, end-shownLines))
	}
	message += " The nearest lines are:"
	for i := first; i < min(end, first+shownLines); i++ {
		message += fmt.Sprintf("\n%d|", i+1)
		if line := strings.TrimSuffix(lines[i], "\n"); line != "" {
			message += " " + clip(line)
		}
	}
	return fault.New(fault.NoMatch, "%s", message).
		WithHint("Send the edit again, with old copied exactly from these lines, without their numbers.")
}

func clip(line string) string {
	if len(line) <= shownWidth {
		return line
	}
	return text.Head(line, shownWidth) + " [line cut]"
}

// nearest finds where the sent lines most resemble the file's, by the pairs of
// neighbouring bytes that they share. It reads the file once.
func nearest(lines, sent []string) (start int, ok bool) {
	sent = sent[:min(len(sent), probeLines)]
	// Bit j of holders[pair] says that sent[j] has the pair.
	holders, lastSeen := make([]uint32, 1<<16), make([]int32, 1<<16)
	var visit int32
	distinctPairs := func(line string, each func(pair int)) (count int) {
		line = strings.ToLower(strings.TrimSpace(line))
		visit++
		for i := 1; i < len(line); i++ {
			if pair := int(line[i-1])<<8 | int(line[i]); lastSeen[pair] != visit {
				lastSeen[pair] = visit
				each(pair)
				count++
			}
		}
		return count
	}
	var sizes [probeLines]int
	for j, line := range sent {
		sizes[j] = distinctPairs(line, func(pair int) { holders[pair] |= 1 << j })
	}
	votes := make([]float64, len(lines)+1)
	for i, line := range lines {
		var shared [probeLines]int
		size := distinctPairs(line, func(pair int) {
			for set := holders[pair]; set != 0; set &= set - 1 {
				shared[bits.TrailingZeros32(set)]++
			}
		})
		for j := range sent {
			if shared[j]*3 > sizes[j] {
				likeness := 2 * float64(shared[j]) / float64(size+sizes[j])
				votes[max(0, i-j)] += likeness * likeness * float64(min(sizes[j], 30))
			}
		}
	}
	best := slices.Max(votes)
	return slices.Index(votes, best), best > 0
}
