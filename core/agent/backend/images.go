package backend

import (
	"context"
	"errors"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
)

// CheckVision says why the model cannot be given images. It is nil also when the server does not say.
func (m *Model) CheckVision() error {
	if m.info.Vision == nil || *m.info.Vision {
		return nil
	}
	return fault.New(fault.Config, "%s cannot see images.", m.Client.Model).WithHint("Choose a model that can, with --model or /model.")
}

// send is Client.Chat, without the images for a model that cannot see. Many servers say so only by refusing one.
func (m *Model) send(ctx context.Context, s *core.Session, request model.Request, show func(model.Delta)) (model.Reply, error) {
	if !slices.ContainsFunc(request.Messages, func(message model.Message) bool { return len(message.Images) > 0 }) {
		return m.Client.Chat(ctx, s, request, show)
	}
	if m.CheckVision() == nil {
		got, err := m.Client.Chat(ctx, s, request, show)
		if _, refused := errors.AsType[*model.NoImages](err); !refused {
			return got, err
		}
		m.info.Vision = new(false)
	}
	if m.toldNoVision != m.Client.Model {
		m.toldNoVision = m.Client.Model
		s.Notice("%s cannot see images, so it gets the conversation without them.", m.Client.Model)
	}
	request.Messages = slices.Clone(request.Messages)
	for i, message := range request.Messages {
		request.Messages[i] = message.WithoutImages("since you cannot see images")
	}
	return m.Client.Chat(ctx, s, request, show)
}
