package memory

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"localagent/core/text"
	"localagent/memory/internal/book"
)

const (
	erased = "[forgotten]"
	// A note shorter than minErasedLength bytes, such as "use tabs", is too common a
	// phrase to blank everywhere. Only the line that gave it to a model is erased.
	minErasedLength = 12
	titleLength     = 80
)

// eraser takes notes out of other records: the lines that gave them to a
// model, in any wording they have had, and every quotation of their text.
type eraser struct {
	ids       map[string]bool
	wordings  func() *strings.Replacer
	prefilter prefilter
}

func newEraser(notes []book.Note) eraser {
	ids := map[string]bool{}
	for _, note := range notes {
		ids[note.ID] = true
	}
	return eraser{ids, sync.OnceValue(func() *strings.Replacer { return replacerOf(notes) }), prefilterFor(notes)}
}

// wordingsOf lists the ways in which a note is quoted. A sentence often comes
// without its full stop, or in the middle of another.
func wordingsOf(note book.Note) []string {
	bare := strings.TrimRight(note.Text, ".。")
	_, first := utf8.DecodeRuneInString(bare)
	uncapitalised := strings.ToLower(bare[:first]) + bare[first:]
	all := slices.Compact([]string{bare, text.OneLine(bare), text.EscapeLine(text.OneLine(bare)), uncapitalised})
	return slices.DeleteFunc(all, func(wording string) bool { return len(wording) < minErasedLength })
}

func replacerOf(notes []book.Note) *strings.Replacer {
	var wordings, pairs []string
	for _, note := range notes {
		wordings = append(wordings, wordingsOf(note)...)
	}
	// The replacer prefers the earlier of two that match.
	slices.SortFunc(wordings, func(a, b string) int { return len(b) - len(a) })
	for _, wording := range wordings {
		pairs = append(pairs, wording, erased)
	}
	return strings.NewReplacer(pairs...)
}

func (e eraser) text(s string) string {
	if strings.Contains(s, lineStart) {
		lines := strings.Split(s, "\n")
		for i, line := range lines {
			if id, _, ok := parseNoteLine(line); ok && e.ids[id] {
				lines[i] = "- " + erased
			}
		}
		s = strings.Join(lines, "\n")
	}
	// A tool call's arguments are JSON within a string.
	if strings.HasPrefix(s, "{") && json.Valid([]byte(s)) {
		return e.json(s)
	}
	return e.wordings().Replace(s)
}

// json erases within the string values of JSON, and leaves every other byte.
func (e eraser) json(document string) string {
	var out strings.Builder
	for {
		start := strings.IndexByte(document, '"')
		if start < 0 {
			return out.String() + document
		}
		end := start + 1
		for ; end < len(document) && document[end] != '"'; end++ {
			if document[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(document))
		literal, value := document[start:end], ""
		isKey := strings.HasPrefix(strings.TrimLeft(document[end:], " \t\r\n"), ":")
		if json.Unmarshal([]byte(literal), &value) != nil {
			literal = e.wordings().Replace(literal) // the file was cut short
		} else if after := e.text(value); after != value && !isKey {
			quoted, _ := json.Marshal(after)
			literal = string(quoted)
		}
		out.WriteString(document[:start] + literal)
		document = document[end:]
	}
}

// record is json that also mends a conversation's title. That is the task cut
// short, so it can hold the start of a note and no whole quotation.
func (e eraser) record(before string) string {
	after := e.json(before)
	var record struct{ Title string }
	if after == before || json.Unmarshal([]byte(before), &record) != nil || utf8.RuneCountInString(record.Title) < titleLength {
		return after
	}
	quoted, _ := json.Marshal(record.Title)
	if title := string(quoted[1 : len(quoted)-1]); strings.Count(after, title) == 1 && strings.Count(before, title) > 1 {
		return strings.Replace(after, title, erased, 1)
	}
	return after
}
