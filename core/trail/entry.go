// Package trail writes down what happens in a run while it happens, and reads
// it back as a story. It stores only masked text, never waits for the disk, and
// never fails a run. It is no proof: that is the audit log's job.
package trail

import (
	"encoding/json"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

// The types of entry. Those from asked to finished add to the call with their id.
const (
	typeStart    = "start"
	typeAgent    = "agent"
	typeStep     = "step"
	typeNotice   = "notice"
	typeMessage  = "message"
	typeChange   = "change"
	typeCall     = "call"
	typeAsked    = "asked"
	typeAnswered = "answered"
	typeFinished = "finished"
	typeReply    = "reply"
	typeEnd      = "end"
)

// entry is one line of a trail. Type comes first, so that a line can be picked unparsed.
type entry struct {
	Type    string    `json:"type"`
	Version int       `json:"version,omitempty"`
	At      time.Time `json:"at"`
	// Part is 0 for the file's own agent, and counts up for those that it delegates to.
	Part int `json:"part,omitempty"`
	ID   int `json:"id,omitempty"`

	Opening *Opening `json:"opening,omitempty"`

	Name      string          `json:"name,omitempty"`
	By        string          `json:"by,omitempty"`
	Args      json.RawMessage `json:"args,omitempty"`
	Decisions []Decision      `json:"decisions,omitempty"`
	Warnings  []string        `json:"warnings,omitempty"`
	Change    string          `json:"change,omitempty"`

	Text         string       `json:"text,omitempty"`
	Status       string       `json:"status,omitempty"`
	Error        *fault.Error `json:"error,omitempty"`
	PromptTokens int          `json:"prompt_tokens,omitempty"`
	ReplyTokens  int          `json:"reply_tokens,omitempty"`

	Receipt json.RawMessage `json:"receipt,omitempty"`
}

// Opening says what was asked: a task in a conversation, or a workflow.
type Opening struct {
	// Run is the session's, if it is left out.
	Run          string      `json:"run,omitempty"`
	Task         string      `json:"task,omitempty"`
	Conversation string      `json:"conversation,omitempty"`
	Model        string      `json:"model,omitempty"`
	Workflow     string      `json:"workflow,omitempty"`
	Origin       core.Origin `json:"origin,omitempty"`
	// Agent is the profiles through which work was handed to a sub-agent.
	Agent string `json:"agent,omitempty"`
	// Reopened says why a workflow's trail goes on, if the run is not being resumed.
	Reopened string `json:"-"`
}

// Decision is the policy's answer for one action.
type Decision struct {
	Kind   policy.Kind   `json:"kind"`
	Target string        `json:"target,omitempty"`
	Effect policy.Effect `json:"effect"`
	Rule   string        `json:"rule"`
	Reason string        `json:"reason,omitempty"`
}
