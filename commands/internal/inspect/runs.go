package inspect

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
	"localagent/tools/conversations"
)

func (l *renderer) runs(ctx context.Context) (*node, error) {
	list, err := core.Do[conversations.RunList](ctx, l.session, "history.runs", arguments{"limit": pageSize, "skip": l.skip()})
	if err != nil {
		return nil, err
	}
	page := el("div", l.heading("Runs"))
	if list.Total == 0 {
		return page.Add(emptyState("No run yet", "Give the agent a task. It appears here as it works.",
			`localagent run "make the failing test pass"`)), nil
	}
	var rows [][]any
	for _, r := range list.Runs {
		rows = append(rows, []any{
			badge(r.Status), el("a.row", attr{"href", deepLink("runs", r.Run, nil)}, r.Title), verdictBadge(r.Verdict),
			el("span.clipped", r.Model), r.Turns, withCommas(r.Tokens),
			l.elapsed(r.Status, r.Started, r.Seconds), l.when(r.Started), key(r.Run),
		})
	}
	columns := []string{
		"Status", "Task.wide", "Checks.extra", "Model.extra.dim", "Turns.extra.right", "Tokens.extra.right",
		"Took.extra.right", "Began.right.dim",
	}
	return page.Add(table(columns, rows), l.pager(list.Total)), nil
}

func (l *renderer) loadStory(ctx context.Context, run string) (*trail.Story, error) {
	explained, err := l.session.Do(ctx, "history.explain", arguments{"run": run})
	if err != nil {
		return nil, err
	}
	// JSON reaches every string of the story. They are cleaned before any is shortened or split.
	raw, err := json.Marshal(explained)
	if err != nil {
		return nil, err
	}
	story := &trail.Story{}
	return story, json.Unmarshal(trail.MapStrings(raw, l.clean), story)
}

func (l *renderer) run(ctx context.Context) (*node, error) {
	story, err := l.loadStory(ctx, l.id)
	if err != nil {
		return nil, err
	}
	l.id = story.Run
	facts := el("p.facts", el("span", "Run ", el("code", story.Run)), l.when(story.Started),
		elementIfText("span", story.Model), elementIfText("span", origin(story.Origin)))
	if !l.exporting {
		facts.Add(auditLink("Audit records", story.Run))
		if story.Workflow != "" {
			facts.Add(el("a", attr{"href", deepLink("workflows", story.Run, nil)}, "Steps and outputs"))
		}
	}
	t := timeline{renderer: l, began: story.Started, span: story.Seconds}
	if trail.Live(story.Status) && !l.exporting {
		t.span = l.session.Now().Sub(story.Started).Seconds()
	}
	if l.console != nil && story.Conversation != "" {
		facts.Add(el("a", attr{"href", deepLink("chat", story.Conversation, nil)}, "Open in the chat"))
		if string(l.console.State(story.Conversation).Run) == story.Run {
			t.conversationHere = story.Conversation
		}
	}
	page := el("div", l.heading(text.Shorten(story.Title(), 160, "…"), badge(story.Status)), facts)
	if story.Task != l.title {
		page.Add(elementIfText("pre.task", story.Task))
	}
	page.Add(l.figures(story), t.story(ctx, story, ""))
	if !l.exporting && !trail.Live(story.Status) {
		page.Add(el("p.dim.after", "To attach this to a pull request: ", el("code", "localagent inspect --export "+story.Run)))
	}
	return page, nil
}

func origin(from core.Origin) string {
	switch from {
	case core.FromCLI:
		return "from the command line"
	case core.FromConsole:
		return "from the console"
	case core.FromEditor:
		return "from an editor"
	}
	return string(from)
}

// runTotals is where a run's time went, and how its calls fared.
type runTotals struct {
	model, tools, person  float64
	calls, asked, refused int
}

func (t *runTotals) add(story *trail.Story) {
	for _, item := range story.Items {
		working := item.Seconds
		for _, q := range item.Questions {
			t.person, working = t.person+q.Seconds, working-q.Seconds
			// One that an earlier yes settled was never put, and so has no text.
			if q.Text != "" {
				t.asked++
			}
		}
		switch item.Kind {
		case trail.KindAgent:
			t.add(item.Agent)
		case trail.KindModel:
			t.model += max(working, 0)
		case trail.KindCall:
			if item.By != trail.ByHarness {
				t.calls++
			}
			if refused(item) {
				t.refused++
			}
		}
	}
	// Calls nest when an agent delegates, so their times cannot be added up. Use the remaining time.
	t.tools = max(story.Seconds-t.model-t.person, 0)
}

func (l *renderer) figures(story *trail.Story) *node {
	var t runTotals
	t.add(story)
	figure := func(label string, value any, remark ...any) *node {
		return el("div.card", el("dt", label), el("dd.value", value), el("dd.dim", remark...))
	}
	share := func(class string, seconds float64) *node {
		if seconds == 0 {
			return nil
		}
		return el("span.share."+class, class+" "+trail.Duration(seconds))
	}
	var checks *node
	if r, ok := receiptOf(story); ok && r.Verdict != "" {
		checks = figure("Checks", el("span.tinted."+statusColour(string(r.Verdict)), trail.Phrase(string(r.Verdict))), r.VerdictReason)
	}
	return el("dl.figures",
		figure("Time", l.elapsed(story.Status, story.Started, story.Seconds),
			share("model", t.model), share("tools", t.tools), share("you", t.person)),
		figure("Tokens", withCommas(story.PromptTokens+story.ReplyTokens), fmt.Sprintf("%s in, %s out, in %s",
			withCommas(story.PromptTokens), withCommas(story.ReplyTokens), present.Counted(story.Turns, "turn"))),
		figure("Tool calls", t.calls, fmt.Sprintf("%d asked about, %d refused", t.asked, t.refused)),
		checks,
	)
}

// runSummary is a story's answer, failure and receipt, with any change that no call showed.
func (l *renderer) runSummary(ctx context.Context, story *trail.Story) *node {
	end := el("div.ending")
	if story.Answer != "" {
		end.Add(el("section.card.padded", el("h2", "Answer"), el("p.prose", story.Answer)))
	}
	end.Add(failure(story.Error))
	if story.Status == trail.Interrupted && story.Error == nil {
		end.Add(el("p.callout.warn", "The run's process ended here without a word: it was killed, or the machine went down."))
	}
	receipt, ok := receiptOf(story)
	if !ok {
		return end
	}
	end.Add(sandboxCard(receipt.Sandbox), attemptsCard(receipt.Attempts))
	rows := el("dl.pairs")
	for row := range strings.Lines(receipt.Text()) {
		label, rest, _ := strings.Cut(row, "  ")
		rows.Add(el("dt", label), el("dd", strings.TrimSpace(rest)))
	}
	end.Add(el("section.card.padded", el("h2", "Receipt", el("span.dim", "what the executor did, in none of the model's words")), rows))
	for _, change := range receipt.Changes {
		end.Add(l.embeddedChange(ctx, change.ID))
	}
	return end
}

func receiptOf(story *trail.Story) (r receipt.Receipt, ok bool) {
	ok = json.Unmarshal(story.Receipt, &r) == nil
	return r, ok
}
