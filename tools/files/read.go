package files

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"localagent/core"
	"localagent/core/document"
	"localagent/core/fault"
	"localagent/core/seen"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/internal/notebook"
)

type readArgs struct {
	Path      string `json:"path" is:"path"`
	StartLine int    `json:"start_line,omitempty" help:"first line, from 1"`
	EndLine   int    `json:"end_line,omitempty" help:"last line"`
}

type excerpt struct {
	Path       string `json:"path"`
	Content    string `json:"content"`
	StartLine  int    `json:"start_line"`
	EndLine    int    `json:"end_line"`
	TotalLines int    `json:"total_lines"`
	Encoding   string `json:"encoding"`
	// Truncated is set when less was returned than was asked for.
	Truncated bool `json:"truncated"`
}

func (e excerpt) Text() string {
	if e.TotalLines == 0 {
		return "[The file is empty.]"
	}
	var page strings.Builder
	number := e.StartLine
	for line := range strings.Lines(e.Content) {
		page.WriteString(seen.Line(number, line) + "\n")
		number++
	}
	if e.EndLine < e.TotalLines {
		fmt.Fprintf(&page, "[Cut after line %d of %d. Read on with start_line %d.]\n", e.EndLine, e.TotalLines, e.EndLine+1)
	}
	return page.String()
}

// Plain is the text without line numbers.
func (e excerpt) Plain() string { return e.Content }

// Whole reports whether nothing of the file was left out.
func (e excerpt) Whole() bool { return e.StartLine == 1 && e.EndLine == e.TotalLines && !e.Truncated }

func read(_ context.Context, s *core.Session, args readArgs) (*core.Plan, error) {
	if args.EndLine > 0 && args.EndLine < args.StartLine {
		return nil, fault.New(fault.Usage, "end_line %d comes before start_line %d.", args.EndLine, args.StartLine).WithHint("Swap them.")
	}
	action := s.Project.Named(policy.Read, args.Path)
	return &core.Plan{Actions: []policy.Action{action}, Execute: func(ctx context.Context, p core.Permit) (core.Result, error) {
		s.Project.Buffers().Refresh(p, action.Target)
		raw, _, err := s.Project.ReadCurrent(p, action.Target, maxFile)
		if err != nil {
			return nil, notFoundError(ctx, s, p, action.Target, err)
		}
		raw, err = document.AsText(ctx, p, action.Target, raw)
		if err != nil {
			return nil, err
		}
		document, err := text.Decode(raw)
		if err != nil {
			return nil, fault.New(fault.Invalid, "%s is a binary file.", action.Target).WithHint("Only text, PDF, Word, Excel and PowerPoint files can be read.")
		}
		result := excerpt{Path: action.Target, StartLine: max(args.StartLine, 1), Encoding: document.Encoding()}
		content := maskedText(s, action.Target, shownText(s, action.Target, document.Text()))
		s.Seen.Read(action.Target, content)
		result.take(content, args.EndLine)
		if result.StartLine > max(result.TotalLines, 1) {
			return nil, fault.New(fault.Invalid, "%s ends at line %d.", action.Target, result.TotalLines).WithHint("Use a smaller start_line.")
		}
		return result, nil
	}}, nil
}

// shownText gives a model a notebook's cells, which it also edits. People and scripts get the file as it is.
func shownText(s *core.Session, target, content string) string {
	if !s.Origin.Model() {
		return content
	}
	return notebook.Shown(target, content)
}

// maskedText masks a whole file for a model. A cut or a line range could otherwise separate a secret from
// the text that identifies it.
func maskedText(s *core.Session, target, content string) string {
	if s.Origin.Person() {
		return content
	}
	return s.Mask.File(target, content)
}

func (e *excerpt) take(content string, endLine int) {
	var taken strings.Builder
	for line := range strings.Lines(content) {
		e.TotalLines++
		if e.TotalLines < e.StartLine || endLine > 0 && e.TotalLines > endLine {
			continue
		}
		if e.TotalLines-e.StartLine >= maxLines || taken.Len() >= maxReadBytes {
			e.Truncated = true
			continue
		}
		if bare := strings.TrimSuffix(line, "\n"); len(bare) > maxLineLength {
			line, e.Truncated = truncateLine(bare, maxLineLength)+"\n", true
		}
		taken.WriteString(line)
		e.EndLine = e.TotalLines
	}
	e.Content = taken.String()
}

// notFoundError suggests the files that a missing path probably meant, which saves a small model a listing.
func notFoundError(ctx context.Context, s *core.Session, p core.Permit, target string, err error) error {
	if !fault.Is(err, fault.NotFound) {
		return err
	}
	const mostVisited, mostSuggested = 5000, 3
	var sameName, all []string
	_, _ = s.Project.Walk(ctx, p, ".", func(other string, _ fs.DirEntry) error {
		all = append(all, other)
		if strings.EqualFold(path.Base(other), path.Base(target)) {
			sameName = append(sameName, other)
		}
		if len(all) == mostVisited || len(sameName) == mostSuggested {
			return fs.SkipAll
		}
		return nil
	})
	if closest := fault.Closest(target, all); sameName == nil && closest != "" {
		sameName = []string{closest}
	}
	if sameName == nil {
		return fault.From(err).WithHint("List the files to see what there is.")
	}
	return fault.From(err).WithHint("Did you mean %s?", shownPath(strings.Join(sameName, " or ")))
}
