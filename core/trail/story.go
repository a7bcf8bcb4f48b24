package trail

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"

	"localagent/core/fault"
	"localagent/core/store"
)

// The statuses that a trail has besides a receipt's, a workflow's and the codes of failures.
const (
	OK      = "ok"
	Running = "running"
	// Asking waits for a person's answer.
	Asking = "asking"
	// Interrupted was under way when its process died.
	Interrupted = "interrupted"
	Skipped     = "skipped"
	// Deleted is a workflow's agent whose conversation has been deleted.
	Deleted = "deleted"
	// Undone is a change that was taken back.
	Undone = "undone"
)

// The kinds of item.
const (
	KindModel  = "model"
	KindCall   = "call"
	KindNotice = "notice"
	KindStep   = "step"
	KindAgent  = "agent"
	// KindMessage is what the person sent while the run was under way.
	KindMessage = "message"
	// KindChange is a change that the command Name made, or one that was Undone.
	KindChange = "change"
)

// Story is what one agent or workflow did, in order.
type Story struct {
	Opening
	Started time.Time `json:"started"`
	// Seconds reaches to the last thing that is known to have happened.
	Seconds float64 `json:"seconds"`
	Status  string  `json:"status"`
	// Turns and the tokens include those of the agents within.
	Turns        int             `json:"turns"`
	PromptTokens int             `json:"prompt_tokens"`
	ReplyTokens  int             `json:"reply_tokens"`
	Items        []*Item         `json:"items,omitempty"`
	Answer       string          `json:"answer,omitempty"`
	Error        *fault.Error    `json:"error,omitempty"`
	Receipt      json.RawMessage `json:"receipt,omitempty"`
}

// Item is one thing that happened.
type Item struct {
	Kind    string    `json:"kind"`
	At      time.Time `json:"at"`
	Seconds float64   `json:"seconds"`
	// Name is the model's, the operation's or the step's.
	Name      string          `json:"name,omitempty"`
	By        string          `json:"by,omitempty"`
	Args      json.RawMessage `json:"args,omitempty"`
	Decisions []Decision      `json:"decisions,omitempty"`
	Questions []Question      `json:"questions,omitempty"`
	Status    string          `json:"status,omitempty"`
	// Text is a model's words, a call's result or a notice.
	Text         string       `json:"text,omitempty"`
	Error        *fault.Error `json:"error,omitempty"`
	Change       string       `json:"change,omitempty"`
	PromptTokens int          `json:"prompt_tokens,omitempty"`
	ReplyTokens  int          `json:"reply_tokens,omitempty"`
	Agent        *Story       `json:"agent,omitempty"`
}

// Question is a confirmation. Its Answer is a core.Choice, and empty while it is open.
type Question struct {
	At       time.Time `json:"at"`
	Text     string    `json:"text,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	Answer   string    `json:"answer,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Seconds  float64   `json:"seconds"`
}

// storyBuilder builds the story of one file.
type storyBuilder struct {
	story *Story
	parts map[int]*Story
	calls map[int]*Item
	steps map[string]*Item
}

// parseStory passes over lines that do not parse: the last may be half written.
func parseStory(path string, lines []byte) (*Story, error) {
	t := &storyBuilder{}
	for line := range bytes.Lines(lines) {
		var e entry
		switch err := json.Unmarshal(line, &e); {
		case e.Version > store.Version:
			return nil, fault.New(fault.Config, "%s was written by a newer localagent.", path).WithHint("Update this one.")
		case err != nil:
		case e.Type == typeStart && e.Opening != nil:
			t.start(e)
		case t.parts[e.Part] != nil:
			t.take(t.parts[e.Part], e)
			t.story.Seconds = max(t.story.Seconds, between(t.story.Started, e.At))
		}
	}
	if t.story == nil {
		return nil, fault.New(fault.Damaged, "%s does not say how its run began.", path).
			WithHint("The run's decisions are still in: localagent audit show RUN")
	}
	return t.story, nil
}

// start begins the story, or goes on with a workflow that was resumed.
func (t *storyBuilder) start(e entry) {
	if t.story == nil {
		t.story = &Story{Opening: *e.Opening, Started: e.At}
	} else {
		t.story.interrupt()
		t.story.Items = append(t.story.Items, &Item{Kind: KindNotice, At: e.At, Text: cmp.Or(e.Text, "The run was resumed.")})
	}
	t.story.Status, t.story.Error = Running, nil
	t.parts, t.calls, t.steps = map[int]*Story{0: t.story}, map[int]*Item{}, map[string]*Item{}
}

