package lsp

import (
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/engine"
	"localagent/core/present"
	"localagent/core/text"
)

// keptOutput is how much of a command's output is searched for problems, in bytes.
const keptOutput = 1 << 20

func (j *job) observe(event core.Event) {
	j.events.Lock()
	defer j.events.Unlock()
	switch event.Type {
	case core.EventEffect:
		if ran, isCommand := event.Effect.(effects.CommandNote); isCommand {
			j.ran[ran.Name] = ran
		}
		return
	case core.EventCall, core.EventPreview:
		j.outputEnded = true
	case core.EventOutput:
		if j.outputEnded {
			j.outputs[event.Command], j.outputEnded = nil, false
		}
		if output := j.outputs[event.Command]; len(output) < keptOutput {
			j.outputs[event.Command] = append(output, event.Text...)
		}
	}
	j.progress.report(event)
	if j.stream != "" {
		j.notify("localagent/event", object{"stream": j.stream, "event": event})
	} else {
		j.logEvent(event)
	}
}

// logEvent passes an event on in the protocol's own messages.
func (j *job) logEvent(event core.Event) {
	const longestLine = 4096
	if event.Type == core.EventText && event.Agent != "" {
		return // its answer comes whole, when it ends
	}
	if event.Type == core.EventText || event.Type == core.EventOutput {
		j.line += event.Text
		if end := strings.LastIndexByte(j.line, '\n'); end >= 0 {
			j.log(j.line[:end])
			j.line = j.line[end+1:]
		}
		if len(j.line) < longestLine {
			return
		}
	}
	j.endLine()
	switch event.Type {
	case core.EventCall:
		j.log(withAgentPrefix(event, text.OneLine(present.Call(event.Tool, event.Args))))
	case core.EventResult:
		if event.Error != nil {
			j.log(withAgentPrefix(event, event.Tool+": "+event.Error.Message))
		}
	case core.EventStep, core.EventAgent:
		j.log(withAgentPrefix(event, event.Text))
	case core.EventTodo:
		j.log(withAgentPrefix(event, event.Todo.Text()))
	case core.EventNotice:
		j.show(protocol.MessageTypeInfo, withAgentPrefix(event, event.Text))
	case core.EventPreview:
		j.log(engine.Describe(*event.Preview, excerptLines))
		for _, warning := range event.Preview.Warnings {
			j.show(protocol.MessageTypeWarning, warning)
		}
	}
}

// flushOutput ends the latest output, before a question or at the end of the job.
func (j *job) flushOutput() {
	j.events.Lock()
	defer j.events.Unlock()
	j.endLine()
	j.outputEnded = true
}

func (j *job) endLine() {
	if j.line != "" {
		j.log(j.line)
		j.line = ""
	}
}

// withAgentPrefix says on each line which sub-agent it comes from, if one does.
func withAgentPrefix(event core.Event, lines string) string {
	if event.Agent == "" {
		return lines
	}
	return event.Agent + "| " + strings.ReplaceAll(lines, "\n", "\n"+event.Agent+"| ")
}
