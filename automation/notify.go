package automation

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf16"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
)

const (
	notifyID = "notify"
	// The limits are those of Windows, in UTF-16 units, so that a workflow behaves alike everywhere.
	maxTitleLength, maxNoticeLength = 63, 255
	accepted                        = "The system accepted it, and does not say whether it was shown."
)

type notifyArgs struct {
	Text  string `json:"text" help:"the message, of up to 255 characters"`
	Title string `json:"title,omitempty" help:"the heading, in place of localagent"`
}

func notify(_ context.Context, s *core.Session, args notifyArgs) (*core.Plan, error) {
	if strings.TrimSpace(args.Text) == "" {
		return nil, fault.New(fault.Usage, "The notification has no text.").WithHint("Give it some.")
	}
	// Notifications stay in the system's history, and show on the lock screen.
	title := truncateUTF16(text.EscapeLine(s.Mask.Text(cmp.Or(args.Title, "localagent"))), maxTitleLength)
	message := truncateUTF16(text.Escape(s.Mask.Text(strings.ReplaceAll(args.Text, "\r\n", "\n"))), maxNoticeLength)
	found, err := deskOf(s).notifier(title, message)
	if err != nil {
		return nil, unavailable(notifyID, err)
	}
	return found.plan(actionFor(notifyID), "Show this notification?", title+": "+message), nil
}

// truncateUTF16 cuts text to a number of UTF-16 units, and marks the cut.
func truncateUTF16(whole string, most int) string {
	units, cut := 0, 0
	for at, r := range whole {
		if units < most {
			cut = at
		}
		units += utf16.RuneLen(r)
		if units > most {
			return whole[:cut] + "…"
		}
	}
	return whole
}
