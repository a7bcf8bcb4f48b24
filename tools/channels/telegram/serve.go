package telegram

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot/models"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/present"
	"localagent/core/secret"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/tools/internal/untrusted"
)

const (
	maxQueued = 16
	// maxReplyLength is in characters.
	maxReplyLength = 32_000
	// clockSlack allows for a difference between Telegram's clock and this machine's.
	clockSlack = time.Minute
)

// Options says how to serve.
type Options struct {
	Engine *engine.Engine
	// Spec has every option of the runs but their text. Its session gets the notices and the runs' progress.
	Spec  engine.RunSpec
	Vault *secret.Vault
	// Expiry is how long a question can be answered.
	Expiry time.Duration
	// Ready is called once the bot is connected.
	Ready func(*Pairing)
}

// task is a message of the owner's. Its quoted text is someone else's.
type task struct{ text, quoted string }

type server struct {
	Options
	api       *api
	pairing   *Pairing
	confirmer *confirmer
	position  position
	started   time.Time
	queue     chan task
	// chat belongs to the goroutine that empties the queue.
	chat *engine.Chat

	mu sync.Mutex
	// cancel ends the task that is under way, and is nil between tasks.
	cancel context.CancelFunc
}

// Serve takes the owner's messages until ctx ends, and returns once the run that was under way has ended.
func Serve(ctx context.Context, options Options) error {
	s := options.Spec.Session
	pairing, err := Load(s.Data)
	if fault.Is(err, fault.NotFound) || err == nil && pairing.Owner == 0 {
		return fault.New(fault.Config, "No Telegram account is paired.").WithHint("Pair yours with: localagent channel add telegram")
	} else if err != nil {
		return err
	}
	token, err := pairing.Token(ctx, s, options.Vault)
	if err != nil {
		return err
	}
	unlock, err := pairing.lock(s.Data)
	if err != nil {
		return err
	}
	defer unlock()
	v := &server{Options: options, pairing: pairing, started: time.Now(), queue: make(chan task, maxQueued)}
	if _, err := s.Data.LoadJSON(pairing.StateFile(), &v.position); err != nil {
		return err
	}
	_, err = s.Do(ctx, connectOperation, connection{pairing, token, v.serve})
	return err
}

func (v *server) serve(ctx context.Context, api *api) error {
	if api.self.ID != v.pairing.Bot {
		return fault.New(fault.Config, "The stored token is not that of the bot that was paired.").
			WithHint("Pair again with: localagent channel add telegram")
	}
	v.api, v.confirmer = api, &confirmer{api: api, owner: v.pairing.Owner, expiry: v.Expiry}
	v.Spec.Session = v.Spec.Session.As(core.FromChannel)
	v.Spec.Session.Confirmer = v.confirmer
	v.newChat()
	ctx, cancel := context.WithCancel(ctx)
	var worker sync.WaitGroup
	defer worker.Wait()
	defer cancel()
	worker.Go(func() {
		for ctx.Err() == nil {
			select {
			case next := <-v.queue:
				v.work(ctx, next)
			case <-ctx.Done():
			}
		}
	})
	v.Ready(v.pairing)
	return api.poll(ctx, func(update *models.Update) {
		// Nobody else gets an answer of any kind.
		if press := update.CallbackQuery; press != nil && press.From.ID == v.pairing.Owner {
			v.confirmer.pressed(ctx, press)
		} else if isPrivate(update.Message) && update.Message.From.ID == v.pairing.Owner {
			v.say(ctx, v.receive(update.Message))
		}
	})
}

func (v *server) say(ctx context.Context, content string) { v.api.say(ctx, v.pairing.Owner, content) }

func (v *server) newChat() {
	v.chat = &engine.Chat{Engine: v.Engine, History: history.New(v.Spec.Session.Now())}
}

