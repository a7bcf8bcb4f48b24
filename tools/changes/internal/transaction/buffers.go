package transaction

import (
	"context"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/text"
)

// Divert takes the steps that edit open documents out of a planned journal, to be
// made in the editor. Any other step on an open document goes to the disk, which
// is right only while the document has no unsaved edits.
func (j *Journal) Divert(p *project.Project, permit core.Permit, content func(hash string) ([]byte, error)) error {
	var onDisk []Step
	for _, step := range j.Steps {
		name := string(step.Path)
		if step.Before == nil || !p.Buffers().Has(name) {
			onDisk = append(onDisk, step)
			continue
		}
		edit, err := step.asEdit(content)
		switch {
		case err != nil:
			return err
		case edit != nil:
			j.edits = append(j.edits, *edit)
		case p.Buffers().IsUnsaved(permit, name):
			return fault.New(fault.Conflict, "%s has unsaved edits, and this would replace, move or delete the file itself.", name).
				WithHint("Save it in the editor first.")
		default:
			onDisk = append(onDisk, step)
		}
	}
	j.Steps, j.Joint = onDisk, len(j.edits) > 0
	return nil
}

// asEdit is nil for a step that does more than an editor can do to a text.
func (s Step) asEdit(content func(string) ([]byte, error)) (*project.BufferEdit, error) {
	if s.After == nil || s.After.IsOpaque() || s.Before.Mode != s.After.Mode {
		return nil, nil
	}
	var texts [2]string
	for i, hash := range []string{s.Before.Hash, s.After.Hash} {
		raw, err := content(hash)
		if err != nil || text.IsBinary(raw) {
			return nil, err
		}
		texts[i] = text.Plain(raw)
	}
	if texts[0] == texts[1] {
		return nil, nil
	}
	return &project.BufferEdit{Path: string(s.Path), Before: texts[0], After: texts[1]}, nil
}

// editAndRecord asks the editor last, since files can always be put back and
// buffers, in which the person may be typing, cannot.
func (r *run) editAndRecord(ctx context.Context) error {
	if len(r.edits) == 0 {
		return r.record()
	}
	ctx = context.WithoutCancel(ctx)
	if err := r.session.Project.Buffers().Edit(ctx, r.permit, r.edits); err != nil {
		return err
	}
	err := r.record()
	if err != nil {
		var back []project.BufferEdit
		for _, edit := range r.edits {
			back = append(back, project.BufferEdit{Path: edit.Path, Before: edit.After, After: edit.Before})
		}
		if err := r.session.Project.Buffers().Edit(ctx, r.permit, back); err != nil {
			r.session.Notice("The edits to open documents remain; take them back with the editor's undo. %v", err)
		}
	}
	return err
}
