package inspect

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"localagent/commands/internal/inspect/internal/view"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/trail"
)

type (
	node = view.Node
	attr = view.Attr
)

func el(selector string, content ...any) *node { return view.New(selector, content...) }

// elementIfText returns an element, or nil if it would have no text.
func elementIfText(selector, words string) *node {
	if strings.TrimSpace(words) == "" {
		return nil
	}
	return el(selector, strings.Trim(words, "\r\n"))
}

// deepLink is a deep link to a view, or to one thing in it.
func deepLink(section, id string, query url.Values) string {
	link := "#/" + section
	if id != "" {
		link += "/" + url.PathEscape(id)
	}
	if len(query) > 0 {
		link += "?" + query.Encode()
	}
	return link
}

// link links to another view. In an export there are no other views, so it gives plain text.
func (l *renderer) link(section, id, label string) *node {
	if id == "" {
		return nil
	}
	if l.exporting {
		return el("code", label)
	}
	return el("a.id", attr{"href", deepLink(section, id, nil)}, label)
}

func auditLink(label, words string) *node {
	return el("a", attr{"href", deepLink("audit", "", url.Values{"words": {words}})}, label)
}

// statusColour is the colour of a status, an effect or an outcome.
func statusColour(status string) string {
	switch status {
	case "ok", "answered", "succeeded", "applied", "allow", "active", "added", "intact", string(effects.Passed):
		return "good"
	case trail.Running:
		return "busy"
	case trail.Asking, "confirm", "waiting", "paused", "pending", "proposed",
		"stale", "limit", "needs_confirmation", "lapsed", trail.Interrupted:
		return "warn"
	case "skipped", "undone", "rejected", "cancelled", "expired", "superseded", "intent", "modified", "moved", "pinned", trail.Deleted,
		string(effects.NotChecked):
		return "plain"
	}
	return "bad"
}

func badge(status string) *node { return el("span.badge."+statusColour(status), trail.Phrase(status)) }

func (l *renderer) when(at time.Time) *node {
	local, layout := at.Local(), "2006-01-02 15:04"
	if l.exporting {
		local, layout = at.UTC(), "2006-01-02 15:04 UTC"
	} else if local.Format(time.DateOnly) == l.session.Now().Local().Format(time.DateOnly) {
		layout = time.TimeOnly
	}
	return el("time", attr{"title", local.Format(time.RFC3339)}, local.Format(layout))
}

// elapsed shows a duration. The page keeps counting it up while the work is in progress.
func (l *renderer) elapsed(status string, since time.Time, seconds float64) *node {
	if trail.Live(status) && !l.exporting {
		l.running = true
		return el("span.number", attr{"data-since", strconv.FormatInt(since.UnixMilli(), 10)})
	}
	return el("span.number", trail.Duration(seconds))
}

func withCommas[Number int | int64](n Number) string {
	digits := fmt.Sprint(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func (l *renderer) heading(title string, beside ...any) *node {
	l.title = title
	return el("div.heading", el("h1", title)).Add(beside...)
}

// emptyState says that a list is empty, and which command would add to it.
func emptyState(title, advice, command string) *node {
	return el("div.empty", el("h2", title), elementIfText("p", advice), elementIfText("pre", command))
}

func failure(err *fault.Error) *node {
	if err == nil {
		return nil
	}
	return el("div.callout.bad", el("p", err.Message), elementIfText("p.dim", err.Hint))
}

// table lays out rows of cells. A column's name may have classes after a dot.
func table(columns []string, rows [][]any) *node {
	head, body := el("tr"), el("tbody")
	classes := make([]string, len(columns))
	for i, column := range columns {
		name, class, _ := strings.Cut(column, ".")
		head.Add(el("th."+class, attr{"scope", "col"}, name))
		classes[i] = class
	}
	for _, cells := range rows {
		row := el("tr")
		for i, cell := range cells {
			if i < len(classes) {
				cell = el("td."+classes[i], cell)
			}
			row.Add(cell)
		}
		body.Add(row)
	}
	return el("div.card.scrolls", el("table", el("thead", head), body))
}

// key lets the page keep an element, with its focus, while others come and go around it.
func key(id any) attr { return attr{"data-key", fmt.Sprint(id)} }
