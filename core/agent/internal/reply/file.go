package reply

import (
	"path"
	"slices"
	"strings"
)

// FileIn takes a file's new text from a reply that should hold it in a code block,
// or gives "". Of several blocks, the first that the file's name introduces wins,
// else the first that differs from before. A reply that is not whole was cut off,
// and only its closed blocks count.
func FileIn(reply, path, before string, whole bool) string {
	blocks := blocksIn(reply, before, whole, IsProse(path))
	// Some models leave the fences out, or the first of them.
	if bare, _, fenced := strings.Cut(reply, "```"); len(blocks) == 0 && (whole || fenced) && resembles(bare, before) {
		blocks = []codeBlock{{text: strings.TrimRight(bare, "\n") + "\n"}}
	}
	found := ""
	for _, block := range blocks {
		switch text := withTabs(withoutTitle(block.text, path, before), before); {
		case slices.Equal(filledLines(text), filledLines(before)):
			if found == "" {
				found = before
			}
		case strings.Contains(block.lead, path):
			return text
		case found == "" || found == before:
			found = text
		}
	}
	return found
}

// IsProse reports whether a file is likely to have code blocks of its own.
func IsProse(name string) bool {
	name = strings.ToLower(path.Base(name))
	return strings.HasPrefix(name, "readme") ||
		slices.Contains([]string{".md", ".markdown", ".mdx", ".qmd", ".rmd", ".rst", ".adoc", ".txt"}, path.Ext(name))
}

// IsEmptyBlock reports whether a reply's first code block holds nothing.
func IsEmptyBlock(reply string) bool {
	_, rest, fenced := strings.Cut(reply, "```")
	_, rest, _ = strings.Cut(rest, "\n")
	body, _, _ := strings.Cut(rest, "```")
	return fenced && strings.TrimSpace(body) == ""
}

// codeBlock is fenced text, with the line of prose before it.
type codeBlock struct{ lead, text string }

// blocksIn finds the outermost blocks. With nests, one may hold others whose fences
// are no shorter, as models write them.
func blocksIn(reply, before string, whole, nests bool) (blocks []codeBlock) {
	var lead, fence string
	var indent int
	var within bool
	var body strings.Builder
	finish := func() {
		if text := body.String(); strings.TrimSpace(text) != "" {
			blocks = append(blocks, codeBlock{lead, strings.TrimSuffix(text, "\n") + "\n"})
		}
		body.Reset()
		fence, lead = "", ""
	}
	lines := slices.Collect(strings.Lines(reply))
	for i, line := range lines {
		bare, depth := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " \t"))
		switch marks := len(bare) - len(strings.TrimLeft(bare, "`")); {
		case fence == "" && marks >= 3:
			fence, indent = bare[:marks], depth
		case fence == "":
			if bare != "" {
				lead = bare
			}
		case marks < len(fence), depth >= indent+4, nests && depth >= indent+2:
			body.WriteString(line)
		case within, marks < len(bare), nests && (opensBlock(lines, i, whole) || goesOn(body.String(), lines[i+1:], before)):
			within = !within
			body.WriteString(line)
		default:
			finish()
		}
	}
	// A server that is told to stop at the closing fence keeps it back.
	if whole && !within {
		finish()
	}
	return blocks
}

// opensBlock tells a bare fence that starts a block within Markdown from the one that
// ends the file. Text follows it at once, and a colon leads up to it, or two more bare
// fences come after it, or a blank line stands before it and the reply goes on to a
// fence or was cut off.
func opensBlock(lines []string, at int, whole bool) bool {
	filled := func(i int) bool { return i < len(lines) && strings.TrimSpace(lines[i]) != "" }
	lead := at - 1
	for !filled(lead) {
		lead--
	}
	later := 0
	for i := at + 1; i < len(lines) && later < 2; i++ {
		if strings.TrimSpace(lines[i]) == "```" {
			later++
		}
	}
	setApart := lead < at-1 && (later > 0 || !whole)
	return filled(at+1) && (strings.HasSuffix(strings.TrimSpace(lines[lead]), ":") || later == 2 || setApart)
}

// goesOn reports whether the rest of a reply holds lines of the file that the block
// so far lacks. The fence between them then cannot be the file's end, unless the
// rest starts the file anew.
func goesOn(body string, rest []string, before string) bool {
	old, have, later := filledLines(before), filledLines(body), filledLines(strings.Join(rest, ""))
	if len(old) == 0 || slices.Contains(later, old[0]) {
		return false
	}
	// What stands in the next block may be a quotation of what was taken out.
	next := slices.IndexFunc(later, func(line string) bool { return strings.TrimSpace(line) == "```" })
	if next < 0 || strings.TrimSpace(rest[0]) == "" && strings.HasSuffix(later[max(next-1, 0)], ":") {
		return false
	}
	return slices.ContainsFunc(later[next+1:], func(line string) bool { return slices.Contains(old, line) && !slices.Contains(have, line) })
}

// resembles reports whether text has the first line of a file, and half of its lines.
func resembles(text, file string) bool {
	lines, old := filledLines(text), filledLines(file)
	if len(lines) == 0 || len(old) == 0 || lines[0] != old[0] {
		return false
	}
	kept := slices.DeleteFunc(slices.Clone(old), func(line string) bool { return !slices.Contains(lines, line) })
	return 2*len(kept) >= len(old)
}

// filledLines leaves out the blank lines, which models add and drop unasked.
func filledLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

// withoutTitle drops the file's name, which models like to add as a first line.
func withoutTitle(text, path, before string) string {
	first, rest, _ := strings.Cut(text, "\n")
	name := strings.Trim(strings.TrimPrefix(strings.Trim(first, "#/-;:<!>* \t"), "File"), ": ")
	if name == path && !strings.HasPrefix(before, first+"\n") {
		return strings.TrimLeft(rest, "\n")
	}
	return text
}

// withTabs indents text as a file that has only tabs is indented. Small models write spaces.
func withTabs(text, before string) string {
	if !strings.Contains(before, "\n\t") || strings.Contains(before, "\n  ") {
		return text
	}
	spacesOf := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	lines, step := strings.Split(text, "\n"), 8
	for _, line := range lines {
		if spaces := spacesOf(line); spaces > 1 && spaces < len(line) {
			step = min(step, spaces)
		}
	}
	for i, line := range lines {
		levels := spacesOf(line) / step
		lines[i] = strings.Repeat("\t", levels) + line[levels*step:]
	}
	return strings.Join(lines, "\n")
}
