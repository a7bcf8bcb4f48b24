package typeset

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unicode"

	"github.com/signintech/gopdf"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gobolditalic"
	"golang.org/x/image/font/gofont/goitalic"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"

	"localagent/core/document/internal/content"
)

// face is one TrueType font.
type face struct {
	name string
	data []byte
	// parsed is nil for a file that is no such font, which then has no characters.
	parsed *gopdf.SubsetFontObj
	// widths caches characters' widths at size 1. One that the face lacks has -1.
	widths map[rune]float64
	// embedded is set once the PDF has the face.
	embedded bool
}

func newFace(name string, data []byte) *face {
	f := &face{name: name, data: data, parsed: &gopdf.SubsetFontObj{}, widths: map[rune]float64{}}
	if err := f.parsed.SetTTFData(data); err != nil {
		f.parsed = nil
	}
	return f
}

func (f *face) width(r rune) (width float64, has bool) {
	if f.parsed == nil {
		return 0, false
	}
	width, known := f.widths[r]
	if !known {
		width = -1
		if index, err := f.parsed.CharCodeToGlyphIndex(r); err == nil && index != 0 {
			width = float64(f.parsed.GlyphIndexToPdfWidth(index)) / 1000
		}
		f.widths[r] = width
	}
	return width, width >= 0
}

// fonts are the Go fonts, which cover Latin, Greek and Cyrillic, and then the system's.
type fonts struct {
	regular, bold, italic, boldItalic, mono *face
	// fallbacks have been read, and unread are the files to try next.
	fallbacks []*face
	unread    []string
}

func newFonts(files []string) *fonts {
	return &fonts{
		regular: newFace("Regular", goregular.TTF), bold: newFace("Bold", gobold.TTF), italic: newFace("Italic", goitalic.TTF),
		boldItalic: newFace("BoldItalic", gobolditalic.TTF), mono: newFace("Mono", gomono.TTF), unread: files,
	}
}

// SystemFonts lists the files that usually have symbols, Chinese, Japanese and Korean.
func SystemFonts() (files []string) {
	folder, names := "/usr/share/fonts", "truetype/dejavu/DejaVuSans.ttf,dejavu-sans-fonts/DejaVuSans.ttf,TTF/DejaVuSans.ttf,"+
		"truetype/droid/DroidSansFallbackFull.ttf,truetype/wqy/wqy-microhei.ttc,truetype/nanum/NanumGothic.ttf"
	switch runtime.GOOS {
	case "windows":
		folder, names = filepath.Join(os.Getenv("SystemRoot"), "Fonts"), "arial.ttf,seguisym.ttf,msyh.ttc,YuGothR.ttc,malgun.ttf"
	case "darwin":
		folder, names = "/System/Library/Fonts", "Supplemental/Arial Unicode.ttf,Apple Symbols.ttf"
	}
	for name := range strings.SplitSeq(names, ",") {
		files = append(files, filepath.Join(folder, name))
	}
	return files
}

// find returns the face that draws a character, or nil if none can.
func (f *fonts) find(r rune, style *content.Span) (found *face, width float64) {
	if needsShaping(r) {
		return nil, 0
	}
	found = f.regular
	switch {
	case style.Code:
		found = f.mono
	case style.Bold && style.Italic:
		found = f.boldItalic
	case style.Bold:
		found = f.bold
	case style.Italic:
		found = f.italic
	}
	for next := 0; ; next++ {
		if width, has := found.width(r); has {
			return found, width
		}
		if next == len(f.fallbacks) {
			if len(f.unread) == 0 {
				return nil, 0
			}
			data, _ := os.ReadFile(f.unread[0]) // most systems have only some
			f.fallbacks, f.unread = append(f.fallbacks, newFace("Fallback"+strconv.Itoa(next), firstOfCollection(data))), f.unread[1:]
		}
		found = f.fallbacks[next]
	}
}

// needsShaping is true of the scripts that run from right to left or join their letters. Drawn one
// character after another they would be wrong, even with a font that has them.
func needsShaping(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Mark) && r >= 0x590 && !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic,
		unicode.Georgian, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Common)
}

// firstOfCollection makes a font of the first in a collection. Its tables are placed from the start
// of the file, so it is enough to move the list of them there.
func firstOfCollection(data []byte) []byte {
	const headerSize, entrySize = 12, 16
	if !bytes.HasPrefix(data, []byte("ttcf")) || len(data) < headerSize+4 {
		return data
	}
	list := data[min(int(binary.BigEndian.Uint32(data[headerSize:])), len(data)-headerSize):]
	copy(data, list[:min(len(list), headerSize+entrySize*int(binary.BigEndian.Uint16(list[4:])))])
	return data
}
