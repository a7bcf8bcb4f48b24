package present

import (
	"strings"
	"text/tabwriter"

	"localagent/core/text"
)

// Table lays out rows in aligned columns, for a result's Text. A cell cannot
// break out of its place, whatever it holds.
func Table(rows [][]string) string {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.ReplaceAll(text.EscapeLine(cell), "\t", " ")
		}
		_, _ = columns.Write([]byte(strings.Join(cells, "\t") + "\n"))
	}
	_ = columns.Flush()
	var table strings.Builder
	for line := range strings.Lines(aligned.String()) {
		table.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return table.String()
}
