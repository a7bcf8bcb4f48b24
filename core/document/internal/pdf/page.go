package pdf

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/ledongthuc/pdf"
)

// matrix is an affine transform, in PDF's order: a b c d e f.
type matrix [6]float64

func identity() matrix { return shift(0, 0) }

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func matrixOf(number func(int) float64) (m matrix) {
	for i := range m {
		m[i] = number(i)
	}
	return m
}

// then applies m first.
func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3], m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// state is the part of the graphics state that places text.
type state struct {
	transform                                        matrix
	font                                             *font
	size, leading, stretch, charSpacing, wordSpacing float64
}

// page follows the operators of one page.
type page struct {
	state
	saved        []state
	cursor, line matrix
	fonts        map[string]*font
	layout       layout
}

// inlineImage matches raw bytes within a page's program, which the library would take for operators.
var inlineImage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\bBI\s*/.*?\bID\s.*?EI(\s|$)`) })

func (p *page) draw(contents, resources pdf.Value, depth int) {
	program := unpack(contents)
	if bytes.Contains(program, []byte("EI")) {
		program = inlineImage().ReplaceAll(program, []byte(" "))
	}
	named := map[string]*font{}
	interpret(program, func(operator string, operands []pdf.Value) {
		operand := func(i int) pdf.Value {
			if i >= len(operands) {
				return pdf.Value{}
			}
			return operands[i]
		}
		switch name := operand(0).Name(); operator {
		case "Tf":
			if named[name] == nil {
				named[name] = p.loadFont(resources.Key("Font").Key(name))
			}
			p.font, p.size = named[name], operand(1).Float64()
		case "Do":
			p.drawForm(resources.Key("XObject").Key(name), resources, depth+1)
		default:
			p.apply(operator, operand)
		}
	})
}

func (p *page) loadFont(dictionary pdf.Value) *font {
	key := dictionary.String()
	if p.fonts[key] == nil {
		p.fonts[key] = newFont(dictionary)
	}
	return p.fonts[key]
}

func (p *page) drawForm(form, resources pdf.Value, depth int) {
	if form.Key("Subtype").Name() != "Form" {
		return
	}
	if depth > deepest {
		panic("the forms are nested in a circle")
	}
	if own := form.Key("Resources"); !own.IsNull() {
		resources = own
	}
	outer := p.state
	if given := form.Key("Matrix"); given.Len() == len(matrix{}) {
		p.transform = matrixOf(func(i int) float64 { return given.Index(i).Float64() }).then(p.transform)
	}
	p.draw(form, resources, depth)
	p.state = outer
}

func (p *page) apply(operator string, operand func(int) pdf.Value) {
	number := func(i int) float64 { return operand(i).Float64() }
	switch operator {
	case "q":
		p.saved = append(p.saved, p.state)
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.transform = matrixOf(number).then(p.transform)
	case "BT":
		p.startLine(identity())
	case "Tm":
		p.startLine(matrixOf(number))
	case "TD":
		p.leading = -number(1)
		fallthrough
	case "Td":
		p.startLine(shift(number(0), number(1)).then(p.line))
	case "TL":
		p.leading = number(0)
	case "Tc":
		p.charSpacing = number(0)
	case "Tw":
		p.wordSpacing = number(0)
	case "Tz":
		p.stretch = number(0) / 100
	case `"`:
		p.wordSpacing, p.charSpacing = number(0), number(1)
		p.apply("'", func(int) pdf.Value { return operand(2) })
	case "T*", "'":
		p.startLine(shift(0, -p.leading).then(p.line))
		fallthrough
	case "Tj":
		p.show(operand(0).RawString())
	case "TJ":
		for i := range operand(0).Len() {
			item := operand(0).Index(i)
			p.advance(-item.Float64() / 1000 * p.size)
			p.show(item.RawString())
		}
	}
}

func (p *page) startLine(at matrix) { p.cursor, p.line = at, at }

func (p *page) advance(by float64) { p.cursor = shift(by*p.stretch, 0).then(p.cursor) }

func (p *page) show(codes string) {
	for p.font != nil && len(codes) >= p.font.codeLength {
		code := codes[:p.font.codeLength]
		codes = codes[len(code):]
		g := p.font.glyph(code)
		p.layout.add(g, matrix{p.size * p.stretch, 0, 0, p.size, 0, 0}.then(p.cursor).then(p.transform))
		p.advance(g.width*p.size + p.charSpacing)
		if code == " " {
			p.advance(p.wordSpacing)
		}
	}
}
