package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/diff"
	"localagent/lsp/internal/wire"
)

// The items of a question. The last refuses.
const (
	itemSandbox       = "Go on in a sandbox"
	itemAlwaysSandbox = "Always use a sandbox here"
	itemLater         = "Keep it for later"
	itemYes           = "Yes"
	itemRun           = "Yes, for this run"
	itemAlways        = "Always, for this target"
	itemDiff          = "Show the diff"
	itemNo            = "No"
)

// announcement goes to a rich client before a question. The origin tells it
// whether a model is there to hear a reason.
type announcement struct {
	core.Preview
	Origin core.Origin `json:"origin"`
}

// Confirm makes a job the editor's core.Confirmer.
func (j *job) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	if j.confirmToken.covers(request) {
		j.confirmToken = nil
		return core.Answer{Choice: core.Once}, nil
	}
	j.flushOutput()
	preview := request.Preview
	items, lines := []string{itemYes}, 0
	if request.Sandboxable {
		items = []string{itemSandbox, itemAlwaysSandbox, itemYes}
	}
	if isReview(request) {
		items = append(items, itemLater)
	}
	if request.Grantable && !request.Lasting {
		items = append(items, itemRun)
	}
	if request.Grantable {
		items = append(items, itemAlways)
	}
	settled, forget := j.openQuestion(request)
	defer forget()
	if j.client.rich {
		j.notify("localagent/preview", announcement{preview, request.Origin})
	} else if len(preview.Files) > 0 {
		lines = excerptLines
		if j.client.showsDocuments {
			items = append(items, itemDiff)
		}
		j.log(diff.Unified(preview.Files))
	}
	for {
		answer, err := j.ask(ctx, describe(preview, lines), append(items, itemNo), settled)
		if answer.Choice != itemDiff {
			return answer, err
		}
		if err := j.showText(ctx, "preview.diff", diff.Unified(preview.Files)); err != nil {
			j.show(protocol.MessageTypeWarning, err.Error())
		}
	}
}

// isReview reports whether a no would drop a sandbox's work.
func isReview(request core.Request) bool {
	return request.Preview.Review != nil && !request.Origin.Person()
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
	question := s.questions[c.ID]
	switch {
	case question == nil, c.Status == "pending":
		return
	case c.Status == "applied":
		question <- core.Once
	default:
		question <- core.No
	}
	delete(s.questions, c.ID)
}

func (j *job) ask(ctx context.Context, message string, items []string, settled <-chan core.Choice) (core.Answer, error) {
	params := protocol.ShowMessageRequestParams{Type: protocol.MessageTypeWarning, Message: wire.Inert(message)}
	for _, item := range items {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: item})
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
	if slices.Contains(items, picked.Title) {
		switch picked.Title {
		case itemYes:
			return core.Answer{Choice: core.Once}, nil
		case itemRun:
			return core.Answer{Choice: core.ForRun}, nil
		case itemAlways:
			return core.Answer{Choice: core.Always}, nil
		case itemSandbox:
			return core.Answer{Choice: core.InSandbox}, nil
		case itemAlwaysSandbox:
			return core.Answer{Choice: core.AlwaysInSandbox}, nil
		case itemDiff:
			return core.Answer{Choice: itemDiff}, nil
		}
	}
	if picked.Title != itemNo && slices.Contains(items, itemLater) {
		// Closing the message must not drop an hour's work.
		return core.Answer{Choice: core.Unanswered}, nil
	}
	reason, _ := picked.Reason.(string)
	return core.Answer{Choice: core.No, Reason: strings.TrimSpace(reason)}, nil
}
