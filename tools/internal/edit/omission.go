package edit

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"localagent/core/diff"
	"localagent/core/fault"
)

// How many lines a comment may replace before it counts as a placeholder. A quoted edit names the
// lines that it removes, so it may replace one more.
const (
	droppedByRewrite = 2
	droppedByEdit    = 3
)

// refuseOmission refuses new text that replaces lines by a comment such as "the rest is unchanged". It
// looks at what is dropped and at the comment's form, not its words, so it works in any human
// language.
func (e Editor) refuseOmission(file, before, after string, fewest int) error {
	old, fresh := e.significantLines(before), e.significantLines(after)
	inFile, kept := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(file) {
		inFile[strings.TrimSpace(line)] = true
	}
	for _, l := range fresh {
		// A line that was moved, or commented out, is not lost.
		kept[l.text], kept[l.remark] = true, true
		if mark := truncationNote(l.text); mark != "" && !inFile[l.text] {
			return fault.New(fault.Invalid, "The new text has the placeholder %q instead of real lines, which would be lost.", mark).
				WithHint("Write every line out in full, or edit only the lines that change.")
		}
	}
	total, first := 0, ""
	for _, change := range diff.Changes(texts(old), texts(fresh)) {
		removed, added := old[change.OldStart:change.OldEnd], fresh[change.NewStart:change.NewEnd]
		lost := count(removed, func(l line) bool { return !l.isRemark && !kept[l.text] })
		written := count(added, func(l line) bool { return !l.isRemark })
		remark, found := findPlaceholder(removed, added, inFile)
		if !found || lost == 0 {
			continue
		}
		if first == "" {
			first = remark.text
		}
		total += max(lost-written, 0)
		if total >= fewest || remark.elides && lost >= written {
			return fault.New(fault.Invalid, "The new text has the placeholder %q instead of real lines, which would be lost.", clip(first)).
				WithHint(
					"Write every line out in full, or edit only the lines that change. If they are meant to go, delete them with no remark in their place.")
		}
	}
	return nil
}

// findPlaceholder finds an added comment that describes no code. A comment is no placeholder if it comes with
// new code, or replaces an earlier comment on the code below.
func findPlaceholder(removed, added []line, inFile map[string]bool) (line, bool) {
	reworded := len(removed) > 0 && removed[len(removed)-1].isRemark
	for i, l := range added {
		if !l.isRemark || inFile[l.text] || l.remark != "" && inFile[l.remark] {
			continue
		}
		last := i
		for last < len(added) && added[last].isRemark && added[last].touchesNext {
			last++
		}
		describesCode := last < len(added) && !added[last].isRemark || last == len(added) && reworded
		if l.elides || !describesCode {
			return l, true
		}
	}
	return line{}, false
}

// A line is a significant line of text, trimmed of white space.
type line struct {
	text string
	// isRemark holds for a comment or an aside, and remark is then what it says.
	isRemark bool
	remark   string
	// elides holds for a remark that begins with an ellipsis.
	elides bool
	// touchesNext is set if the next line is significant too.
	touchesNext bool
}

// significantLines leaves out blank lines and lone brackets, which a diff would pair at random.
func (e Editor) significantLines(content string) (found []line) {
	prose, touching := isProse(e.Path), false
	for raw := range strings.Lines(content) {
		l := line{text: strings.TrimSpace(raw)}
		l.remark, l.isRemark = remarkIn(l.text, prose)
		l.elides = l.isRemark && startsWithEllipsis(l.remark)
		says := l.elides || strings.ContainsFunc(l.text, isLetterOrDigit)
		if says && touching {
			found[len(found)-1].touchesNext = true
		}
		// A bare comment mark continues its comment.
		touching = says || touching && l.isRemark
		if says {
			// Bare dots are also code, in Python and YAML.
			l.elides = l.elides && l.text != "..."
			found = append(found, l)
		}
	}
	if last := len(found) - 1; last >= 0 && !prose && isSentence(found[last].text) && strings.HasSuffix(found[last].text, ".") {
		found[last].isRemark = true
	}
	return found
}

// remarkIn returns what a line says if it is a comment, an aside, or code whose body is only one of those.
func remarkIn(line string, prose bool) (remark string, ok bool) {
	openers := []string{"<!--"}
	if !prose {
		openers = append(openers, "//", "/*", "{/*", "(* ", "{# ", "<#", "# ", "#.",
			"#…", "## ", "-- ", "; ", ";; ", "% ", "' ", "* ", "REM ", "rem ", ":: ")
	}
	for _, opener := range openers {
		if strings.HasPrefix(line+" ", opener) {
			return strings.TrimSpace(line[len(strings.TrimRight(opener, " .…")):]), true
		}
	}
	// Without a space after them, dots are spread syntax.
	startsWithDots := strings.HasPrefix(line, "... ") || strings.HasPrefix(line, "… ")
	if line == "..." || line == "…" || startsWithDots && !strings.ContainsAny(line, "=;{}") {
		return line, true
	}
	for _, pair := range []string{"[]", "()", "**", "__"} {
		inner := strings.Trim(line, pair)
		enclosed := len(line) > 2 && line[0] == pair[0] && line[len(line)-1] == pair[1]
		if enclosed && (isSentence(inner) || strings.Trim(inner, ".…") == "" && inner != "") {
			return inner, true
		}
	}
	if _, body, found := strings.Cut(line, "{ /*"); found && !prose && strings.HasSuffix(strings.TrimRight(body, ";,"), "*/ }") {
		return strings.TrimSpace(body), true
	}
	return "", false
}

// isSentence reports whether text is several words and nothing that code has.
func isSentence(s string) bool {
	inCode := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(" .…'’", r) }
	return len(strings.Fields(s)) >= 3 && !strings.ContainsFunc(s, inCode)
}

func startsWithEllipsis(remark string) bool {
	remark = strings.TrimLeft(remark, " ([")
	return strings.HasPrefix(remark, "...") || strings.HasPrefix(remark, "…")
}

// isProse reports whether a file's # and * begin headings and items, and not comments.
func isProse(name string) bool {
	name = strings.ToLower(path.Base(name))
	return name == "readme" || slices.Contains([]string{".md", ".markdown", ".mdx", ".rst", ".adoc", ".org"}, path.Ext(name))
}

// truncationNote returns the note that a tool's result put in place of omitted text, if the text has one. A
// model that copies the note has not seen what was omitted.
func truncationNote(line string) string {
	if !strings.HasSuffix(line, "]") {
		return ""
	}
	mark := line[max(strings.LastIndexByte(line, '['), 0):]
	for _, start := range []string{"[line cut", "[Cut after line ", "[Truncated: "} {
		if strings.HasPrefix(mark, start) {
			return mark
		}
	}
	return ""
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func texts(lines []line) []string {
	all := make([]string, len(lines))
	for i, l := range lines {
		all[i] = l.text
	}
	return all
}

func count(lines []line, counts func(line) bool) (total int) {
	for _, l := range lines {
		if counts(l) {
			total++
		}
	}
	return total
}
