package typeset

import (
	"localagent/core/document/internal/content"
	"localagent/core/fault"
)

const (
	cellSize   = 9.0
	cellHeight = cellSize * leading
	padding    = 5.0
	// narrowestColumn holds a few characters on each line.
	narrowestColumn = 28.0
	// A header of more lines than this is not repeated on each page, and a row of more may be split.
	mostLinesTogether = 8
)

// row has the lines of each cell.
type row [][]line

func (r row) lines() (most int) {
	for _, cell := range r {
		most = max(most, len(cell))
	}
	return most
}

func (d *document) table(table content.Block, left float64) {
	if float64(len(table.Align))*narrowestColumn > d.right()-left {
		d.err = fault.New(fault.Invalid, "A table of %d columns does not fit a page.", len(table.Align)).
			WithHint("Split it, or write an .xlsx file.")
		return
	}
	widths := d.columnWidths(table, d.right()-left)
	var header row
	for i, cells := range table.Rows {
		r := make(row, len(cells))
		for j, cell := range cells {
			r[j] = wrap(d.glyphs(cell, cellSize, i == 0), widths[j]-2*padding)
		}
		for done := 0; done < r.lines(); {
			if d.room() < float64(min(r.lines()-done, mostLinesTogether))*cellHeight+2*padding {
				d.newPage()
				d.drawRow(header, 0, left, widths, table.Align)
			}
			done = d.drawRow(r, done, left, widths, table.Align)
		}
		if i == 0 && r.lines() <= mostLinesTogether {
			header = r
		}
	}
}

// drawRow draws as many of a row's lines as the page holds, and returns the first that is left.
func (d *document) drawRow(r row, from int, x float64, widths []float64, align []string) (to int) {
	if r == nil {
		return 0
	}
	to = min(r.lines(), from+max(1, int((d.room()-2*padding)/cellHeight)))
	height := float64(to-from)*cellHeight + 2*padding
	for j, cell := range r {
		d.pdf.RectFromUpperLeft(x, d.y, widths[j], height)
		for k, l := range cell[min(from, len(cell)):min(to, len(cell))] {
			spare, shift := widths[j]-2*padding-l.width(), 0.0
			switch align[j] {
			case "right":
				shift = spare
			case "center":
				shift = spare / 2
			}
			d.draw(l, x+padding+shift, d.y+padding+float64(k)*cellHeight, cellSize)
		}
		x += widths[j]
	}
	d.y += height
	return to
}

// columnWidths widens the columns as far as there is room: first to their longest words, and then to their longest lines.
func (d *document) columnWidths(table content.Block, room float64) []float64 {
	count := len(table.Align)
	widths, words, wholes := make([]float64, count), make([]float64, count), make([]float64, count)
	for i, cells := range table.Rows {
		for j, cell := range cells {
			word, whole := extent(d.glyphs(cell, cellSize, i == 0))
			widths[j], words[j], wholes[j] = narrowestColumn, max(words[j], word+2*padding), max(wholes[j], whole+2*padding)
		}
	}
	room -= float64(count) * narrowestColumn
	for _, wanted := range [][]float64{words, wholes} {
		// Each round shares the room equally among the columns that want more, so that short ones are served first.
		for range count {
			var wanting []int
			for j := range widths {
				if wanted[j] > widths[j] {
					wanting = append(wanting, j)
				}
			}
			share := room / float64(max(1, len(wanting)))
			for _, j := range wanting {
				more := min(share, wanted[j]-widths[j])
				widths[j], room = widths[j]+more, room-more
			}
		}
	}
	return widths
}
