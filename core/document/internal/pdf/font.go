package pdf

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/unicode/norm"
)

// lastCode is the highest code of two bytes.
const lastCode = 0xffff

// glyph is what a code stands for. Its width is a share of the font's size.
type glyph struct {
	text  string
	width float64
}

type font struct {
	// codeLength is in bytes.
	codeLength int
	// texts is the font's own table. decode is for the codes that it lacks.
	texts  map[int]string
	decode func(code string) string
	// widths are in units, of which each is that share of the font's size.
	widths           map[int]float64
	usualWidth, unit float64
	known            map[string]glyph
}

func newFont(dictionary pdf.Value) *font {
	f := &font{codeLength: 1, texts: map[int]string{}, widths: map[int]float64{}, known: map[string]glyph{}}
	// The standard fonts come without widths.
	f.usualWidth, f.unit = 500, cmp.Or(dictionary.Key("FontMatrix").Index(0).Float64(), 0.001)
	f.readTexts(unpack(dictionary.Key("ToUnicode")))
	if dictionary.Key("Subtype").Name() != "Type0" {
		f.setWidths(int(dictionary.Key("FirstChar").Int64()), dictionary.Key("Widths"))
		f.decode = func(code string) string { return (&pdf.Font{V: dictionary}).Encoder().Decode(code) }
		return f
	}
	f.codeLength, f.decode = 2, func(string) string { return string(unicode.ReplacementChar) }
	if strings.HasPrefix(dictionary.Key("Encoding").Name(), "Uni") {
		f.decode = func(code string) string { return fromUTF16(code, 0) }
	}
	descendant := dictionary.Key("DescendantFonts").Index(0)
	f.usualWidth = cmp.Or(descendant.Key("DW").Float64(), 1000)
	f.readWidths(descendant.Key("W"))
	return f
}

func (f *font) glyph(code string) glyph {
	if g, known := f.known[code]; known {
		return g
	}
	text, listed := f.texts[numberOf(code)]
	if !listed {
		text = f.decode(code)
	}
	width, listed := f.widths[numberOf(code)]
	if !listed {
		width = f.usualWidth
	}
	f.known[code] = glyph{plain(text), width * f.unit}
	return f.known[code]
}

// plain spells out ligatures and the radicals that stand in for Chinese characters, and marks what is no text.
func plain(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return c >= 'ﬀ' && c <= 'ﬆ' || unicode.Is(unicode.Radical, c) }) {
		text = norm.NFKC.String(text)
	}
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && !unicode.IsSpace(c) {
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

func (f *font) setWidths(first int, widths pdf.Value) {
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64()
	}
}

// readWidths takes a list in which a first code is followed by a list of widths, or by a last code and one width.
func (f *font) readWidths(list pdf.Value) {
	for i := 0; i+1 < list.Len(); i += 2 {
		first, next := int(list.Index(i).Int64()), list.Index(i+1)
		if next.Kind() == pdf.Array {
			f.setWidths(first, next)
			continue
		}
		i++
		for code := max(first, 0); code <= int(min(next.Int64(), lastCode)); code++ {
			f.widths[code] = list.Index(i + 1).Float64()
		}
	}
}

// readTexts reads a ToUnicode map. The library's own reading passes it over in any font that also names an encoding.
func (f *font) readTexts(program []byte) {
	start, end := bytes.Index(program, []byte("beginbf")), bytes.LastIndex(program, []byte("endcmap"))
	if start < 0 || end < start {
		return
	}
	interpret(program[start:end], func(operator string, operands []pdf.Value) {
		length := map[string]int{"endbfchar": 2, "endbfrange": 3}[operator]
		if length == 0 {
			return
		}
		for entry := range slices.Chunk(operands[len(operands)%length:], length) {
			first, last, target := numberOf(entry[0].RawString()), numberOf(entry[length-2].RawString()), entry[length-1]
			for code := first; code <= last; code++ {
				if target.Kind() == pdf.Array {
					f.texts[code] = fromUTF16(target.Index(code-first).RawString(), 0)
				} else {
					f.texts[code] = fromUTF16(target.RawString(), code-first)
				}
			}
		}
	})
}

func numberOf(code string) (number int) {
	for _, b := range []byte(code) {
		number = (number<<8 | int(b)) & lastCode
	}
	return number
}

// fromUTF16 adds an offset to the last unit.
func fromUTF16(encoded string, offset int) string {
	var units []uint16
	for pair := range slices.Chunk([]byte(encoded), 2) {
		units = append(units, uint16(numberOf(string(pair))))
	}
	if units != nil {
		units[len(units)-1] += uint16(offset)
	}
	return string(utf16.Decode(units))
}
