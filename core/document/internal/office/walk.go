package office

import (
	"cmp"
	"strings"
)

// walker turns paragraphs, tables and drawings into text. The three formats name their elements alike.
type walker struct {
	part *part
	// prefix gives a paragraph's mark as a heading or an item.
	prefix func(paragraph *element) string
	// styles are Word's, and paragraphStyle is the id of the one that the present paragraph has.
	styles         styles
	paragraphStyle string
}

// in is a walker for another part, whose paragraphs have no marks.
func in(p *part) walker { return walker{part: p} }

func (w walker) children(e *element) string {
	if e == nil {
		return ""
	}
	var out strings.Builder
	for _, c := range e.children {
		out.WriteString(w.text(c))
	}
	return out.String()
}

func (w walker) text(e *element) string {
	switch e.name {
	case "t", "delText":
		return e.text()
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "sym":
		return "[Symbol " + e.attr("char") + " of the font " + e.attr("font") + "]"
	case "pPr", "rPr", "sdtPr", "sectPr", "lstStyle", "tblPr", "trPr", "tcPr":
		return ""
	case "p":
		return w.paragraph(e)
	case "r":
		return w.run(e)
	case "tbl":
		return w.table(e)
	case "ins", "moveTo":
		return bracketed("Inserted"+by(e.attr("author")), w.children(e))
	case "del", "moveFrom":
		return bracketed("Deleted"+by(e.attr("author")), w.children(e))
	case "hyperlink":
		return linked(w.children(e), w.part.target(e, "id"))
	case "instrText":
		return bracketed("Link", fieldAddress(e.text()))
	case "fldSimple":
		return linked(w.children(e), fieldAddress(e.attr("instr")))
	case "textpath":
		return bracketed("WordArt", oneLine(e.attr("string"))) // a watermark is one
	case "footnoteReference":
		return "[^" + e.attr("id") + "]"
	case "endnoteReference":
		return "[^e" + e.attr("id") + "]"
	case "commentReference":
		return "[^c" + e.attr("id") + "]"
	case "checkBox":
		if cmp.Or(e.child("checked"), e.child("default")).on() {
			return "☒"
		}
		return "☐"
	case "ddList":
		if entries, at := e.all("listEntry"), e.child("result").number("val"); at >= 0 && at < len(entries) {
			return entries[at].attr("val")
		}
		return ""
	case "rt":
		return "(" + w.children(e) + ")"
	case "txbxContent":
		return bracketed("Text box", oneLine(w.children(e)))
	case "oMath":
		return bracketed("Equation", w.equation(e))
	case "altChunk", "OLEObject", "oleObj", "oleObject":
		return "[An embedded file, which is not read]\n"
	case "pic", "imagedata":
		description := cmp.Or(e.find("cNvPr").attr("descr"), e.attr("title"))
		return cmp.Or(bracketed("Picture", oneLine(description)), "[Picture]")
	case "inline", "anchor":
		// Word keeps a picture's description outside the picture.
		if description := e.child("docPr").attr("descr"); description != "" && e.child("graphic", "graphicData", "pic") != nil {
			return bracketed("Picture", oneLine(description))
		}
	case "chart":
		return chartText(w.part.open(e, "id"))
	case "relIds":
		diagram := w.part.open(e, "dm")
		var points []string
		for _, point := range diagram.tree().all("pt") {
			if label := oneLine(in(diagram).children(point.child("t"))); label != "" {
				points = append(points, label)
			}
		}
		return "[Diagram: " + strings.Join(points, "; ") + "]"
	}
	return w.children(e)
}

// fieldAddress is where a field leads, or "" if it is no link.
func fieldAddress(instruction string) string {
	rest, isLink := strings.CutPrefix(strings.TrimSpace(instruction), `HYPERLINK "`)
	if !isLink {
		return ""
	}
	address, _, _ := strings.Cut(rest, `"`)
	return address
}

