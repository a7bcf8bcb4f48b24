// Package inspect shows what happened: as a page on this machine, and as one
// file for a run. It reads only through registered operations, shows stored text
// only as text, and can change nothing but engage the stop.
package inspect

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"localagent/core"
	"localagent/core/fault"
)

// look is the drawing of one view.
type look struct {
	session *core.Session
	// clean takes out of a text whatever must not be shown.
	clean     func(string) string
	exporting bool

	section, id string
	query       url.Values

	title string
	// running is set when the view shows work under way, which may die without a word.
	running bool
	// diffRows counts against mostDiffRows, and drawn holds the changes that are on the page.
	diffRows int
	drawn    map[string]bool
	notices  []*node
}

func newLook(s *core.Session) *look {
	watching := *s
	l := &look{session: &watching, clean: s.Mask.Text, drawn: map[string]bool{}}
	watching.Watching, watching.Yes, watching.Run, watching.Confirmer = true, "", nil, core.Unattended{}
	watching.Observe = l.observe
	return l
}

func (l *look) observe(event core.Event) {
	if event.Type == core.EventNotice {
		l.notices = append(l.notices, el("p.callout.warn", event.Text))
	}
}

type arguments = map[string]any

// read runs an operation, and takes its result as a script would.
func read[Result any](ctx context.Context, l *look, operation string, args any) (value Result, err error) {
	result, err := l.session.Do(ctx, operation, args)
	if result == nil {
		return value, err
	}
	raw, encodeErr := json.Marshal(result)
	if encodeErr == nil {
		encodeErr = json.Unmarshal(raw, &value)
	}
	if err == nil {
		err = encodeErr
	}
	return value, err
}

// draw makes the view at a deep link, which is without its #.
func (l *look) draw(ctx context.Context, link string) (*node, error) {
	path, query, _ := strings.Cut(strings.TrimPrefix(link, "/"), "?")
	section, id, _ := strings.Cut(path, "/")
	l.section = section
	l.id, _ = url.PathUnescape(id)
	l.query, _ = url.ParseQuery(query)
	switch one := l.id != ""; {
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

// refusal stands in for a view that could not be drawn.
func (l *look) refusal(err error) *node {
	cause := fault.From(err)
	switch l.title = "Not shown"; cause.Code {
	case fault.Stopped:
		return empty("Hidden while the emergency stop is engaged", "The stop denies everything but the policy and the audit log, which you can still read here.", "localagent stop release")
	case fault.NeedsConfirmation:
		return empty("Your policy asks before this is read", "This page cannot ask, so use the command line for it.", "")
	}
	return empty(cause.Message, cause.Hint, "")
}
