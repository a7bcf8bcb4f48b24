package agent

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
)

// Outcome is the result of a run.
type Outcome struct {
	Answer string `json:"answer"`
	// Changes are the ids of the changes that were applied or are pending.
	Changes      []string `json:"changes"`
	Receipt      Receipt  `json:"receipt"`
	Run          string   `json:"run"`
	Conversation string   `json:"conversation"`
	Plan         *Plan    `json:"plan,omitempty"`
	// Tokens is what counts against a limit: estimated, where a server did not say.
	Tokens int `json:"-"`

	generating time.Duration
}

func (o *Outcome) Text() string { return o.Answer }

// Receipt is what the executor did in a run, and what the run cost.
type Receipt struct {
	Run string `json:"run"`
	core.Deeds
	Citations
	// Notes are those from memory that the model had for this task.
	Notes []NoteUse `json:"notes"`
	// Todo is the to-do list as the model left it. Unlike the rest, it is the model's word.
	Todo core.TodoList `json:"todo,omitempty"`
	// Agents are the sub-agents that worked. Their deeds and cost are part of the run's.
	Agents []Delegation `json:"agents,omitempty"`
	// Auto is what --profile auto chose.
	Auto *Picked `json:"auto,omitempty"`
	// Changed is set when a change was applied.
	Changed bool `json:"changed"`
	// Undo is the command that takes the run's changes back.
	Undo string `json:"undo,omitempty"`
	// Ended is "answered", or the code of the failure that ended the run.
	Ended           string  `json:"ended"`
	Provider        string  `json:"provider"`
	Model           string  `json:"model"`
	ToolMode        string  `json:"tool_mode"`
	Context         int     `json:"context"`
	Steps           int     `json:"steps"`
	PromptTokens    int     `json:"prompt_tokens"`
	ReplyTokens     int     `json:"reply_tokens"`
	TokensPerSecond float64 `json:"tokens_per_second"`
	Seconds         float64 `json:"seconds"`
}

func (t *turn) outcome(err error) *Outcome {
	receipt := Receipt{
		Run: t.person.RunID(), Deeds: t.person.Run.Deeds(), Ended: "answered", Provider: t.Client.Label, Model: t.Client.Model,
		ToolMode: string(t.mode), Context: t.window, Steps: t.steps, PromptTokens: t.usage.PromptTokens,
		ReplyTokens: t.usage.ReplyTokens, Seconds: time.Since(t.started).Round(time.Millisecond).Seconds(),
	}
	if receipt.Notes = append([]NoteUse{}, t.notes...); err != nil {
		receipt.Ended = string(fault.From(err).Code)
	}
	if receipt.Agents, receipt.Auto = t.delegated, t.picked; t.listed {
		receipt.Todo = t.conversation.Todo
	}
	if t.usage.Generating > 0 {
		receipt.TokensPerSecond = math.Round(10*float64(t.usage.ReplyTokens)/t.usage.Generating.Seconds()) / 10
	}
	outcome := &Outcome{Answer: t.person.Mask.Text(t.answer), Changes: []string{}, Run: receipt.Run, Conversation: t.conversation.ID, Tokens: t.spent()}
	outcome.generating = t.usage.Generating
	for _, change := range receipt.Changes {
		switch applied := change.Status == "applied"; {
		case applied && change.Unattributed:
			receipt.Changed = true
		case applied && receipt.Undo != "":
			receipt.Undo = "localagent change undo --run " + receipt.Run
		case applied:
			receipt.Changed, receipt.Undo = true, "localagent change undo "+change.ID
		}
		if change.Status != "rejected" {
			outcome.Changes = append(outcome.Changes, change.ID)
		}
	}
	if outcome.Receipt = receipt; t.task.Plan {
		outcome.Plan = parsePlan(outcome.Answer)
	}
	return outcome
}

