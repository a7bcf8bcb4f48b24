package changes

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/text"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/changes/internal/transaction"
	"localagent/tools/internal/edit"
)

// A clash is a file that is not as a change expects it. Its message is a clause,
// for the caller to put in a sentence; lines show where a merge failed.
type clash struct {
	error
	lines []diff.Conflict
}

func (c *clash) Unwrap() error { return c.error }

func clashing(lines []diff.Conflict, format string, args ...any) error {
	return &clash{fault.New(fault.Conflict, format, args...), lines}
}

// replay does to the draft what a stored change does to one file. Without
// merging, the file must be exactly as the change expects it.
func (d *draft) replay(change archive.File, merging bool) error {
	source, err := d.look(string(change.Source()), change.Before)
	if err != nil {
		return err
	}
	target, err := d.look(string(change.Path), nil)
	if err != nil {
		return err
	}
	for _, f := range []*file{source, target} {
		if f.other != "" {
			return clashing(nil, "%s became %s", f.path, f.other)
		}
	}
	present := source.now
	switch moved := source != target; {
	case change.Contested:
		// After was made from a version that is lost, so writing it would undo what the person saved.
		return clashing(nil, "%s changed", source.path)
	case present.SameContent(change.Before) && (!moved || target.now == nil):
	case merging && target.now.SameContent(change.After) && (!moved || present == nil):
		// Someone has already done it by hand.
		return nil
	case target.now != nil && (moved || change.Before == nil):
		return clashing(nil, "%s was created", target.path)
	case present == nil:
		return clashing(nil, "%s was deleted", source.path)
	case !merging || change.After == nil || change.IsOpaque() || present.IsOpaque():
		return clashing(nil, "%s changed", source.path)
	}
	if present != nil && present.ReadOnly() && !change.Before.ReadOnly() {
		return readOnly(source.path)
	}
	if d.session.Project.LacksWriteAccess(source.path) {
		return notYours(source.path)
	}
	next, err := d.next(source, change)
	if err != nil {
		return err
	}
	from := source.from
	if source != target && from == nil {
		from = source
	}
	source.now, source.from = nil, nil
	target.now, target.from = next, from
	return nil
}

// next is what a change makes of a file. The file keeps the traits that it has
// now, apart from the bits of its mode that the change itself alters.
func (d *draft) next(f *file, change archive.File) (*archive.Version, error) {
	if f.now == nil || change.After == nil || change.IsOpaque() {
		return change.After, nil
	}
	next := &archive.Version{Hash: change.After.Hash, Traits: f.now.Traits}
	if altered := change.Before.Mode ^ change.After.Mode; change.Before.Mode != 0 && change.After.Mode != 0 {
		next.Mode = next.Mode&^altered | change.After.Mode&altered
	}
	if f.now.SameContent(change.Before) {
		return next, nil
	}
	if change.Before.SameContent(change.After) {
		next.Hash = f.now.Hash
		return next, nil
	}
	base, theirs, err := sides(change, d.content)
	if err != nil {
		return nil, about(f.path, err)
	}
	ours, err := d.content(f.now.Hash)
	if err != nil {
		return nil, err
	}
	merged, lines, ok := merge(base, ours, theirs)
	if !ok || len(merged) > MaxFile {
		return nil, clashing(lines, "%s changed", f.path)
	}
	next.Hash = archive.Hash(merged)
	d.hold(next.Hash, merged)
	d.notes = append(d.notes, fmt.Sprintf("The later edits to %s are kept.", f.path))
	return next, nil
}

// merge makes the changes from base to theirs in ours. It works on the bytes
// where it can, and on the text where lines are not bytes, as in UTF-16, or where
// ours has been saved with other endings or another encoding.
func merge(base, ours, theirs []byte) (merged []byte, conflicts []diff.Conflict, ok bool) {
	var texts, encodings [3]string
	narrow := true
	for i, raw := range [][]byte{base, ours, theirs} {
		document, err := text.Decode(raw)
		if err != nil {
			return nil, nil, false
		}
		texts[i], encodings[i] = document.Text(), document.Encoding()
		narrow = narrow && !strings.HasPrefix(encodings[i], "UTF-16") && !strings.HasPrefix(encodings[i], "UTF-32")
	}
	if narrow && (encodings[1] == encodings[0] || encodings[1] == encodings[2]) {
		if merged, conflicts := diff.Merge(string(base), string(ours), string(theirs)); len(conflicts) == 0 {
			return []byte(merged), nil, true
		}
	}
	mergedText, conflicts := diff.Merge(texts[0], texts[1], texts[2])
	// A change that the text does not show cannot be made through it.
	if len(conflicts) > 0 || texts[0] == texts[2] || strings.Count(mergedText, "\ufffd") > strings.Count(texts[1], "\ufffd") {
		return nil, conflicts, false
	}
	merged, err := edit.SetText(ours, mergedText)
	return merged, nil, err == nil
}

// commit makes the draft real, and stores the journal's changes.
func (d *draft) commit(ctx context.Context, journal *transaction.Journal) error {
	s, kept := d.session, archiveOf(d.session)
	// A backup is made, or mended, of all that is replaced and all that is written.
	var hashes []string
	for _, step := range journal.Steps {
		for _, version := range []*archive.Version{step.Before, step.After} {
			if version != nil && !version.IsOpaque() {
				hashes = append(hashes, version.Hash)
			}
		}
		if step.Before.IsOpaque() {
			// Windows lets a held file be linked, and then lets neither name be removed.
			replaced := project.Entry{File: s.Project.Location(string(step.Path)), Movable: runtime.GOOS != "windows", Durable: true}
			if err := kept.Keep(journal.Changes[0], step.Before, replaced); err != nil {
				return err
			}
		}
	}
	if err := kept.Back(ctx, journal.Changes[0], hashes, d.content); err != nil {
		return err
	}
	journal.Origin = string(s.Origin)
	kept.Stamp(s.Now(), journal.Changes...)
	if err := journal.Commit(ctx, s, d.permit, d.content); err != nil {
		return err
	}
	if journal.Joint && s.Project.Buffers().Unsaved(d.permit) != nil {
		d.notes = append(d.notes, "Documents that are open were changed in the editor, and are not saved yet.")
	}
	for _, c := range journal.Changes {
		s.Note(noteOf(c))
	}
	return nil
}
