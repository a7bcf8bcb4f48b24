package editing

import (
	"slices"
	"strings"
)

// spliced puts a reply that holds only what changed into the file, where it would
// otherwise replace all of it. A definition or setting takes the place of the one
// with its name, and the others go at the end. It is only for a task that takes
// nothing away.
func spliced(before, reply string) string {
	old, fresh := blocksOf(before), blocksOf(reply)
	place := func(block string) int {
		return slices.IndexFunc(old, func(other string) bool { return headOf(other) == headOf(block) })
	}
	count := func(blocks []string) int { return len(slices.DeleteFunc(slices.Clone(blocks), blank)) }
	known := slices.ContainsFunc(fresh, func(block string) bool { return !blank(block) && place(block) >= 0 })
	oneLine := !strings.Contains(strings.TrimSpace(reply), "\n")
	whole := count(fresh) > count(old) || count(fresh) == count(old) && (known || oneLine || len(fresh) > 1)
	// With most of the file there, what is missing was left out on purpose.
	if whole || known && 3*count(fresh) > 2*count(old) || count(fresh) == 0 || reply == before {
		return reply
	}
	var added []string
	for _, block := range slices.DeleteFunc(fresh, blank) {
		at := place(block)
		namesake := func(other string) bool { return headOf(other) == headOf(block) }
		switch {
		case headOf(block) == "" || at >= 0 && slices.ContainsFunc(old[at+1:], namesake):
			// Where it belongs would be a guess.
			if !slices.Contains(old, block) {
				return reply
			}
		case at >= 0:
			old[at] = block
		case strings.Contains(block, "\n"):
			added = append(added, "", block)
		default:
			added = append(added, block)
		}
	}
	return strings.Join(append(old, added...), "\n") + "\n"
}

// blocksOf splits text into top-level definitions and single lines.
func blocksOf(text string) (blocks []string) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for start := 0; start < len(lines); {
		end := definitionEnd(lines, start)
		blocks, start = append(blocks, strings.Join(lines[start:end], "\n")), end
	}
	return blocks
}

// headOf is what names a block: its first line up to the arguments or the value.
// An indented one has no name of its own.
func headOf(block string) string {
	line, _, _ := strings.Cut(block, "\n")
	if strings.TrimLeft(line, " \t") != line {
		return ""
	}
	const method = "func ("
	skipped := len(line) - len(strings.TrimPrefix(line, method))
	if at := strings.IndexAny(line[skipped:], "(=:;,{"); at > 0 {
		line = line[:skipped+at]
	}
	return strings.TrimSpace(line)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// DefinitionsIn lists what the top-level blocks of a text define.
func DefinitionsIn(text string) (defined []string) {
	for _, block := range blocksOf(text) {
		if name := (Part{Lines: []string{block}}).Defines(); name != "" {
			defined = append(defined, name)
		}
	}
	return defined
}
