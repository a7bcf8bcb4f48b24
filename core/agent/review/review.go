// Package review has a model read a diff, to find its faults or to word its commit message. The model gets no tools.
package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"localagent/core/agent/backend"
	"localagent/core/agent/dialect"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/model"
)

const (
	// maxReviewed is how many tokens of a diff go in one request. A model reads more than that less closely.
	maxReviewed = 24_000
	// attempts is how often a part is asked about, when the request is too long or the answer unreadable.
	attempts = 3
)

// Finding is one problem.
type Finding struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// Severity is high, medium or low.
	Severity string `json:"severity"`
	Problem  string `json:"problem"`
	Code     string `json:"code"`
}

// Findings are a review's result, the most serious first.
type Findings struct {
	// Placed lie in the diff, and their Code is the diff's own. Unplaced are as the model gave them.
	Placed, Unplaced []Finding
}

func severities() []string { return []string{"high", "medium", "low"} }

// Find reviews the files' hunks, in as many requests as it takes. texts are the files as they now are.
// Beside an error it returns what was found until then.
func Find(ctx context.Context, c *backend.Caller, files []diff.File, texts map[string]string) (Findings, error) {
	var lines []line
	for _, file := range files {
		lines = append(lines, linesOf(file, texts[file.Path])...)
	}
	found := Findings{[]Finding{}, []Finding{}}
	var err error
	for rest := lines; len(rest) > 0 && err == nil; {
		var said []Finding
		var taken int
		said, taken, err = askAbout(ctx, c, rest)
		for _, finding := range said {
			finding.Problem = c.Session.Mask.Text(strings.TrimSpace(finding.Problem))
			found.add(lines, finding)
		}
		rest = rest[taken:]
	}
	slices.SortStableFunc(found.Placed, func(a, b Finding) int {
		bySeverity := slices.Index(severities(), a.Severity) - slices.Index(severities(), b.Severity)
		return cmp.Or(bySeverity, strings.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	return found, err
}

func (f *Findings) add(lines []line, finding Finding) {
	finding.Severity = strings.ToLower(strings.TrimSpace(finding.Severity))
	if !slices.Contains(severities(), finding.Severity) {
		finding.Severity = "medium"
	}
	list := &f.Unplaced
	if at, inDiff := place(lines, finding); inDiff {
		list, finding.Path, finding.Line, finding.Code = &f.Placed, at.path, at.number, strings.TrimSpace(at.code)
	}
	if !slices.Contains(*list, finding) {
		*list = append(*list, finding)
	}
}

// askAbout reviews the first of the lines, and says how many.
func askAbout(ctx context.Context, c *backend.Caller, lines []line) (_ []Finding, taken int, err error) {
	system := prompts.Get("review.md")
	for attempt := range attempts {
		var listing, said string
		// A shorter part has fewer findings, in case the answer was cut off.
		listing, taken = render(lines, min(c.Window.Room()-2*window.Tokens(system), maxReviewed)>>attempt)
		request := c.Brief(system, c.Session.Mask.Text(listing), c.Window.Reply)
		request.Temperature, request.Copies = cmp.Or(request.Temperature, new(0.1)), true
		// The text dialect is for servers that cannot be asked for anything.
		if c.Dialect != dialect.Text {
			request.Format = answerSchema()
		}
		said, err = c.Ask(ctx, request)
		if overflow, ok := errors.AsType[*model.Overflow](err); ok {
			c.Window.Overflowed(request, overflow.Window)
			continue
		}
		if err != nil {
			if err := c.FallBack(ctx, err); err != nil {
				return nil, 0, err
			}
			continue
		}
		if findings, ok := readFindings(said); ok {
			return findings, taken, nil
		}
		err = fault.New(fault.Failed, "The review stopped at %s, since the model's answer is no list of findings: %s",
			lines[0].path, window.Shorten(said, 200)).WithHint("Try again, or name another model with --model.")
	}
	return nil, 0, err
}

// answerSchema has the model quote the code before it judges it.
func answerSchema() json.RawMessage {
	finding := toolset.ObjectSchema([]string{
		`"path":{"type":"string"}`, `"code":{"type":"string"}`, `"line":{"type":"integer"}`,
		`"problem":{"type":"string"}`, `"severity":` + toolset.OneOf(severities()...),
	}, []string{"path", "code", "line", "problem", "severity"}, true)
	return json.RawMessage(toolset.ObjectSchema([]string{`"findings":{"type":"array","items":` + finding + `}`}, []string{"findings"}, true))
}

// readFindings takes the JSON that was asked for, also in a fence or after some words.
func readFindings(said string) (findings []Finding, ok bool) {
	var answer struct {
		Findings *[]struct {
			Finding
			Line json.Number `json:"line"`
		}
	}
	start := strings.LastIndexByte(said[:max(strings.Index(said, `"findings"`), 0)], '{')
	if start < 0 || json.NewDecoder(strings.NewReader(said[start:])).Decode(&answer) != nil || answer.Findings == nil {
		return nil, false
	}
	for _, given := range *answer.Findings {
		if strings.TrimSpace(given.Problem) == "" {
			return nil, false
		}
		number, _ := given.Line.Int64() // without one, the code alone places it
		given.Finding.Line = int(int32(number))
		findings = append(findings, given.Finding)
	}
	return findings, true
}
