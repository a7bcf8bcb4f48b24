package inspect

import (
	"fmt"
	"net/url"
	"strconv"

	"localagent/commands/internal/inspect/internal/view"
)

// pageSize is how many rows a list shows at once.
const pageSize = 50

func (l *renderer) skip() int {
	skip, _ := strconv.Atoi(l.query.Get("skip"))
	return min(max(skip, 0), 1<<30)
}

func paged[Row any](l *renderer, rows []Row) []Row {
	rows = rows[min(l.skip(), len(rows)):]
	return rows[:min(pageSize, len(rows))]
}

func (l *renderer) pager(total int) *node {
	skip := l.skip()
	if skip == 0 && total <= pageSize {
		return nil
	}
	pager := el("nav.pager", attr{"aria-label", "Pages"},
		el("span.dim", fmt.Sprintf("%s to %s of %s", withCommas(min(skip+1, total)), withCommas(min(skip+pageSize, total)), withCommas(total))))
	if skip > 0 {
		pager.Add(l.linkWithQuery("Newer", "skip", strconv.Itoa(max(skip-pageSize, 0))))
	}
	if skip+pageSize < total {
		pager.Add(l.linkWithQuery("Older", "skip", strconv.Itoa(skip+pageSize)))
	}
	return pager
}

// linkWithQuery links to this view with one part of its query changed.
func (l *renderer) linkWithQuery(label, name, value string) *node {
	query, _ := url.ParseQuery(l.query.Encode())
	query.Set(name, value)
	if value == "0" {
		query.Del(name)
	}
	return el("a.button", key(label), attr{"href", deepLink(l.section, l.id, query)}, label)
}

func (l *renderer) searchBox(label string) *node {
	return el("input", attr{"type", "search"}, attr{"name", "words"},
		attr{"value", l.query.Get("words")}, attr{"placeholder", label}, attr{"aria-label", label})
}

// filterMenu is a filter's menu, from values and labels in turn.
func (l *renderer) filterMenu(name, label string, options ...string) *node {
	menu := el("select", attr{"name", name}, attr{"aria-label", label})
	for i := 0; i < len(options); i += 2 {
		menu.Add(el("option", attr{"value", options[i]}, view.Flag("selected", l.query.Get(name) == options[i]), options[i+1]))
	}
	return menu
}
