package content

import (
	"encoding/csv"
	"errors"
	"slices"
	"strings"

	"localagent/core/fault"
)

// FromTable reads rows whose cells are separated by tabs, semicolons, bars or commas.
func FromTable(source string) (Block, error) {
	separator, skipped := separatorOf(source), 0
	// Excel takes a first line such as sep=; to name the separator.
	first, rest, _ := strings.Cut(source, "\n")
	if named, found := strings.CutPrefix(strings.ToLower(strings.Trim(first, `"`)), "sep="); found && len(named) == 1 {
		separator, source, skipped = rune(named[0]), rest, 1
	}
	records, err := newReader(source, separator, false).ReadAll()
	if errors.Is(err, csv.ErrBareQuote) {
		records, err = newReader(source, separator, true).ReadAll() // as in: 5" disk
	}
	if wrong, isParse := errors.AsType[*csv.ParseError](err); isParse {
		return Block{}, fault.New(fault.Invalid, "Line %d of the table has a quotation mark that is not closed.", wrong.StartLine+skipped).
			WithHint(`Put the whole cell in quotation marks, and write each one within it as "".`)
	} else if err != nil {
		return Block{}, fault.New(fault.Invalid, "The table cannot be read: %w.", err).WithHint("Remove its first line.")
	}
	columns := 0
	for _, record := range records {
		columns = max(columns, len(record))
	}
	table := Block{Kind: Table, Align: slices.Repeat([]string{"left"}, columns), DecimalComma: separator == ';'}
	for _, record := range records {
		row := make([]Text, columns)
		for i, cell := range record {
			if cell != "" {
				row[i] = Text{{Text: cell}}
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table, nil
}

func newReader(source string, separator rune, lazy bool) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(source))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = separator, lazy, -1
	// People who type a table put a space after every separator.
	header, _, _ := strings.Cut(source, "\n")
	spaced := strings.Count(header, string(separator)+" ")
	reader.TrimLeadingSpace = separator != '\t' && spaced > 0 && spaced == strings.Count(header, string(separator))
	return reader
}

// separatorOf picks the separator that splits the most of the first rows into one same number of cells.
// A comma comes last among equals, since it also stands within numbers and sentences.
func separatorOf(source string) rune {
	const sampled = 100
	best, bestRows := ',', 0
	for _, separator := range "\t;|," {
		reader, rowsWith, rows, agreeing := newReader(source, separator, true), map[int]int{}, 0, 0
		for ; rows < sampled; rows++ {
			record, err := reader.Read()
			if err != nil {
				break
			}
			if len(record) > 1 {
				rowsWith[len(record)]++
				agreeing = max(agreeing, rowsWith[len(record)])
			}
		}
		if agreeing > bestRows && 2*agreeing >= rows {
			best, bestRows = separator, agreeing
		}
	}
	return best
}
