// Package receipt says what the executor did in a run, and what the run cost.
// No model's words go into it.
package receipt

import (
	"localagent/core"
	"localagent/core/agent/internal/quotation"
	"localagent/core/checklist"
	"localagent/core/effects"
)

// Receipt is what the executor did in a run, and what the run cost.
type Receipt struct {
	Run string `json:"run"`
	effects.Effects
	Citations
	// Notes are those from memory that the model had for this task.
	Notes []NoteUse `json:"notes"`
	// Todo is the to-do list as the model left it. Unlike the rest, it is the model's word.
	Todo checklist.List `json:"todo,omitempty"`
	// Agents are the sub-agents that worked. Their deeds and cost are part of the run's.
	Agents []Delegation `json:"agents,omitempty"`
	// Attempts are the candidates of a repair, in their order.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Auto is what --profile auto chose.
	Auto *Picked `json:"auto,omitempty"`
	// Changed is set when a change was applied.
	Changed bool `json:"changed"`
	// Verdict says whether the project's checks hold for the files as they finally are, and VerdictReason why.
	Verdict       effects.Verdict `json:"verdict"`
	VerdictReason string          `json:"verdict_reason"`
	// Undo is the command that takes the run's changes back.
	Undo string `json:"undo,omitempty"`
	// Ended is "answered", or the code of the failure that ended the run.
	Ended        string `json:"ended"`
	Provider     string `json:"provider"`
	Model        string `json:"model"`
	ToolMode     string `json:"tool_mode"`
	Context      int    `json:"context"`
	Steps        int    `json:"steps"`
	PromptTokens int    `json:"prompt_tokens"`
	// CachedTokens are those of PromptTokens that the server says it did not have to read again.
	CachedTokens    int     `json:"cached_tokens,omitempty"`
	ReplyTokens     int     `json:"reply_tokens"`
	TokensPerSecond float64 `json:"tokens_per_second"`
	Seconds         float64 `json:"seconds"`
}

// NoteUse names a note in a receipt. It has no text, which would outlive forgetting.
type NoteUse struct {
	ID    string `json:"id"`
	Scope string `json:"scope"`
}

// Delegation is a sub-agent's line in a receipt.
type Delegation struct {
	// Agent is its core.Session.Agent.
	Agent    string `json:"agent"`
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Steps include those of its own sub-agents.
	Steps        int    `json:"steps"`
	Ended        string `json:"ended"`
	Conversation string `json:"conversation"`
}

// Picked is the profile that --profile auto chose for a task.
type Picked struct {
	Profile string `json:"profile"`
	// Reason is in the model's words, unless it made no choice.
	Reason string `json:"reason"`
}

// Citations is what the product found when it held an answer against its sources.
type Citations struct {
	Quotations []quotation.Quotation `json:"quotations,omitempty"`
	// Unfetched are the addresses in the answer that no page was fetched from.
	Unfetched []string `json:"unfetched,omitempty"`
}

// New returns the receipt of what has been done in a session's run so far. check is as for effects.Judge.
func New(s *core.Session, check string) Receipt {
	r := Receipt{Run: s.Run.ID, Effects: s.Run.Effects(), Notes: []NoteUse{}}
	if s.Agent == "" {
		// A sub-agent reports its steps to the model that it works for.
		r.Effects = r.WithoutSandboxSteps()
	}
	r.Verdict, r.VerdictReason = effects.Judge(r.Commands, check)
	if r.Sandbox != nil {
		r.Verdict, r.VerdictReason = r.Sandbox.Verdict, r.Sandbox.Reason
	}
	for _, change := range r.Changes {
		switch applied := change.Status == "applied"; {
		case applied && change.Unattributed:
			r.Changed = true
		case applied && r.Undo != "":
			r.Undo = "localagent change undo --run " + r.Run
		case applied:
			r.Changed, r.Undo = true, "localagent change undo "+change.ID
		}
	}
	return r
}
