// Package telegram is a bot that takes tasks and answers from one paired owner, in a private
// chat. It is a client of the engine, and decides no permission.
package telegram

import (
	"cmp"
	"context"
	"crypto/subtle"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/internal/service"
	"localagent/tools/secrets"
)

const (
	publicAPI = "https://api.telegram.org"
	// maxPairingTime is how long a pairing link works.
	maxPairingTime = 10 * time.Minute
)

// Pairing is channels/telegram.toml. Bot and Owner are Telegram's ids, and 0 until the link has been opened.
type Pairing struct {
	service.Service
	Bot   int64 `toml:"bot,omitzero" json:"bot"`
	Owner int64 `toml:"owner,omitzero" json:"owner"`
	// Between names the two for a person.
	Between string `toml:"between,omitempty" json:"between,omitempty"`
}

// position is the newest message of the owner's that was dealt with. Telegram may deliver a message twice.
type position struct {
	Version int `json:"version"`
	Message int `json:"message"`
}

func newPairing() *Pairing {
	return &Pairing{Service: service.Service{Kind: policy.Channel, Name: "telegram", Secret: "telegram"}}
}

// Load reads the pairing. The error is a fault.NotFound if Telegram is off.
func Load(data *store.Folder) (*Pairing, error) {
	pairing := newPairing()
	if err := service.Load(data, pairing); err != nil {
		return nil, err
	}
	return pairing, nil
}

// Summary says who is paired.
func (p *Pairing) Summary() string {
	if p.Owner == 0 {
		return "not paired"
	}
	return "paired: " + p.Between
}

// lock keeps a second process from reading the bot's messages, since each would get only some of them.
func (p *Pairing) lock(data *store.Folder) (unlock func(), err error) {
	unlock, err = data.TryLock(p.StateFile())
	if unlock == nil && err == nil {
		err = fault.New(fault.Conflict, "Another localagent is using the Telegram bot.").WithHint("End that one first.")
	}
	return unlock, err
}

type operations struct{ keyring secrets.Keyring }

// Operations returns the package's operations.
func Operations(keyring secrets.Keyring) []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "channel.add.telegram", Summary: "Pair your Telegram bot with your own account."}, operations{keyring}.add),
		core.Define(core.Spec{Name: connectOperation, Summary: "Talk to the Telegram bot's server.", Internal: true}, connect),
	}
}

type addArgs struct {
	URL string `json:"url,omitempty" help:"the address of your own Bot API server; Telegram's by default"`
}

func (o operations) add(_ context.Context, s *core.Session, args addArgs) (*core.Plan, error) {
	pairing := newPairing()
	pairing.URL = cmp.Or(strings.TrimSpace(args.URL), publicAPI)
	if _, wrong := pairing.Check(); wrong != nil {
		return nil, wrong
	}
	plan := &core.Plan{Actions: []policy.Action{pairing.AddAction()}}
	plan.Asking("Pair a Telegram account, in place of any earlier one?",
		"While localagent channel serve runs, that account can give tasks and confirm edits and commands.",
		"Answers and diffs then pass through "+pairing.Action().Target+", which can read them.")
	plan.Execute = func(ctx context.Context, p core.Permit) (core.Result, error) {
		token, err := pairing.Token(ctx, s, o.keyring.Vault(ctx, s))
		if err != nil {
			return nil, err
		}
		unlock, err := pairing.lock(s.Data)
		if err != nil {
			return nil, err
		}
		defer unlock()
		save := func() error { return service.Save(ctx, s, p, pairing, policy.Allow) }
		if err := save(); err != nil {
			return nil, err
		}
		pair := func(ctx context.Context, api *api) error { return pairing.pair(ctx, s, api, save) }
		if _, err := s.Do(ctx, connectOperation, connection{pairing, token, pair}); err != nil {
			return nil, fault.Within(err, "Nobody was paired.")
		}
		return core.Done{Message: "Paired " + pairing.Between + ". In a project, start the bot with: localagent channel serve"}, nil
	}
	return plan, nil
}

// pair waits for the first private message that has the code from the link, and makes its sender the owner.
func (p *Pairing) pair(ctx context.Context, s *core.Session, api *api, save func() error) error {
	code := store.NewID(16)
	s.Notice("Open this link as yourself, and press Start: https://t.me/%s?start=%s", api.self.Username, code)
	expired := fault.New(fault.Failed, "The link has expired.").WithHint("Get another with: localagent channel add telegram")
	waiting, cancel := context.WithTimeoutCause(ctx, maxPairingTime, expired)
	defer cancel()
	var start *models.Message
	err := api.poll(waiting, func(update *models.Update) {
		m := update.Message
		if start == nil && isPrivate(m) && subtle.ConstantTimeCompare([]byte(m.Text), []byte("/start "+code)) == 1 {
			start = m
			cancel()
		}
	})
	if start == nil {
		return err
	}
	p.Bot, p.Owner = api.self.ID, start.From.ID
	p.Between = "@" + api.self.Username + " with " + cmp.Or(start.From.Username, start.From.FirstName)
	if err := cmp.Or(s.Data.SaveJSON(p.StateFile(), position{store.Version, start.ID}), save()); err != nil {
		return err
	}
	briefly, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	api.say(briefly, p.Owner, "Paired. Tasks are taken while localagent channel serve runs.")
	return nil
}

// isPrivate reports whether a person sent the message in their own chat with the bot.
func isPrivate(m *models.Message) bool {
	return m != nil && m.From != nil && !m.From.IsBot && m.Chat.Type == models.ChatTypePrivate && m.Chat.ID == m.From.ID
}
