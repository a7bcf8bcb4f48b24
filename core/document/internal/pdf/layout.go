package pdf

import (
	"math"
	"strings"
)

// Gaps between glyphs, as shares of the font's size.
const (
	wordGap   = 0.15
	columnGap = 2
	lineGap   = 0.6
)

// layout joins glyphs in the order in which they are drawn, which in most files is the order of reading.
type layout struct {
	text strings.Builder
	// x and y are where the last glyph ended, and size is its height.
	x, y, size float64
	spaced     bool
}

// add takes a glyph, and the transform from its own square to the page.
func (l *layout) add(g glyph, at matrix) {
	if strings.TrimSpace(g.text) == "" {
		l.spaced = true
		return
	}
	width, size := math.Hypot(at[0], at[1]), math.Hypot(at[2], at[3])
	dx, dy := at[4]-l.x, at[5]-l.y
	along, across := (dx*at[0]+dy*at[1])/width, (dy*at[0]-dx*at[1])/width
	switch {
	case l.text.Len() == 0:
	case math.Abs(across) > lineGap*max(size, l.size):
		l.text.WriteByte('\n')
	case math.Abs(along) > columnGap*size:
		l.text.WriteByte('\t')
	case l.spaced || along > wordGap*size:
		l.text.WriteByte(' ')
	}
	l.text.WriteString(g.text)
	l.x, l.y, l.size, l.spaced = at[4]+g.width*at[0], at[5]+g.width*at[1], size, false
}

func (l *layout) String() string {
	if l.text.Len() == 0 {
		return ""
	}
	return l.text.String() + "\n"
}
