// Package typeset lays a document out on A4 pages, as a PDF.
package typeset

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/signintech/gopdf"

	"localagent/core/document/internal/content"
	"localagent/core/fault"
)

// Lengths are in points.
const (
	margin   = 56.0
	textSize = 10.5
	codeSize = 9.0
	// leading is a line's height for each point of its size.
	leading = 1.4
	gap     = 7.0
	indent  = 22.0
	// A table with more columns than this turns the pages on their side.
	mostUprightColumns = 7
	// mostNamed is how many characters an error names.
	mostNamed = 8
)

// document keeps the first error, and is given up at the end if there is one.
type document struct {
	pdf   gopdf.GoPdf
	fonts *fonts
	page  gopdf.Rect
	pages int
	// y is the top of the next line.
	y float64
	// missing are characters that cannot be drawn.
	missing []rune
	err     error
}

// PDF lays blocks out. fontFiles are tried in order for characters that the built-in fonts lack.
func PDF(blocks []content.Block, fontFiles []string) ([]byte, error) {
	d := &document{fonts: newFonts(fontFiles), page: *gopdf.PageSizeA4}
	content.Walk(blocks, func(b content.Block) {
		if len(b.Align) > mostUprightColumns {
			d.page = *gopdf.PageSizeA4Landscape
		}
	})
	d.pdf.Start(gopdf.Config{PageSize: d.page})
	d.newPage()
	d.blocks(blocks, margin, gap)
	if d.pages > 1 {
		d.numberPage()
	}
	if d.missing != nil {
		var named []string
		for _, r := range d.missing {
			named = append(named, fmt.Sprintf("%c (%U)", r, r))
		}
		return nil, fault.New(fault.Invalid, "A PDF made here cannot show %s.", strings.Join(named, ", ")).
			WithHint("Leave such characters out, or write a .docx file and save that as a PDF.")
	}
	if d.err != nil {
		return nil, d.err
	}
	return d.pdf.GetBytesPdfReturnErr()
}

func (d *document) right() float64 { return d.page.W - margin }

// room is the height that is left on the page.
func (d *document) room() float64 { return d.page.H - margin - d.y }

func (d *document) newPage() {
	if d.pages > 0 {
		d.numberPage()
	}
	d.pdf.AddPage()
	d.pdf.SetLineWidth(0.5)
	d.pages, d.y = d.pages+1, margin
}

func (d *document) numberPage() {
	number := d.glyphs(content.Text{{Text: strconv.Itoa(d.pages)}}, codeSize, false)
	d.draw(number, (d.page.W-number.width())/2, d.page.H-margin*0.7, codeSize)
}

// need starts a new page unless this one has a height left.
func (d *document) need(height float64) {
	if d.room() < height {
		d.newPage()
	}
}

// blocks lays blocks out from a left edge, with a space after each.
func (d *document) blocks(blocks []content.Block, left, space float64) {
	inner := min(left+indent, d.page.W/2)
	for _, b := range blocks {
		switch b.Kind {
		case content.Heading:
			size := max(textSize, 23-3.5*float64(b.Number))
			if d.y > margin {
				d.y += gap
			}
			d.need((size + 3*textSize) * leading) // so that it does not end a page
			d.paragraph(d.glyphs(b.Text, size, true), left, size)
		case content.Code:
			d.paragraph(d.glyphs(b.Text, codeSize, false), left+gap, codeSize)
		case content.Quote:
			d.blocks(b.Children, inner, space)
			continue
		case content.Bullets, content.Numbers:
			d.list(b, left, inner)
		case content.Table:
			d.table(b, left)
		case content.Rule:
			d.need(2 * gap)
			d.y += gap
			d.pdf.Line(left, d.y, d.right(), d.y)
		default:
			d.paragraph(d.glyphs(b.Text, textSize, false), left, textSize)
		}
		d.y += space
	}
}

func (d *document) list(list content.Block, left, inner float64) {
	for i, item := range list.Children {
		mark := "•"
		if list.Kind == content.Numbers {
			mark = strconv.Itoa(list.Number+i) + "."
		}
		drawn := d.glyphs(content.Text{{Text: mark + " "}}, textSize, false)
		start := max(inner, min(left+drawn.width(), d.page.W/2))
		d.need(textSize * leading)
		d.draw(drawn, start-drawn.width(), d.y, textSize)
		if item.Children == nil {
			d.y += textSize * leading
		}
		d.blocks(item.Children, start, 1)
	}
}

func (d *document) paragraph(all line, left, size float64) {
	for _, l := range wrap(all, d.right()-left) {
		d.need(size * leading)
		d.draw(l, left, d.y, size)
		d.y += size * leading
	}
}

// draw puts a line on the page, a run of one face and style at a time.
func (d *document) draw(l line, x, top, size float64) {
	for len(l) > 0 {
		first, length := l[0], 0
		var text strings.Builder
		for ; length < len(l) && l[length].face == first.face && l[length].style == first.style; length++ {
			text.WriteRune(l[length].char)
		}
		if !first.face.embedded {
			first.face.embedded, d.err = true, cmp.Or(d.err, d.pdf.AddTTFFontData(first.face.name, first.face.data))
		}
		d.err = cmp.Or(d.err, d.pdf.SetFont(first.face.name, "", size))
		if d.err != nil {
			return
		}
		width := l[:length].width()
		d.pdf.SetTextColor(0, 0, 0)
		if first.style.URL != "" {
			d.pdf.SetTextColor(5, 80, 174)
			d.pdf.AddExternalLink(first.style.URL, x, top, width, size*leading)
		}
		d.pdf.SetXY(x, top+size)
		d.err = d.pdf.Text(text.String())
		if first.style.Struck {
			d.pdf.Line(x, top+size*0.7, x+width, top+size*0.7)
		}
		l, x = l[length:], x+width
	}
}
