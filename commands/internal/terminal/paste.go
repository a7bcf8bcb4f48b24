package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nyaosorg/go-readline-ny"
	"github.com/nyaosorg/go-readline-ny/moji"
)

const (
	// firstMark starts the private-use characters that stand for folded text.
	firstMark rune = 0x100000
	// maxUnfolded is the most text that is edited letter by letter. The editor
	// counts columns in 16 bits, and redraws everything at each key.
	maxUnfolded = 4000
)

// foldedTexts holds long texts, each of which is one character in the line.
type foldedTexts []string

func (f *foldedTexts) fold(text string) string {
	*f = append(*f, text)
	return string(firstMark + rune(len(*f)-1))
}

func (f foldedTexts) lookUp(r rune) (text string, ok bool) {
	if at := int(r - firstMark); at >= 0 && at < len(f) {
		return f[at], true
	}
	return "", false
}

func (f foldedTexts) unfold(line string) string {
	var whole strings.Builder
	for _, r := range line {
		if text, ok := f.lookUp(r); ok {
			whole.WriteString(text)
		} else {
			whole.WriteRune(r)
		}
	}
	return whole.String()
}

// label gives each mark in the line its look, wherever it came from.
func (f foldedTexts) label(b *readline.Buffer) {
	for i, cell := range b.Buffer {
		mark, _ := moji.MojiToRune(cell.Moji)
		if text, ok := f.lookUp(mark); ok {
			look := fmt.Sprintf("[%d lines pasted]", strings.Count(strings.TrimRight(text, "\n"), "\n")+1)
			if !strings.Contains(strings.TrimRight(text, "\n"), "\n") {
				look = fmt.Sprintf("[%d characters pasted]", utf8.RuneCountInString(text))
			}
			b.Buffer[i].Moji = folded{mark, look}
		}
	}
}

// folded is a mark as the editor draws it. It is deleted whole or not at all.
type folded struct {
	mark rune
	look string
}

func (f folded) Width() moji.WidthT  { return moji.WidthT(len(f.look)) }
func (f folded) Len() int            { return utf8.RuneLen(f.mark) }
func (f folded) PrintTo(w io.Writer) { _, _ = io.WriteString(w, f.look) }

func (f folded) WriteTo(w io.Writer) (int64, error) {
	n, err := io.WriteString(w, string(f.mark))
	return int64(n), err
}

// add returns what stands for pasted text in a line: the text itself, or a mark. ok is false if the line would be too long.
func (f *foldedTexts) add(line, pasted string) (inserted string, ok bool) {
	awkward := strings.ContainsFunc(strings.TrimSuffix(pasted, "\n"), func(r rune) bool {
		return unicode.IsControl(r) && r != '\t' || r >= firstMark
	})
	switch {
	case len(pasted)+len(f.unfold(line)) > MaxLine:
		return "", false
	case awkward || len(pasted)+len(line) > maxUnfolded:
		return f.fold(pasted), true
	}
	return pasted, true
}
