// Package quotation holds the quotations in an answer against the texts that were
// really read. It compares words only, and never asks a model.
package quotation

import (
	"slices"
	"strings"
)

// Source is a text that was read. Alias is another address for it, if it has one.
type Source struct{ Name, Alias, Text string }

// The statuses of a quotation.
const (
	Found = "found"
	// Elsewhere is in a source, but not at the address that the answer gives for it.
	Elsewhere = "elsewhere"
	NotFound  = "not_found"
)

// Quotation is a passage that an answer presents as another's words.
type Quotation struct {
	Text   string `json:"text"`
	Status string `json:"status"`
	// Source is where it was found, and Cited where the answer says that it is.
	Source string `json:"source,omitempty"`
	Cited  string `json:"cited,omitempty"`
}

// Mark is what follows a doubtful quotation. A sound one gets none, so there is
// no seal for a model to forge.
func (q Quotation) Mark() string {
	switch q.Status {
	case NotFound:
		return "[not found in the fetched pages]"
	case Elsewhere:
		return "[found in another source than the one cited]"
	}
	return ""
}

// Check returns the answer with its doubtful quotations marked, and all of them.
func Check(answer string, sources []Source) (marked string, quotations []Quotation) {
	spans := find(answer)
	if spans == nil {
		return answer, nil
	}
	texts := make([]string, len(sources))
	for i, source := range sources {
		texts[i] = words(source.Text)
	}
	var out strings.Builder
	done := 0
	for i, span := range spans {
		next := len(answer)
		if i+1 < len(spans) {
			next = spans[i+1].start
		}
		q := Quotation{
			Text: strings.Join(strings.Fields(span.text), " "), Status: NotFound, Cited: citation(answer[span.end:next], i+1 < len(spans)),
		}
		parts := fragments(span.text)
		for j, source := range sources {
			if q.Status == Found || !containsFragments(texts[j], parts) {
				continue
			}
			q.Status, q.Source = Elsewhere, source.Name
			if q.Cited == "" || source.isAt(q.Cited) {
				q.Status = Found
			}
		}
		quotations = append(quotations, q)
		out.WriteString(answer[done:span.end])
		// A sub-agent's answer has been marked already.
		done = span.end
		if !strings.HasPrefix(strings.TrimLeft(answer[done:], " "), q.Mark()) {
			out.WriteString(" " + q.Mark())
		}
	}
	return out.String() + answer[done:], quotations
}

// Unfetched lists the addresses in an answer, code aside, that are no source's.
func Unfetched(answer string, sources []Source) (unfetched []string) {
	seen := map[string]bool{}
	for _, address := range addresses(withoutCode(answer)) {
		if !seen[address] && !slices.ContainsFunc(sources, func(s Source) bool { return s.isAt(address) }) {
			unfetched = append(unfetched, address)
		}
		seen[address] = true
	}
	return unfetched
}

func (s Source) isAt(address string) bool {
	return page(address) == page(s.Name) || s.Alias != "" && page(address) == page(s.Alias)
}

// containsFragments reports whether a text has the fragments in order and close together.
func containsFragments(text string, fragments []string) bool {
	const longestGap, mostTries = 1000, 1000
	for range mostTries {
		at := strings.Index(text, fragments[0])
		if at < 0 {
			return false
		}
		// Neighbours share the space between them.
		rest, whole := text[at+len(fragments[0])-1:], true
		for _, fragment := range fragments[1:] {
			gap := strings.Index(rest[:min(len(rest), longestGap+len(fragment))], fragment)
			whole = gap >= 0
			if !whole {
				break
			}
			rest = rest[gap+len(fragment)-1:]
		}
		if whole {
			return true
		}
		text = text[at+1:]
	}
	return false
}