// receive deals with a message of the owner's without waiting for any run, and returns the reply, if there is one yet.
func (v *server) receive(m *models.Message) (reply string) {
	if m.ID <= v.position.Message {
		return ""
	}
	v.position = position{store.Version, m.ID}
	if err := v.api.session.Data.SaveJSON(v.pairing.StateFile(), v.position); err != nil {
		return "That was not started. " + err.Error()
	}
	switch command := strings.ToLower(strings.TrimSpace(m.Text)); {
	case time.Unix(int64(m.Date), 0).Before(v.started.Add(-clockSlack)):
		// It may have been meant for another project.
		return fmt.Sprintf("No bot was running when you sent %.60q, so it was not started. Send it again if you still want it.", m.Text)
	case isSomeoneElses(m):
		return "Someone else's words are never a task. To use them, reply to that message with what to do."
	case command == "":
		return "Only text is taken as a task."
	case command == "/help", command == "/start", strings.HasPrefix(command, "/start "):
		own := [][]string{{"/new", "Start a new conversation."}, {"/cancel", "End the task, and drop those that wait."}}
		commands := append(own, engine.SlashHelp(engine.SlashCommands())...)
		return "Send a task for " + v.Spec.Session.Project.Root + ".\n\n" + present.Table(commands)
	case command == "/cancel":
		return v.cancelAll()
	}
	next := task{text: m.Text}
	if quoted := m.ReplyToMessage; quoted != nil && isSomeoneElses(quoted) {
		next.quoted = cmp.Or(quoted.Text, quoted.Caption)
	} else if m.ExternalReply != nil && m.Quote != nil {
		next.quoted = m.Quote.Text
	}
	return v.enqueue(next)
}

func isSomeoneElses(m *models.Message) bool { return m.ForwardOrigin != nil || m.ViaBot != nil }

func (v *server) enqueue(next task) (reply string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.cancel != nil {
		reply = "That will start when the task before it has ended. To answer a question, use its buttons."
	}
	select {
	case v.queue <- next:
		return reply
	default:
		return fmt.Sprintf("That was not taken, since %d messages are waiting. /cancel drops them.", maxQueued)
	}
}

func (v *server) cancelAll() (reply string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	dropped := 0
	for waiting := true; waiting; {
		select {
		case <-v.queue:
			dropped++
		default:
			waiting = false
		}
	}
	if v.cancel != nil {
		v.cancel() // the task says how it ended
	} else if dropped == 0 {
		return "Nothing is under way."
	}
	if dropped > 0 {
		reply = "Dropped " + present.Counted(dropped, "waiting message") + "."
	}
	return reply
}

func (v *server) setCancel(cancel context.CancelFunc) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.cancel = cancel
}

func (v *server) work(ctx context.Context, next task) {
	if strings.EqualFold(strings.TrimSpace(next.text), "/new") {
		v.newChat()
		v.say(ctx, "This is a new conversation.")
		return
	}
	working, cancel := context.WithCancel(ctx)
	defer cancel()
	v.setCancel(cancel)
	spec := v.Spec
	spec.Text = next.text
	if next.quoted != "" {
		spec.Input, spec.Untrusted = untrusted.Mark(next.quoted, "a forwarded message"), true
	}
	secret.MaskAll(working, spec.Session)
	// The run does not wait for this message, which an outage would hold up.
	var acknowledging sync.WaitGroup
	results, err := v.chat.Say(working, spec, func(event engine.Event) {
		if event.Started != nil {
			acknowledging.Go(func() { v.say(ctx, "Working on it, with "+event.Started.Model+".") })
		}
	})
	v.setCancel(nil)
	acknowledging.Wait()
	if ctx.Err() != nil {
		// The bot is ending, and the owner should still hear that the task did too.
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), partingTimeout)
		defer cancel()
	}
	v.say(ctx, v.report(results, err))
}

// report words how a task ended. What the executor did comes last, and is never cut.
func (v *server) report(results []core.Result, err error) string {
	var said, facts []string
	for _, result := range results {
		said = append(said, result.Text())
		if withDiffs, ok := result.(core.DiffResult); ok {
			said = append(said, diff.Unified(withDiffs.Diffs()))
		}
		if outcome, ok := result.(*agent.Outcome); ok {
			facts = engine.ChatReceipt(outcome.Receipt)
		}
	}
	if err != nil {
		facts = append(facts, strings.TrimSpace(fault.From(err).Message+" "+fault.From(err).Hint))
	}
	// Masking comes first, since half a secret would not be recognised.
	body := v.Spec.Session.Mask.Text(strings.Join(said, "\n"))
	body = text.Shorten(body, maxReplyLength, "\n[cut short; the rest is on the machine]")
	return cmp.Or(strings.TrimSpace(body+"\n\n"+strings.Join(facts, "\n")), "The model gave no answer.")
}
