package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"localagent/commands/internal/console"
	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/core/trail"
	"localagent/tools/conversations"
)

// maxTurnsShown is how many of a conversation's latest turns are drawn. Each is read again at every refresh.
const maxTurnsShown = 20

// chats lists the conversations, those at work first. A message from here starts a new one.
func (l *renderer) chats(ctx context.Context) (*node, error) {
	list, err := core.Do[conversations.Listing](ctx, l.session, "history.list", nil)
	if err != nil {
		return nil, err
	}
	row := func(id, title string, status *node, turns, updated any) []any {
		return []any{el("a.row", attr{"href", deepLink("chat", id, nil)}, title), status, turns, updated, key(id)}
	}
	titles := map[string]string{}
	for _, c := range list.Conversations {
		titles[c.ID] = c.Title
	}
	var rows [][]any
	working := l.console.Working()
	for _, id := range working {
		status := trail.Running
		if slices.ContainsFunc(l.console.Questions(), func(q *console.Question) bool { return q.Conversation == id }) {
			status = trail.Asking
		}
		rows = append(rows, row(id, cmp.Or(titles[id], firstLine(l.clean(l.console.State(id).Message))), badge(status), nil, nil))
	}
	for _, c := range list.Conversations {
		if !slices.Contains(working, c.ID) {
			rows = append(rows, row(c.ID, cmp.Or(c.Title, c.ID), nil, c.Turns, l.when(c.Updated)))
		}
	}
	page := el("div.stack", l.heading("Chat"), l.openQuestions(""))
	if rows == nil {
		return page.Add(emptyState("No conversation yet", "Give the agent a task below. It goes on if you close this window.", "")), nil
	}
	columns := []string{"Conversation.wide", "Status", "Turns.extra.right", "Updated.right.dim"}
	return page.Add(table(columns, paged(l, rows)), l.pager(len(rows))), nil
}

func firstLine(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return text.Shorten(line, 80, "…")
}

// chat draws a conversation from its runs' trails, and adds what only the console knows.
func (l *renderer) chat(ctx context.Context) (*node, error) {
	state := l.console.State(l.id)
	runs, err := l.console.Runs(l.id)
	if err != nil {
		return nil, err
	}
	listed, err := core.Do[changeset.Listing](ctx, l.session, "change.list", nil)
	if err != nil {
		return nil, err
	}
	questions := l.openQuestions(l.id)
	earlier := max(len(runs)-maxTurnsShown, 0)
	page, title, isTold := el("div.stack.chat"), "", false
	if earlier > 0 {
		page.Add(el("p.dim", present.Counted(earlier, "earlier turn"), ": ", el("code", "localagent history show "+l.id)))
	}
	changes := newChatChanges(runs, listed.Changes, state.Working)
	for _, run := range runs[earlier:] {
		story, err := l.loadStory(ctx, run)
		if fault.Is(err, fault.NotFound) {
			continue // it has not begun its trail yet, or that was deleted
		} else if err != nil {
			return nil, err
		}
		if run == string(state.Run) {
			// The console's own has the hint that fits a chat.
			story.Error, isTold = nil, true
			state.Notices = noticesNotIn(story, state.Notices)
		}
		title = cmp.Or(title, story.Title())
		page.Add(l.chatTurn(story).Add(changes.draw(ctx, l, run)))
	}
	l.title = firstLine(cmp.Or(title, l.clean(state.Message), "Chat"))
	if !isTold {
		page.Add(elementIfText("p.prose.bubble", state.Message))
	}
	if questions != nil {
		l.title = "Waiting: " + l.title
	}
	return page.Add(l.latestOutcome(state), questions), nil
}

