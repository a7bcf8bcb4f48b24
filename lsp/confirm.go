package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/core/store"
	"localagent/lsp/internal/wire"
)

// excerptLines is how much of a diff fits in a question or a diagnostic.
const excerptLines = 30

// showDiff is an option that answers nothing: the question is asked again.
const showDiff core.Choice = "diff"

// announcement goes to a rich client before a question.
type announcement struct {
	core.Preview
	// Origin tells whether a model is there to hear a reason.
	Origin core.Origin `json:"origin"`
	// ID comes again in the question, since several can be on their way at once.
	ID        string   `json:"id"`
	Stream    string   `json:"stream,omitempty"`
	Operation string   `json:"operation"`
	Unsaved   []string `json:"unsaved,omitempty"`
}

// question is the parameters of window/showMessageRequest.
type question struct {
	Type    protocol.MessageType `json:"type"`
	Message string               `json:"message"`
	Actions []object             `json:"actions"`
	// Preview is the id of its announcement.
	Preview string `json:"preview,omitempty"`
}

// announce returns the id that it gave the announcement.
func (j *job) announce(request core.Request) string {
	a := announcement{Preview: request.Preview, Origin: request.Origin, ID: store.NewID(8), Stream: j.stream, Operation: request.Operation}
	for _, target := range request.Preview.Unsaved {
		a.Unsaved = append(a.Unsaved, j.uriOf(pathIn(j.session, target)))
	}
	j.notify("localagent/preview", a)
	return a.ID
}

// Confirm makes a job the editor's core.Confirmer.
func (j *job) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	if j.confirmToken.covers(request) {
		j.confirmToken = nil
		return core.Answer{Choice: core.Once}, nil
	}
	j.flushOutput()
	preview := request.Preview
	options, lines := engine.Options(request), 0
	settled, forget := j.openQuestion(request)
	defer forget()
	asked := question{Type: protocol.MessageTypeWarning}
	if j.client.rich {
		asked.Preview = j.announce(request)
	} else if len(preview.Files) > 0 {
		lines = excerptLines
		if j.client.showsDocuments {
			options = slices.Insert(options, len(options)-1, engine.Option{Choice: showDiff, Label: "Show the diff"})
		}
		j.log(diff.Unified(preview.Files))
	}
	asked.Message = wire.Inert(engine.Describe(preview, lines))
	for {
		answer, err := j.ask(ctx, asked, options, engine.Dismissed(request), settled)
		if answer.Choice != showDiff {
			return answer, err
		}
		if err := j.showText(ctx, "preview.diff", diff.Unified(preview.Files)); err != nil {
			j.show(protocol.MessageTypeWarning, err.Error())
		}
	}
}

// openQuestion lets a change that a model or a workflow asks about be settled
// elsewhere instead: from its code actions, or a terminal.
func (j *job) openQuestion(request core.Request) (settled chan core.Choice, forget func()) {
	preview := request.Preview
	if preview.Change == "" || preview.Kept == nil || request.Origin.Person() {
		return nil, func() {}
	}
	settled = make(chan core.Choice, 1)
	j.mu.Lock()
	j.questions[preview.Change] = settled
	j.mu.Unlock()
	j.refresh()
	return settled, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.questions, preview.Change)
	}
}

// withdrawQuestion withdraws a run's question about a change that is no longer pending.
// Nothing is left for the answer to do but let the run go on.
func (s *server) withdrawQuestion(c *change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	settled := s.questions[c.ID]
	switch {
	case settled == nil, c.Status == "pending":
		return
	case c.Status == "applied":
		settled <- core.Once
	default:
		settled <- core.No
	}
	delete(s.questions, c.ID)
}

func (j *job) ask(
	ctx context.Context, params question, options []engine.Option, dismissed core.Choice, settled <-chan core.Choice,
) (core.Answer, error) {
	for _, option := range options {
		params.Actions = append(params.Actions, object{"title": option.Label})
	}
	asking, withdraw := context.WithCancel(ctx)
	defer withdraw()
	var picked struct {
		Title  string
		Reason any // one that is not a string must not spoil the answer
	}
	answered := make(chan error, 1)
	go func() { answered <- j.call(asking, "window/showMessageRequest", params, &picked) }()
	select {
	case choice := <-settled:
		return core.Answer{Choice: choice}, nil
	case err := <-answered:
		if ctx.Err() != nil {
			return core.Answer{}, context.Cause(ctx)
		} else if err != nil {
			return core.Answer{Choice: core.Unanswered}, nil
		}
	}
	choice := dismissed
	if at := slices.IndexFunc(options, func(o engine.Option) bool { return o.Label == picked.Title }); at >= 0 {
		choice = options[at].Choice
	}
	if choice != core.No {
		return core.Answer{Choice: choice}, nil
	}
	reason, _ := picked.Reason.(string)
	return core.Answer{Choice: core.No, Reason: strings.TrimSpace(reason)}, nil
}
