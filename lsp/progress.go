package lsp

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"time"

	"localagent/core"
	"localagent/core/present"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/lsp/internal/wire"
)

const (
	// slowAfter is how long work that is usually quick goes without a progress bar.
	slowAfter   = 300 * time.Millisecond
	reportEvery = 100 * time.Millisecond
)

// progress is one work-done progress.
type progress struct {
	*server
	title string
	// token is the editor's, or else made here.
	token json.RawMessage
	// long work is shown at once.
	long bool

	state        sync.Mutex
	begun, ended bool
	reported     time.Time
	tail         string
}

// start returns a context that the progress bar's button cancels.
func (p *progress) start(ctx context.Context) (_ context.Context, finish func()) {
	given := len(p.token) > 0 && string(p.token) != "null"
	if !given && !p.client.progress {
		return ctx, func() {}
	}
	if !given {
		p.token = json.RawMessage(strconv.Quote("localagent-" + store.NewID(4)))
	}
	ctx, release := p.cancellable(ctx, "progress "+keyOf(p.token))
	begin := func() {
		creating, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if !given && p.call(creating, "window/workDoneProgress/create", object{"token": p.token}, nil) != nil {
			return
		}
		p.state.Lock()
		defer p.state.Unlock()
		p.begun = !p.ended
		if p.begun {
			p.send(object{"kind": "begin", "title": wire.Inert(p.title), "cancellable": true})
		}
	}
	later := func() bool { return false }
	if p.long || given {
		begin()
	} else {
		later = time.AfterFunc(slowAfter, begin).Stop
	}
	return ctx, func() {
		later()
		release()
		p.state.Lock()
		defer p.state.Unlock()
		p.ended = true
		if p.begun {
			p.send(object{"kind": "end"})
		}
	}
}

func (p *progress) send(value object) {
	p.notify("$/progress", object{"token": p.token, "value": value})
}

func (p *progress) report(event core.Event) {
	const width = 80
	p.state.Lock()
	defer p.state.Unlock()
	message := event.Text
	switch event.Type {
	case core.EventWaiting:
		message, p.tail = "Waiting for "+event.Text, ""
	case core.EventStep, core.EventTodo, core.EventAgent:
		p.tail = ""
	case core.EventCall:
		message, p.tail = present.Call(event.Tool, event.Args), ""
	case core.EventText, core.EventReasoning, core.EventOutput, core.EventProgress:
		if event.Type != core.EventProgress {
			p.tail += event.Text
			p.tail = p.tail[max(0, len(p.tail)-width):]
			message = strings.TrimSpace(p.tail)
			message = message[strings.LastIndexByte(message, '\n')+1:]
		}
		if time.Since(p.reported) < reportEvery {
			return
		}
		p.reported = time.Now()
	default:
		return
	}
	if !p.begun || p.ended {
		return
	}
	message, _, _ = strings.Cut(withAgentPrefix(event, message), "\n")
	value := object{"kind": "report", "cancellable": true, "message": wire.Inert(text.Head(message, width))}
	if event.Total > 0 {
		value["percentage"] = min(100, max(0, 100*event.Done/event.Total))
	}
	p.send(value)
}
