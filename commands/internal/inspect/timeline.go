package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"localagent/commands/internal/inspect/internal/view"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/core/trail"
	"localagent/policy"
)

// timeline draws a run's items, each with a bar for its place in the whole.
type timeline struct {
	*renderer
	began time.Time
	span  float64
	// conversationHere is set when this page's own console is working on the run.
	conversationHere string
}

// story draws a run's items. Their keys start with path, and stay the same as the run grows.
func (t timeline) story(ctx context.Context, story *trail.Story, path string) *node {
	list, turn := el("ol.timeline"), 0
	for i := 0; i < len(story.Items); i++ {
		item, id := story.Items[i], path+strconv.Itoa(i)
		var row *node
		switch {
		case item.Routine():
			first := i
			for i+1 < len(story.Items) && story.Items[i+1].Routine() {
				i++
			}
			row = t.preparation(story.Items[first : i+1])
		case item.Kind == trail.KindModel:
			turn++
			row = t.turn(item, turn, item.Text == story.Answer)
		case item.Kind == trail.KindCall:
			row = t.call(ctx, item)
		case item.Kind == trail.KindStep:
			row = el("li.step."+statusColour(item.Status), el("div.line", t.summary(item, el("strong", "Step ", item.Name), badge(item.Status))))
		case item.Kind == trail.KindChange:
			row = t.change(ctx, item)
		case item.Kind == trail.KindMessage:
			row = el("li.message.you", el("div.line", t.offset(item), el("span.what", el("strong", "You"), el("span.prose", item.Text))))
		case item.Agent != nil:
			row = t.agent(ctx, item, id+".")
		default:
			row = el("li.notice.warn", el("div.line", t.offset(item), el("span.what", el("span.prose", item.Text))))
		}
		if row != nil {
			list.Add(row.Add(key(id)))
		}
	}
	return el("div", list, t.runSummary(ctx, story))
}

func (t timeline) offset(item *trail.Item) *node {
	return el("span.offset", fmt.Sprintf("+%.1fs", item.At.Sub(t.began).Seconds()))
}

func (t timeline) summary(item *trail.Item, what ...any) []*node {
	took := t.elapsed(item.Status, item.At, item.Seconds)
	if item.Status == trail.Interrupted || item.Status == trail.Skipped {
		took = el("span.number")
	}
	return []*node{t.offset(item), el("span.what", what...), t.bar(item), took}
}

// bar is drawn in SVG, whose lengths need no inline style.
func (t timeline) bar(item *trail.Item) *node {
	bar := el("svg.bar", attr{"aria-hidden", "true"})
	add := func(class string, from time.Time, seconds float64, over bool) {
		span := max(t.span, 0.001)
		start := min(100*from.Sub(t.began).Seconds()/span, 98.5)
		width := min(max(100*seconds/span, 1.5), 100-start)
		if !over {
			width = 100 - start
		}
		bar.Add(el("rect."+class, attr{"x", fmt.Sprintf("%.1f%%", start)},
			attr{"width", fmt.Sprintf("%.1f%%", width)}, attr{"height", "100%"}, attr{"rx", "2"}))
	}
	class := "tools"
	if item.Kind == trail.KindModel {
		class = "model"
	} else if item.Kind != trail.KindCall {
		class = "whole"
	}
	add(class, item.At, item.Seconds, !trail.Live(item.Status))
	for _, q := range item.Questions {
		if q.Answer != string(core.Unanswered) {
			add("you", q.At, q.Seconds, q.Answer != "" || item.Status != trail.Asking)
		}
	}
	return bar
}

func (t timeline) preparation(items []*trail.Item) *node {
	var attached []string
	var decisions []trail.Decision
	for _, item := range items {
		decisions = append(decisions, item.Decisions...)
		if item.Name == "read_file" {
			attached = append(attached, item.Subject())
		}
	}
	what := "Prepared by localagent"
	if attached != nil {
		what += ", which attached " + strings.Join(attached, ", ")
	}
	whole, last := *items[0], items[len(items)-1]
	whole.Status, whole.Seconds = last.Status, last.At.Sub(whole.At).Seconds()+last.Seconds
	return el("li.plain", el("details", el("summary.line", t.summary(&whole, el("span.dim.clipped", what))),
		el("div.inside", decisionList(decisions))))
}

func (t timeline) turn(item *trail.Item, number int, isAnswer bool) *node {
	what, cost := []any{el("strong", "Turn ", number)}, item.Name
	if item.PromptTokens+item.ReplyTokens > 0 {
		cost += fmt.Sprintf(" · %s in, %s out", withCommas(item.PromptTokens), withCommas(item.ReplyTokens))
	}
	class := "li.turn"
	what = append(what, el("span.dim.clipped", cost))
	if item.Status != trail.OK {
		what, class = append(what, badge(item.Status)), class+"."+statusColour(item.Status)
	}
	row := el(class, el("details", view.Flag("open", item.Error != nil || item.Questions != nil),
		el("summary.line", t.summary(item, what...)),
		el("div.inside", decisionList(item.Decisions), t.questions(item), failure(item.Error))))
	if !isAnswer {
		row.Add(elementIfText("p.prose.said", item.Text))
	}
	return row
}

