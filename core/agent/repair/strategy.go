package repair

import (
	"path"
	"slices"
	"strings"

	"localagent/core/agent/editing"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/internal/reply"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/window"
	"localagent/core/diff"
	"localagent/core/model"
	"localagent/core/outline"
)

// strategy is one way to ask for a place's new lines.
type strategy struct {
	// order ends the request. lead and fence begin the reply, where the server lets a client do that.
	order, lead, fence, stop string
	samples, tokens          int
	// parse gives nil for a reply that holds no change.
	parse func(model.Sample) []string
}

// linesPerVisit is how many lines the model is pointed at before another place gets its turn.
const linesPerVisit = 6

// visit lists what to ask on one visit. They follow each other while the server still has the place in its cache.
func (p *place) visit(lesson *miss) (strategies []strategy) {
	p.visits++
	for range min(linesPerVisit, len(p.suspects)) {
		// Every other pass through the lines looks for one that is missing.
		at, pass := p.suspects[p.swept%len(p.suspects)], p.swept/len(p.suspects)
		strategies, p.swept = append(strategies, p.atLine(at, pass%2 == 1)), p.swept+1
	}
	// Writing a place anew takes as long as several lines do, and more often than not gives a copy.
	if p.isWhole && (p.visits%2 == 0 || len(p.suspects) <= 2*linesPerVisit) {
		strategies = append(strategies, p.anew(lesson))
	}
	p.closed = strategies == nil
	return strategies
}

// taught tells the model of a try that came close.
func taught(lesson *miss) string {
	if lesson == nil {
		return ""
	}
	old := lesson.place.lines()
	head, tail := diff.Common(old, lesson.lines)
	tried := editing.Dedent(strings.Join(lesson.lines[head:len(lesson.lines)-tail], "\n"))
	return prompts.Get("tried.md", "change", prompts.Block(tried), "failure", prompts.Block(lesson.report.Gist)) + "\n\n"
}

// atLine begins the reply by calling a line wrong, or the one after it missing. The model writes only one line.
func (p *place) atLine(at int, isMissing bool) strategy {
	lines := p.lines()
	line, claim, kept, indent := strings.TrimSpace(lines[at]), "wrong.md", at, editing.MarginOf(lines[at])
	if isMissing {
		claim, kept, indent = "missing.md", at+1, max(indent, editing.MarginOf(lines[min(at+1, len(lines)-1)]))
	}
	const spare = 16
	return strategy{
		order: prompts.Get("line.md"), lead: prompts.Get(claim, "line", prompts.Block(line)) + "\n", fence: "```\n", stop: "\n",
		samples: 2, tokens: 2*window.Tokens(line) + spare,
		parse: func(sample model.Sample) []string {
			written := lastLineOfCode(sample)
			if written == "" {
				return nil
			}
			return slices.Concat(lines[:kept], []string{indent + written}, lines[at+1:])
		},
	}
}

// lastLineOfCode is the first line of a reply's last code block. A model that words the reply itself quotes the wrong line first.
func lastLineOfCode(sample model.Sample) (line string) {
	pieces := strings.Split(sample.Text, "```")
	for i := 1; i < len(pieces); i += 2 {
		_, block, _ := strings.Cut(pieces[i], "\n")
		first, _, ended := strings.Cut(strings.TrimLeft(block, "\r\n"), "\n")
		if ended || !sample.CutOff {
			line = strings.TrimSpace(first)
		}
	}
	return line
}

// anew has the whole place written again, which a fault of several lines needs.
func (p *place) anew(lesson *miss) strategy {
	const growth = 400
	return strategy{
		order: taught(lesson) + prompts.Get("anew.md"), fence: "```" + strings.TrimPrefix(path.Ext(p.source.Path), ".") + "\n",
		stop: "\n```\n\n", samples: 2, tokens: window.Tokens(p.flush()) + growth,
		parse: func(sample model.Sample) []string {
			text := reply.FileIn(sample.Text, p.source.Path, p.flush(), !sample.CutOff)
			if text == "" {
				return nil
			}
			if p.name != "" {
				text = p.onlyItself(text)
			}
			lines := strings.Split(strings.TrimRight(editing.Dedent(text), "\n"), "\n")
			for i, line := range lines {
				if strings.TrimSpace(line) != "" {
					lines[i] = p.margin() + line
				}
			}
			return lines
		},
	}
}

// onlyItself cuts the place's function out of a reply that also has its class, imports or a test.
func (p *place) onlyItself(text string) string {
	written := retrieval.NewSource(p.source.Path, text)
	for _, d := range written.Definitions {
		if d.Name == p.name[strings.LastIndexByte(p.name, '.')+1:] && d.Kind == outline.Function {
			return written.Between(retrieval.Lines{Start: d.Line, End: d.End})
		}
	}
	return text
}
