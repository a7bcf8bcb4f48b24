package main

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"localagent/core/rank"
)

// budget is how many bytes of attached files count.
const budget = 8000

type line struct {
	path   string
	number int
}

// shown is the lines of a project that a model gets.
type shown map[line]bool

// holds counts the places whose every line is shown.
func (s shown) holds(places []place) (count int) {
	for _, p := range places {
		whole := true
		for number := p.First; number <= p.Last; number++ {
			whole = whole && s[line{p.Path, number}]
		}
		if whole {
			count++
		}
	}
	return count
}

var (
	fileHeader = regexp.MustCompile(`(?m)^(?:File|Part of) (.+?)(?:, lines (\d+)-\d+)?:\n`)
	numbered   = regexp.MustCompile(`^(\d+)\|`)
)

// shownIn reads the files that are attached to a task, up to the budget. Headings and line numbers
// count against it. Text without numbers is looked up in its file, and no heading is taken on trust.
func shownIn(message string, linesOf func(path string) []string) shown {
	found := shown{}
	start := fileHeader.FindStringIndex(message)
	if start == nil {
		return found
	}
	if message = message[start[0]:]; len(message) > budget {
		message = message[:strings.LastIndexByte(message[:budget], '\n')+1]
	}
	bodies := fileHeader.Split(message, -1)[1:]
	for i, header := range fileHeader.FindAllStringSubmatch(message, -1) {
		path := header[1]
		if fence, body, _ := strings.Cut(bodies[i], "\n"); strings.HasPrefix(fence, "```") {
			body, _, _ = strings.Cut(strings.TrimSuffix(body, "\n"), "\n"+fence)
			part := strings.Split(body, "\n")
			// A file may have the same lines twice.
			claimed, _ := strconv.Atoi(header[2])
			for offset, first := 0, indexOf(linesOf(path), part, max(claimed-1, 0)); first >= 0 && offset < len(part); offset++ {
				found[line{path, first + offset + 1}] = true
			}
			continue
		}
		for text := range strings.Lines(bodies[i]) {
			if match := numbered.FindStringSubmatch(text); match != nil {
				number, _ := strconv.Atoi(match[1])
				found[line{path, number}] = true
			}
		}
	}
	return found
}

// indexOf finds lines whatever their indentation. A line with a masked secret matches any.
func indexOf(lines, part []string, from int) int {
	alike := func(a, b string) bool {
		return strings.Contains(b, "[secret:") || strings.TrimSpace(strings.TrimPrefix(a, "\ufeff")) == strings.TrimSpace(b)
	}
	for i := from; i+len(part) <= len(lines); i++ {
		if slices.EqualFunc(lines[i:i+len(part)], part, alike) {
			return i
		}
	}
	return -1
}

// plainBM25 is the baseline: the best chunks of 30 lines that fit the budget, with no headings. It has
// the product's stemmer, and is told which files are source, by the rule that picked the fixes.
func plainBM25(splitter *rank.Splitter, task string, files []string, linesOf func(path string) []string) shown {
	const chunkLines = 30
	type chunk struct {
		place
		bytes, length int
		counts        []float64
		score         float64
	}
	terms := slices.Compact(slices.Sorted(slices.Values(splitter.Query(task))))
	var chunks []chunk
	var all rank.Collection
	having := make([]int, len(terms))
	for _, name := range slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !isSource(name) }) {
		first := 1
		for lines := range slices.Chunk(linesOf(name), chunkLines) {
			text := strings.Join(lines, "\n")
			found := splitter.Document(text)
			c := chunk{place{name, first, first + len(lines) - 1}, len(text) + 1, len(found), make([]float64, len(terms)), 0}
			for _, term := range found {
				if at, wanted := slices.BinarySearch(terms, term); wanted {
					if c.counts[at]++; c.counts[at] == 1 {
						having[at]++
					}
				}
			}
			all.Add(c.length)
			chunks, first = append(chunks, c), first+chunkLines
		}
	}
	for i, c := range chunks {
		for at, count := range c.counts {
			chunks[i].score += all.Score(all.Rarity(having[at]), count, c.length)
		}
	}
	slices.SortStableFunc(chunks, func(a, b chunk) int { return cmp.Compare(b.score, a.score) })
	found, room := shown{}, budget
	for _, c := range chunks {
		if c.score > 0 && c.bytes <= room {
			room -= c.bytes
			for number := c.First; number <= c.Last; number++ {
				found[line{c.Path, number}] = true
			}
		}
	}
	return found
}