func (t timeline) call(ctx context.Context, item *trail.Item) *node {
	what := []any{el("code.tool", item.Name), elementIfText("span.clipped", text.Shorten(item.Subject(), 200, "…"))}
	if item.Status != trail.OK {
		what = append(what, badge(item.Status))
	}
	if d, ok := item.Deciding(); ok {
		what = append(what, el("span.rule."+statusColour(string(d.Effect)), attr{"title", d.Reason}, el("b", d.Effect), " ", d.Rule))
	}
	var change *node
	// What an undo takes back has rows of its own.
	if item.Name != "change.rollback" && item.Name != "change.undo" {
		change = t.embeddedChange(ctx, item.Change)
	}
	inside := el("div.inside", decisionList(item.Decisions), t.questions(item), change)
	arguments, result := argumentList(item.Args), elementIfText("pre.output", item.Text)
	// The decision or the answer above has already said why something was refused.
	if d, _ := item.Deciding(); item.Text == "" && (!refused(item) || item.Questions == nil && d.Effect != policy.Deny) {
		result = failure(item.Error)
	}
	if arguments != nil && (change != nil && item.Error == nil || refused(item) && result == nil) {
		inside.Add(el("details.minor", el("summary", "What was asked for"), el("div.stack", arguments, result)))
	} else {
		inside.Add(arguments, result)
	}
	// Most of a repair's tests fail, and there may be hundreds.
	expected := item.By == trail.ByHarness && item.Status == string(fault.CommandFailed)
	open := item.Change != "" || item.Questions != nil || item.Error != nil && !expected
	return el("li.call."+statusColour(item.Status),
		el("details", view.Flag("open", open), el("summary.line", t.summary(item, what...)), inside))
}

// change is a row for what a command wrote, or for what was undone. It is nil if a call has shown the change.
func (t timeline) change(ctx context.Context, item *trail.Item) *node {
	what, shown := []any{el("strong", "Undid"), t.link("changes", item.Change, item.Change)}, (*node)(nil)
	if item.Status == trail.Undone {
		shown = t.changeWithDiffs(ctx, item.Change, true)
	} else {
		what, shown = []any{el("strong", "Changed files"), el("code", item.Name)}, t.embeddedChange(ctx, item.Change)
	}
	if shown == nil {
		return nil
	}
	return el("li.change.good", el("details", view.Flag("open", true),
		el("summary.line", t.offset(item), el("span.what", what...)), el("div.inside", shown)))
}

func (t timeline) agent(ctx context.Context, item *trail.Item, path string) *node {
	story := item.Agent
	if story.Status == trail.Deleted {
		return el("li.plain", el("div.line", t.offset(item), el("span.what.dim", "An agent worked here. Its conversation has been deleted.")))
	}
	whole := &trail.Item{Kind: trail.KindAgent, At: item.At, Seconds: story.Seconds, Status: story.Status}
	inside := el("div.nested")
	if story.Task != text.Shorten(story.Title(), 60, "…") {
		inside.Add(elementIfText("pre.task", story.Task))
	}
	return el("li.agent."+statusColour(story.Status), el("details", view.Flag("open", true),
		el("summary.line", t.summary(whole, el("strong", strings.TrimSpace("Agent "+story.Agent)),
			el("span.clipped", text.Shorten(story.Title(), 60, "…")), badge(story.Status))),
		inside.Add(t.story(ctx, story, path))))
}

func refused(item *trail.Item) bool {
	return item.Error != nil && item.Decisions != nil && fault.Is(item.Error, fault.Denied, fault.Declined, fault.NeedsConfirmation)
}

func decisionList(decisions []trail.Decision) *node {
	if decisions == nil {
		return nil
	}
	list := el("ul.decisions")
	for _, d := range decisions {
		list.Add(el("li", badge(string(d.Effect)), el("code", policy.Action{Kind: d.Kind, Target: d.Target}),
			el("span.dim", "by the rule ", el("code", d.Rule), ". ", d.Reason)))
	}
	return list
}

func (t timeline) questions(item *trail.Item) (all []*node) {
	for _, q := range item.Questions {
		asked, details, _ := strings.Cut(q.Text, "\n")
		answer := el("span.badge.good", q.Verdict())
		switch core.Choice(q.Answer) {
		case "", core.Unanswered:
			answer = el("span.badge.warn", q.Verdict())
		case core.No:
			answer = el("span.badge.bad", q.Verdict())
		}
		line := el("p.asked", elementIfText("strong", asked))
		switch {
		case q.Answer == "" && item.Status == trail.Asking && t.conversationHere != "":
			line.Add(el("a.badge.warn", attr{"href", deepLink("chat", t.conversationHere, nil)}, "answer in the chat"))
		case q.Answer == "" && item.Status == trail.Asking && !t.exporting:
			line.Add(el("span.badge.warn", "answer where the run was started"))
		case q.Seconds >= 0.1:
			line.Add(answer, el("span.dim", "after ", trail.Duration(q.Seconds)))
		default:
			line.Add(answer)
		}
		box := el("div.question", line, elementIfText("p.prose.dim", details))
		for _, warning := range q.Warnings {
			box.Add(el("p.prose.caution", warning))
		}
		all = append(all, box.Add(elementIfText("p.prose", q.Reason)))
	}
	return all
}

// argumentList shows a call's arguments in the order in which they were written.
func argumentList(args json.RawMessage) *node {
	decoder := json.NewDecoder(bytes.NewReader(args))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		var indented bytes.Buffer
		_ = json.Indent(&indented, args, "", "  ") // no arguments give no text
		return elementIfText("pre.output", indented.String())
	}
	var list *node
	for decoder.More() {
		var value json.RawMessage
		name, _ := decoder.Token()
		if decoder.Decode(&value) != nil {
			break
		}
		words := string(value)
		_ = json.Unmarshal(value, &words)
		if list == nil {
			list = el("dl.pairs.arguments")
		}
		list.Add(el("dt", name), el("dd", words))
	}
	return list
}
