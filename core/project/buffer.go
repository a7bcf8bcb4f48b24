package project

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// Editor holds the documents that a person has open. Its paths are absolute, with
// links resolved, and its texts have LF endings and no byte order mark.
type Editor interface {
	Buffer(path string) (Buffer, bool)
	Paths() []string
	// Edit makes all of the edits or none. It makes none unless every buffer
	// still holds its Before.
	Edit(context.Context, []BufferEdit) error
}

// OnDemandEditor is an Editor that cannot say which documents are open. Its Buffer knows only what it last fetched.
type OnDemandEditor interface {
	Editor
	// Fetch asks for the text of one file, which holds saved on disk.
	Fetch(path string, saved []byte)
}

// maxFetched is the largest file that an OnDemandEditor is asked about, in bytes.
const maxFetched = 4 << 20

// Buffer is an open document.
type Buffer struct {
	Text string
	// New is set for one that has never been a file.
	New bool
}

// BufferEdit takes one open document from one text to another.
type BufferEdit struct{ Path, Before, After string }

// Attach makes ReadCurrent see an editor's buffers. Call it before any other use.
func (p *Project) Attach(editor Editor) { p.editor = editor }

// Buffers are the documents of one project that an editor has open.
type Buffers struct{ project *Project }

// Buffers returns the project's. Without an editor there are none.
func (p *Project) Buffers() Buffers { return Buffers{p} }

// seen is false in a sandbox, which took the buffers in when it opened.
func (b Buffers) seen() bool { return b.project.editor != nil && b.project.shown() == nil }

// Refresh comes before a file is read or changed by name. A search leaves it out, since each costs a request to the editor.
func (b Buffers) Refresh(pm permit.Permit, target string) {
	editor, onDemand := b.project.editor.(OnDemandEditor)
	if !onDemand || !b.seen() || policy.Outside(target) {
		return
	}
	saved, _, err := b.project.ReadFile(pm, target, maxFetched)
	if err == nil && !text.IsBinary(saved) {
		editor.Fetch(b.project.absolute(target), saved)
	}
}

// Has reports whether a target is open in an editor. A document whose file
// was deleted does not count.
func (b Buffers) Has(target string) bool {
	if !b.seen() {
		return false
	}
	buffer, open := b.project.editor.Buffer(b.project.absolute(target))
	return open && (buffer.New || b.project.HasFile(target))
}

// ReadCurrent is ReadFile as the person sees the file: an open document gives the
// bytes that saving it would. info is nil for one that is not yet a file.
func (p *Project) ReadCurrent(pm permit.Permit, target string, limit int64) ([]byte, fs.FileInfo, error) {
	saved, info, err := p.ReadFile(pm, target, limit)
	if !p.Buffers().seen() {
		return saved, info, err
	}
	buffer, open := p.editor.Buffer(p.absolute(target))
	if !open || err != nil && (!buffer.New || !fault.Is(err, fault.NotFound)) {
		return saved, info, err
	}
	if int64(len(buffer.Text)) > limit {
		return nil, info, store.TooLarge(target, limit)
	}
	return encodeLikeFile(saved, buffer.Text), info, nil
}

// encodeLikeFile encodes a buffer with the encoding and line endings of its file.
func encodeLikeFile(saved []byte, buffer string) []byte {
	document, err := text.Decode(saved)
	if err != nil || document.Text() == buffer {
		return saved
	}
	before, after := diff.Lines(document.Text()), diff.Lines(buffer)
	var spans []text.Span
	line, offset := 0, 0
	offsetOf := func(wanted int) int {
		for ; line < wanted; line++ {
			offset += len(before[line])
		}
		return offset
	}
	for _, c := range diff.Changes(before, after) {
		spans = append(spans, text.Span{Start: offsetOf(c.OldStart), End: offsetOf(c.OldEnd), New: strings.Join(after[c.NewStart:c.NewEnd], "")})
	}
	if spelt, err := document.Splice(spans); err == nil && text.Plain(spelt) == buffer {
		return spelt
	}
	// The file's encoding cannot hold what was typed.
	return []byte(buffer)
}

// Unsaved lists the project's open documents that differ from their files, as
// far as the permit lets it look.
func (b Buffers) Unsaved(pm permit.Permit) (targets []string) {
	if !b.seen() {
		return nil
	}
	for _, path := range b.project.editor.Paths() {
		target := b.project.relative(path)
		b.Refresh(pm, target)
		if !policy.Outside(target) && b.IsUnsaved(pm, target) {
			targets = append(targets, target)
		}
	}
	slices.Sort(targets)
	return targets
}

// IsUnsaved reports whether a target is open, and differs from its file.
func (b Buffers) IsUnsaved(pm permit.Permit, target string) bool {
	const largest = 64 << 20
	if !b.Has(target) {
		return false
	}
	buffer, _ := b.project.editor.Buffer(b.project.absolute(target))
	saved, _, err := b.project.ReadFile(pm, target, largest)
	if err != nil {
		return fault.Is(err, fault.NotFound)
	}
	return !text.IsBinary(saved) && text.Plain(saved) != buffer.Text
}

// Edit changes open documents, and not their files. The paths are targets.
func (b Buffers) Edit(ctx context.Context, pm permit.Permit, edits []BufferEdit) error {
	edits = slices.Clone(edits)
	for i, edit := range edits {
		if err := pm.Require(policy.Write, edit.Path); err != nil {
			return err
		}
		edits[i].Path = b.project.absolute(edit.Path)
	}
	return b.project.editor.Edit(ctx, edits)
}
