package agent

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"localagent/core"
)

// renaming is a definition of a long file that has its new name, while other parts
// of that file may still use the old one.
type renaming struct {
	path, name string
	// written are the new texts so far. One may keep the name, in a comment or a string.
	written []string
}

// spares reports whether a part was given back as it was, as is right where the
// name is only a word of a comment or a string.
func (r renaming) spares(target string, before part, after string) bool {
	return r.path == target && after == before.text() && hasName(after, r.name)
}

// focusOnNextUse follows a renaming, once a part has been written, to the next part
// that has the old name. It reports whether there is one.
func (t *turn) focusOnNextUse(ctx context.Context, target string, before part, after string) bool {
	r := &t.steer.renaming
	if name := t.renamedBy(before, after); name != "" {
		*r = renaming{path: target, name: name}
	}
	if r.path != target {
		return false
	}
	r.written, t.steer.tries[target] = append(r.written, after), 0
	_, found := t.focusOn(ctx, target, func(parts []part) (part, bool) {
		for _, p := range parts {
			if hasName(p.text(), r.name) && !slices.ContainsFunc(r.written, func(text string) bool { return strings.Contains(text, p.text()) }) {
				return p, true
			}
		}
		return part{}, false
	})
	return found
}

// renamedBy is the name, as the code spells it, that a part defined and its new text does not.
func (t *turn) renamedBy(before part, after string) string {
	if !says(t.task.Text, "rename") || before.defines() == "" {
		return ""
	}
	words := strings.FieldsFunc(t.task.Text, func(r rune) bool { return !inName(r) })
	// Definitions are compared in lower case, which hides parse becoming Parse.
	recased := slices.ContainsFunc(words, func(word string) bool {
		return strings.ToLower(word) == before.name() && hasName(after, word) && !hasName(before.text(), word)
	})
	if !recased && slices.Contains(definitionsIn(part{}.indented(after)), before.defines()) {
		return ""
	}
	for _, word := range words {
		if strings.ToLower(word) == before.name() && hasName(before.text(), word) {
			return word
		}
	}
	return ""
}

// stillHaving attaches the other files that hold a name which the task gives and an
// edit has just taken out of one, as after the first step of a renaming.
func (t *turn) stillHaving(ctx context.Context, before, after string) (targets []string, files string) {
	has := strings.Contains
	// A new name often holds the old one.
	if says(t.task.Text, "rename") {
		has = hasName
	}
	var gone []string
	for word := range strings.FieldsSeq(t.task.Text) {
		word = strings.TrimFunc(word, func(r rune) bool { return !inName(r) })
		if len(word) >= 4 && has(before, word) && (!has(after, word) || word == t.steer.renaming.name) {
			gone = append(gone, word)
		}
	}
	if len(gone) == 0 || !t.readable(".") {
		return nil, ""
	}
	for _, lead := range t.related(ctx, core.Clues{Words: strings.Fields(strings.ToLower(strings.Join(gone, " ")))}) {
		if _, seen := t.seen[lead.Path]; !seen && t.readable(lead.Path) {
			if file := t.attachWithin(ctx, lead.Path, gatheredTokens-tokens(files)); file != "" {
				files += "\n\n" + file
			}
		}
		if slices.ContainsFunc(gone, func(word string) bool { return has(t.seen[lead.Path], word) }) {
			targets = append(targets, lead.Path)
		}
	}
	return targets, files
}

// hasName reports whether text holds a name other than as a piece of a longer one.
func hasName(text, name string) bool {
	for from := 0; ; from++ {
		at := strings.Index(text[from:], name)
		if at < 0 {
			return false
		}
		from += at
		last, _ := utf8.DecodeLastRuneInString(text[:from])
		if next, _ := utf8.DecodeRuneInString(text[from+len(name):]); !inName(last) && !inName(next) {
			return true
		}
	}
}
