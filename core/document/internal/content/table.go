package content

import (
	"encoding/csv"
	"errors"
	"io"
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
	records, err := readRecords(source, separator)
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

// readRecords reads strictly, and failing that as people type a table, with quotation marks that are only text.
func readRecords(source string, separator rune) ([][]string, error) {
	records, err := readAll(newReader(source, separator, false))
	switch {
	case err != nil && separator == '\t':
		// Most programs that write tabs quote nothing.
		records = nil
		for line := range strings.SplitSeq(strings.Trim(source, "\n"), "\n") {
			records = append(records, strings.Split(line, "\t"))
		}
		return records, nil
	case errors.Is(err, csv.ErrBareQuote):
		return readAll(newReader(source, separator, true)) // as in: 5" disk
	}
	return records, err
}

// readAll keeps the empty lines within a table of one column, where each is an empty cell.
func readAll(reader *csv.Reader) (records [][]string, err error) {
	var withEmpty [][]string
	nextLine, columns := 0, 0
	for {
		record, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF) && columns == 1:
			return withEmpty, nil
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		breaks := strings.Count(strings.Join(record, ""), "\n")
		// A lazy reader takes all that follows a quotation mark that is not closed for one cell.
		if reader.LazyQuotes && breaks > 0 {
			return nil, &csv.ParseError{StartLine: line, Err: csv.ErrQuote}
		}
		if records != nil {
			withEmpty = append(withEmpty, make([][]string, line-nextLine)...)
		}
		records, withEmpty = append(records, record), append(withEmpty, record)
		nextLine, columns = line+breaks+1, max(columns, len(record))
	}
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
