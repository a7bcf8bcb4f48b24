package conversations

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/agent/receipt"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/core/trail"
	"localagent/policy"
)

type explainArgs struct {
	Run  string `json:"run,omitempty" help:"the run or its conversation, or the start of either id; the latest run by default"`
	Full bool   `json:"full,omitempty" help:"include the preparation, every decision, and whole arguments and results"`
}

func explainRun(_ context.Context, s *core.Session, args explainArgs) (*core.Plan, error) {
	return core.Simple(policy.StateRead, historyTarget, func(context.Context, core.Permit) (core.Result, error) {
		run, err := trail.Find(s, args.Run)
		if err != nil {
			return nil, err
		}
		story, err := run.Read(s)
		if err != nil {
			return nil, err
		}
		return explanation{story, args.Full}, nil
	}), nil
}

type explanation struct {
	*trail.Story
	full bool
}

func (e explanation) Text() string {
	n := &narrator{explanation: e}
	n.line("", "Run %s: %s after %s, begun %s", e.Run, trail.Phrase(e.Status), trail.Duration(e.Seconds), present.Minute(e.Started))
	n.story(e.Story)
	return n.page.String()
}

// narrator writes a run's story with the time in a margin. Stored text is always indented behind a
// bar, so it cannot be mistaken for an event.
type narrator struct {
	explanation
	page   strings.Builder
	indent string
}

func (n *narrator) line(margin, format string, args ...any) {
	if margin != "" {
		margin = fmt.Sprintf("%8s  %s", margin, n.indent)
	}
	n.page.WriteString(margin + text.EscapeLine(strings.TrimSpace(fmt.Sprintf(format, args...))) + "\n")
}

func (n *narrator) detail(format string, args ...any) {
	n.page.WriteString(fmt.Sprintf("%12s%s", "", n.indent) + text.EscapeLine(strings.TrimSpace(fmt.Sprintf(format, args...))) + "\n")
}

// quote writes at most so many lines of a text, unless all was asked for.
func (n *narrator) quote(words string, most int) {
	words = strings.TrimSpace(strings.ReplaceAll(words, "\r\n", "\n"))
	if words == "" {
		return
	}
	lines := strings.Split(words, "\n")
	for i, line := range lines {
		if i == most && !n.full {
			n.detail("(%s; see --full)", present.Counted(len(lines)-most, "more line"))
			return
		}
		n.detail("| %s", line)
	}
}

func (n *narrator) story(s *trail.Story) {
	if s == n.Story {
		n.page.WriteString("\n")
		if s.Workflow != "" {
			n.line("start", "%s", s.Title())
		} else {
			n.line("start", "Task, in the conversation %s", s.Conversation)
		}
	}
	n.quote(s.Task, 20)
	turn := 0
	for _, item := range s.Items {
		if item.Kind == trail.KindModel {
			turn++
		}
		n.item(item, turn, item.Text == s.Answer)
	}
	if !trail.Live(s.Status) {
		n.line("end", "%s", trail.Phrase(s.Status))
	}
	if s.Status == trail.Interrupted && s.Error == nil {
		n.detail("Its process ended here without a word.")
	}
	n.quote(s.Answer, -1)
	if s.Error != nil {
		n.quote(s.Error.Message, -1)
	}
	var receipt receipt.Receipt
	if json.Unmarshal(s.Receipt, &receipt) != nil {
		return
	}
	for row := range strings.Lines(receipt.Text()) {
		n.detail("%s", row)
	}
}

func (n *narrator) item(item *trail.Item, turn int, isAnswer bool) {
	at := fmt.Sprintf("+%.1fs", item.At.Sub(n.Started).Seconds())
	outcome := trail.Phrase(item.Status)
	if item.Status != trail.Interrupted && item.Status != trail.Skipped && !trail.Live(item.Status) {
		outcome += ", " + trail.Duration(item.Seconds)
	}
	switch {
	case item.Kind == trail.KindNotice:
		n.line(at, "Notice")
		n.quote(item.Text, -1)
	case item.Kind == trail.KindMessage:
		n.line(at, "Message from you")
		n.quote(item.Text, 20)
	case item.Kind == trail.KindStep:
		n.line(at, "Step %s: %s", item.Name, outcome)
	case item.Kind == trail.KindChange && item.Status == trail.Undone:
		n.line(at, "Change %s was undone", item.Change)
	case item.Kind == trail.KindChange:
		n.line(at, "Change %s, by the %s command: %s", item.Change, item.Name, item.Status)
	case item.Agent != nil:
		n.line(at, "%s", text.OneLine("Agent "+item.Agent.Agent+" "+item.Agent.Model))
		n.indent += "  "
		n.story(item.Agent)
		n.indent = n.indent[2:]
	case item.Kind == trail.KindModel:
		outcome = strings.TrimPrefix(outcome, "ok, ")
		if item.PromptTokens+item.ReplyTokens > 0 {
			outcome += fmt.Sprintf(", %d tokens in, %d out", item.PromptTokens, item.ReplyTokens)
		}
		n.line(at, "Turn %d, %s: %s", turn, item.Name, outcome)
		n.authority(item)
		if !isAnswer {
			n.quote(item.Text, 6)
		}
	case n.full || !item.Routine():
		n.line(at, "%s: %s", strings.TrimSpace(fmt.Sprintf("%s %.100s", item.Name, item.Subject())), outcome)
		if n.full && item.Args != nil {
			n.detail("with %s", item.Args)
		}
		n.authority(item)
		if item.Change != "" {
			n.detail("change %s", item.Change)
		}
		n.quote(item.Text, 3)
	}
	if item.Error != nil && item.Text == "" {
		n.quote(item.Error.Message, 3)
	}
}

func (n *narrator) authority(item *trail.Item) {
	decisions := item.Decisions
	if deciding, ok := item.Deciding(); ok && !n.full {
		decisions = []trail.Decision{deciding}
		if item.Kind == trail.KindModel && deciding.Effect == policy.Allow {
			decisions = nil
		}
	}
	for _, d := range decisions {
		n.detail("%s: %s, by the rule %s", d.Effect, policy.Action{Kind: d.Kind, Target: d.Target}, d.Rule)
	}
	for _, q := range item.Questions {
		question, _, _ := strings.Cut(q.Text, "\n")
		n.detail("asked: %s", question)
		n.detail("answer: %s", q.Verdict())
		n.quote(q.Reason, -1)
	}
}
