package dialect

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/agent/toolset"
	"localagent/core/model"
)

func TestAConstrainedAnswerStreamsTheSameInAnyChunks(t *testing.T) {
	const written = `{ "name": "answer", "arguments": { "text": "a \"b\"\n\\ \u00e9 \ud83d\ude00 end" } }`
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		var shown strings.Builder
		stream := &answerStream{emit: func(text string) { shown.WriteString(text) }}
		for rest := written; rest != ""; {
			size := 1 + random.IntN(min(len(rest), 9))
			stream.write(rest[:size])
			rest = rest[size:]
		}
		if want := "a \"b\"\n\\ é 😀 end"; shown.String() != want {
			t.Fatalf("%q, want %q", shown.String(), want)
		}
	}
	call := &answerStream{emit: func(text string) { t.Errorf("a call showed %q", text) }}
	call.write(`{"name":"write_file","arguments":{"text":"x"}}`)
}

func TestACallComesBackFromTheTextThatItsDialectWrites(t *testing.T) {
	read := core.Define(core.Spec{Name: toolset.Read}, func(context.Context, *core.Session, struct {
		Path string `json:"path"`
	}) (*core.Plan, error) {
		return nil, nil
	})
	tools := toolset.Only(nil, &read)
	for _, d := range []Dialect{JSON, Text} {
		for _, message := range []model.Message{{Content: "It is \"done\"."}, {Calls: []model.Call{{Name: toolset.Read, Arguments: `{"path":"a.go"}`}}}} {
			var request model.Request
			message.Role = model.Assistant
			d.Fill(&request, "", []model.Message{message}, tools)
			said := d.Parse(model.Reply{Message: request.Messages[1]}, tools.All(), 0)
			same := func(a, b model.Call) bool { return a.Name == b.Name && a.Arguments == b.Arguments }
			if request.Tools != nil || said.Text != message.Content || !slices.EqualFunc(said.Calls, message.Calls, same) {
				t.Errorf("%s: %+v came back as %+v", d, message, said)
			}
		}
	}
}
