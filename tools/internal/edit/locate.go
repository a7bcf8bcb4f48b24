package edit

import (
	"strings"

	"localagent/core/diff"
	"localagent/core/text"
)

const (
	// maxMatches is how many places a refusal lists.
	maxMatches = 8
	// checkBudget bounds, in bytes, the checking of candidates in repetitive text.
	checkBudget = 16 << 20
)

// A match is the place of an edit and the text that goes there. Its end may lie
// one past the content, on the final newline that the file lacks.
type match struct {
	span  text.Span
	notes []string
}

// A request is an edit as it was sent, or with its line numbers taken off.
type request struct {
	old, replacement string
	// fromLineStart holds for text that had line numbers.
	fromLineStart bool
	fromModel     bool
}

// locate matches old with more and more tolerance, and stops at the first level that matches anywhere.
func (e Editor) locate(content, old, replacement string) (match, error) {
	if content == "" && old == "" {
		return match{span: text.Span{New: replacement}}, nil
	}
	requests := []request{{old: old, replacement: replacement, fromModel: e.ForModel}}
	if bare, ok := withoutLineNumbers(requests[0]); ok {
		requests = append(requests, bare)
	}
	for _, r := range requests {
		if found, ok, err := r.locate(content); ok || err != nil {
			return found, err
		}
	}
	for _, r := range requests {
		r, ok, err := r.withFileSpelling(content)
		var found match
		if ok {
			found, ok, err = r.locate(content)
		}
		if ok || err != nil {
			found.notes = append(found.notes, "The old text had characters that only look like the file's; the file's were kept.")
			return found, err
		}
	}
	return match{}, notFound(content, requests[len(requests)-1])
}

// locate ignores more and more of the white space in old. ok is false unless there is exactly one match.
func (r request) locate(content string) (found match, ok bool, err error) {
	for _, allowed := range []tolerance{0, endings, endings | trailingSpace, endings | trailingSpace | indentation} {
		found, starts := r.find(content, allowed)
		if len(starts) > 1 {
			return match{}, false, ambiguous(content, starts)
		}
		if len(starts) == 0 {
			continue
		}
		if r.fromLineStart {
			found.notes = append(found.notes, "Line numbers were taken off the text; they are not part of the file.")
		}
		if allowed&indentation == 0 {
			found, err = r.withLineIndent(content, found)
		}
		return found, err == nil, err
	}
	return match{}, false, nil
}

// find returns where the first few matches start, and the first of them in full.
func (r request) find(content string, allowed tolerance) (first match, starts []int) {
	if allowed != 0 {
		if strings.TrimSpace(r.old) == "" {
			return match{}, nil
		}
		if !strings.HasSuffix(content, "\n") {
			content += "\n"
		}
		r = r.withoutDanglingIndent()
	}
	haystack, needle := normalize(content, allowed), normalize(r.old, allowed).text
	budget := checkBudget + 2*(len(content)+len(r.old))
	for from := 0; len(starts) <= maxMatches; from++ {
		at := strings.Index(haystack.text[from:], needle)
		if at < 0 {
			break
		}
		from += at
		start, end := haystack.source(content, from, from+len(needle))
		budget -= max(end-start, len(r.old))
		if budget < 0 {
			// Too many places are nearly right to be sure that a match is the only one.
			if len(starts) == 1 {
				starts = nil
			}
			return match{}, starts
		}
		if found, ok := r.fit(content, start, end, allowed); ok {
			starts = append(starts, found.span.Start)
			if len(starts) == 1 {
				first = found
			}
		}
	}
	if len(starts) == 1 && allowed != 0 {
		first.span.New = r.adapt(content, first.span, allowed)
		first.notes = allowed.notes()
	}
	return first, starts
}

