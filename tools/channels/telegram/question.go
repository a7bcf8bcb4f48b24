package telegram

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/mask"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// maxQuestionParts is the most messages that a question may take. Nobody can confirm what was not shown whole.
const maxQuestionParts = 8

// confirmer puts questions to the owner, as messages with two buttons.
type confirmer struct {
	api    *api
	owner  int64
	expiry time.Duration
	// open maps the key in a question's buttons to its chan core.Choice. Whoever removes the key settles the question.
	open sync.Map
}

// widens reports whether a yes would allow more than the one thing that is shown.
func widens(request core.Request) bool {
	return request.Lasting || slices.ContainsFunc(request.Asked, func(d core.Decided) bool {
		return !d.Kind.Grantable() || d.Kind == policy.Sandbox || d.Kind == policy.Model
	})
}

// Confirm gives a yes for this once, or a no. Whatever else happens leaves the question
// unanswered, which keeps a proposed change pending.
func (c *confirmer) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	unanswered := core.Answer{Choice: core.Unanswered}
	question, evidence := text.EscapeLine(request.Preview.Question), c.api.parts(evidenceOf(request.Preview))
	switch {
	case widens(request):
		c.api.say(ctx, c.owner, question+"\n\nA yes would widen what the run may do, so this can be confirmed only at the machine.")
		return unanswered, nil
	case len(evidence) >= maxQuestionParts || len(c.api.parts(question)) != 1:
		c.api.say(ctx, c.owner, "A question is too long to show whole here, so it can be confirmed only at the machine.")
		return unanswered, nil
	case masksWhatIsAsked(c.api.session.Mask, request.Preview):
		c.api.say(ctx, c.owner, question+"\n\nPart of it looks like a secret and cannot be shown here, so it can be confirmed only at the machine.")
		return unanswered, nil
	}
	key, answer := store.NewID(16), make(chan core.Choice, 1)
	c.open.Store(key, answer)
	defer c.open.Delete(key)
	asked, err := c.show(ctx, evidence, c.api.parts(question)[0], key)
	if err != nil {
		return unanswered, err
	}
	defer c.removeButtons(ctx, asked)
	// The time runs from delivery, so an outage before that only makes the run wait.
	select {
	case choice := <-answer:
		return core.Answer{Choice: choice}, nil
	case <-ctx.Done():
		return unanswered, context.Cause(ctx)
	case <-time.After(c.expiry):
	}
	if _, stillOpen := c.open.LoadAndDelete(key); !stillOpen {
		return core.Answer{Choice: <-answer}, nil
	}
	c.api.say(ctx, c.owner, "That question has expired, so it was not done.")
	return unanswered, nil
}

// masksWhatIsAsked reports whether masking would hide part of a command, or of the lines that a change adds.
// A model could otherwise keep code from the owner by making it look like a secret.
func masksWhatIsAsked(masker *mask.Masker, preview core.Preview) bool {
	shown := strings.Split(masker.Text(evidenceOf(preview)), "\n")
	asked := strings.Split(strings.Join(preview.Details, "\n"), "\n")
	for _, file := range preview.Files {
		for _, hunk := range file.Hunks {
			asked = append(asked, slices.DeleteFunc(slices.Clone(hunk.Lines), func(line string) bool { return line[0] != '+' })...)
		}
	}
	slices.Sort(shown)
	return masker.Contains(preview.Question) || slices.ContainsFunc(asked, func(line string) bool {
		_, found := slices.BinarySearch(shown, line)
		return !found
	})
}

// evidenceOf is all that a preview shows besides its question. Warnings come last, next to the buttons.
func evidenceOf(preview core.Preview) string {
	var out strings.Builder
	out.WriteString(diff.Unified(preview.Files))
	for _, file := range preview.Files {
		if file.Note != "" {
			out.WriteString(text.EscapeLine("# "+file.Path+": "+file.Note) + "\n")
		}
	}
	for _, detail := range preview.Details {
		out.WriteString(detail + "\n")
	}
	for _, warning := range preview.Warnings {
		out.WriteString("Warning: " + text.EscapeLine(warning) + "\n")
	}
	return out.String()
}

func (c *confirmer) show(ctx context.Context, evidence []string, question, key string) (*models.Message, error) {
	for _, part := range evidence {
		// As code, the text keeps its columns, and nothing in it becomes a link.
		code := []models.MessageEntity{{Type: models.MessageEntityTypePre, Length: len(utf16.Encode([]rune(part)))}}
		if _, err := c.api.send(ctx, &bot.SendMessageParams{ChatID: c.owner, Text: part, Entities: code}); err != nil {
			return nil, err
		}
	}
	buttons := &models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{{
		{Text: "Yes", CallbackData: key + " " + string(core.Once)}, {Text: "No", CallbackData: key + " " + string(core.No)},
	}}}
	return c.api.send(ctx, &bot.SendMessageParams{ChatID: c.owner, Text: question, ReplyMarkup: buttons})
}

// removeButtons only tidies the chat: the buttons of a closed question do nothing.
func (c *confirmer) removeButtons(ctx context.Context, asked *models.Message) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTimeout)
	defer cancel()
	_, _ = c.api.bot.EditMessageReplyMarkup(ctx, &bot.EditMessageReplyMarkupParams{ChatID: c.owner, MessageID: asked.ID})
}

// pressed takes the owner's press of a button. A client can send any data, so the choice is checked too.
func (c *confirmer) pressed(ctx context.Context, press *models.CallbackQuery) {
	key, choice, _ := strings.Cut(press.Data, " ")
	reply, isOffered := map[core.Choice]string{core.Once: "Confirmed.", core.No: "Declined."}[core.Choice(choice)]
	var answer any
	if isOffered {
		answer, _ = c.open.LoadAndDelete(key)
	}
	if answer == nil {
		reply = "That question is no longer open."
	} else {
		answer.(chan core.Choice) <- core.Choice(choice)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// This only ends the button's spinner, so the answer stands if it fails.
	_, _ = c.api.bot.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: press.ID, Text: reply})
}
