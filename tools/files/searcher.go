package files

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/text"
	"localagent/tools/files/internal/grep"
	"localagent/tools/internal/notebook"
)

const (
	// sniffLength is how much of a file tells text from binary.
	sniffLength = 8 << 10
	// firstRead takes most source files whole, and little of a large binary one.
	firstRead = 64 << 10
)

// fileMatches is one file's part of the result.
type fileMatches struct {
	matches  []match
	tooLarge bool
	err      error
}

// searcher searches one file after another, in one buffer.
type searcher struct {
	session *core.Session
	permit  core.Permit
	matcher *grep.Matcher
	// normal, if set, is tried as well, on the text as text.Normal spells it.
	normal *grep.Matcher
	// word, if set, spares that second try in the files that lack it.
	word    *grep.Pattern
	only    glob
	context int
	buffer  []byte
}

func (s *searcher) file(target string, open project.Opener) (result fileMatches) {
	if !s.only.matches(target) {
		return result
	}
	var content []byte
	if s.session.Project.Buffers().Has(target) {
		content, _, result.err = s.session.Project.ReadCurrent(s.permit, target, maxFile)
		result.tooLarge = fault.Is(result.err, fault.TooLarge)
	} else {
		content, result.tooLarge, result.err = s.read(open)
	}
	if notebook.Is(target) && !text.IsBinary(content) {
		content = []byte(shownText(s.session, target, text.Plain(content)))
	}
	if result.err != nil || len(content) == 0 || s.absent(content) || text.IsBinary(content) {
		return result
	}
	if !utf8.Valid(content) || bytes.IndexByte(content, '\r') >= 0 || !text.KeepsASCII(content) || bytes.HasPrefix(content, []byte("\ufeff")) {
		content = []byte(text.Plain(content))
	}
	result.matches = s.lines(target, content)
	if len(result.matches) > 0 && !s.session.Origin.Person() {
		// Matching the masked text keeps a model from guessing a secret letter by letter.
		content = []byte(maskedText(s.session, target, string(content)))
		result.matches = s.lines(target, content)
	}
	if len(result.matches) > 0 && s.context > 0 {
		addContext(result.matches, strings.Split(strings.TrimSuffix(string(content), "\n"), "\n"), s.context)
	}
	return result
}

// addContext gives each line around the matches to one of them, so that none is shown twice.
func addContext(matches []match, lines []string, context int) {
	between := func(first, last int) (shown []string) {
		for _, line := range lines[first-1 : max(last, first-1)] {
			shown = append(shown, truncateLine(line, maxMatchText))
		}
		return shown
	}
	shown := 0
	for i := range matches {
		line, next := min(matches[i].Line, len(lines)), len(lines)+1
		if i+1 < len(matches) {
			next = matches[i+1].Line
		}
		matches[i].Before = between(min(max(line-context, shown+1), line), line-1)
		shown = min(line+context, next-1, len(lines))
		matches[i].After = between(line+1, shown)
	}
}

// absent is grep's Absent, except for a file that may spell the pattern another way.
func (s *searcher) absent(raw []byte) bool {
	return s.matcher.Absent(raw) && (s.normal == nil || s.word != nil && s.word.Absent(raw) || !mayDiffer(raw))
}

// mayDiffer reports whether text.Normal may change a file's text.
func mayDiffer(raw []byte) bool {
	return !text.IsASCII(raw) && (!utf8.Valid(raw) || !text.IsNormal(raw))
}

// read gives no content for a large file that is binary, or too large.
func (s *searcher) read(open project.Opener) (content []byte, tooLarge bool, err error) {
	file, size, err := open()
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	s.buffer = s.buffer[:0]
	if err := s.fill(file, size, firstRead); err != nil || len(s.buffer) < firstRead {
		return s.buffer, false, err
	}
	if binary := text.IsBinary(s.buffer); binary || size > maxFile {
		return nil, !binary, nil
	}
	err = s.fill(file, size, maxFile)
	return s.buffer, false, err
}

// fill reads until the buffer holds the limit or the whole file. A read that falls
// short at the file's known size is its end, which saves asking once more.
func (s *searcher) fill(file io.Reader, size int64, limit int) error {
	for len(s.buffer) < limit {
		held := len(s.buffer)
		s.buffer = slices.Grow(s.buffer, max(int(min(size+1, int64(limit)))-held, bytes.MinRead))
		room := s.buffer[held:min(cap(s.buffer), limit)]
		n, err := file.Read(room)
		s.buffer = s.buffer[:held+n]
		if errors.Is(err, io.EOF) || err == nil && n < len(room) && int64(len(s.buffer)) == size {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// lines returns the matching lines, at most one more than a result holds.
func (s *searcher) lines(target string, content []byte) []match {
	matches := matching(s.matcher, target, content)
	if s.normal == nil || text.IsASCII(content) {
		return matches
	}
	if !text.IsNormal(content) {
		content = []byte(text.Normal(string(content)))
	}
	matches = append(matches, matching(s.normal, target, content)...)
	slices.SortStableFunc(matches, func(a, b match) int { return a.Line - b.Line })
	matches = slices.CompactFunc(matches, func(a, b match) bool { return a.Line == b.Line })
	return matches[:min(len(matches), maxMatches+1)]
}

func matching(matcher *grep.Matcher, target string, content []byte) (matches []match) {
	for line := range matcher.Lines(content) {
		matches = append(matches, match{Path: target, Line: line.Number, Text: excerptAround(line.Text, line.At)})
		if len(matches) > maxMatches {
			break
		}
	}
	return matches
}

// excerptAround keeps the part of a long line in which the match lies.
func excerptAround(line []byte, at int) string {
	if len(line) <= maxMatchText || at < maxMatchText/2 {
		return truncateLine(string(line), maxMatchText)
	}
	return "..." + truncateLine(strings.ToValidUTF8(string(line[at-maxMatchText/4:]), ""), maxMatchText)
}
