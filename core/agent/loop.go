package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/briefing"
	"localagent/core/agent/dialect"
	"localagent/core/agent/guard"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/receipt"
	"localagent/core/agent/repair"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/model"
)

// Guide helps a model along. It may narrow what the model can say and add to what
// the model is told, and never acts.
type Guide interface {
	// WantsRepair is true once if the task is to make tests pass. Prepare may ask the model which step is next.
	WantsRepair() bool
	Prepare(context.Context) error
	// ForcedCall is the model's only choice, if it has just one. Otherwise Constrain narrows the request.
	ForcedCall() (model.Call, bool)
	Constrain(*model.Request)
	// Complete fills in what a reply has left open. Replied follows every reply.
	Complete(context.Context, dialect.Reply) (dialect.Reply, error)
	Replied()
	// Called returns what the model is told of a call, and Failed what is added to a failed check.
	Called(ctx context.Context, call model.Call, told string, result core.Result, err error) string
	Failed(ctx context.Context, command, output string) string
	Repeated(model.Call)
	ClaimsFalsely(answer string) bool
	FilesChanged()
	Compacted()
}

// overflowRetries bounds how often one step is shrunk and sent again.
const overflowRetries = 3

type loop struct {
	// session has the model's authority.
	session  *core.Session
	model    *backend.Caller
	tools    *toolset.Set
	guide    Guide
	briefing *briefing.Briefing
	tally    receipt.Tally
	guards   *guard.Memory
	progress guard.Progress
	inbox    func() []string
	images   func() []model.Image
	check    verification
	search   *repair.Search
	// repairs is set while the run is to start with that search.
	repairs bool

	answer string
	// unconfirmed is the first question that nobody was there to answer.
	unconfirmed error
}

func (l *loop) run(ctx context.Context) error {
	err := l.steps(ctx)
	stuck := fault.Is(err, fault.Limit) && ctx.Err() == nil
	// A model that goes round in circles after an unanswered question is not what has to be mended.
	if l.unconfirmed != nil && (err == nil || stuck) {
		return l.unconfirmed
	}
	return err
}

func (l *loop) steps(ctx context.Context) error {
	for {
		if err := l.beginStep(); err != nil {
			return l.lastChance(ctx, err)
		}
		l.readInbox()
		if done, err := l.prepare(ctx); done || err != nil {
			return err
		}
		said, err := l.ask(ctx)
		if err != nil {
			return err
		}
		l.guide.Replied()
		done := false
		if len(said.Calls) > 0 && said.Flaw == "" {
			err = l.act(ctx, said)
		} else {
			done, err = l.conclude(ctx, said)
		}
		switch {
		case fault.Is(err, fault.Limit) && ctx.Err() == nil:
			return l.lastChance(ctx, err)
		case err != nil, done && !l.readInbox():
			return err
		}
	}
}

// prepare settles what the next request is for. A repair may end the run before that.
func (l *loop) prepare(ctx context.Context) (done bool, err error) {
	if !l.repairs {
		if err := l.guide.Prepare(ctx); err != nil || !l.guide.WantsRepair() {
			return false, err
		}
	}
	l.repairs = false
	if done, err := l.repair(ctx); done {
		return true, err
	}
	return false, l.guide.Prepare(ctx)
}

// beginStep says which limit has been reached, if any. A limit on steps that someone has set replaces the one on progress.
func (l *loop) beginStep() error {
	if l.model.Budget.Limits.Steps == 0 {
		if err := l.progress.Step(); err != nil {
			return err
		}
	}
	return l.model.Budget.Step()
}

// readInbox passes on what the person has sent meanwhile, and reports whether there was anything.
func (l *loop) readInbox() bool {
	messages := l.inbox()
	if len(messages) > 0 {
		l.say(model.Message{Role: model.User, Content: strings.Join(messages, "\n\n"), Images: l.images()})
		l.guards.Reset()
		l.progress.Reset()
		l.guide.Replied()
	}
	return len(messages) > 0
}

