package terminal

import (
	"path"
	"strings"
	"sync"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
)

// Progress shows events as they happen.
type Progress struct {
	Streams *Streams
	// Prose and Output take a model's words and a command's output. Either may be nil.
	Prose, Output *Writer
	// Reasoning shows a model's reasoning, dimmed.
	Reasoning bool

	mu       sync.Mutex
	spinner  *spinner
	markdown markdown
	// waitingFor is the model being waited for, and "" when there is none.
	waitingFor string
	thinking   bool
	// stage is the step that a progress bar is showing.
	stage string
}

// Observe shows one event. It may be called from any goroutine.
func (p *Progress) Observe(event core.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Type {
	case core.EventEffect:
		return // the receipt shows them
	case core.EventWaiting:
		p.waitingFor = event.Text
		p.settle()
	case core.EventReplied:
		p.waitingFor = ""
		p.settle()
	case core.EventText:
		// A sub-agent's words are no part of the answer, and are shown when it ends.
		if p.Prose != nil && event.Agent == "" {
			p.stream(false, func() { p.markdown.write(p.Prose, event.Text) })
		}
		return
	case core.EventReasoning:
		if p.Reasoning {
			p.stream(true, func() { p.Streams.Err.Print(Dim, event.Text) })
		}
		return
	case core.EventOutput:
		if p.Output != nil {
			p.stopSpinner()
			p.Output.Print(Plain, event.Text)
		}
		return
	case core.EventProgress:
		p.bar(event)
		return
	default:
		p.settle()
		p.report(event)
	}
	if p.waitingFor != "" {
		p.spinner = spin(p.Streams.Err, p.waitingFor)
	}
}

// stream shows a piece of a reply. The spinner returns whenever a line has
// ended, since a model may go silent for minutes while it writes a call.
func (p *Progress) stream(thinking bool, write func()) {
	p.stopSpinner()
	if thinking != p.thinking {
		p.settle()
		p.thinking = thinking
	}
	write()
	if p.waitingFor != "" && !p.Streams.Out.midLine && !p.Streams.Err.midLine {
		p.spinner = spin(p.Streams.Err, p.waitingFor)
	}
}

func (p *Progress) report(event core.Event) {
	w, margin := p.Streams.Err, ""
	if event.Agent != "" {
		margin = strings.Repeat("  ", 1+strings.Count(event.Agent, "/")) + path.Base(event.Agent) + "| "
	}
	block := func(style Style, text string) {
		text = strings.TrimRight(text, "\n")
		if text != "" {
			w.Block(style, margin+strings.ReplaceAll(text, "\n", "\n"+margin))
		}
	}
	switch event.Type {
	case core.EventCall:
		w.Line(Dim, margin+"> "+present.Call(event.Tool, event.Args))
	case core.EventResult:
		// The person has just said no, or interrupted.
		if event.Error != nil && event.Error.Code != fault.Declined && event.Error.Code != fault.Cancelled {
			first, _, _ := strings.Cut(event.Error.Message, "\n")
			w.Line(Yellow, margin+"  "+first)
		}
	case core.EventPreview:
		w.Preview(*event.Preview)
	case core.EventStep:
		w.Line(Bold, event.Text)
	case core.EventNotice:
		block(Yellow, event.Text)
	case core.EventTodo:
		block(Cyan, event.Todo.Text())
	case core.EventAgent:
		block(Dim, event.Text)
	}
}

// Settle clears the spinner and ends open lines, so that something else can print.
func (p *Progress) Settle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.settle()
}

func (p *Progress) settle() {
	p.stopSpinner()
	if p.Prose != nil {
		p.markdown.flush(p.Prose)
	}
	p.Streams.Out.EndLine()
	p.Streams.Err.EndLine()
}

func (p *Progress) stopSpinner() {
	p.spinner.stop()
	p.spinner = nil
}

// Failure writes what went wrong and the next step.
func (w *Writer) Failure(err error) {
	failure := fault.From(err)
	w.Block(Red, failure.Message)
	w.Block(Plain, failure.Hint)
}
