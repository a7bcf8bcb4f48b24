// Package ntfy tells the owner, through a topic on an ntfy server, that a run has ended or is waiting.
// Nothing is ever read from the topic.
package ntfy

import (
	"context"
	"net/url"
	"path"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/internal/service"
	"localagent/tools/internal/wire"
	"localagent/tools/secrets"
)

const (
	publishOperation = "channel.ntfy.publish"
	// maxMessage is in bytes. A server turns more than 4,096 into an attachment, or refuses it.
	maxMessage = 4000
	// A message is tried up to maxTries times, within maxPublishTime.
	maxTries       = 3
	maxPublishTime = 10 * time.Second
)

// Topic is channels/ntfy.toml.
type Topic struct {
	service.Service
	Details bool   `toml:"details,omitempty" json:"details"`
	After   string `toml:"after,omitempty" json:"after,omitempty"`

	after time.Duration
}

func newTopic() *Topic { return &Topic{Service: service.Service{Kind: policy.Channel, Name: "ntfy"}} }

// Load reads the topic. The error is a fault.NotFound if ntfy is off.
func Load(data *store.Folder) (*Topic, error) {
	topic := newTopic()
	if err := service.Load(data, topic); err != nil {
		return nil, err
	}
	return topic, nil
}

// Check says which key is wrong, if one is.
func (t *Topic) Check() (key string, wrong *fault.Error) {
	if key, wrong := t.Service.Check(); wrong != nil {
		return key, wrong
	}
	const letters, longest = "abcdefghijklmnopqrstuvwxyz0123456789-_", 64
	if _, name := path.Split(t.Address().Path); name == "" || len(name) > longest || strings.Trim(strings.ToLower(name), letters) != "" {
		return "url", fault.New(fault.Usage, "The address does not end in a topic of up to %d letters, digits, - and _.", longest).
			WithHint("Write it like https://ntfy.example.com/my-runs.")
	}
	t.after, wrong = settings.ParseTimeout(t.After)
	return "after", wrong
}

// Summary says what is sent.
func (t *Topic) Summary() string {
	summary := "how runs stand, with no code"
	if t.Details {
		summary = "how runs stand, with their answers and questions"
	}
	if t.After != "" {
		summary += ", after " + t.After
	}
	return summary
}

type operations struct{ keyring secrets.Keyring }

// Operations returns the package's operations.
func Operations(keyring secrets.Keyring) []core.Operation {
	o := operations{keyring}
	return []core.Operation{
		core.Define(core.Spec{Name: "channel.add.ntfy", Summary: "Be told through ntfy when a run ends or waits for you."}, o.add),
		core.Define(core.Spec{Name: publishOperation, Summary: "Send a message to the ntfy topic.", Internal: true}, publish),
	}
}

type addArgs struct {
	URL     string `json:"url" help:"the topic's address"`
	Bearer  string `json:"bearer,omitempty" help:"send the stored secret of this name as the bearer token"`
	Details bool   `json:"details,omitempty" help:"also send answers and questions, which may hold code"`
	After   string `json:"after,omitempty" help:"tell only of runs and waits that last this long, such as 1m"`
}

func (o operations) add(_ context.Context, s *core.Session, args addArgs) (*core.Plan, error) {
	topic := newTopic()
	topic.URL, topic.Secret, topic.Details, topic.After = strings.TrimSpace(args.URL), args.Bearer, args.Details, args.After
	if _, wrong := topic.Check(); wrong != nil {
		return nil, wrong
	}
	plan := &core.Plan{Actions: []policy.Action{topic.AddAction()}}
	plan.Asking("Turn ntfy on, for every project?", topic.URL+" is told "+topic.Summary()+".")
	plan.Execute = func(ctx context.Context, p core.Permit) (core.Result, error) {
		token, err := topic.Token(ctx, s, o.keyring.Vault(ctx, s))
		if err != nil {
			return nil, err
		}
		if err := service.Save(ctx, s, p, topic, policy.Allow); err != nil {
			return nil, err
		}
		test := publication{topic, token, message{title: "localagent", body: "You will be told here when a run ends or waits for you."}}
		if _, err := s.Do(ctx, publishOperation, test); err != nil {
			return nil, fault.Within(err, "ntfy is on, but its test message was not sent.")
		}
		return core.Done{Message: "ntfy is on, and a test message was sent."}, nil
	}
	return plan, nil
}

type message struct {
	title, body string
	// tag is one of ntfy's names for an emoji.
	tag string
}

type publication struct {
	topic   *Topic
	token   string
	message message
}

func publish(_ context.Context, s *core.Session, args publication) (*core.Plan, error) {
	address, body := args.topic.Address(), text.Escape(s.Mask.Text(args.message.body))
	address.RawQuery = url.Values{"title": {text.EscapeLine(args.message.title)}, "tags": {args.message.tag}}.Encode()
	if len(body) > maxMessage {
		body = text.Head(body, maxMessage) + "\n[cut short]"
	}
	action := args.topic.Action()
	return core.Simple(action.Kind, action.Target, func(ctx context.Context, p core.Permit) (core.Result, error) {
		client := args.topic.Server(args.token).Client(p)
		defer client.CloseIdleConnections()
		tooSlow := fault.New(fault.Failed, "%s took too long to answer.", action.Target).WithHint("Check the connection.")
		ctx, cancel := context.WithTimeoutCause(ctx, maxPublishTime, tooSlow)
		defer cancel()
		return core.Done{}, post(ctx, client, address, body)
	}), nil
}

// post tries again after a failure that may pass.
func post(ctx context.Context, client wire.Client, address url.URL, body string) error {
	const tooManyRequests = 429
	for try := 1; ; try++ {
		status, err := client.Post(ctx, address.String(), body)
		mayPass := fault.Is(err, fault.Failed) || status/100 == 5 || status == tooManyRequests
		if err == nil && status/100 != 2 {
			err = fault.New(fault.Failed, "%s answered with the status %d.", address.Hostname(), status).WithHint("Check the topic's address.")
		}
		if !mayPass || try == maxTries {
			return err
		}
		select {
		case <-time.After(time.Duration(try) * 250 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}