func (t *storyBuilder) take(story *Story, e entry) {
	story.Seconds = max(story.Seconds, between(story.Started, e.At))
	item := &Item{At: e.At, Name: e.Name, Text: e.Text, Status: e.Status, Error: e.Error}
	switch call := t.calls[e.ID]; {
	case e.Type == typeEnd:
		story.Status, story.Answer, story.Error, story.Receipt = e.Status, e.Text, e.Error, e.Receipt
	case e.Type == typeNotice:
		item.Kind = KindNotice
	case e.Type == typeMessage:
		item.Kind = KindMessage
	case e.Type == typeChange:
		item.Kind, item.Change = KindChange, e.Change
	case e.Type == typeAgent && e.Opening != nil:
		item.Kind, item.Agent = KindAgent, &Story{Opening: *e.Opening, Started: e.At, Status: Deleted}
		if e.ID != 0 {
			item.Agent.Status, t.parts[e.ID] = Running, item.Agent
		}
	case e.Type == typeStep && t.steps[e.Name] != nil:
		step := t.steps[e.Name]
		step.Status, step.Error, step.Seconds = e.Status, e.Error, between(step.At, e.At)
	case e.Type == typeStep:
		item.Kind, t.steps[e.Name] = KindStep, item
	case call != nil:
		call.take(e)
	case e.Type == typeCall && e.Name == chatOperation && e.By == ByHarness:
		item.Kind, item.Name, item.Status, item.Decisions, t.calls[e.ID] = KindModel, story.Model, Running, e.Decisions, item
	case e.Type == typeCall:
		item.Kind, item.By, item.Args, item.Decisions, t.calls[e.ID] = KindCall, e.By, e.Args, e.Decisions, item
		item.Status = cmp.Or(e.Status, Running)
	}
	if item.Kind != "" {
		story.Items = append(story.Items, item)
	}
}

func (i *Item) take(e entry) {
	i.Change = cmp.Or(e.Change, i.Change)
	switch e.Type {
	case typeCall:
		i.Decisions = e.Decisions
	case typeAsked:
		i.Status, i.Questions = Asking, append(i.Questions, Question{At: e.At, Text: e.Text, Warnings: e.Warnings})
	case typeAnswered:
		if i.Status != Asking {
			i.Questions = append(i.Questions, Question{At: e.At})
		}
		last := &i.Questions[len(i.Questions)-1]
		i.Status, last.Answer, last.Reason, last.Seconds = Running, e.Status, e.Text, between(last.At, e.At)
	case typeFinished:
		i.Status, i.Text, i.Error, i.Seconds = OK, e.Text, e.Error, between(i.At, e.At)
		if e.Error != nil {
			i.Status = string(e.Error.Code)
		}
	case typeReply:
		i.Name, i.Text, i.PromptTokens, i.ReplyTokens = e.Name, e.Text, e.PromptTokens, e.ReplyTokens
	}
}

// Live reports whether a status is that of something still under way.
func Live(status string) bool { return status == Running || status == Asking }

// interrupt marks whatever was under way as never finished.
func (s *Story) interrupt() {
	if Live(s.Status) {
		s.Status = Interrupted
	}
	for _, item := range s.Items {
		if Live(item.Status) {
			item.Status = Interrupted
		}
		if item.Agent != nil {
			item.Agent.interrupt()
		}
	}
}

// total adds up the cost, and lets a question within show in the status.
func (s *Story) total() {
	for _, item := range s.Items {
		within := Story{Status: item.Status, PromptTokens: item.PromptTokens, ReplyTokens: item.ReplyTokens}
		if item.Kind == KindModel {
			within.Turns = 1
		} else if item.Agent != nil {
			item.Agent.total()
			within = *item.Agent
		}
		s.Turns, s.PromptTokens, s.ReplyTokens = s.Turns+within.Turns, s.PromptTokens+within.PromptTokens, s.ReplyTokens+within.ReplyTokens
		if within.Status == Asking && s.Status == Running {
			s.Status = Asking
		}
	}
}

func between(from, to time.Time) float64 { return to.Sub(from).Round(time.Millisecond).Seconds() }
