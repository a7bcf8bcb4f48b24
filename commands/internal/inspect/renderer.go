// Package inspect shows what happened: as a page on this machine, and as one
// file for a run. It reads only through registered operations, shows stored text
// only as text, and can change nothing but engage the stop. Given a console,
// the page also has a chat, whose every effect goes through that.
package inspect

import (
	"context"
	"net/url"
	"strings"

	"localagent/commands/internal/console"
	"localagent/core"
	"localagent/core/fault"
)

// renderer draws one view.
type renderer struct {
	session *core.Session
	// clean takes out of a text whatever must not be shown.
	clean     func(string) string
	exporting bool
	// console is nil where the page only shows.
	console *console.Console

	section, id string
	query       url.Values

	title string
	// running is set when the view shows work in progress, whose process could be killed without leaving a record.
	running bool
	// diffRows counts against maxDiffRows, and drawn holds the changes that are on the page as they were made.
	diffRows int
	drawn    map[string]bool
	// wholeLines keeps long lines of a diff from being shortened.
	wholeLines bool
	notices    []*node
}

func newRenderer(s *core.Session) *renderer {
	watching := *s
	l := &renderer{session: &watching, clean: s.Mask.Text, drawn: map[string]bool{}}
	watching.Watching, watching.Yes, watching.Run, watching.Confirmer = true, "", nil, core.Unattended{}
	watching.Observe = l.observe
	return l
}

func (l *renderer) observe(event core.Event) {
	if event.Type == core.EventNotice {
		l.notices = append(l.notices, el("p.callout.warn", event.Text))
	}
}

type arguments = map[string]any

// draw renders the view that a deep link names. The link has no leading #.
func (l *renderer) draw(ctx context.Context, link string) (*node, error) {
	path, query, _ := strings.Cut(strings.TrimPrefix(link, "/"), "?")
	section, id, _ := strings.Cut(path, "/")
	l.section = section
	l.id, _ = url.PathUnescape(id)
	l.query, _ = url.ParseQuery(query)
	switch one := l.id != ""; {
	case section == "chat" && l.console != nil && one:
		return l.chat(ctx)
	case section == "chat" && l.console != nil:
		return l.chats(ctx)
	case section == "runs" && one:
		return l.run(ctx)
	case section == "runs":
		return l.runs(ctx)
	case section == "changes" && one:
		return l.change(ctx)
	case section == "changes":
		return l.changes(ctx)
	case section == "workflows" && one:
		return l.workflow(ctx)
	case section == "workflows":
		return l.workflows(ctx)
	case section == "memory" && one:
		return l.relatedNotes(ctx)
	case section == "memory":
		return l.memory(ctx)
	case section == "policy":
		return l.policy(ctx)
	case section == "audit":
		return l.audit(ctx)
	case section == "chain":
		return l.chain(ctx)
	}
	return nil, fault.New(fault.NotFound, "There is no view %.40q.", section).WithHint("Pick one at the top.")
}

// errorView is shown in place of a view that could not be drawn.
func (l *renderer) errorView(err error) *node {
	cause := fault.From(err)
	l.title = "Not shown"
	switch cause.Code {
	case fault.Stopped:
		return emptyState("Hidden while the emergency stop is engaged",
			"You can still read the runs, the changes, the policy and the audit log.", "localagent stop release")
	case fault.NeedsConfirmation:
		return emptyState("Your policy asks before this is read", "This page cannot ask, so use the command line for it.", "")
	}
	return emptyState(cause.Message, cause.Hint, "")
}