// noticesNotIn keeps those from before a trail began, such as that a sandbox has no fence, and from after it ended.
func noticesNotIn(story *trail.Story, notices []string) []string {
	told := map[string]bool{}
	for _, item := range story.Items {
		if item.Kind == trail.KindNotice {
			told[item.Text] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(notices), func(notice string) bool { return told[notice] })
}

// chatTurn is a task, a line for each step, and the answer. The run's own page has the rest.
func (l *renderer) chatTurn(story *trail.Story) *node {
	facts := el("p.facts")
	if story.Status != "answered" {
		facts.Add(badge(story.Status))
	}
	if verdict := story.Verdict(); verdict == effects.Passed || verdict == effects.Failed {
		facts.Add(el("span.badge."+statusColour(string(verdict)), "checks ", verdict))
	}
	facts.Add(l.elapsed(story.Status, story.Started, story.Seconds), el("a", attr{"href", deepLink("runs", story.Run, nil)}, "Details"))
	if _, speech := l.console.Voice(); speech && story.Answer != "" {
		facts.Add(el("button.listen", attr{"data-speak", story.Run}, "Listen"))
	}
	return el("section.stack", key(story.Run),
		elementIfText("p.prose.bubble", story.Task), chatSteps(story), reply(story.Answer), failure(story.Error), facts)
}

func chatSteps(story *trail.Story) *node {
	steps := el("ol.steps")
	for i, item := range story.Items {
		var step *node
		switch {
		case item.Kind == trail.KindMessage:
			step = el("li.prose.bubble", item.Text)
		case item.Kind == trail.KindNotice:
			step = el("li.prose.caution", item.Text)
		case item.Kind == trail.KindModel && item.Text != story.Answer:
			step = elementIfText("li.prose.dim", item.Text)
		case item.Agent != nil:
			step = el("li.what", el("code.tool", "agent"), el("span.clipped", item.Agent.Title()), badge(item.Agent.Status))
		case item.Kind == trail.KindCall && !item.Routine():
			step = el("li.what", el("code.tool", item.Name), elementIfText("span.clipped", text.Shorten(item.Subject(), 200, "…")))
			if item.Status != trail.OK && item.Status != trail.Asking {
				step.Add(badge(item.Status))
			}
		}
		if step != nil {
			steps.Add(step.Add(key(i)))
		}
		for _, q := range item.Questions {
			if q.Answer == string(core.No) {
				steps.Add(elementIfText("li.prose.bubble", q.Reason))
			}
		}
	}
	return steps
}

// reply is a model's text, with its fenced code set apart.
func reply(answer string) *node {
	if strings.TrimSpace(answer) == "" {
		return nil
	}
	box := el("div.stack.reply")
	for _, block := range console.Blocks(answer) {
		if block.Code {
			box.Add(elementIfText("pre.output", block.Text))
		} else {
			box.Add(elementIfText("p.prose", block.Text))
		}
	}
	return box
}

// latestOutcome is what came of the latest message and is in no trail.
func (l *renderer) latestOutcome(state console.State) (all []*node) {
	for _, notice := range state.Notices {
		all = append(all, el("p.callout.warn", notice))
	}
	for _, result := range state.Results {
		card := el("section.stack.result", elementIfText("pre.output", result.Text()))
		if change, ok := result.(*changeset.Outcome); ok && change.Shown != nil {
			card.Add(l.diffs(change.ID, change.Shown))
		}
		all = append(all, card)
	}
	if state.Failure != nil && !fault.Is(state.Failure, fault.Cancelled) {
		all = append(all, failure(fault.From(state.Failure)))
	}
	fate := "not sent, since the run did not end well"
	if state.Working {
		fate = "goes with the next request"
	}
	for _, message := range state.Unread {
		all = append(all, el("div.bubble.unread", el("p.prose", message), el("p.facts", fate)))
	}
	return all
}

// chatChanges are those of one conversation.
type chatChanges struct {
	byRun map[string][]changeset.Summary
	// latest is the last run with a change that stands or waits. undoable and pending are those that /undo and /apply would take.
	latest, undoable, pending string
}

func newChatChanges(runs []string, all []changeset.Summary, working bool) chatChanges {
	c := chatChanges{byRun: map[string][]changeset.Summary{}}
	for _, change := range all {
		// One that was refused never happened, and one that is being asked about is in its question.
		if change.Status != "rejected" && (change.Status != "pending" || !working) {
			c.byRun[change.Run] = append(c.byRun[change.Run], change)
		}
	}
	for _, run := range runs {
		slices.SortStableFunc(c.byRun[run], func(a, b changeset.Summary) int { return a.Created.Compare(b.Created) })
		for _, change := range c.byRun[run] {
			switch {
			case working:
			case change.Status == "applied":
				c.latest, c.undoable = run, run
			case change.Status == "pending":
				c.latest, c.pending = run, run
			}
		}
	}
	return c
}

// draw shows the diffs of the latest turn that has any, and links to the others.
func (c chatChanges) draw(ctx context.Context, l *renderer, run string) (all []*node) {
	for _, change := range c.byRun[run] {
		if run == c.latest && change.Status != trail.Undone {
			all = append(all, l.embeddedChange(ctx, change.ID))
		} else {
			link := el("span", "Change ", l.link("changes", change.ID, change.ID))
			all = append(all, el("p.asked", link, changeStatus(change), filesOf(change)))
		}
	}
	buttons := el("p.buttons")
	if run == c.pending {
		buttons.Add(el("button.primary", attr{"data-say", "/apply"}, "Apply…"))
	}
	if run == c.undoable {
		buttons.Add(el("button", attr{"data-say", "/undo"}, "Undo…"))
	}
	return append(all, buttons)
}

// live is what the model is writing or a command is printing, which is in no trail yet.
func (l *renderer) live(state console.State) *node {
	if state.LiveOutput {
		return el("div", elementIfText("pre.output", l.clean(state.Live)))
	}
	return el("div", reply(l.clean(state.Live)))
}
