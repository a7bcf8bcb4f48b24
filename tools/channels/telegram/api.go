package telegram

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"golang.org/x/sync/semaphore"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/internal/wire"
)

const (
	connectOperation = "channel.telegram.connect"
	// messageLength is the Bot API's limit, which is counted here in UTF-16 units.
	messageLength  = 4096
	pollTime       = 50 * time.Second
	requestTimeout = 20 * time.Second
	// partingTimeout is for a request that is still made after its context has ended.
	partingTimeout = 2 * time.Second
	longestPause   = 30 * time.Second
)

// connection is the argument of connectOperation, whose permit lasts until use returns.
type connection struct {
	pairing *Pairing
	token   string
	use     func(context.Context, *api) error
}

// api is the Bot API, with the waiting that an outage takes.
type api struct {
	session *core.Session
	bot     *bot.Bot
	self    *models.User
	// connected is by Telegram's clock, as the dates of messages are.
	connected time.Time
	// handle and refused are those of the poll that is under way.
	handle  func(*models.Update)
	refused context.CancelCauseFunc
	// warned holds the warnings that were given since something last got through.
	warned sync.Map
	// sending lets one message go at a time, so that all of them wait when Telegram asks for a pause.
	sending *semaphore.Weighted
}

func connect(_ context.Context, s *core.Session, c connection) (*core.Plan, error) {
	action := c.pairing.Action()
	return core.Simple(action.Kind, action.Target, func(ctx context.Context, p core.Permit) (_ core.Result, err error) {
		server := c.pairing.Server("")
		// The connection may last for days, and must not outlive its rule.
		server.Allowed = func() error {
			if decision := s.Authority().Decide(action); decision.Effect == policy.Deny {
				return fault.New(fault.Denied, "Denied: %s. %s", action, decision.Reason).WithHint("Check the channel and the policy.")
			}
			return nil
		}
		client := server.Client(p)
		client.Timeout = pollTime + requestTimeout
		defer client.CloseIdleConnections()
		a, dated := &api{session: s, sending: semaphore.NewWeighted(1)}, &wire.Dated{Client: client}
		a.bot, err = bot.New(c.token, bot.WithServerURL(strings.TrimRight(c.pairing.URL, "/")), bot.WithHTTPClient(pollTime, dated),
			bot.WithSkipGetMe(), bot.WithNotAsyncHandlers(), bot.WithAllowedUpdates(bot.AllowedUpdates{"message", "callback_query"}),
			bot.WithErrorsHandler(a.pollFailed), bot.WithDefaultHandler(func(_ context.Context, _ *bot.Bot, update *models.Update) {
				a.warned.Clear()
				a.handle(update)
			}))
		if err != nil {
			return nil, err
		}
		briefly, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		a.self, err = a.bot.GetMe(briefly)
		if err != nil {
			return nil, a.explain(err)
		}
		a.connected = dated.First()
		return core.Done{}, c.use(ctx, a)
	}), nil
}

// isBadToken includes the status 404, which is Telegram's answer to a token of the wrong shape.
func isBadToken(err error) bool {
	return errors.Is(err, wire.ErrRefused) || errors.Is(err, bot.ErrorNotFound)
}

// explain masks the error, since the library's may quote an address, and so the token.
func (a *api) explain(err error) *fault.Error {
	if isBadToken(err) {
		return fault.New(fault.Config, "Telegram does not accept the bot's token.").
			WithHint("Get it from @BotFather, and store it with: localagent secret set telegram")
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	failure := fault.New(fault.Failed, "Telegram: %.300s.", a.session.Mask.Text(err.Error()))
	if errors.Is(err, bot.ErrorConflict) {
		return failure.WithHint("Another program or a webhook takes this bot's messages. End that, or use another bot.")
	}
	return failure.WithHint("Check the connection.")
}

func (a *api) warn(err error) {
	failure := a.explain(err)
	_, repeated := a.warned.LoadOrStore(failure.Message, true)
	if !repeated {
		a.session.Notice("%s %s The bot keeps trying.", failure.Message, failure.Hint)
	}
}

func (a *api) pollFailed(err error) {
	if isBadToken(err) {
		a.refused(a.explain(err))
	} else {
		a.warn(err)
	}
}

// poll hands over updates one at a time, through any outage, until ctx ends or the token is refused.
func (a *api) poll(ctx context.Context, handle func(*models.Update)) error {
	ctx, a.refused = context.WithCancelCause(ctx)
	defer a.refused(nil)
	a.handle = handle
	a.bot.Start(ctx)
	return context.Cause(ctx)
}

// send delivers one message, however long an outage lasts. It fails only if ctx ends or Telegram refuses it for good.
func (a *api) send(ctx context.Context, message *bot.SendMessageParams) (*models.Message, error) {
	if err := a.sending.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer a.sending.Release(1)
	// To show a preview, Telegram would fetch an address that a model chose.
	message.LinkPreviewOptions = &models.LinkPreviewOptions{IsDisabled: bot.True()}
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		briefly, cancel := context.WithTimeout(ctx, requestTimeout)
		sent, err := a.bot.SendMessage(briefly, message)
		cancel()
		tooMany, isLimited := errors.AsType[*bot.TooManyRequestsError](err)
		switch {
		case err == nil:
			a.warned.Clear()
			return sent, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case isLimited:
			pause = max(pause, time.Duration(tooMany.RetryAfter)*time.Second)
		case isBadToken(err), errors.Is(err, bot.ErrorBadRequest), errors.Is(err, bot.ErrorForbidden):
			return nil, a.explain(err)
		default:
			a.warn(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// say sends text in as many messages as it takes, and tells the terminal if that fails.
func (a *api) say(ctx context.Context, chat int64, content string) {
	for _, part := range a.parts(content) {
		if _, err := a.send(ctx, &bot.SendMessageParams{ChatID: chat, Text: part}); err != nil {
			a.session.Notice("A message was not delivered: %v", err)
			return
		}
	}
}

// parts makes text fit to send: with no secret and no hidden character, and in pieces that Telegram takes.
func (a *api) parts(content string) []string {
	return split(text.Escape(a.session.Mask.Text(content)), messageLength)
}

// split cuts text into pieces of at most so many UTF-16 units, after a line's end where it can.
// Blank pieces are left out, since Telegram refuses them.
func split(content string, most int) (parts []string) {
	for content != "" {
		end, units := len(content), 0
		for at, r := range content {
			units += utf16.RuneLen(r)
			if units > most {
				end = at
				if line := strings.LastIndexByte(content[:at], '\n'); line >= 0 {
					end = line + 1
				}
				break
			}
		}
		if strings.TrimSpace(content[:end]) != "" {
			parts = append(parts, content[:end])
		}
		content = content[end:]
	}
	return parts
}
