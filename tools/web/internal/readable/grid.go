package readable

import (
	"iter"
	"strconv"

	"golang.org/x/net/html"
)

const (
	maxCellLength = 1500
	widestSpan    = 50
)

// elements yields the children with one of two names, also those in a table's sections.
func elements(parent *html.Node, one, other string) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for child := range parent.ChildNodes() {
			switch {
			case child.Type != html.ElementNode:
			case child.Data == one || child.Data == other:
				if !yield(child) {
					return
				}
			case child.Data == "thead" || child.Data == "tbody" || child.Data == "tfoot":
				for below := range elements(child, one, other) {
					if !yield(below) {
						return
					}
				}
			}
		}
	}
}

func spanOf(cell *html.Node, name string) int {
	span, _ := strconv.Atoi(attribute(cell, name))
	return min(max(span, 1), widestSpan)
}

// isGrid reports whether a table holds data rather than layout, and counts its size against the budget.
func (s *simplifier) isGrid(table *html.Node) bool {
	rows, width, spilt := 0, 0, 0
	for row := range elements(table, "tr", "") {
		across := 0
		for cell := range elements(row, "td", "th") {
			if own := s.weights[cell]; own.prose+own.linked > maxCellLength {
				return false
			}
			across += spanOf(cell, "colspan")
			if spanOf(cell, "rowspan") > 1 {
				spilt += spanOf(cell, "colspan")
			}
		}
		rows, width = rows+1, max(width, across)
	}
	for below := range table.Descendants() {
		if below.Type == html.ElementNode && (below.Data == "table" || below.Data == "pre") {
			return false
		}
	}
	size := rows * (width + min(spilt, width*widestSpan))
	if rows < 2 || width < 2 || s.cells+size > cellBudget || attribute(table, "role") == "presentation" {
		return false
	}
	s.cells += size
	return true
}

func (s *simplifier) grid(table, into *html.Node) {
	for caption := range elements(table, "caption", "") {
		s.wrap(caption, into, "div", place{})
	}
	s.flush(into)
	made := &html.Node{Type: html.ElementNode, Data: "table"}
	into.AppendChild(made)
	for row := range elements(table, "tr", "") {
		line := &html.Node{Type: html.ElementNode, Data: "tr"}
		made.AppendChild(line)
		for cell := range elements(row, "td", "th") {
			s.wrap(cell, line, "td", place{oneLine: true, inCell: true},
				html.Attribute{Key: "colspan", Val: strconv.Itoa(spanOf(cell, "colspan"))},
				html.Attribute{Key: "rowspan", Val: strconv.Itoa(spanOf(cell, "rowspan"))})
		}
	}
}
