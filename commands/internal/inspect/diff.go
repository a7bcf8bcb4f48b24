package inspect

import (
	"strings"
	"unicode"

	"localagent/core/diff"
	"localagent/core/text"
)

// A view stops drawing diffs at maxDiffRows, and a line at maxLineLength characters.
const (
	maxDiffRows   = 5000
	maxLineLength = 2000
)

func (l *renderer) diffs(change string, files []diff.File) (cards []*node) {
	for _, file := range files {
		name := file.Path
		if file.OldPath != "" {
			name = file.OldPath + " → " + name
		}
		head := el("div.file", el("code", name), lineCounts(file.Added, file.Removed), elementIfText("span.dim", file.Note))
		if file.Status != diff.Modified {
			head.Add(el("span.badge.plain", file.Status))
		}
		if file.Hunks == nil && file.Added+file.Removed > 0 && !file.Binary {
			head.Add(el("span.dim", "only masked text changed"))
		}
		if file.Binary && len(file.Hunks) == 0 {
			head.Add(el("span.dim", "binary, so not shown"))
		}
		card, cut := el("section.card.diff", head), false
		if file.Status == diff.Added || file.Status == diff.Deleted {
			card = el("section.card.diff.single", head)
		}
		for _, hunk := range file.Hunks {
			cut = l.diffRows >= maxDiffRows
			if !cut {
				card.Add(el("div.hunk", hunk.Header()), l.sideBySide(hunk))
				cut = l.diffRows >= maxDiffRows
			}
		}
		if cut {
			card.Add(el("p.hunk", "The page has no room for more. See all of it with: localagent change show "+change))
		}
		cards = append(cards, card)
	}
	return cards
}

// sideBySide gives each side a row of the grid for each line. Removed lines come
// before added ones, which is their order in a narrow window and to a screen reader.
func (l *renderer) sideBySide(hunk diff.Hunk) (blocks []*node) {
	oldNumber, newNumber := hunk.OldStart, hunk.NewStart
	line := func(selector string, number *int, content ...any) *node {
		*number++
		return el(selector, el("span.at", *number-1), el("span.text", content...))
	}
	for lines := hunk.Lines; len(lines) > 0 && l.diffRows < maxDiffRows; {
		if lines[0][0] == ' ' {
			words := l.diffLine(lines[0])
			blocks = append(blocks, el("div.sides", line("div.old", &oldNumber, words), line("div.new.again", &newNumber, words)))
			lines, l.diffRows = lines[1:], l.diffRows+1
			continue
		}
		var removed, added []string
		var last *[]string
		for ; len(lines) > 0 && lines[0][0] != ' '; lines = lines[1:] {
			switch lines[0][0] {
			case '-':
				last = &removed
			case '+':
				last = &added
			default:
				if last != nil {
					(*last)[len(*last)-1] += " ⊘ no final newline"
				}
				continue
			}
			*last = append(*last, l.diffLine(lines[0]))
		}
		room := maxDiffRows - l.diffRows
		removed, added = removed[:min(len(removed), room)], added[:min(len(added), room)]
		block := el("div.sides")
		for i, words := range removed {
			block.Add(line("del.old", &oldNumber, highlightChanges(words, mostSimilarLine(words, added, i))...))
		}
		for i, words := range added {
			block.Add(line("ins.new", &newNumber, highlightChanges(words, mostSimilarLine(words, removed, i))...))
		}
		blocks, l.diffRows = append(blocks, block), l.diffRows+max(len(removed), len(added))
	}
	return blocks
}

// diffLine is a line without its sign. It is cleaned first, since half a path or a key is no longer recognised.
func (l *renderer) diffLine(line string) string {
	if l.wholeLines {
		return l.clean(line[1:])
	}
	return text.Shorten(l.clean(line[1:]), maxLineLength, "…")
}

// mostSimilarLine is the line near place i of the other side that starts most like this one.
func mostSimilarLine(line string, others []string, i int) (likest string) {
	const near = 4
	most, words := -1, strings.TrimSpace(line)
	for j := max(i-near, 0); j <= i+near && j < len(others); j++ {
		other, same := strings.TrimSpace(others[j]), 0
		for same < len(words) && same < len(other) && words[same] == other[same] {
			same++
		}
		// Prefer the line directly opposite on a tie, or when no line has much in common.
		if j == i && same >= most || same > most && 2*same >= min(len(words), len(other), 24) && same > 0 {
			likest, most = others[j], same
		}
	}
	return likest
}

// highlightChanges highlights the whole words in which a line differs from its counterpart.
func highlightChanges(line, counterpart string) []any {
	own, other := []rune(line), []rune(counterpart)
	start, end, shorter := 0, 0, min(len(own), len(other))
	for start < shorter && own[start] == other[start] {
		start++
	}
	for end < shorter-start && own[len(own)-1-end] == other[len(other)-1-end] {
		end++
	}
	inWord := func(text []rune, at int) bool {
		return at >= 0 && at < len(text) && (unicode.IsLetter(text[at]) || unicode.IsDigit(text[at]))
	}
	for inWord(own, start-1) && (inWord(own, start) || inWord(other, start)) {
		start--
	}
	for inWord(own, len(own)-end) && (inWord(own, len(own)-end-1) || inWord(other, len(other)-end-1)) {
		end--
	}
	before, middle, after := string(own[:start]), string(own[start:len(own)-end]), string(own[len(own)-end:])
	// Half a placeholder looks like a credential, and would be masked again.
	if middle == "" || strings.TrimSpace(before+after) == "" || strings.Contains(line, "[secret:") {
		return []any{line}
	}
	return []any{before, el("mark", middle), after}
}