// ask gets the model's next reply, making room and changing dialect or server as needed.
func (l *loop) ask(ctx context.Context) (dialect.Reply, error) {
	m := l.model
	for overflows := 0; ; {
		if err := l.fit(ctx); err != nil {
			return dialect.Reply{}, err
		}
		request := l.request()
		said, err := l.send(ctx, request)
		if err == nil {
			for _, message := range m.Conversation.Unanswered() {
				m.Conversation.Seen.Shown(message.Content)
			}
			said, err = l.guide.Complete(ctx, said)
		}
		overflow, tooLong := errors.AsType[*model.Overflow](err)
		_, noTools := errors.AsType[*model.NoTools](err)
		_, badCall := errors.AsType[*model.BadCall](err)
		switch {
		case tooLong && overflows < overflowRetries:
			overflows++
			m.Window.Overflowed(request, overflow.Window)
		case noTools && m.Dialect == dialect.Native && m.ChoosesDialect():
			m.UseJSON(ctx, m.Session)
		case badCall && !m.Bare:
			return dialect.Reply{Flaw: guard.BrokenCall}, nil
		case backend.ServerFailed(err):
			if err := m.FallBack(ctx, err); err != nil {
				return dialect.Reply{}, err
			}
		default:
			return said, err
		}
	}
}

func (l *loop) request() model.Request {
	request := l.model.Request()
	l.model.Dialect.Fill(&request, l.briefing.Instructions, l.model.Conversation.Context(), l.tools)
	l.guide.Constrain(&request)
	return request
}

func (l *loop) fit(ctx context.Context) error {
	size := func() int { return window.RequestTokens(l.request()) }
	if size() <= l.model.Window.Room() {
		return nil
	}
	older, err := compactor(l.model, l.briefing.Task).Fit(ctx, size)
	if older {
		l.session.Notice("The conversation was compacted to fit the model's context of %d tokens.", l.model.Window.Size)
	}
	l.guards.ForgetCalls()
	l.guide.Compacted()
	l.model.Conversation.Seen.Forget()
	return err
}

func (l *loop) send(ctx context.Context, request model.Request) (said dialect.Reply, err error) {
	if call, forced := l.guide.ForcedCall(); forced {
		return dialect.Reply{Calls: []model.Call{call}}, nil
	}
	m := l.model
	err = m.Stream(ctx, request, m.Dialect == dialect.JSON, func(got model.Reply) string {
		if m.Bare {
			said = dialect.AsWritten(got)
		} else {
			said = m.Dialect.Parse(got, l.tools.All(), len(m.Conversation.Messages))
		}
		return said.Text
	})
	return said, err
}

// conclude handles a reply with no call to run: an answer, or a slip to correct.
func (l *loop) conclude(ctx context.Context, said dialect.Reply) (done bool, err error) {
	switch {
	case said.Flaw != "" || l.model.Bare:
	case said.Text == "":
		said.Flaw = guard.Empty
	case l.guide.ClaimsFalsely(said.Text):
		said.Flaw = guard.FalseClaim
	}
	l.say(model.Message{Role: model.Assistant, Content: cmp.Or(said.Text, "(no answer)")})
	switch {
	case said.Flaw == "":
		l.answer = said.Text
		return l.verify(ctx)
	case !l.model.Bare && l.guards.Forgive(string(said.Flaw)):
		l.session.Notice("%s Asking once more.", said.Flaw.Limit().Message)
		l.say(model.Message{Role: model.User, Content: said.Flaw.Correction(), Harness: true})
		return false, nil
	case said.Flaw == guard.CutOff && len(said.Calls) == 0:
		l.answer = said.Text
	}
	return true, said.Flaw.Limit()
}

// say adds to the conversation. Everything in it is masked here, once, so that
// neither a model nor the history ever gets a secret.
func (l *loop) say(messages ...model.Message) {
	for _, message := range messages {
		message.Content, message.ToolName = l.session.Mask.Text(message.Content), l.session.Mask.Text(message.ToolName)
		calls := message.Calls
		message.Calls = nil
		for _, call := range calls {
			call.Name, call.Arguments = l.session.Mask.Text(call.Name), arguments.Map(call.Arguments, l.session.Mask.Text)
			message.Calls = append(message.Calls, call)
		}
		l.model.Conversation.Add(message)
	}
}
