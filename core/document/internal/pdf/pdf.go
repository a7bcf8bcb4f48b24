// Package pdf reads the text of a PDF. The library finds the objects and unpacks the streams. Its own
// text has no word spaces in most files and misses forms, so the glyphs are placed here.
//
// A hostile file can make the library loop or exhaust memory: call Text only in a process that can be ended.
package pdf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode"

	"github.com/ledongthuc/pdf"
)

const (
	signature = "%PDF-"
	// deepest bounds the tree of pages and forms within forms, either of which may be circular.
	deepest = 32
)

// Matches reports whether a file is a PDF. One that is named so may have something before its signature.
func Matches(name string, start []byte) bool {
	at := bytes.Index(start[:min(len(start), 1024)], []byte(signature))
	return at == 0 || at > 0 && strings.EqualFold(path.Ext(name), ".pdf")
}

// Text returns each page's text, under a line with its number.
func Text(data []byte) (string, error) {
	file, err := open(data)
	switch {
	case errors.Is(err, pdf.ErrInvalidPassword):
		return "", errors.New("it needs a password")
	case err != nil && bytes.Contains(data, []byte("/Encrypt")):
		return "", errors.New("it is encrypted in a way that is not supported")
	case err != nil:
		return "", fmt.Errorf("it is damaged (%.100s)", err.Error())
	}
	r := reader{fonts: map[string]*font{}}
	err = attempt(func() { r.readPages(file.Trailer().Key("Root").Key("Pages"), pdf.Value{}, 0) })
	switch {
	case err != nil, r.damaged && !r.hasText, r.pages == 0:
		return "", errors.New("it is damaged")
	case !r.hasText:
		return "", errors.New("it holds no text that can be copied, as is usual for a scan")
	}
	return strings.TrimPrefix(r.text.String(), "\n"), nil
}

// open mends what viewers overlook and the library does not: bytes around the file, and a newer version.
func open(data []byte) (*pdf.Reader, error) {
	start, end := bytes.Index(data, []byte(signature)), bytes.LastIndex(data, []byte("%%EOF"))
	const header = signature + "1.7\n"
	if start < 0 || end < start+len(header) {
		return nil, errors.New("its end is missing")
	}
	mended := bytes.Clone(data[start : end+len("%%EOF")])
	copy(mended, header)
	return pdf.NewReader(bytes.NewReader(mended), int64(len(mended)))
}

// attempt turns a panic, which is how the library reports a mistake in a file, into an error.
func attempt(work func()) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
	}()
	work()
	return nil
}

type reader struct {
	// fonts are keyed by their dictionaries, as text.
	fonts            map[string]*font
	text             strings.Builder
	pages            int
	hasText, damaged bool
}

func (r *reader) readPages(node, resources pdf.Value, depth int) {
	if depth > deepest {
		panic("the pages are nested in a circle")
	}
	if own := node.Key("Resources"); !own.IsNull() {
		resources = own
	}
	kids := node.Key("Kids")
	for i := range kids.Len() {
		r.readPages(kids.Index(i), resources, depth+1)
	}
	if node.Kind() == pdf.Dict && kids.IsNull() {
		r.readPage(node.Key("Contents"), resources)
	}
}

func (r *reader) readPage(contents, resources pdf.Value) {
	p := page{fonts: r.fonts, state: state{transform: identity(), stretch: 1}}
	err := attempt(func() { p.draw(contents, resources, 0) })
	text := p.layout.String()
	readable := strings.ContainsFunc(text, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) })
	r.pages, r.hasText, r.damaged = r.pages+1, r.hasText || readable, r.damaged || err != nil
	fmt.Fprintf(&r.text, "\n[Page %d]\n%s", r.pages, text)
	if err != nil {
		r.text.WriteString("[The rest of this page cannot be read.]\n")
	} else if !readable {
		r.text.WriteString("[This page has no text that can be copied.]\n")
	}
}

// unpack returns a stream's bytes, or those of a list of streams.
func unpack(streams pdf.Value) (data []byte) {
	for i := range streams.Len() {
		data = append(append(data, unpack(streams.Index(i))...), '\n')
	}
	if streams.Kind() != pdf.Stream {
		return data
	}
	data, err := io.ReadAll(streams.Reader())
	// Some writers leave out the checksum that ends a packed stream.
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		panic(err)
	}
	return data
}

// interpret calls do for each operator of a program. The library takes a program only as a stream of a file.
func interpret(program []byte, do func(operator string, operands []pdf.Value)) {
	const header = signature + "1.7\n"
	file := fmt.Appendf(nil, "%s1 0 obj\n<</Length %d>>\nstream\n%s\n\nendstream\nendobj\n", header, len(program)+1, program)
	file = fmt.Appendf(file, "xref\n1 1\n%010d 00000 n \ntrailer\n<</Size 2/Program 1 0 R>>\nstartxref\n%d\n%%%%EOF", len(header), len(file))
	wrapped, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		panic(err)
	}
	pdf.Interpret(wrapped.Trailer().Key("Program"), func(stack *pdf.Stack, operator string) {
		operands := make([]pdf.Value, stack.Len())
		for i := len(operands) - 1; i >= 0; i-- {
			operands[i] = stack.Pop()
		}
		do(operator, operands)
	})
}
