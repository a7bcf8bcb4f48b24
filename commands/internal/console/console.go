// Package console keeps the conversations of localagent console. It gives their messages to
// the engine, and holds what only this process knows: what is under way, and what is being asked.
// It knows nothing of HTTP or HTML.
package console

import (
	"context"
	"slices"
	"strings"
	"sync"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/runstate"
	"localagent/core/store"
)

// maxChats is how many conversations are held at once. One that is let go loses only its grants for the run.
const maxChats = 32

// Mode is how much a message's run may do unasked.
type Mode string

// The modes.
const (
	Ask      Mode = "ask"
	Sandbox  Mode = "sandbox"
	ReadOnly Mode = "read-only"
)

// Console is safe for any number of goroutines.
type Console struct {
	// Changed is called when State may differ, and Streamed when only its Live does. Neither may block.
	Changed, Streamed func()

	engine *engine.Engine
	// base is what the command line says of every message.
	base     engine.RunSpec
	lifetime context.Context
	working  sync.WaitGroup
	// listening and speaking hold what has been allowed for dictation and for spoken answers.
	listening, speaking *runstate.Run

	mu sync.Mutex
	// chats are in the order of their last message.
	chats     []*chat
	questions []*Question
}

// New returns a console whose work ends with ctx.
func New(ctx context.Context, e *engine.Engine, base engine.RunSpec) *Console {
	base.Session = base.Session.As(core.FromConsole)
	return &Console{
		Changed: func() {}, Streamed: func() {}, engine: e, base: base, lifetime: ctx, listening: runstate.New(), speaking: runstate.New(),
	}
}

// Wait returns once all work has ended, and has left its records.
func (c *Console) Wait() { c.working.Wait() }

// Modes lists those that the command line leaves open, the usual one first.
func (c *Console) Modes() []Mode {
	switch {
	case c.base.ReadOnly:
		return []Mode{ReadOnly}
	case c.base.Preview:
		return []Mode{Ask, ReadOnly}
	}
	return []Mode{Ask, Sandbox, ReadOnly}
}

// Say gives a conversation a task or a slash command, and does not wait for it. With no id it starts a
// conversation. One that is at work gets the message with its next request. It returns the conversation's id.
func (c *Console) Say(id, message string, mode Mode) (string, error) {
	message = strings.TrimSpace(message)
	name, _, slashed := engine.ParseSlash(message)
	switch {
	case message == "":
		return "", fault.New(fault.Usage, "The message is empty.").WithHint("Say what to do.")
	case len(message) > agent.MaxTask:
		return "", store.TooLarge("The message", agent.MaxTask)
	case !slices.Contains(c.Modes(), mode):
		return "", fault.New(fault.Usage, "This console has no mode %.40q.", mode).WithHint("Use one of %q.", c.Modes())
	}
	defer c.Changed()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lifetime.Err() != nil {
		return "", fault.New(fault.Cancelled, "The console is ending.").WithHint("Start it again.")
	}
	ch, err := c.open(id)
	switch {
	case err != nil:
		return "", err
	case !ch.Working:
		ch.start(message, mode)
	case slashed:
		return "", fault.New(fault.Conflict, "%.40s cannot be used while the conversation is at work.", name).
			WithHint("Wait for it, or cancel it.")
	default:
		ch.steer(message)
	}
	return ch.id, nil
}

// Cancel ends what a conversation is doing, if anything.
func (c *Console) Cancel(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ch := c.held(id); ch != nil && ch.Working {
		ch.cancel()
	}
}

func (c *Console) held(id string) *chat {
	if at := slices.IndexFunc(c.chats, func(ch *chat) bool { return ch.id == id }); at >= 0 {
		return c.chats[at]
	}
	return nil
}

// open returns a conversation that is held, stored or new, and puts it last.
func (c *Console) open(id string) (*chat, error) {
	ch := c.held(id)
	if ch == nil {
		conversation, err := c.load(id)
		if err != nil {
			return nil, err
		}
		ch = &chat{console: c, id: conversation.ID, talk: engine.Chat{Engine: c.engine, History: conversation}}
	}
	c.chats = slices.DeleteFunc(c.chats, func(other *chat) bool { return other == ch })
	if len(c.chats) == maxChats {
		idle := slices.IndexFunc(c.chats, func(other *chat) bool { return !other.Working })
		if idle < 0 {
			return nil, fault.New(fault.TooLarge, "%d conversations are at work already.", maxChats).WithHint("Wait for one, or cancel one.")
		}
		c.chats = slices.Delete(c.chats, idle, idle+1)
	}
	c.chats = append(c.chats, ch)
	return ch, nil
}

func (c *Console) load(id string) (*history.Conversation, error) {
	if id == "" {
		return history.New(c.base.Session.Now()), nil
	}
	if err := c.checkStored(id); err != nil {
		return nil, err
	}
	return history.Load(c.base.Session, id)
}

// checkStored wants a whole id, which is how conversations are held, and none of a sub-agent.
func (c *Console) checkStored(id string) error {
	ids, err := history.IDs(c.base.Session)
	if err == nil && !slices.Contains(ids, id) {
		return fault.New(fault.NotFound, "This project has no conversation %.40q.", id).WithHint("Pick one under Chat.")
	}
	return err
}

// State is a conversation as it is at one moment.
type State struct {
	Working bool
	// Message and Mode are the latest that were acted on. Run is empty unless that has begun a run.
	Message string
	Mode    Mode
	Run     engine.RunID
	// Live is the end of what the model is writing, or else of what a command is printing.
	Live       string
	LiveOutput bool
	// Unread are the messages that the model has yet to read. Once work has ended, it never will.
	Unread []string
	// Results, Notices and Failure are what came of the latest message. Its run's trail has the notices from while that was open.
	Results []core.Result
	Notices []string
	Failure error
}

// State returns the zero State for a conversation that has had no message here.
func (c *Console) State(id string) State {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ch := c.held(id); ch != nil {
		return ch.State
	}
	return State{}
}

// Working lists the conversations that are at work.
func (c *Console) Working() (ids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, ch := range slices.Backward(c.chats) {
		if ch.Working {
			ids = append(ids, ch.id)
		}
	}
	return ids
}

// Runs lists a conversation's runs, oldest first, with one that is under way or failed before it was stored.
func (c *Console) Runs(id string) (runs []string, err error) {
	state := c.State(id)
	if err := c.checkStored(id); err == nil {
		stored, err := history.LoadHeader(c.base.Session, id)
		if err != nil {
			return nil, err
		}
		runs = stored.Runs
	} else if state.Message == "" {
		return nil, err
	}
	if run := string(state.Run); run != "" && !slices.Contains(runs, run) {
		runs = append(runs, run)
	}
	return runs, nil
}
