package patch

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/tools/internal/edit"
)

// Apply returns the file's new bytes, given its present ones: nil for a new
// file. For a deleted file it checks that nothing would be left, and returns nil.
func (f File) Apply(raw []byte) ([]byte, error) {
	name := cmp.Or(f.OldPath, f.NewPath)
	if f.OldPath == "" && len(raw) > 0 {
		return nil, fault.New(fault.Conflict, "The patch creates %s, which already exists.", name).
			WithHint("Move that file away, or make the patch against it.")
	}
	for _, hunks := range f.rounds {
		var err error
		raw, err = applyRound(name, raw, hunks)
		if err != nil {
			return nil, err
		}
	}
	if f.NewPath != "" {
		return append([]byte{}, raw...), nil
	}
	if text.Plain(raw) != "" {
		return nil, fault.New(fault.Conflict, "The patch deletes %s, which holds lines that the patch does not know.", name).
			WithHint("Make the patch again from the file as it is now.")
	}
	return nil, nil
}

// A replacement is the two sides of a hunk, as lines with their endings.
type replacement struct {
	before, after []string
}

func applyRound(name string, raw []byte, hunks []*gitdiff.TextFragment) ([]byte, error) {
	doc, err := text.Decode(raw)
	if err != nil {
		return nil, fault.New(fault.Invalid, "%s is a binary file, and only text can be patched.", name).
			WithHint("Leave that file out of the patch.")
	}
	var written []string
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			written = append(written, line.Line)
		}
	}
	lines := diff.Lines(doc.Text())
	var firstErr error
	for _, reading := range decodings(doc, written) {
		sides := split(hunks, reading)
		starts, err := place(name, lines, hunks, sides)
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		if exact := split(hunks, written); matchesExactBytes(doc, string(raw), exact, starts) {
			return []byte(replace(diff.Lines(string(raw)), exact, starts)), nil
		}
		return edit.SetText(raw, replace(lines, sides, starts))
	}
	return nil, firstErr
}

// decodings are the patch's lines decoded in each encoding that they may be in: the target's, UTF-8 or
// a detected one. The likeliest comes first.
func decodings(doc *text.Document, written []string) (all [][]string) {
	var joined []byte
	for _, line := range written {
		// Only CRLF is read as an ending, which keeps a CR at the end of a file.
		joined = append(joined, line...)
		if !strings.HasSuffix(line, "\n") {
			joined = append(joined, "\r\n"...)
		}
	}
	versions := []string{text.Plain(joined), doc.Read(joined)}
	if !utf8.Valid(joined) && !strings.HasPrefix(doc.Encoding(), "UTF-8") {
		slices.Reverse(versions)
	}
	for _, version := range slices.Compact(versions) {
		lines := diff.Lines(version)
		if len(lines) != len(written) {
			lines = slices.Clone(written)
		}
		for i := range lines {
			// The first line of a file brings its byte order mark into a patch.
			lines[i] = strings.TrimPrefix(lines[i], "\ufeff")
			if !strings.HasSuffix(written[i], "\n") {
				lines[i] = strings.TrimSuffix(lines[i], "\n")
			}
		}
		all = append(all, lines)
	}
	return all
}

// split divides one decoding of the hunks' lines into their old and new sides.
func split(hunks []*gitdiff.TextFragment, lines []string) []replacement {
	sides := make([]replacement, len(hunks))
	for i, hunk := range hunks {
		for _, line := range hunk.Lines {
			if line.Old() {
				sides[i].before = append(sides[i].before, lines[0])
			}
			if line.New() {
				sides[i].after = append(sides[i].after, lines[0])
			}
			lines = lines[1:]
		}
	}
	return sides
}

// matchesExactBytes reports whether the patch was made from exactly these bytes. Its new lines are then
// written byte for byte, so that it can change line endings.
func matchesExactBytes(doc *text.Document, raw string, sides []replacement, starts []int) bool {
	if raw == "" {
		return true
	}
	isUTF8 := strings.HasPrefix(doc.Encoding(), "UTF-8")
	if !isUTF8 && strings.HasPrefix(doc.Encoding(), "UTF-") {
		return false
	}
	lines := diff.Lines(raw)
	var known, brought strings.Builder
	for i, side := range sides {
		before := strings.Join(side.before, "")
		if !strings.HasSuffix(before, "\n") && len(lines) > 1 && len(side.before) < 2 {
			// It shows nothing of the file's endings.
			return false
		}
		if end := starts[i] + len(side.before); end > len(lines) || !slices.Equal(lines[starts[i]:end], side.before) {
			return false
		}
		known.WriteString(before)
		brought.WriteString(strings.Join(side.after, ""))
	}
	if !text.IsASCII(known.String()) || text.IsASCII(brought.String()) || text.IsASCII(raw) {
		return true
	}
	return utf8.ValidString(brought.String()) == isUTF8
}

func replace(lines []string, sides []replacement, starts []int) string {
	var out strings.Builder
	copied := 0
	for i, side := range sides {
		out.WriteString(strings.Join(lines[copied:starts[i]], ""))
		out.WriteString(strings.Join(side.after, ""))
		copied = starts[i] + len(side.before)
	}
	out.WriteString(strings.Join(lines[copied:], ""))
	return out.String()
}
