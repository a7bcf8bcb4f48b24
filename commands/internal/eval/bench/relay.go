package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"localagent/commands/internal/eval/suite"
	"localagent/core"
	"localagent/core/model"
)

// relay passes each request through the user's own pipeline, so that their
// policy decides on the host, their stop ends it and their audit log has it.
type relay struct {
	client *model.Client
	user   *core.Session
	// instructions is the first request's system message, and replies are as the model wrote them.
	instructions string
	replies      []model.Message
	// failure is how the latest request ended.
	failure error
}

func (r *relay) Host() string { return r.client.Provider.Host() }

func (r *relay) Chat(ctx context.Context, _ core.Permit, request model.Request, stream func(model.Delta)) (reply model.Reply, err error) {
	hide := r.user.Mask.Text
	if r.instructions == "" && len(request.Messages) > 0 {
		r.instructions = hide(request.Messages[0].Content)
	}
	reply, r.failure = r.client.Chat(ctx, r.user, request, stream)
	if r.failure != nil {
		return reply, r.failure
	}
	written := model.Message{Role: model.Assistant, Content: hide(reply.Message.Content)}
	for _, call := range reply.Message.Calls {
		written.Calls = append(written.Calls, model.Call{Name: hide(call.Name), Arguments: hide(call.Arguments)})
	}
	r.replies = append(r.replies, written)
	return reply, nil
}

func (r *relay) Describe(ctx context.Context, _ core.Permit, _ string) (info model.Info, err error) {
	info, r.failure = r.client.Describe(ctx, r.user)
	return info, r.failure
}

func (r *relay) Models(ctx context.Context, _ core.Permit) ([]model.Info, error) {
	return r.client.Models(ctx, r.user)
}

// scriptedModel plays a script in place of a model. If it is asked again after its answer, it repeats the answer.
type scriptedModel struct {
	script *suite.Script
	turn   int
}

func (*scriptedModel) Host() string { return "localhost" }

func (p *scriptedModel) Chat(context.Context, core.Permit, model.Request, func(model.Delta)) (model.Reply, error) {
	message := model.Message{Role: model.Assistant, Content: p.script.Answer}
	p.turn++
	if p.turn > len(p.script.Calls) {
		return model.Reply{Message: message}, nil
	}
	args := maps.Clone(p.script.Calls[p.turn-1])
	tool, _ := args["tool"].(string)
	delete(args, "tool")
	arguments, err := json.Marshal(args)
	message.Content, message.Calls = "", []model.Call{{ID: fmt.Sprintf("call%05d", p.turn), Name: tool, Arguments: string(arguments)}}
	return model.Reply{Message: message}, err
}

func (*scriptedModel) Describe(_ context.Context, _ core.Permit, name string) (model.Info, error) {
	return model.Info{Name: name, Tools: new(true)}, nil
}

func (*scriptedModel) Models(context.Context, core.Permit) ([]model.Info, error) { return nil, nil }
