package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"localagent/core/agent/receipt"
	"localagent/core/effects"
	"localagent/core/notable"
	"localagent/core/present"
	"localagent/core/trail"
)

// verdictBadge marks the runs whose checks passed or failed. Most runs check nothing.
func verdictBadge(verdict effects.Verdict) *node {
	if verdict != effects.Passed && verdict != effects.Failed {
		return nil
	}
	return badge(string(verdict))
}

// sandboxCard shows where a sandbox's work was done, what ran there, and its verdict.
func sandboxCard(review *effects.Review) *node {
	if review == nil {
		return nil
	}
	place := "a private " + review.Workspace + " of the project, without the whole fence"
	if review.Fenced {
		place = "a private " + review.Workspace + " of the project, inside the fence"
	}
	rows := el("dl.pairs", el("dt", "Verdict"), el("dd", badge(string(review.Verdict)), " ", review.Reason))
	if len(review.Commands) > 0 {
		ran := el("dd.commands")
		for _, command := range review.Commands {
			ran.Add(el("p", el("code", command.Command), " ", el("span.dim", command.Ending)))
		}
		rows.Add(el("dt", "Ran"), ran)
	}
	for _, kind := range notable.Kinds() {
		var paths []string
		for _, file := range review.Notable {
			if file.Kind == kind.Name {
				paths = append(paths, file.Path)
			}
		}
		if paths != nil {
			rows.Add(el("dt", kind.Heading), el("dd.caution", strings.Join(paths, ", ")))
		}
	}
	if review.Ignored != nil {
		rows.Add(el("dt", "Ignored, so left there"), el("dd", strings.Join(review.Ignored, ", ")))
	}
	return el("section.card.padded.sandbox", el("h2", "Sandbox", el("span.dim", place)), rows)
}

// attemptsCard lists a repair's candidates that were tested, and counts the rest.
func attemptsCard(attempts []receipt.Attempt) *node {
	if len(attempts) == 0 {
		return nil
	}
	pips, tested := el("p.pips"), el("dl.pairs")
	dropped := 0
	for i, attempt := range attempts {
		tone, outcome := attemptColour(attempt.Outcome), cmp.Or(attempt.Outcome.Phrase(), trail.Phrase(string(attempt.Outcome)))
		said := fmt.Sprintf("Attempt %d: %s", i+1, outcome)
		pips.Add(el("span.pip."+tone, attr{"role", "img"}, attr{"title", said}, attr{"aria-label", said}))
		if !attempt.Outcome.Ran() {
			dropped++
			continue
		}
		place := strings.TrimSpace(fmt.Sprintf("%s:%d %s", attempt.Path, attempt.Line, attempt.Definition))
		tested.Add(el("dt", i+1), el("dd", el("span.badge."+tone, outcome), " ", el("code", place)))
	}
	remark := fmt.Sprintf("%s: %d tested, %d dropped untested", present.Counted(len(attempts), "change"), len(attempts)-dropped, dropped)
	return el("section.card.padded.attempts", el("h2", "Attempts", el("span.dim", remark)), pips, tested)
}

func attemptColour(outcome receipt.AttemptOutcome) string {
	switch {
	case outcome == receipt.Won:
		return "good"
	case outcome == receipt.Advanced:
		return "warn"
	case outcome.Ran():
		return "bad"
	}
	return "plain"
}