// Text is the receipt in a few lines.
func (r Receipt) Text() string {
	var rows [][]string
	for _, change := range r.Changes {
		switch files := describeFiles(change.Files); {
		case change.Status == "pending":
			rows = append(rows, []string{"Proposed", files + "; apply with: localagent change apply " + change.ID})
		case change.Status != "applied":
		case change.Unattributed:
			rows = append(rows, []string{"Changed", files + ", while the " + change.Command + " command ran; if that was not you: localagent change undo " + change.ID})
		case change.Command != "":
			rows = append(rows, []string{"Changed", files + ", by the " + change.Command + " command"})
		default:
			rows = append(rows, []string{"Changed", files})
		}
	}
	if unrecorded := r.Unrecorded(); unrecorded != nil {
		for _, what := range unrecorded {
			rows = append(rows, []string{"Changed", what})
		}
	} else if !r.Changed && slices.ContainsFunc(r.MCP, func(call core.MCPNote) bool { return !call.ReadOnly }) {
		rows = append([][]string{{"Changed", "nothing, apart from what the MCP tools did"}}, rows...)
	} else if !r.Changed {
		rows = append([][]string{{"Changed", "nothing"}}, rows...)
	}
	for i, command := range r.Commands {
		rows = append(rows, []string{"Ran", fmt.Sprintf("%s: %s (%.1fs)", strings.Join(command.Argv, " "), verdict(command), command.Seconds)})
		// One line speaks for the commands above it.
		if fenced := confinement(command); fenced != "" && (i == len(r.Commands)-1 || fenced != confinement(r.Commands[i+1])) {
			rows = append(rows, []string{"Fence", fenced})
		}
	}
	for _, hash := range r.Checkpoints {
		rows = append(rows, []string{"Committed", fmt.Sprintf("%.12s", hash)})
	}
	for _, action := range r.Desktop {
		if action.Failed {
			action.ID += ": failed"
		}
		rows = append(rows, []string{"Desktop", action.ID})
	}
	rows = append(rows, r.webRows()...)
	for _, call := range r.MCP {
		if call.Failed {
			call.Tool += ": failed"
		}
		rows = append(rows, []string{"MCP", call.Tool})
	}
	for _, refusal := range r.Refusals {
		why := strings.ReplaceAll(string(refusal.Code), "_", " ")
		if refusal.Code == fault.Denied {
			why += " by " + refusal.Rule
		}
		rows = append(rows, []string{"Not done", fmt.Sprintf("%s %s (%s)", refusal.Kind, refusal.Target, why)})
	}
	rows = slices.Concat(rows, noteRows(r.Notes), todoRows(r.Todo), delegationRows(r.Agents))
	if r.Auto != nil {
		rows = append(rows, []string{"Profile", r.Auto.Profile + ", picked by auto"})
	}
	if rows = append(rows, []string{"Model", r.cost()}); r.Undo != "" {
		rows = append(rows, []string{"Undo", r.Undo})
	}
	return core.Table(rows)
}

func (r Receipt) cost() string {
	cost := fmt.Sprintf("%s: %d steps, %.1fs", r.Model, r.Steps, r.Seconds)
	if r.Steps == 1 {
		cost = fmt.Sprintf("%s: 1 step, %.1fs", r.Model, r.Seconds)
	}
	if r.PromptTokens+r.ReplyTokens > 0 {
		cost += fmt.Sprintf(", %d tokens in, %d out", r.PromptTokens, r.ReplyTokens)
	}
	if r.TokensPerSecond > 0 {
		cost += fmt.Sprintf(", %.1f tokens/s", r.TokensPerSecond)
	}
	return cost
}

func describeFiles(files []core.FileNote) string {
	const mostNamed = 5
	var names []string
	for _, file := range files[:min(len(files), mostNamed)] {
		if file.Status == "modified" {
			names = append(names, fmt.Sprintf("%s (+%d -%d)", file.Path, file.Added, file.Removed))
		} else {
			names = append(names, fmt.Sprintf("%s (%s)", file.Path, file.Status))
		}
	}
	if len(files) > mostNamed {
		names = append(names, fmt.Sprintf("and %d more", len(files)-mostNamed))
	}
	return strings.Join(names, ", ")
}

func confinement(command core.CommandNote) string {
	if command.Confinement == nil {
		return ""
	}
	return command.Confinement.Brief()
}

func verdict(command core.CommandNote) string {
	switch {
	case command.TimedOut:
		return "timed out"
	case command.ExitCode != 0:
		return fmt.Sprintf("failed with status %d", command.ExitCode)
	}
	return "passed"
}
