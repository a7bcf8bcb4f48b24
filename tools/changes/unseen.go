package changes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/seen"
	"localagent/core/text"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/internal/notebook"
)

// maxUnseenShown is how much of a file a refusal shows, in bytes.
const maxUnseenShown = 32 << 10

// asModelSees is a file's text as read_file gives it to a model.
func asModelSees(s *core.Session, path string, raw []byte) string {
	return s.Mask.File(path, notebook.Shown(path, text.Plain(raw)))
}

// onDisk returns the file whose present text would be lost if f were replaced or
// deleted, and that text. It is nil if there is none, or if no model is asking.
func (d *draft) onDisk(f *file) (origin *file, content string, err error) {
	origin = cmp.Or(f.from, f)
	movedAway := f.from == nil && slices.ContainsFunc(d.order, func(other *file) bool { return other.from == f })
	if d.session.Seen == nil || origin.was == nil || movedAway {
		return nil, "", nil
	}
	raw, err := d.content(origin.was.Hash)
	if err != nil || text.IsBinary(raw) {
		return nil, "", err
	}
	return origin, asModelSees(d.session, origin.path, raw), nil
}

// refuseUnseen keeps a model from replacing a whole file unless it has seen all
// of it as it is now. An edit needs no such check: it quotes what it replaces.
func (d *draft) refuseUnseen(f *file) error {
	origin, content, err := d.onDisk(f)
	if origin == nil {
		return err
	}
	unseen := d.session.Seen.Unseen(origin.path, content)
	switch {
	case unseen == nil:
		return nil
	case d.session.Seen.Changed(origin.path, content):
		return d.showUnseen(origin.path, content, "The file has changed since you saw it, so it was not replaced.",
			"Make your change to this text and keep the rest of it, with edit_file or write_file.")
	}
	return d.showUnseen(origin.path, content, "The file has lines that you have not seen, so it was not replaced.",
		"Use edit_file to change some lines, or write_file again with all that should stay.")
}

// refuseChanged keeps a model from deleting a file that is no longer the one it saw.
func (d *draft) refuseChanged(f *file) error {
	origin, content, err := d.onDisk(f)
	if origin == nil || !d.session.Seen.Changed(origin.path, content) || strings.TrimSpace(content) == "" {
		return err
	}
	return about(f.path, d.showUnseen(origin.path, content, "The file has changed since you saw it, so it was not deleted.",
		"Delete it again only if this text should go too."))
}

// showUnseen is a refusal that holds the lines which the model lacks, so that its
// next try can succeed.
func (d *draft) showUnseen(path, content, reason, hint string) error {
	d.session.Seen.Read(path, content)
	lines, unseen := diff.Lines(content), d.session.Seen.Unseen(path, content)
	var listing strings.Builder
	for _, number := range unseen {
		line := seen.Line(number, lines[number-1])
		if listing.Len()+len(line) > maxUnseenShown {
			if listing.Len() == 0 {
				return fault.New(fault.Invalid, "%s Line %d is too long to show.", reason, number).WithHint("Use edit_file.")
			}
			fmt.Fprintf(&listing, "\n[Cut after line %d of %d. Read on with start_line %d.]", number-1, len(lines), number)
			break
		}
		listing.WriteString("\n" + line)
	}
	lead := "It reads:"
	if len(unseen) < len(lines) {
		lead = "They are:"
	}
	return fault.New(fault.Stale, "%s\n%s%s", reason, lead, listing.String()).WithHint("%s", hint)
}

// noteWritten lets a model go on from its own edits without reading them back.
// What the person altered at the prompt is not its own.
func (a *application) noteWritten() {
	if a.session.Seen == nil {
		return
	}
	for _, f := range a.taken {
		own := slices.ContainsFunc(a.change.Files, func(asked archive.File) bool { return asked.Path == f.Path && asked.After.Same(f.After) })
		before, after, err := sides(f, a.legible)
		if own && err == nil && !text.IsBinary(before) {
			from, to := string(f.Source()), string(f.Path)
			a.session.Seen.Wrote(from, asModelSees(a.session, from, before), to, asModelSees(a.session, to, after))
		}
	}
}
