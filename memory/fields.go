package memory

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/memory/internal/book"
)

// number comes as text from the command line, and as a number from an editor.
type number string

func (n *number) UnmarshalJSON(raw []byte) error {
	*n = number(strings.Trim(string(raw), `" `))
	return nil
}

// applyTo gives a note the values that were typed, and checks it.
func (a editArgs) applyTo(s *core.Session, note *book.Note) (err error) {
	note.Text = *cmp.Or(a.Text, &note.Text)
	note.Category = *cmp.Or(a.Category, &note.Category)
	note.Source = *cmp.Or(a.Source, &note.Source)
	note.Importance = cmp.Or(a.Importance, note.Importance)
	if a.Confidence != nil {
		typed, percent := strings.CutSuffix(string(*a.Confidence), "%")
		value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(typed), ",", ".", 1), 64)
		if err != nil {
			return fault.New(fault.Usage, "%q is not a confidence.", *a.Confidence).WithHint("Use 0 to 1, such as 0.8.")
		}
		note.Confidence = &value
		if percent {
			value /= 100
		}
	}
	if a.Expires != nil {
		note.Expires, err = parseExpiry(*a.Expires, s.Now())
		if err != nil {
			return err
		}
	}
	if _, wrong := note.Tidy(); wrong != nil {
		if wrong.Code == fault.Invalid {
			wrong.Code = fault.Usage
		}
		return wrong
	}
	if _, wrong := credentialIn(s, note); wrong != nil {
		return wrong
	}
	return nil
}

func credentialIn(s *core.Session, note *book.Note) (key string, wrong *fault.Error) {
	for _, field := range [][2]string{
		{"text", note.Text}, {"category", note.Category}, {"source", note.Source}, {"about", strings.Join(note.About, "\n")},
	} {
		if s.Mask.Contains(field[1]) {
			return field[0], fault.New(fault.Invalid, "The note's %s looks like a credential, and memory keeps none.", field[0]).
				WithHint("Note where the credential is kept instead, such as the name of its variable.")
		}
	}
	return "", nil
}

func parseExpiry(typed string, now time.Time) (book.Moment, error) {
	typed = book.Name(typed)
	moment, isMoment := book.ParseMoment(typed)
	unit := strings.TrimLeft(typed, "0123456789")
	count, _ := strconv.Atoi(strings.TrimSuffix(typed, unit))
	if count > 0 && count < 100_000 {
		switch strings.TrimSuffix(strings.TrimSpace(unit), "s") {
		case "m", "min", "minute":
			return book.At(now.Add(time.Duration(count) * time.Minute)), nil
		case "h", "hour":
			return book.At(now.Add(time.Duration(count) * time.Hour)), nil
		case "d", "day":
			return book.At(now.AddDate(0, 0, count)), nil
		case "w", "week":
			return book.At(now.AddDate(0, 0, 7*count)), nil
		}
	}
	switch {
	case typed == "never", typed == "":
		return "", nil
	case !isMoment:
		return "", fault.New(fault.Usage, "%q is not an expiry.", typed).WithHint("Write it like 2030-01-31, 12h, 30d, 6w or never.")
	case !moment.Time().After(now):
		return "", fault.New(fault.Usage, "The expiry %s has already passed.", typed).WithHint("Give a later one.")
	}
	return moment, nil
}
