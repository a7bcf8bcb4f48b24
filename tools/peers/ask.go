package peers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/log"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/agent/delegation"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/internal/service"
	"localagent/tools/internal/untrusted"
	"localagent/tools/internal/wire"
)

const (
	longestPoll   = 2 * time.Second
	cancelTimeout = 5 * time.Second
)

// Reply is the result of peer.ask.
type Reply struct {
	Peer   string `json:"peer"`
	Answer string `json:"answer"`
}

func (r Reply) Text() string { return r.Answer }

// ForModel marks the answer as untrusted.
func (r Reply) ForModel() string { return untrusted.Mark(r.Answer, "the peer agent "+r.Peer) }

func (o operations) ask(_ context.Context, s *core.Session, args delegation.PeerTask) (*core.Plan, error) {
	peer := newPeer(args.Name)
	if err := service.Load(s.Data, peer); err != nil {
		return nil, err
	}
	if len(args.Task) > agent.MaxTask {
		return nil, store.TooLarge("The task", agent.MaxTask)
	}
	if strings.TrimSpace(args.Task) == "" {
		return nil, fault.New(fault.Invalid, "The task is empty.").WithHint("Say what the peer is to do.")
	}
	var task string
	plan := &core.Plan{Actions: []policy.Action{peer.Action()}}
	// By now the mask has learnt the project's secrets.
	plan.Prepare = func(context.Context, core.Permit) (*core.Preview, error) {
		task = s.Mask.Text(args.Task)
		return &core.Preview{Question: "Send this task to the peer " + peer.Name + "?", Details: []string{"To: " + peer.URL, task}}, nil
	}
	plan.Execute = func(ctx context.Context, p core.Permit) (core.Result, error) {
		token, err := peer.Token(ctx, s, o.keyring.Vault(ctx, s))
		if err != nil {
			return nil, err
		}
		client := peer.Server(token).Client(p)
		defer client.CloseIdleConnections()
		answer, err := peer.exchange(ctx, client, task)
		s.Note(effects.PeerNote{Name: peer.Name, Failed: err != nil})
		if err != nil {
			return nil, peer.explain(ctx, s, err)
		}
		return Reply{peer.Name, cmp.Or(s.Mask.Text(answer), "(no answer)")}, nil
	}
	return plan, nil
}

// explain keeps our own errors. The library's may quote the peer, and so are marked as its words.
func (p *Peer) explain(ctx context.Context, s *core.Session, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return fault.Within(known, "The peer %s gave no answer.", p.Name)
	}
	said := untrusted.Disarm(text.Shorten(s.Mask.Text(err.Error()), 2000, "..."))
	return fault.New(fault.Failed, "The peer %s gave no answer. The cause (untrusted): %s", p.Name, said).
		WithHint("Check the task, and that the peer speaks A2A 1 over JSON-RPC or HTTP+JSON.")
}

// exchange sends a task and waits for its end. A task that is left unfinished is cancelled at the peer.
func (p *Peer) exchange(ctx context.Context, web wire.Client, request string) (answer string, err error) {
	tooSlow := fault.New(fault.Failed, "It took longer than %s.", p.timeout).WithHint("Ask for less, or add it again with a longer --timeout.")
	ctx, cancel := context.WithTimeoutCause(log.AttachLogger(ctx, slog.New(slog.DiscardHandler)), p.timeout, tooSlow)
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	client, err := p.connect(ctx, web)
	if err != nil {
		return "", err
	}
	// Without waiting, the task's id is known from the start, and so it can be cancelled.
	result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{
		Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(request)), Config: &a2a.SendMessageConfig{ReturnImmediately: true},
	})
	if err != nil {
		return "", err
	}
	if message, ok := result.(*a2a.Message); ok {
		return textOf(message.Parts), nil
	}
	task, err := await(ctx, client, result.(*a2a.Task))
	if !task.Status.State.Terminal() {
		briefly, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer cancel()
		// If the peer will not cancel, there is no more to be done.
		_, _ = client.CancelTask(briefly, &a2a.CancelTaskRequest{ID: task.ID})
	}
	if err != nil {
		return "", err
	}
	return answerOf(task)
}

func (p *Peer) connect(ctx context.Context, web wire.Client) (*a2aclient.Client, error) {
	address := p.URL
	if !strings.HasSuffix(address, ".json") {
		address = strings.TrimRight(address, "/") + "/.well-known/agent-card.json"
	}
	card, err := agentcard.NewResolver(web.Client).Resolve(ctx, address)
	if err != nil {
		return nil, err
	}
	// The library does not expect a null among them.
	card.SupportedInterfaces = slices.DeleteFunc(card.SupportedInterfaces, func(i *a2a.AgentInterface) bool { return i == nil })
	return a2aclient.NewFromCard(ctx, card,
		a2aclient.WithDefaultsDisabled(), a2aclient.WithJSONRPCTransport(web.Client), a2aclient.WithRESTTransport(web.Client))
}

// await polls for as long as the peer is working. It returns the task as it was last seen, even beside an error.
func await(ctx context.Context, client *a2aclient.Client, task *a2a.Task) (*a2a.Task, error) {
	working := []a2a.TaskState{a2a.TaskStateUnspecified, a2a.TaskStateSubmitted, a2a.TaskStateWorking}
	for pause := 50 * time.Millisecond; slices.Contains(working, task.Status.State); pause = min(2*pause, longestPoll) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		latest, err := client.GetTask(ctx, &a2a.GetTaskRequest{ID: task.ID})
		if err != nil {
			return task, err
		}
		task = latest
	}
	return task, nil
}

func answerOf(task *a2a.Task) (string, error) {
	var parts a2a.ContentParts
	for _, artifact := range task.Artifacts {
		if artifact != nil {
			parts = append(parts, artifact.Parts...)
		}
	}
	if task.Status.Message != nil {
		parts = append(parts, task.Status.Message.Parts...)
	}
	switch state := task.Status.State; state {
	case a2a.TaskStateCompleted:
		return textOf(parts), nil
	case a2a.TaskStateInputRequired:
		return "It needs to know more, so send the whole task again with that:\n" + textOf(parts), nil
	default:
		return "", fmt.Errorf("its task ended as %s: %s", state, textOf(parts))
	}
}

// textOf puts each part on a line of its own. Files are named, and neither stored nor fetched.
func textOf(parts a2a.ContentParts) string {
	var lines []string
	for _, part := range parts {
		if part == nil {
			continue
		}
		switch content := part.Content.(type) {
		case a2a.Text:
			lines = append(lines, string(content))
		case a2a.Data:
			encoded, _ := text.JSON(content.Value) // it was decoded from JSON
			lines = append(lines, string(encoded))
		case a2a.URL:
			lines = append(lines, fmt.Sprintf("[a file at %s, which was not fetched]", content))
		default:
			lines = append(lines, fmt.Sprintf("[the file %q, which was left out]", cmp.Or(part.Filename, part.MediaType)))
		}
	}
	return strings.Join(lines, "\n")
}
