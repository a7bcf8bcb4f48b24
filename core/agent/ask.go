package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"localagent/core"
	"localagent/core/agent/internal/reply"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/trail"
)

// overflowRetries bounds how often one step is shrunk and sent again.
const overflowRetries = 3

// utterance is a reply with its reasoning removed and its calls found.
type utterance struct {
	text   string
	calls  []model.Call
	opaque []byte
	flaw   flaw
}

// ask gets the model's next reply, making room and changing mode as needed.
func (t *turn) ask(ctx context.Context) (utterance, error) {
	for overflows := 0; ; {
		if err := t.fit(ctx); err != nil {
			return utterance{}, err
		}
		request := t.request()
		said, err := t.send(ctx, request)
		if err == nil {
			for _, message := range t.conversation.Unanswered() {
				t.conversation.Seen.Shown(message.Content)
			}
			said, err = t.compose(ctx, said)
		}
		overflow, tooLong := errors.AsType[*model.Overflow](err)
		_, noTools := errors.AsType[*model.NoTools](err)
		_, badCall := errors.AsType[*model.BadCall](err)
		switch {
		case tooLong && overflows < overflowRetries:
			overflows++
			t.overflowed(request, overflow.Window)
		case noTools && t.mode == native && t.choosesMode():
			t.fallBack(ctx, t.person)
		case badCall && !t.Bare:
			return utterance{flaw: brokenCall}, nil
		case ServerFailed(err):
			if err := t.replaceModel(ctx, err); err != nil {
				return utterance{}, err
			}
		default:
			return said, err
		}
	}
}

func (t *turn) send(ctx context.Context, request model.Request) (said utterance, err error) {
	if call, only := t.foregone(); only {
		return utterance{calls: []model.Call{call}}, nil
	}
	err = t.exchange(ctx, request, newDisplay(t.person, t.mode == constrained), func(got model.Reply) string {
		said = t.interpret(got)
		return said.text
	})
	return said, err
}

// exchange makes one request and counts it. read gives the text that the display ends with.
func (t *turn) exchange(ctx context.Context, request model.Request, display *display, read func(model.Reply) string) error {
	// The display holds some text back, which has to come before the end of the reply is told.
	asker, replied := *t.person, false
	asker.Observe = func(event core.Event) {
		if event.Type == core.EventReplied {
			replied = true
		} else {
			t.person.Emit(event)
		}
	}
	defer func() {
		if display.flush(); replied {
			t.person.Emit(core.Event{Type: core.EventReplied})
		}
	}()
	got, err := t.Client.Chat(ctx, &asker, request, display.show)
	if err != nil {
		return err
	}
	t.count(got.Usage)
	t.spend(request, got)
	t.density = max(t.density, min(float64(got.Usage.PromptTokens)/float64(requestTokens(request)), mostDense))
	text := read(got)
	trail.Of(t.person).Reply(t.Client.Model, text, got.Usage)
	display.finish(text)
	return nil
}

// callID has nine letters and digits, the one form that every template accepts.
func (t *turn) callID(index int) string {
	return fmt.Sprintf("c%05d%03d", len(t.conversation.Messages)%100000, index%1000)
}

func (t *turn) count(usage model.Usage) {
	t.usage.PromptTokens += usage.PromptTokens
	t.usage.ReplyTokens += usage.ReplyTokens
	t.usage.Generating += usage.Generating
}

func (t *turn) interpret(got model.Reply) utterance {
	said := utterance{calls: got.Message.Calls, opaque: got.Message.Opaque}
	said.text, _ = reply.SplitReasoning(got.Message.Content)
	if len(said.calls) == 0 && !t.Bare {
		known := shapes(t.tools.all())
		if t.mode == constrained {
			known = append(known, reply.Tool{Name: answerTool, Params: []reply.Param{{Name: "text", Type: "string", Required: true}}})
		}
		recovered := reply.Recover(said.text, known)
		if said.text, said.calls = recovered.Text, recovered.Calls; recovered.Incomplete {
			said.flaw = brokenCall
		}
		if len(said.calls) == 1 && said.calls[0].Name == answerTool && t.mode == constrained {
			if call, err := reply.Normalise(said.calls[0], known); err == nil {
				said.text, _ = reply.SplitReasoning(argument(call, "text"))
				said.calls = nil
			}
		}
		for i := range said.calls {
			said.calls[i].ID = t.callID(i)
		}
	}
	// Even the calls that look whole may be half of one change.
	if got.CutOff {
		said.flaw = cutOff
	}
	return said
}

func argument(call model.Call, name string) string {
	var values map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &values)
	text, _ := values[name].(string)
	return text
}

// fatal reports whether a failure ends the run, rather than going back to the model.
func fatal(err error) bool { return fault.Is(err, fault.Stopped, fault.Cancelled, fault.Limit) }
