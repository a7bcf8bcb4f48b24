// Package files lists, reads and searches the project. It never writes, and
// sees only what its permit covers.
package files

import (
	"fmt"

	"localagent/core"
	"localagent/core/text"
	"localagent/policy"
)

// The limits that docs/reference/limits.md states.
const (
	maxFile        = 16 << 20
	maxEntries     = 500
	maxTreeEntries = 200
	maxLines       = 2000
	maxReadBytes   = 256 << 10
	maxLineLength  = 2000
	maxMatches     = 200
	maxMatchText   = 300
	maxPattern     = 2000
	maxContext     = 20
)

// Operations returns the package's operations.
func Operations() []core.Operation {
	tool := func(name, summary string) core.Spec {
		return core.Spec{Name: name, Summary: summary, Tool: core.DefaultTool, Kind: policy.Read}
	}
	return []core.Operation{
		core.Define(tool("list_files", "List the files in a folder."), list),
		core.Define(tool("read_file", "Read a file, with line numbers."), read),
		core.Define(tool("search_text", "Find the lines that match a text or regular expression."), search),
	}
}

// truncateLine cuts a line at a whole character, and says so.
func truncateLine(line string, limit int) string {
	if len(line) <= limit {
		return line
	}
	return text.Head(line, limit) + fmt.Sprintf(" [line cut, %d more bytes]", len(line)-limit)
}

// shownPath escapes a name, so that one with a line break does not look like two.
func shownPath(path string) string { return text.EscapeLine(path) }

func withheldNote(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("[Left out as credentials, denied or unreadable: %d.]\n", count)
}
