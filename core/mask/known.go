package mask

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// anchorLength is how many bytes at one end of a value index it. No value is shorter.
	anchorLength = 6
	tagBits      = 12
)

// secret is a text to look for. A password such as "sunshine" is also an ordinary
// word, so it is known together with the name before it, which stays readable.
type secret struct {
	text string
	// lead is how many bytes at the start of text are that name.
	lead int
}

// knownValue is a secret, or one of the ways in which programs print it.
type knownValue struct {
	secret
	// original is false for an escaped or encoded spelling.
	original bool
	// recorded is set once its fingerprint is stored, or about to be.
	recorded bool
}

// index finds any number of values in one pass over a text.
type index struct {
	values map[string]*knownValue
	// heads and tails hold the values by the tag of their first and last bytes.
	heads, tails map[uint16][]*knownValue
	prints       map[uint16][]fingerprint
	// used has a bit for each tag in heads or prints.
	used [1 << tagBits / 64]uint64
	// spaced are the values that a stream cannot take for one word.
	spaced []string
}

func newIndex() *index {
	return &index{
		values: map[string]*knownValue{}, prints: map[uint16][]fingerprint{},
		heads: map[uint16][]*knownValue{}, tails: map[uint16][]*knownValue{},
	}
}

// tagAt hashes the anchorLength bytes at the start of s.
func tagAt(s string) uint16 {
	_ = s[anchorLength-1]
	bytes := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40
	return uint16(bytes * 0x9e3779b97f4a7c15 >> (64 - tagBits))
}

func (x *index) use(tag uint16) { x.used[tag/64] |= 1 << (tag % 64) }

// add indexes one spelling. It returns nil for a text that is too short.
func (x *index) add(s secret) *knownValue {
	if value := x.values[s.text]; value != nil || len(s.text) < anchorLength {
		return value
	}
	s.text = strings.Clone(s.text) // or it would keep its whole file in memory
	value, head := &knownValue{secret: s}, tagAt(s.text)
	x.values[s.text], x.heads[head] = value, append(x.heads[head], value)
	x.use(head)
	if s.lead == 0 {
		tail := tagAt(s.text[len(s.text)-anchorLength:])
		x.tails[tail] = append(x.tails[tail], value)
	}
	if some(s.text, endsWord) {
		x.spaced = append(x.spaced, s.text)
	}
	value.recorded = x.dropPrints(s.text)
	return value
}

// addSpellings indexes a secret in all the ways in which it gets printed.
func (x *index) addSpellings(s secret) *knownValue {
	value := x.add(s)
	if value == nil || value.original || s.lead > 0 {
		return value
	}
	value.original = true
	for _, spelling := range printedForms(s.text) {
		x.add(secret{text: spelling})
	}
	return value
}

// printedForms are what test frameworks, loggers and encoders make of a value.
func printedForms(value string) []string {
	var forms []string
	if len(value) >= shortestKnown {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	if all(value, isDotted) {
		return forms
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestLiteral && !strings.HasPrefix(line, armour) {
			forms = append(forms, line)
		}
	}
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := json.Marshal(value)
	quoted, doubled := inner(strconv.Quote(value)), strings.ReplaceAll(value, `\`, `\\`)
	query, markup := url.QueryEscape(value), html.EscapeString(value)
	return append(forms,
		quoted, inner(strconv.Quote(quoted)), inner(string(asJSON)), asciiJSON(quoted), strings.ReplaceAll(quoted, "/", `\/`),
		doubled, strings.ReplaceAll(doubled, "'", `\'`), strings.ReplaceAll(value, "'", "''"), strings.ReplaceAll(value, `"`, `""`),
		strings.ReplaceAll(quoted, "#$", `\#$`), query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value),
		markup, strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;").Replace(markup),
	)
}

func asciiJSON(s string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < utf8.RuneSelf {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// find returns where the values are in s, and those of them that are news: not
// yet recorded, or known only by their fingerprints.
func (x *index) find(s string) (spans []span, news []secret) {
	for i := 0; i+anchorLength <= len(s); i++ {
		tag := tagAt(s[i:])
		if x.used[tag/64]&(1<<(tag%64)) == 0 {
			continue
		}
		for _, value := range x.heads[tag] {
			end := i + sharedStart(s[i:], value.text)
			whole := end-i == len(value.text) && standsAlone(s, span{i + value.lead, end})
			if whole || value.lead == 0 && cutAfter(s, end) && worthMasking(s[i:end]) {
				spans = append(spans, span{i + value.lead, end})
			}
			if whole && !value.recorded {
				news = append(news, value.secret)
			}
		}
		for _, print := range x.prints[tag] {
			if print.matches(s[i:]) && standsAlone(s, span{i + print.lead, i + print.length}) {
				spans = append(spans, span{i + print.lead, i + print.length})
				news = append(news, secret{s[i : i+print.length], print.lead})
			}
		}
	}
	return x.findTails(spans, s), news
}

// standsAlone keeps a short or plain value from blanking out part of a longer word.
func standsAlone(s string, at span) bool {
	if value := s[at.start:at.end]; len(value) >= shortestLiteral || len(value) >= shortestKnown && !plainWord(value) {
		return true
	}
	afterEscape := at.start > 1 && s[at.start-2] == '\\'
	return (at.start == 0 || !isAlnum(s[at.start-1]) || afterEscape) && (at.end == len(s) || !isAlnum(s[at.end]))
}

func sharedStart(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// ellipses are how pytest and others shorten a long value: 'k9Xq27Lm4P...Rt1Vb6Nw'.
var ellipses = [...]string{"...", "…"}

func cutAfter(s string, at int) bool {
	return slices.ContainsFunc(ellipses[:], func(mark string) bool { return strings.HasPrefix(s[at:], mark) })
}

// worthMasking reports whether a piece of a value is worth hiding, which plain words are not.
func worthMasking(piece string) bool {
	return len(piece) >= anchorLength && utf8.ValidString(piece) && lettersInWords(piece)*5 < len(piece)*4
}

// findTails finds the ends of values that follow an ellipsis.
func (x *index) findTails(spans []span, s string) []span {
	const longestTail = 128
	for _, mark := range ellipses {
		for from := 0; len(x.tails) > 0; {
			at := strings.Index(s[from:], mark)
			if at < 0 {
				break
			}
			from = skip(s, from+at+len(mark), func(c byte) bool { return c == '.' })
			for end := from + anchorLength; end <= min(len(s), from+longestTail) && s[end-1] > ' '; end++ {
				for _, value := range x.tails[tagAt(s[end-anchorLength:])] {
					if strings.HasSuffix(value.text, s[from:end]) && worthMasking(s[from:end]) {
						spans = append(spans, span{from, end})
					}
				}
			}
		}
	}
	return spans
}

// unfinished returns where s ends in the start of a value with spaces in it, or len(s).
func (x *index) unfinished(s string) int {
	first := len(s)
	for _, value := range x.spaced {
		for at := max(0, len(s)-len(value)+1); at < first; at++ {
			if s[at] == value[0] && strings.HasPrefix(value, s[at:]) {
				first = at
			}
		}
	}
	return first
}
