package office

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// mostColumns is the number of columns that a sheet can have.
const mostColumns = 16_384

type workbook struct {
	shared []string
	// formats has the number format of each style of cell.
	formats  []numberFormat
	from1904 bool
}

// workbookText gives every sheet, with a line for each row that holds something.
func workbookText(main *part, root *element) string {
	w := workbook{from1904: root.child("workbookPr").is("date1904")}
	if name := main.first("sharedStrings"); name != "" {
		main.archive.tree(name, func(e *element) bool {
			if e.name == "si" {
				w.shared = append(w.shared, richText(e))
			}
			return e.name == "si"
		})
	}
	for _, p := range main.related("styles") {
		w.formats = numberFormats(p.tree())
	}
	var out strings.Builder
	for _, entry := range root.child("sheets").all("sheet") {
		out.WriteString("\n[Sheet " + oneLine(entry.attr("name")))
		if state := entry.attr("state"); state != "" && state != "visible" {
			out.WriteString(", hidden")
		}
		out.WriteString("]\n")
		w.writeSheet(&out, main.open(entry, "id"))
	}
	return out.String()
}

func (w *workbook) writeSheet(out *strings.Builder, p *part) {
	number, written := 0, 0
	// Rows are written as they are parsed, so that a large sheet is never in memory as a tree.
	sheet := p.archive.tree(p.name, func(row *element) bool {
		if row.name != "row" {
			return false
		}
		number = cmp.Or(row.number("r"), number+1)
		cells, err := w.cells(row)
		if err != nil {
			p.archive.fail(p.name, err)
		}
		switch {
		case cells == nil:
			return true
		case row.is("hidden"):
			fmt.Fprintf(out, "[Row %d, hidden]\n", number)
		case number != written+1:
			fmt.Fprintf(out, "[Row %d]\n", number)
		}
		written = number
		out.WriteString(tableRow(cells))
		return true
	})
	var hidden []string
	for _, columns := range sheet.child("cols").all("col") {
		first, last := ColumnName(columns.number("min")-1), ColumnName(columns.number("max")-1)
		if columns.is("hidden") {
			hidden = append(hidden, strings.TrimSuffix(first+" to "+last, " to "+first))
		}
	}
	out.WriteString(line(bracketed("Hidden columns", strings.Join(hidden, ", "))))
	for _, link := range sheet.child("hyperlinks").all("hyperlink") {
		out.WriteString(line(bracketed("Link in "+link.attr("ref"), p.target(link, "id"))))
	}
	for _, comments := range p.related("comments") {
		for _, comment := range comments.tree().all("comment") {
			out.WriteString(line(bracketed("Comment on "+comment.attr("ref"), oneLine(richText(comment.child("text"))))))
		}
	}
	for _, drawing := range p.related("drawing") {
		for _, anchor := range drawing.tree().children {
			out.WriteString(line(in(drawing).text(anchor)))
		}
	}
	out.WriteString(in(p).children(sheet.child("oleObjects")))
}

// cells lists a row's values, up to the last that is not empty.
func (w *workbook) cells(row *element) (cells []string, err error) {
	column := -1
	for _, cell := range row.all("c") {
		column++
		if reference := cell.attr("r"); reference != "" {
			column = columnIndex(reference)
		}
		if column < 0 || column >= mostColumns {
			return nil, fmt.Errorf("%.20q is no cell", cell.attr("r"))
		}
		value, err := w.value(cell)
		if err != nil {
			return nil, err
		}
		if value != "" {
			cells = append(cells, make([]string, max(0, column+1-len(cells)))...)
			cells[column] = value
		}
	}
	return cells, nil
}

func (w *workbook) value(cell *element) (string, error) {
	stored, kind := cell.child("v").text(), cell.attr("t")
	switch {
	case kind == "inlineStr" && cell.child("is") != nil:
		return richText(cell.child("is")), nil
	case stored == "" && cell.child("f") != nil && (kind != "str" || cell.child("v") == nil):
		return "[Formula with no saved value: =" + cell.child("f").text() + "]", nil
	case stored == "":
		return "", nil
	case kind == "s":
		at, err := strconv.Atoi(strings.TrimSpace(stored))
		if err != nil || at < 0 || at >= len(w.shared) {
			return "", errors.New("a cell's text is missing")
		}
		return w.shared[at], nil
	case kind == "b" && (stored == "1" || stored == "true"):
		return "TRUE", nil
	case kind == "b":
		return "FALSE", nil
	case kind != "" && kind != "n":
		return unescaped(stored), nil
	}
	var format numberFormat
	if style := cell.number("s"); style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	return format.show(stored, w.from1904), nil
}

// richText leaves out the phonetic guides that Japanese cells carry.
func richText(e *element) string {
	var text strings.Builder
	text.WriteString(e.child("t").text())
	for _, run := range e.all("r") {
		text.WriteString(run.child("t").text())
	}
	return strings.ReplaceAll(strings.ReplaceAll(unescaped(text.String()), "\r\n", "\n"), "\r", "\n")
}

// unescaped reads _x000D_, which stands for a character that XML cannot hold.
func unescaped(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var units []uint16
	for {
		before, rest, found := strings.Cut(text, "_x")
		units = append(units, utf16.Encode([]rune(before))...)
		if !found {
			return strings.ReplaceAll(string(utf16.Decode(units)), "\x00", "\ufffd")
		}
		if unit, err := strconv.ParseUint(rest[:min(4, len(rest))], 16, 16); err == nil && len(rest) > 4 && rest[4] == '_' {
			units, text = append(units, uint16(unit)), rest[5:]
		} else {
			units, text = append(units, '_', 'x'), rest
		}
	}
}

// columnIndex counts from 0 the column of a reference such as B7.
func columnIndex(reference string) int {
	column := 0
	for _, r := range strings.ToUpper(reference) {
		if r < 'A' || r > 'Z' || column > mostColumns {
			break
		}
		column = column*26 + int(r-'A') + 1
	}
	return column - 1
}

// ColumnName gives the letters of a column, counted from 0.
func ColumnName(index int) (name string) {
	for ; index >= 0; index = index/26 - 1 {
		name = string(rune('A'+index%26)) + name
	}
	return name
}
