// Package xlsx writes tables as an Excel workbook. It has no way to write a formula.
package xlsx

import (
	"archive/zip"
	"bytes"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"localagent/core/document/internal/content"
	"localagent/core/document/internal/office"
	"localagent/core/fault"
)

// Excel's own limits. Lengths are in UTF-16 units.
const (
	mostRows    = 1 << 20
	mostColumns = 1 << 14
	longestCell = 32_767
	longestName = 31
)

type sheet struct {
	name  string
	table content.Block
}

// Write makes a sheet of each table, named by the heading just above it. Any other text goes on a last sheet.
func Write(blocks []content.Block) (data []byte, notes []string, err error) {
	sheets, hasText := sheetsOf(blocks)
	if hasText {
		notes = append(notes, "The text outside the tables is on the sheet "+sheets[len(sheets)-1].name+".")
	}
	var names, relations, types strings.Builder
	var parts [][2]string
	for i, s := range sheets {
		xml, err := sheetXML(s)
		if err != nil {
			return nil, nil, err
		}
		name := fmt.Sprintf("worksheets/sheet%d.xml", i+1)
		parts = append(parts, [2]string{"xl/" + name, xml})
		fmt.Fprintf(&names, `<sheet name="%s" sheetId="%d" r:id="sheet%[2]d"/>`, escaped(s.name), i+1)
		relations.WriteString(relation(fmt.Sprint("sheet", i+1), "worksheet", name))
		types.WriteString(contentType("/xl/"+name, "worksheet"))
	}
	data, err = pack(append([][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			contentType("/xl/workbook.xml", "sheet.main") + contentType("/xl/styles.xml", "styles") + types.String() + `</Types>`},
		{"_rels/.rels", relationships(relation("main", "officeDocument", "xl/workbook.xml"))},
		{"xl/workbook.xml", `<workbook xmlns="` + mainSchema + `" xmlns:r="` + relationSchema + `">` +
			`<bookViews><workbookView/></bookViews><sheets>` + names.String() + `</sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", relationships(relations.String() + relation("styles", "styles", "styles.xml"))},
		{"xl/styles.xml", stylesXML()},
	}, parts...))
	return data, notes, err
}

func sheetsOf(blocks []content.Block) (sheets []sheet, hasText bool) {
	taken := map[string]bool{"history": true} // Excel keeps that name for itself
	add := func(name string, table content.Block) {
		for n := len(sheets) + 1; name == "" || taken[strings.ToLower(name)]; n++ {
			name = "Sheet" + strconv.Itoa(n)
		}
		sheets, taken[strings.ToLower(name)] = append(sheets, sheet{name, table}), true
	}
	var lines [][]content.Text
	heading := ""
	content.Walk(withNumbers(blocks), func(b content.Block) {
		switch {
		case b.Kind == content.Table && isSheetName(heading) && !taken[strings.ToLower(heading)]:
			lines = lines[:len(lines)-1]
			add(heading, b)
		case b.Kind == content.Table:
			add("", b)
		case b.Text != nil:
			lines = append(lines, []content.Text{b.Text})
		}
		heading = ""
		if b.Kind == content.Heading {
			heading = b.Text.Plain()
		}
	})
	if len(lines) > 0 {
		add("Text", content.Block{Rows: lines, Align: []string{"left"}})
	}
	return sheets, len(lines) > 0
}

// withNumbers puts the number of each item of a list into its text, since a sheet has no lists.
func withNumbers(blocks []content.Block) []content.Block {
	blocks = slices.Clone(blocks)
	for i, b := range blocks {
		blocks[i].Children = withNumbers(b.Children)
		for n, item := range blocks[i].Children {
			if b.Kind == content.Numbers && len(item.Children) > 0 {
				first := &item.Children[0]
				first.Text = append(content.Text{{Text: strconv.Itoa(b.Number+n) + ". "}}, first.Text...)
			}
		}
	}
	return blocks
}

// cellText keeps the marks of text that is struck out, which would otherwise pass for a present value.
func cellText(cell content.Text) string {
	var out strings.Builder
	for _, span := range cell.WithAddresses() {
		if span.Struck {
			span.Text = "~~" + span.Text + "~~"
		}
		out.WriteString(span.Text)
	}
	return out.String()
}

func isSheetName(name string) bool {
	return name != "" && length(name) <= longestName && !strings.ContainsAny(name, "[]:*?/\\\n\t") && strings.Trim(name, "'") == name
}

func length(text string) int { return len(utf16.Encode([]rune(text))) }

func sheetXML(s sheet) (string, error) {
	if len(s.table.Rows) > mostRows || len(s.table.Align) > mostColumns {
		return "", fault.New(fault.TooLarge, "A table has more than the %d rows or %d columns of a sheet.", mostRows, mostColumns).
			WithHint("Split it.")
	}
	hasHeader := s.table.Kind == content.Table
	var out strings.Builder
	out.WriteString(`<worksheet xmlns="` + mainSchema + `">`)
	if hasHeader {
		out.WriteString(`<sheetViews><sheetView workbookViewId="0">` +
			`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	out.WriteString("<cols>")
	for i, characters := range s.table.Lengths(8, 60) {
		fmt.Fprintf(&out, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, characters+3)
	}
	out.WriteString("</cols><sheetData>")
	for i, row := range s.table.Rows {
		fmt.Fprintf(&out, `<row r="%d">`, i+1)
		for j, cell := range row {
			if cell == nil {
				continue
			}
			text, reference := cellText(cell), office.ColumnName(j)+strconv.Itoa(i+1)
			if len(text) > longestCell && length(text) > longestCell {
				return "", fault.New(fault.TooLarge, "The cell %s of %s has more than the %d characters that a cell holds.",
					reference, s.name, longestCell).WithHint("Split its text.")
			}
			style, number := styleOf(text, hasHeader && i == 0, s.table.DecimalComma)
			if number != "" {
				fmt.Fprintf(&out, `<c r="%s" s="%d"><v>%s</v></c>`, reference, style, number)
			} else {
				fmt.Fprintf(&out, `<c r="%s" s="%d" t="inlineStr"><is><t xml:space="preserve">%s</t></is></c>`, reference, style, escaped(text))
			}
		}
		out.WriteString("</row>")
	}
	return out.String() + "</sheetData></worksheet>", nil
}

// escaped also protects text that looks like _x000D_, which Excel would read as a character.
func escaped(text string) string {
	parts := strings.Split(html.EscapeString(text), "_x")
	for i, part := range parts[1:] {
		if _, err := strconv.ParseUint(part[:min(4, len(part))], 16, 16); err == nil && len(part) >= 4 {
			parts[i+1] = "005F_x" + part
		}
	}
	return strings.Join(parts, "_x")
}

const (
	schemas        = "http://schemas.openxmlformats.org/"
	mainSchema     = schemas + "spreadsheetml/2006/main"
	relationSchema = schemas + "officeDocument/2006/relationships"
)

func relation(id, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="%s" Type="%s/%s" Target="%s"/>`, id, relationSchema, kind, target)
}

func relationships(all string) string {
	return `<Relationships xmlns="` + schemas + `package/2006/relationships">` + all + `</Relationships>`
}

func contentType(name, kind string) string {
	return fmt.Sprintf(`<Override PartName="%s" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.%s+xml"/>`, name, kind)
}

// pack stores no times, so the same tables always give the same bytes.
func pack(parts [][2]string) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, part := range parts {
		w, err := archive.Create(part[0])
		if err == nil {
			_, err = io.WriteString(w, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`+"\n"+part[1])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
