package quotation

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// fewestWords keeps names and terms, which people put in quotation marks too, unchecked.
const fewestWords = 3

// span is a quotation's place in an answer, with its marks, and its text without them.
type span struct {
	start, end int
	text       string
}

// find returns the block quotes, and what stands between quotation marks in a paragraph.
func find(answer string) (spans []span) {
	prose := withoutCode(answer)
	start, at, inBlock := 0, 0, false
	flush := func() {
		found := inline(answer, prose[:at], start)
		if inBlock {
			found = block(answer, start, at, found)
		}
		for _, s := range found {
			if strings.Count(words(s.text), " ") > fewestWords {
				spans = append(spans, s)
			}
		}
		start = at
	}
	for line := range strings.Lines(prose) {
		bare := strings.TrimSpace(line)
		quoted := strings.HasPrefix(bare, ">")
		content := strings.TrimLeft(bare, "> ")
		quoted = quoted && !isAttribution(content)
		if content == "" || quoted != inBlock || !quoted && startsItem(content) {
			flush()
		}
		at, inBlock = at+len(line), quoted
	}
	flush()
	return spans
}

func startsItem(line string) bool {
	marker, _, _ := strings.Cut(line, " ")
	return strings.Trim(marker, "-*+#0123456789.)") == ""
}

func isAttribution(line string) bool {
	line = strings.ToLower(strings.TrimLeft(line, "*_(<"))
	for _, opening := range []string{"—", "–", "-- ", "source:", "http://", "https://"} {
		if strings.HasPrefix(line, opening) {
			return true
		}
	}
	return false
}

// block takes a block quote up to its source, unless it opens with quotation
// marks of its own, which then say what is quoted.
func block(answer string, start, end int, inner []span) []span {
	if len(inner) > 0 && strings.Trim(answer[start:inner[0].start], "> *_\r\n\t") == "" {
		return inner
	}
	text := strings.TrimRightFunc(answer[start:end], unicode.IsSpace)
	if cited := addresses(text); cited != nil {
		at := strings.LastIndex(text, cited[len(cited)-1])
		if strings.Trim(text[at+len(cited[len(cited)-1]):], ")>]. ") == "" {
			if strings.HasSuffix(text[:at], "](") {
				at = max(strings.LastIndexByte(text[:at], '['), 0)
			}
			text = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(text[:at], " (<"), "Source:"), " (—–-")
		}
	}
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimLeft(line, "> \t"))
	}
	return []span{{start, start + len(text), strings.Join(lines, "")}}
}

func closers(opener rune) string {
	switch opener {
	case '"', '“':
		return `"”`
	case '„':
		return `“”"`
	case '«':
		return "»"
	case '「':
		return "」"
	case '『':
		return "』"
	case '\'', '‘':
		return "'’"
	}
	return ""
}

// inline finds the marks in prose, from an offset on, and takes the text from the answer.
func inline(answer, prose string, from int) (spans []span) {
	inWord := func(r rune) bool { return r < 0x2E80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	unclosed := map[string]bool{}
	for at := from; at < len(prose); {
		opener, size := utf8.DecodeRuneInString(prose[at:])
		before, _ := utf8.DecodeLastRuneInString(prose[:at])
		start, wanted := at, closers(opener)
		// After a letter or a digit, these are apostrophes and inches.
		at += size
		if wanted == "" || unclosed[wanted] || opener < utf8.RuneSelf && inWord(before) {
			continue
		}
		unclosed[wanted] = true
		for i, r := range prose[at:] {
			if !strings.ContainsRune(wanted, r) || opener == '“' && r == '"' && strings.Contains(prose[at+i:min(len(prose), at+i+2000)], "”") {
				continue
			}
			end := at + i + utf8.RuneLen(r)
			if after, _ := utf8.DecodeRuneInString(prose[end:]); prose[at+i-1] != '\\' && (!inWord(after) || !strings.ContainsRune("'’", r)) {
				spans, at, unclosed[wanted] = append(spans, span{start, end, answer[at : at+i]}), end, false
				break
			}
		}
	}
	return spans
}

// withoutCode blanks out fenced and inline code, and keeps every offset.
func withoutCode(answer string) string {
	var prose strings.Builder
	fenced := false
	for line := range strings.Lines(answer) {
		bare := strings.TrimSpace(line)
		isFence := (strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~")) && !strings.Contains(strings.TrimLeft(bare, "`"), "`")
		fenced = fenced != isFence
		if fenced || isFence {
			prose.WriteString(strings.Repeat(" ", len(line)-1) + "\n")
			continue
		}
		parts := strings.Split(line, "`")
		for i := 1; i < len(parts)-1; i += 2 {
			parts[i] = strings.Repeat("x", len(parts[i]))
		}
		prose.WriteString(strings.Join(parts, "`"))
	}
	return prose.String()
}

// citation is the address that follows a quotation in its paragraph. One that
// leads up to the next quotation, as in "ADDRESS says", is not taken for it.
func citation(after string, more bool) string {
	paragraph, _, ended := strings.Cut(strings.TrimLeft(after, " \r\n"), "\n\n")
	cited := addresses(paragraph)
	if cited == nil {
		return ""
	}
	lead, _, _ := strings.Cut(after, cited[0])
	if label := strings.LastIndexByte(lead, '['); label >= 0 && strings.HasSuffix(lead, "](") {
		lead = lead[:label]
	}
	switch strings.TrimSpace(words(lead)) {
	case "source", "from", "see", "at":
		return cited[0]
	case "":
		if ended || !more || !strings.ContainsAny(lead, ".\n") || strings.ContainsAny(lead, "(—–") {
			return cited[0]
		}
	}
	return ""
}

func addresses(text string) (found []string) {
	for {
		at := strings.Index(text, "http")
		if at < 0 {
			return found
		}
		text = text[at:]
		if !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") {
			text = text[len("http"):]
			continue
		}
		depth := 0
		end := strings.IndexFunc(text, func(r rune) bool {
			switch r {
			case '(':
				depth++
			case ')':
				depth--
			}
			return depth < 0 || unicode.IsSpace(r) || strings.ContainsRune("<>]\"`”»」。，）", r)
		})
		if end < 0 {
			end = len(text)
		}
		found, text = append(found, strings.TrimRight(text[:end], ".,;:!?*'")), text[end:]
	}
}

// page leaves out of an address what does not tell one page from another.
func page(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return strings.TrimPrefix(strings.ToLower(parsed.Host), "www.") + strings.TrimSuffix(parsed.Path, "/") + "?" + parsed.RawQuery
}
