package dialect

import (
	"encoding/json"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/mask"
	"localagent/core/model"
)

// Display shows a reply while it arrives, without its calls.
type Display struct {
	session *core.Session
	stream  *reply.Stream
	// answer stands before stream for a constrained reply.
	answer *answerStream
	// masked holds the unfinished word, of reasoning if that came last.
	masked    *mask.Stream
	reasoning bool
}

// NewDisplay shows of a reply in JSON only the text of an answer, and so nothing of a file.
func NewDisplay(s *core.Session, inJSON bool) *Display {
	d := &Display{session: s, masked: s.Mask.Stream()}
	d.stream = reply.NewStream(d.emit)
	if inJSON {
		d.answer = &answerStream{emit: d.stream.Write}
	}
	return d
}

func (d *Display) emit(text string, reasoning bool) {
	if text == "" {
		return
	}
	if reasoning != d.reasoning {
		d.Flush()
		d.masked, d.reasoning = d.session.Mask.Stream(), reasoning
	}
	d.send(d.masked.Write(text))
}

// Flush shows what was held back.
func (d *Display) Flush() { d.send(d.masked.Flush()) }

func (d *Display) send(text string) {
	if text == "" {
		return
	}
	event := core.Event{Type: core.EventText, Text: text}
	if d.reasoning {
		event.Type = core.EventReasoning
	}
	d.session.Emit(event)
}

// Show takes the next piece of the reply.
func (d *Display) Show(delta model.Delta) {
	if delta.Notice != "" {
		d.session.Notice("%s", delta.Notice)
	}
	d.emit(delta.Reasoning, true)
	if d.answer != nil {
		d.answer.write(delta.Text)
	} else {
		d.stream.Write(delta.Text)
	}
}

// Finish shows what is left of the reply's text.
func (d *Display) Finish(text string) { d.stream.Close(text) }

// answerStream passes on the text of a constrained answer as it is written.
type answerStream struct {
	emit         func(string)
	held         string
	begun, ended bool
}

func (a *answerStream) write(chunk string) {
	const opening = `{"name":"` + AnswerTool + `","arguments":{"text":"`
	for i := 0; i < len(chunk) && !a.begun && !a.ended; i++ {
		if chunk[i] > ' ' {
			a.held += chunk[i : i+1]
		}
		a.ended = !strings.HasPrefix(opening, a.held)
		if a.held == opening {
			a.begun, a.held, chunk = true, "", chunk[i+1:]
		}
	}
	if !a.begun || a.ended {
		return
	}
	a.held += chunk
	whole := 0
	for whole < len(a.held) && a.held[whole] != '"' && whole+escapeLength(a.held[whole:]) <= len(a.held) {
		whole += escapeLength(a.held[whole:])
	}
	text := a.held[:whole]
	_ = json.Unmarshal([]byte(`"`+text+`"`), &text) // what is no JSON is shown as it came
	a.held = a.held[whole:]
	a.ended = strings.HasPrefix(a.held, `"`)
	a.emit(text)
}

// escapeLength is how many bytes of a JSON string belong together at its start.
func escapeLength(s string) int {
	switch lower := strings.ToLower(s[:min(len(s), 4)]); {
	case s[0] != '\\':
		return 1
	case lower >= `\ud8` && lower <= `\udb`:
		return len(`\ud83d\ude00`)
	case strings.HasPrefix(s, `\u`):
		return len(`\u0000`)
	}
	return 2
}
