package providers

import (
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/providers/internal/wire"
)

const mockAnswer = "This is the mock provider, not a model: it cannot read or carry out the task. " +
	"To use a real model, start a model server and run: localagent init"

// mock answers without a model or a connection.
type mock struct {
	script   []model.Message
	scripted bool
}

// NewMock returns a provider that plays the given assistant messages in order.
// The number of assistant turns in a request picks the next one.
func NewMock(script []model.Message) model.Provider {
	return mock{script: slices.Clone(script), scripted: true}
}

func (mock) Host() string { return "localhost" }

func (m mock) Chat(ctx context.Context, _ core.Permit, request model.Request, stream func(model.Delta)) (model.Reply, error) {
	message, err := m.next(request)
	if err != nil {
		return model.Reply{}, err
	}
	reply := wire.NewReply(request, stream)
	for word := range strings.SplitAfterSeq(message.Content, " ") {
		if ctx.Err() != nil {
			return model.Reply{}, context.Cause(ctx)
		}
		reply.Write(word, "")
	}
	for _, call := range message.Calls {
		added := reply.AddCall()
		added.ID, added.Name, added.Opaque = call.ID, call.Name, call.Opaque
		reply.WriteArguments(added, call.Arguments)
	}
	return reply.Finish(), nil
}

func (m mock) next(request model.Request) (model.Message, error) {
	turn := 0
	for _, message := range request.Messages {
		if message.Role == model.Assistant {
			turn++
		}
	}
	canList := slices.ContainsFunc(request.Tools, func(tool model.ToolSchema) bool { return tool.Name == "list_files" })
	switch {
	case turn < len(m.script):
		return m.script[turn], nil
	case m.scripted:
		return model.Message{}, fault.New(fault.ModelRequestFailed, "The mock provider's script has no reply %d.", turn+1).
			WithHint("The mock is no model. To use a real one, run: localagent init")
	case turn == 0 && canList:
		return model.Message{Calls: []model.Call{{Name: "list_files", Arguments: `{"path":"."}`}}}, nil
	}
	return model.Message{Content: mockAnswer}, nil
}

func (mock) Describe(_ context.Context, _ core.Permit, name string) (model.Info, error) {
	return model.Info{Name: name, Tools: new(true), Vision: new(false)}, nil
}

func (mock) Models(context.Context, core.Permit) ([]model.Info, error) {
	return []model.Info{{Name: "mock", Tools: new(true)}}, nil
}
