package text

import (
	"strings"
	"unicode/utf8"

	"localagent/core/fault"
)

// A Document is a text file that can be edited without disturbing its bytes.
// It does not change once made.
type Document struct {
	raw []byte
	// The text is spelt by raw[start:end]. Before it lies the byte order mark,
	// and after it any half of a character that was cut off.
	start, end int
	enc        *codec
	text       string
}

// A Span replaces Text()[Start:End] by New.
type Span struct {
	Start, End int
	New        string
}

// Decode reads a text file. The caller must not change raw afterwards.
func Decode(raw []byte) (*Document, error) {
	if IsBinary(raw) {
		return nil, fault.New(fault.Invalid, "This is a binary file, not text.").
			WithHint("Use a program that is made for its format.")
	}
	return newDocument(raw), nil
}

func newDocument(raw []byte) *Document {
	enc, mark := detect(raw)
	end := len(raw) - (len(raw)-mark)%enc.unit
	return &Document{raw: raw, start: mark, end: end, enc: enc, text: decodeAll(raw[mark:end], enc)}
}

// Text is valid UTF-8 with LF endings and no byte order mark. A CR that ends no
// line is kept, and bytes that spell no character read as U+FFFD.
func (d *Document) Text() string { return d.text }

// Encoding names the encoding for people, such as "UTF-16 LE with BOM".
func (d *Document) Encoding() string {
	if d.start > 0 {
		return d.enc.name + " with BOM"
	}
	return d.enc.name
}

// Read decodes bytes that were taken from this file, or are meant for it, such
// as the lines of a patch. They are too few for a guess of their own.
func (d *Document) Read(fragment []byte) string {
	if d.enc.unit > 1 {
		return Plain(fragment)
	}
	return decodeAll(fragment, d.enc)
}

// Splice returns the file with the spans replaced. They must be in order and
// must not overlap. Every byte outside them stays as it was; new text takes the
// file's encoding and the line ending in use where it goes. It is refused if
// the encoding cannot hold it, or is too uncertain to spell it.
func (d *Document) Splice(spans []Span) ([]byte, error) {
	places, crlf, ok := d.locate(spans)
	if !ok {
		return nil, fault.New(fault.Invalid, "The edits overlap, split a character or lie outside the file.").
			WithHint("Read the file again and repeat the edit.")
	}
	// Only CR CR LF in the file puts CR LF in the text, and then it is meant.
	keepCR := strings.Contains(d.text, "\r\n")
	out, copied := make([]byte, 0, len(d.raw)+len(d.raw)/16+64), 0
	for i, at := range places {
		replacement := spans[i].New
		if !keepCR {
			replacement = strings.ReplaceAll(replacement, "\r\n", "\n")
		}
		var err error
		out, err = d.encode(append(out, d.raw[copied:at.start]...), replacement, at, crlf)
		if err != nil {
			return nil, err
		}
		copied = at.end
	}
	return append(out, d.raw[copied:]...), nil
}

// A place is where a span lies in the raw bytes.
type place struct {
	start, end int
	// The span holds the endings of lines firstLine up to, but not including, lastLine.
	firstLine, lastLine int
	// unread are the bytes behind each U+FFFD in the span.
	unread [][]byte
}

// locate walks the file once. It also says, for each line, whether CRLF ends it.
func (d *Document) locate(spans []Span) (places []place, crlf []bool, ok bool) {
	var char []byte
	var unread [][]byte
	inRaw, inText := d.start, 0
	advance := func(offset int) bool {
		unread = nil
		for inText < offset && inRaw < d.end {
			if d.enc.unit == 1 {
				if plain := plainRun(d.raw[inRaw:min(d.end, inRaw+offset-inText)]); plain > 0 {
					inRaw, inText = inRaw+plain, inText+plain
					continue
				}
			}
			var size int
			char, size = d.enc.next(char[:0], d.raw[inRaw:d.end])
			if char[0] == '\n' {
				crlf = append(crlf, size > d.enc.unit)
			} else if string(char) == undecodable {
				unread = append(unread, d.raw[inRaw:inRaw+size])
			}
			inRaw, inText = inRaw+size, inText+len(char)
		}
		return inText == offset
	}
	for _, span := range spans {
		if !advance(span.Start) {
			return nil, nil, false
		}
		at := place{start: inRaw, firstLine: len(crlf)}
		if !advance(span.End) {
			return nil, nil, false
		}
		at.end, at.lastLine, at.unread = inRaw, len(crlf), unread
		places = append(places, at)
	}
	advance(inText + strings.IndexByte(d.text[inText:], '\n') + 1)
	return places, crlf, true
}

// plainRun counts the leading bytes that are ASCII and end no line.
func plainRun(raw []byte) (length int) {
	for length < len(raw) && raw[length] > '\r' && raw[length] < utf8.RuneSelf {
		length++
	}
	return length
}

func (d *Document) encode(out []byte, replacement string, at place, crlf []bool) ([]byte, error) {
	if !utf8.ValidString(replacement) {
		return nil, fault.New(fault.Invalid, "The new text is not valid UTF-8.").WithHint("Send it as UTF-8.")
	}
	line, lastLine := at.firstLine, max(at.firstLine, at.lastLine-1)
	// Whoever copies U+FFFD from the text means the bytes that it stands for.
	restore := strings.Count(replacement, undecodable) == len(at.unread)
	for _, r := range replacement {
		if r == utf8.RuneError && restore {
			out, at.unread = append(out, at.unread[0]...), at.unread[1:]
			continue
		}
		if r == '\n' {
			if len(crlf) > 0 && crlf[min(line, lastLine, len(crlf)-1)] {
				out, _ = d.enc.put(out, '\r')
			}
			line++
		}
		var held bool
		out, held = d.enc.put(out, r)
		if err := d.checkWritable(r, held); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// checkWritable refuses a character that the encoding does not hold, or whose bytes
// depend on a weak guess. One that the file already has is spelt as it is there.
func (d *Document) checkWritable(r rune, held bool) error {
	const hint = "Leave that character out or write it as an escape, or save the file as UTF-8 first."
	if !held {
		verb := "is"
		if d.enc.rivals != nil {
			verb = "seems to be"
		}
		return fault.New(fault.Invalid, "The file %s in %s, which cannot hold %q (%U).", verb, d.enc.name, string(r), r).WithHint(hint)
	}
	if r < utf8.RuneSelf || d.enc.rivals == nil || strings.ContainsRune(d.text, r) {
		return nil
	}
	if rival := d.enc.conflictingRival(r); rival != nil {
		return fault.New(fault.Invalid, "Cannot tell whether the file is in %s or %s, so %q (%U) cannot be written safely.",
			d.enc.name, rival.name, string(r), r).WithHint(hint)
	}
	return nil
}
