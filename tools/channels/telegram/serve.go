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

// maxReplyLength is in characters.
const maxReplyLength = 32_000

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

type server struct {
	Options
	api       *api
	pairing   *Pairing
	confirmer *confirmer
	position  position
	queue     *queue
	// chat belongs to the goroutine that empties the queue.
	chat *engine.Chat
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
	v := &server{Options: options, pairing: pairing, queue: newQueue(options.Engine)}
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
	worker.Go(func() { v.work(ctx) })
	v.Ready(v.pairing)
	return api.poll(ctx, func(update *models.Update) {
		// Nobody else gets an answer of any kind.
		if press := update.CallbackQuery; press != nil && press.From.ID == v.pairing.Owner {
			v.confirmer.pressed(ctx, press)
		} else if isPrivate(update.Message) && update.Message.From.ID == v.pairing.Owner {
			v.say(ctx, v.receive(ctx, update.Message))
		}
	})
}

func (v *server) say(ctx context.Context, content string) { v.api.say(ctx, v.pairing.Owner, content) }

func (v *server) newChat() {
	v.chat = &engine.Chat{Engine: v.Engine, History: history.New(v.Spec.Session.Now())}
}

// receive deals with a message of the owner's without waiting for any run, and returns the reply, if there is one yet.
func (v *server) receive(ctx context.Context, m *models.Message) (reply string) {
	if m.ID <= v.position.Message {
		return ""
	}
	v.position = position{store.Version, m.ID}
	if err := v.api.session.Data.SaveJSON(v.pairing.StateFile(), v.position); err != nil {
		return "That was not started. " + err.Error()
	}
	switch command := strings.ToLower(strings.TrimSpace(m.Text)); {
	case int64(m.Date) < v.api.connected.Unix():
		// It may have been meant for another project.
		return fmt.Sprintf("No bot was running when you sent %.60q, so it was not started. Send it again if you still want it.", m.Text)
	case isSomeoneElses(m):
		return "Someone else's words are never a task. To use them, reply to that message with what to do."
	case command == "":
		return "Only text is taken as a task."
	case command == "/help", command == "/start", strings.HasPrefix(command, "/start "):
		commands := [][]string{{"/new", "Start a new conversation."}, {"/cancel", "End the task, and drop those that wait."}}
		commands = append(commands, engine.SlashHelp(engine.SlashCommands())...)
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
	return v.queue.add(ctx, next)
}

func isSomeoneElses(m *models.Message) bool { return m.ForwardOrigin != nil || m.ViaBot != nil }

func (v *server) cancelAll() (reply string) {
	dropped, wasWorking := v.queue.cancelAll()
	if dropped == 0 && !wasWorking {
		return "Nothing is under way."
	}
	return droppedNote(dropped)
}

// work takes tasks until ctx ends.
func (v *server) work(ctx context.Context) {
	for {
		working, next := v.queue.take(ctx)
		if working == nil {
			dropped, _ := v.queue.cancelAll()
			v.sayEvenAtEnd(ctx, droppedNote(dropped))
			return
		}
		// The run does not wait for its acknowledgement, which an outage would hold up.
		var acknowledging sync.WaitGroup
		reply := v.perform(working, next, func(model string) {
			acknowledging.Go(func() { v.say(ctx, "Working on it, with "+model+".") })
		})
		v.queue.finish()
		acknowledging.Wait()
		v.sayEvenAtEnd(ctx, reply)
	}
}

// sayEvenAtEnd lets the owner hear what became of their tasks when the bot is ending.
func (v *server) sayEvenAtEnd(ctx context.Context, content string) {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), partingTimeout)
		defer cancel()
	}
	v.say(ctx, content)
}

func (v *server) perform(ctx context.Context, next task, started func(model string)) (reply string) {
	if strings.EqualFold(strings.TrimSpace(next.text), "/new") {
		v.newChat()
		return "This is a new conversation."
	}
	spec := v.Spec
	spec.Text = next.text
	if next.quoted != "" {
		spec.Input, spec.Untrusted = untrusted.Mark(next.quoted, "a forwarded message"), true
	}
	secret.MaskAll(ctx, spec.Session)
	dropped := 0
	results, err := v.chat.Say(ctx, spec, func(event engine.Event) {
		dropped += v.queue.follow(ctx, event)
		if event.Started != nil {
			started(event.Started.Model)
		}
	})
	return strings.TrimSpace(v.report(results, err) + "\n" + droppedNote(dropped))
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
