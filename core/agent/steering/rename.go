package steering

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"localagent/core/agent/editing"
	"localagent/core/agent/guard"
	"localagent/core/agent/internal/words"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/window"
)

// renaming is a definition of a long file that has its new name, while other parts
// of that file may still use the old one.
type renaming struct {
	path, name, to string
	// written are the new texts so far. One may keep the name, in a comment or a string.
	written []string
	// next is the part that has been found to use it.
	next string
}

// spares reports whether a part was given back as it was, as is right where the
// name is only a word of a comment or a string.
func (r renaming) spares(target string, before editing.Part, after string) bool {
	return r.path == target && after == before.Text() && hasName(after, r.name)
}

// focusOnNextUse follows a renaming, once a part has been written, to the next part
// that has the old name. It reports whether there is one.
func (s *Steering) focusOnNextUse(ctx context.Context, target string, before editing.Part, after string) bool {
	r := &s.renaming
	if name, to := s.renamedBy(before, after); name != "" && to != "" && r.path != target {
		*r = renaming{path: target, name: name, to: to}
	}
	if r.path != target {
		return false
	}
	r.written, s.tries[target] = append(r.written, after), 0
	_, found := s.focusOn(ctx, target, func(parts []editing.Part) (editing.Part, bool) {
		for _, p := range parts {
			if hasName(p.Text(), r.name) && !slices.ContainsFunc(r.written, func(text string) bool { return strings.Contains(text, p.Text()) }) {
				return p, true
			}
		}
		return editing.Part{}, false
	})
	if found {
		r.next = s.focus[target].Text()
	}
	return found
}

// renamedBy is the name that a part defined and the one that its new text has instead,
// as the code spells them.
func (s *Steering) renamedBy(before editing.Part, after string) (name, to string) {
	if before.Defines() == "" {
		return "", ""
	}
	name = spelling(before.Name(), s.Task.Text, func(word string) bool { return hasName(before.Text(), word) })
	inTask := func(word string) bool { return hasName(s.Task.Text, word) }
	// Definitions are compared in lower case, which hides parse becoming Parse.
	if slices.Contains(editing.DefinitionsIn(editing.Dedent(after)), before.Defines()) {
		return name, spelling(before.Name(), after, func(word string) bool { return inTask(word) && !hasName(before.Text(), word) })
	}
	defined := editing.Part{Lines: []string{editing.Dedent(after)}}.Name()
	return name, spelling(defined, after, inTask)
}

// spelling is the first word of a text that is the given one in some letter case, and fits.
func spelling(lower, text string, fits func(word string) bool) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !words.InName(r) }) {
		if strings.ToLower(word) == lower && fits(word) {
			return word
		}
	}
	return ""
}

// renamedIn gives a part the new name, and changes nothing else: a small model that
// writes a caller anew also alters its arguments. A plain word may mean something
// else there, so the model is asked, and says by the lines that it changes.
func (s composer) renamedIn(ctx context.Context, d editing.Definition) (content string, slip guard.Flaw, err error) {
	r, reply := s.renaming, ""
	if isPlainWord(r.name) {
		if reply, slip, err = s.askForText(ctx, d.Path, d); slip != "" || err != nil {
			return "", slip, err
		}
	}
	kept := map[string]bool{}
	for line := range strings.Lines(reply) {
		kept[strings.TrimSpace(line)] = true
	}
	lines := slices.Clone(d.Lines)
	for i, line := range lines {
		if !kept[strings.TrimSpace(line)] {
			lines[i] = replaceName(line, r.name, r.to)
		}
	}
	return strings.Join(lines, "\n"), "", nil
}

func isPlainWord(name string) bool {
	first, size := utf8.DecodeRuneInString(name)
	return unicode.IsLetter(first) && !strings.ContainsFunc(name[size:], func(r rune) bool { return !unicode.IsLower(r) })
}

// filesWithOldName attaches the other files that hold a name which the task gives and an
// edit has just taken out of one, as after the first step of a renaming.
func (s *Steering) filesWithOldName(ctx context.Context, before, after string) (targets []string, files string) {
	var gone []string
	for word := range strings.FieldsSeq(s.Task.Text) {
		word = strings.TrimFunc(word, func(r rune) bool { return !words.InName(r) })
		if len(word) >= 4 && hasName(before, word) && (!hasName(after, word) || word == s.renaming.name) {
			gone = append(gone, word)
		}
	}
	if len(gone) == 0 {
		return nil, ""
	}
	holdsName := func(text string) bool {
		return slices.ContainsFunc(gone, func(word string) bool { return hasName(text, word) })
	}
	found := s.Files.Search(ctx, retrieval.Query{Text: strings.Join(gone, " ")}).Passages
	for _, path := range retrieval.PathsOf(slices.DeleteFunc(found, func(p retrieval.Passage) bool { return !holdsName(p.Text) })) {
		if !s.Files.Has(path) {
			if file := s.Files.AttachWithin(ctx, path, retrieval.GatheredTokens-window.Tokens(files)); file != "" {
				files += "\n\n" + file
			}
		}
		if holdsName(s.Files.Text[path]) {
			targets = append(targets, path)
		}
	}
	return targets, files
}

// indexName finds a name other than as a piece of a longer one, or is -1.
func indexName(text, name string) int {
	for from := 0; ; from++ {
		at := strings.Index(text[from:], name)
		if at < 0 {
			return -1
		}
		from += at
		last, _ := utf8.DecodeLastRuneInString(text[:from])
		if next, _ := utf8.DecodeRuneInString(text[from+len(name):]); !words.InName(last) && !words.InName(next) {
			return from
		}
	}
}

func hasName(text, name string) bool { return indexName(text, name) >= 0 }

func replaceName(text, name, to string) string {
	var replaced strings.Builder
	for at := indexName(text, name); at >= 0; at = indexName(text, name) {
		replaced.WriteString(text[:at] + to)
		text = text[at+len(name):]
	}
	return replaced.String() + text
}