// withoutDanglingIndent drops a last line that is only the next line's indent.
func (r request) withoutDanglingIndent() request {
	trimmed := strings.TrimRight(r.old, " \t")
	if indent := r.old[len(trimmed):]; strings.HasSuffix(trimmed, "\n") && strings.HasSuffix(r.replacement, "\n"+indent) {
		r.old, r.replacement = trimmed, strings.TrimSuffix(r.replacement, indent)
	}
	return r
}

// fit widens a candidate over the white space that normalising removed. It then checks that the
// candidate lies on the boundaries that old implies.
func (r request) fit(content string, start, end int, allowed tolerance) (match, bool) {
	if allowed&trailingSpace != 0 && strings.TrimRight(r.old, blank) != r.old {
		rest := strings.TrimLeft(content[end:], blank)
		if !strings.HasPrefix(rest, "\n") {
			return match{}, false
		}
		if !strings.HasSuffix(content[:end], "\n") {
			end = len(content) - len(rest)
		}
	}
	if (allowed != 0 || r.fromModel) && (splitsWord(content, start) || splitsWord(content, end)) {
		return match{}, false
	}
	lineStart := len(strings.TrimRight(content[:start], blank))
	startsLine := lineStart == 0 || content[lineStart-1] == '\n'
	if r.fromLineStart && (!startsLine || (lineStart != start && allowed&indentation == 0)) {
		return match{}, false
	}
	if allowed&indentation != 0 {
		sent := diff.Lines(r.old)
		if _, ok := fitShift(sent, diff.Lines(content[lineStart:end]), true, 0); ok && startsLine {
			start = lineStart
		} else if _, ok := fitShift(sent, diff.Lines(content[start:end]), false, 0); !ok || (indentOf(sent[0]) != "" && !isBlank(sent[0])) {
			return match{}, false
		}
	}
	return match{span: text.Span{Start: start, End: end, New: r.replacement}}, true
}

// adapt is the text for a loose match. Lines that old and new share are taken
// from the file, so that a sloppy copy of them changes nothing.
func (r request) adapt(content string, span text.Span, allowed tolerance) string {
	sent, actual, wanted := diff.Lines(r.old), diff.Lines(content[span.Start:span.End]), diff.Lines(r.replacement)
	written := wanted
	if allowed&indentation != 0 {
		written = reindent(content, span.Start, sent, actual, wanted)
	}
	bare := func(lines []string) []string {
		cut := make([]string, len(lines))
		for i, line := range lines {
			cut[i] = strings.TrimSuffix(line, "\n")
		}
		return cut
	}
	// A last line of old that is only space has no counterpart in the match.
	actual = append(bare(actual), "")
	var out strings.Builder
	oldAt, newAt := 0, 0
	for _, change := range append(diff.Changes(bare(sent), bare(wanted)), diff.Change{NewStart: len(wanted), NewEnd: len(wanted)}) {
		for ; newAt < change.NewStart; oldAt, newAt = oldAt+1, newAt+1 {
			out.WriteString(actual[oldAt])
			if strings.HasSuffix(wanted[newAt], "\n") {
				out.WriteByte('\n')
			}
		}
		for i, line := range written[change.NewStart:change.NewEnd] {
			if was := change.OldStart + i; was < change.OldEnd && change.OldEnd-change.OldStart == change.NewEnd-change.NewStart {
				line = withTrailingSpace(line, sent[was], actual[was])
			}
			out.WriteString(line)
		}
		oldAt, newAt = change.OldEnd, change.NewEnd
	}
	return out.String()
}

// withTrailingSpace ends a changed line as the file's line ends, unless the edit
// itself changes that. In Markdown, two spaces there are a line break.
func withTrailingSpace(line, sent, actual string) string {
	trailing := func(line string) string {
		line = strings.TrimSuffix(line, "\n")
		return line[len(strings.TrimRight(line, blank)):]
	}
	if isBlank(line) || isBlank(actual) || trailing(line) != trailing(sent) {
		return line
	}
	body := strings.TrimRight(line, blank+"\n")
	return body + trailing(actual) + line[len(body)+len(trailing(line)):]
}
