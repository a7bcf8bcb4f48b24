package office

import (
	"cmp"
	"strings"
)

// mostPoints is how many values a series can have: the rows of a sheet.
const mostPoints = 1 << 20

// chartText gives the titles of a chart and the values that were saved with it, a row for each series.
func chartText(p *part) string {
	root := p.tree()
	var out strings.Builder
	out.WriteString(cmp.Or(bracketed("Chart", oneLine(in(p).children(root.child("chart", "title")))), "[Chart]") + "\n")
	for _, title := range root.child("chart", "plotArea").all("title") {
		out.WriteString(line(bracketed("Axis", oneLine(in(p).children(title)))))
	}
	from1904, previous := root.child("date1904").on(), ""
	for _, series := range root.all("ser") {
		labels := points(cmp.Or(series.child("cat"), series.child("xVal")), from1904)
		if header := tableRow(append([]string{""}, labels...)); labels != nil && header != previous {
			previous = header
			out.WriteString(header)
		}
		var name []string
		for _, v := range series.child("tx").all("v") {
			name = append(name, v.text())
		}
		values := points(cmp.Or(series.child("val"), series.child("yVal")), from1904)
		out.WriteString(tableRow(append([]string{strings.Join(name, " ")}, values...)))
	}
	return out.String()
}

// points lists a series' labels or values. An empty cell has no point, so each is placed by its index.
// Labels can have levels, innermost first, and a group's label stands before that of its first member.
func points(e *element, from1904 bool) (values []string) {
	code := e.find("formatCode")
	format := parseFormat(code.text())
	for i, point := range e.all("pt") {
		at, value := i, point.child("v").text()
		if point.attr("idx") != "" {
			at = clamp(point.number("idx"), 0, mostPoints)
		}
		if code != nil {
			value = format.show(value, from1904)
		}
		values = append(values, make([]string, max(0, at+1-len(values)))...)
		values[at] = strings.TrimSpace(value + " " + values[at])
	}
	return values
}
