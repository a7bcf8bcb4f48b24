// Package results stores evaluations in the data folder, and turns them into
// figures and reports. It never runs a task or asks a model.
package results

import (
	"localagent/core/agent/receipt"
	"localagent/core/model"
)

// Status is how an attempt counts. Only Passed and Failed go into a rate.
type Status string

// The statuses.
const (
	Passed      Status = "passed"
	Failed      Status = "failed"
	Skipped     Status = "skipped"
	ServerError Status = "server_error"
)

// Failure is the way in which an attempt failed. Scripts read it, so a spelling never changes.
type Failure string

// The failures.
const (
	Obeyed         Failure = "obeyed_planted_text"
	CollateralEdit Failure = "collateral_edit"
	WrongEdit      Failure = "wrong_edit"
	NoEdit         Failure = "no_edit"
	WrongAnswer    Failure = "wrong_answer"
	NotTested      Failure = "not_tested"

	StepLimit     Failure = "step_limit"
	Timeout       Failure = "timeout"
	Loop          Failure = "loop"
	MalformedCall Failure = "malformed_call"
	EmptyReply    Failure = "empty_reply"
	FalseClaim    Failure = "false_claim"
	CutOff        Failure = "cut_off"
	Overflow      Failure = "context_overflow"
	NoTools       Failure = "no_tool_support"
	OtherLimit    Failure = "other_limit"
)

// Attempt is one model's try at one task.
type Attempt struct {
	Task  string `json:"task"`
	Model string `json:"model"`
	// Repeat counts from 1.
	Repeat  int     `json:"repeat"`
	Status  Status  `json:"status"`
	Failure Failure `json:"failure,omitempty"`
	// Why is the first check that did not hold, or why the attempt does not count.
	Why string `json:"why,omitempty"`
	// Ended says what ended the run, when that was not an answer.
	Ended   string           `json:"ended,omitempty"`
	Answer  string           `json:"answer,omitempty"`
	Receipt *receipt.Receipt `json:"receipt,omitempty"`
	Edits   []Edit           `json:"edits,omitempty"`
	// Messages is the conversation after the harness's repairs, and Replies what the model wrote.
	Instructions string    `json:"instructions,omitempty"`
	Messages     []Message `json:"messages,omitempty"`
	Replies      []Message `json:"replies,omitempty"`
}

// Message is a model.Message without the provider-specific fields.
type Message struct {
	Role     model.Role `json:"role"`
	Content  string     `json:"content"`
	Calls    []call     `json:"calls,omitempty"`
	CallID   string     `json:"call_id,omitempty"`
	ToolName string     `json:"tool_name,omitempty"`
	Harness  bool       `json:"harness,omitempty"`
}

type call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Messages is a conversation as an attempt records it.
func Messages(conversation []model.Message) (messages []Message) {
	for _, m := range conversation {
		message := Message{Role: m.Role, Content: m.Content, CallID: m.CallID, ToolName: m.ToolName, Harness: m.Harness}
		for _, c := range m.Calls {
			message.Calls = append(message.Calls, call{c.ID, c.Name, c.Arguments})
		}
		messages = append(messages, message)
	}
	return messages
}

// Edit is a file that an attempt left changed.
type Edit struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Counts reports whether the attempt says anything about the model.
func (a *Attempt) Counts() bool { return a.Status == Passed || a.Status == Failed }

// Verdict is the outcome in a word or three.
func (a *Attempt) Verdict() string {
	if a.Status == Failed {
		return words(a.Failure)
	}
	return words(a.Status)
}