func (w walker) paragraph(e *element) string {
	w.paragraphStyle = styleOf(e)
	prefix := ""
	if w.prefix != nil {
		prefix = w.prefix(e) // an empty item takes a number too
	}
	text := strings.TrimRight(w.children(e), "\n")
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return prefix + text + "\n"
}

func (w walker) run(e *element) string {
	text := linked(w.children(e), w.part.target(e.child("rPr", "hlinkClick"), "id"))
	style := e.child("rPr")
	has := func(name string) bool {
		ofCharacters := w.styles.property(style.child("rStyle").attr("val"), "rPr", name)
		return cmp.Or(style.child(name), ofCharacters, w.styles.property(w.paragraphStyle, "rPr", name)).on()
	}
	switch {
	case has("vanish"):
		return bracketed("Hidden", text)
	case has("strike"), has("dstrike"), style.attr("strike") == "sngStrike", style.attr("strike") == "dblStrike":
		return bracketed("Struck out", text)
	case style.child("vertAlign").attr("val") == "superscript" && strings.Trim(text, "-0123456789") == "" && text != "":
		return "^" + text // or else 10² would read as 102
	}
	return text
}

func (w walker) table(e *element) string {
	var rows [][]string
	for _, row := range e.all("tr") {
		cells := make([]string, clamp(row.child("trPr", "gridBefore").number("val"), 0, widestSpan))
		for _, cell := range row.all("tc") {
			cells = append(cells, strings.TrimSpace(w.children(cell)))
			cells = append(cells, make([]string, clamp(cell.child("tcPr", "gridSpan").number("val"), 1, widestSpan)-1)...)
		}
		rows = append(rows, cells)
	}
	if rows == nil {
		return ""
	}
	var out strings.Builder
	for i, row := range rows {
		out.WriteString(tableRow(row))
		if i == 0 {
			out.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return "\n" + out.String() + "\n"
}

// widestSpan is the number of columns that a table of Word's can have.
const widestSpan = 63

func clamp(n, low, high int) int { return min(max(n, low), high) }

// tableRow is a row of a Markdown table.
func tableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + strings.ReplaceAll(strings.ReplaceAll(cell, "|", `\|`), "\n", "<br>") + " ")
	}
	return row.String() + "|\n"
}

// equation writes mathematics on one line.
func (w walker) equation(e *element) string {
	var parts []string
	for _, c := range e.children {
		if !strings.HasSuffix(c.name, "Pr") {
			parts = append(parts, w.equation(c))
		}
	}
	inner := strings.Join(parts, "")
	switch e.name {
	case "t":
		return e.text()
	case "f":
		return "(" + strings.Join(parts, ")/(") + ")"
	case "d":
		opening, closing := e.child("dPr", "begChr").attr("val"), e.child("dPr", "endChr").attr("val")
		return cmp.Or(opening, "(") + strings.Join(parts, ", ") + cmp.Or(closing, ")")
	case "rad":
		return "√(" + inner + ")"
	case "nary":
		return cmp.Or(e.child("naryPr", "chr").attr("val"), "∫") + inner
	case "mr":
		return "[" + strings.Join(parts, ", ") + "]"
	case "sup", "sub", "deg":
		if inner != "" {
			return map[string]string{"sup": "^(", "sub": "_(", "deg": "root ("}[e.name] + inner + ")"
		}
	}
	return inner
}

// bracketed labels a text, unless there is none.
func bracketed(label, text string) string {
	if text == "" {
		return ""
	}
	return "[" + label + ": " + text + "]"
}

func by(author string) string {
	if author == "" {
		return ""
	}
	return " by " + oneLine(author)
}

func linked(text, address string) string {
	if address == "" || address == text {
		return text
	}
	return "[" + text + "](" + address + ")"
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// line ends a text with one line break, unless there is none.
func line(text string) string {
	text = strings.Trim(text, "\n")
	if text == "" {
		return ""
	}
	return text + "\n"
}
