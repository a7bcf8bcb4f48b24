package editing

import (
	"strings"

	"localagent/core/agent/toolset"
)

// longestDefinition is the most lines that a model is offered to quote at once.
const longestDefinition = 20

// Passages lists what an edit could quote from a file without ambiguity: single
// lines, and short definitions. A definition's first line is offered only with
// the rest of it, since a small model that begins there means the whole.
func Passages(content string) (found []string) {
	lines := strings.Split(content, "\n")
	if len(lines) > 4*toolset.MostChoices {
		return nil
	}
	for i, line := range lines {
		if end := definitionEnd(lines, i); end-i <= longestDefinition {
			line = strings.Join(lines[i:end], "\n")
		}
		line = strings.TrimSpace(line)
		if line != "" && strings.Count(content, line) == 1 {
			found = append(found, line)
		}
	}
	return found
}

// definitionEnd is the line after the indented body, and any closing bracket,
// of a line that is not indented itself.
func definitionEnd(lines []string, start int) int {
	indented := func(line string) bool { return strings.TrimLeft(line, " \t") != line }
	end := start + 1
	if lines[start] == "" || indented(lines[start]) {
		return end
	}
	for next := end; next < len(lines); next++ {
		switch line := lines[next]; {
		case indented(line):
			end = next + 1
		case line != "" && end > start+1 && strings.ContainsAny(line[:1], "})]"):
			return next + 1
		case line != "":
			return end
		}
	}
	return end
}
