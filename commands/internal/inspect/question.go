package inspect

import (
	"strconv"
	"strings"

	"localagent/commands/internal/console"
	"localagent/commands/internal/inspect/internal/view"
	"localagent/core"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/policy"
)

// openQuestions draws those of a conversation, and those that belong to none.
func (l *renderer) openQuestions(conversation string) (cards []*node) {
	for _, q := range l.console.Questions() {
		if q.Conversation == conversation || q.Conversation == "" {
			cards = append(cards, l.question(q))
		}
	}
	return cards
}

func (l *renderer) question(q *console.Question) *node {
	request, preview := q.Request, q.Request.Preview
	card := el("section.card.padded.stack.open-question", key(q.ID), attr{"role", "group"}, attr{"aria-label", "Question"},
		attr{"data-question", q.ID}, attr{"data-digest", q.Digest}, el("h2", preview.Question))
	for _, warning := range preview.Warnings {
		card.Add(el("p.callout.warn", warning))
	}
	card.Add(elementIfText("p.prose.dim", strings.Join(preview.Details, "\n")))
	for _, asked := range request.Asked {
		if !strings.HasPrefix(asked.Rule, "builtin:") && asked.Rule != policy.RuleFloor {
			card.Add(el("p.dim", el("code", asked.Action), ": ", asked.Reason, " (rule ", asked.Rule, ")"))
		}
	}
	// The diff has room of its own and no line is shortened, since a yes is to all of it.
	whole := &renderer{clean: l.clean, wholeLines: true}
	for i, file := range preview.Files {
		if request.Pickable && len(preview.Files) > 1 {
			tick := el("input", attr{"type", "checkbox"}, attr{"value", strconv.Itoa(i)}, view.Flag("checked", true))
			card.Add(el("label.pick", tick, "Take ", el("code", file.Path)))
		}
		card.Add(whole.diffs(preview.Change, []diff.File{file}))
	}
	isCut := whole.diffRows >= maxDiffRows
	if isCut {
		card.Add(el("p.callout.warn", "This is too long to be shown whole, so it cannot be accepted here. Use a terminal for it."))
	}
	return card.Add(answerButtons(request, isCut))
}

func answerButtons(request core.Request, isCut bool) []*node {
	dropsWork := engine.Dismissed(request) != core.No
	buttons := el("p.buttons")
	for _, option := range engine.Options(request) {
		selector := "button"
		switch {
		case isCut && console.Accepts(option.Choice):
			continue
		case option.Choice == core.Once:
			selector = "button.primary"
		case option.Choice == core.No && dropsWork:
			option.Label = "No, drop it"
		}
		buttons.Add(el(selector, attr{"data-choice", string(option.Choice)}, option.Label))
	}
	if request.Origin != core.FromModel {
		return []*node{buttons}
	}
	const label = "What is wrong?"
	return []*node{buttons, el("p.buttons", el("input", attr{"name", "reason"}, attr{"placeholder", label}, attr{"aria-label", label}),
		el("button", attr{"data-choice", string(core.No)}, view.Flag("data-reason", true), "Send it back"))}
}
