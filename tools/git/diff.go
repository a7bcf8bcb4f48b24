package git

import (
	"bytes"
	"context"
	"slices"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/text"
)

// The limits of a diff. Files past them are named, but their lines are not shown.
const (
	maxDiffedSize  = 2 << 20
	maxDiffed      = 500
	maxDiffLines   = 20_000
	pastTheLimits  = "not shown: the diff is too long"
	tooLargeToDiff = "not shown: the file is too large"
)

type diffArgs struct {
	Path string `json:"path,omitempty" is:"path" help:"a file or folder"`
	Base string `json:"base,omitempty" help:"a branch, tag or commit: include what was committed since"`
}

func describeDiff(_ context.Context, s *core.Session, args diffArgs) (*core.Plan, error) {
	return describeRead(s, args.Path, func(ctx context.Context, r *repository, target string) (core.Result, error) {
		result, err := r.diff(ctx, scope{folder: target, base: args.Base})
		if err == nil && len(result.Files)+len(result.LeftOut) == 0 && target != "." {
			_, err = r.session.Project.Stat(r.permit, target)
		}
		if err != nil {
			return nil, err
		}
		return result, nil
	}), nil
}

// diff compares the files itself, so that they are read as the read tools read
// them: under the permit, in any encoding, and through no diff driver.
func (r *repository) diff(ctx context.Context, within scope) (diffResult, error) {
	found, omitted, err := r.changes(ctx, within)
	if err != nil {
		return diffResult{}, err
	}
	entries := joinMoves(found.entries)
	var objects []string
	for _, e := range entries[:min(len(entries), maxDiffed)] {
		if e.head.exists() && e.head.mode != gitlink {
			objects = append(objects, e.head.object)
		}
		if e.fromIndex && e.present() && e.workMode != gitlink {
			objects = append(objects, e.index.object)
		}
	}
	committed, err := r.blobs(ctx, objects, maxDiffedSize)
	if err != nil {
		return diffResult{}, err
	}
	result := diffResult{Base: found.head, Files: []diff.File{}, LeftOut: omitted, since: within.base, texts: map[string]string{}}
	room := maxDiffLines
	for i, e := range entries {
		if ctx.Err() != nil {
			return diffResult{}, context.Cause(ctx)
		}
		file := diff.File{Path: e.target, Status: e.status(), Note: pastTheLimits}
		if file.Status == diff.Moved {
			file.OldPath, _ = r.target(e.movedFrom)
		}
		if i < maxDiffed && room > 0 {
			if differs := r.compare(&file, e, committed, result.texts); !differs {
				continue
			}
			room = keepLines(&file, room)
		}
		result.Truncated = result.Truncated || file.Note == pastTheLimits || file.Note == tooLargeToDiff
		result.Files = append(result.Files, file)
	}
	return result, nil
}

// joinMoves makes one entry of a file's old and new place.
func joinMoves(entries []*entry) []*entry {
	gone := map[string]*entry{}
	for _, e := range entries {
		if !e.present() {
			gone[e.path] = e
		}
	}
	joined := map[*entry]bool{}
	for _, e := range entries {
		if old := gone[e.movedFrom]; old != nil {
			e.head, joined[old] = old.head, true
		} else {
			e.movedFrom = ""
		}
	}
	return slices.DeleteFunc(entries, func(e *entry) bool { return joined[e] })
}

func (e *entry) status() diff.Status {
	switch {
	case !e.present():
		return diff.Deleted
	case !e.head.exists():
		return diff.Added
	case e.movedFrom != "":
		return diff.Moved
	}
	return diff.Modified
}

// compare fills in a file's hunks, and adds its new text to texts.
func (r *repository) compare(file *diff.File, e *entry, committed map[string][]byte, texts map[string]string) (differs bool) {
	before, known := committed[e.head.object]
	var after []byte
	var err error
	switch {
	case e.head.mode == gitlink || e.workMode == gitlink:
		file.Note = "a submodule"
		return true
	case e.workMode == symlink:
		file.Note = "a symbolic link"
		return true
	case e.present() && e.fromIndex:
		after = committed[e.index.object]
	case e.present():
		after, _, err = r.session.Project.ReadFile(r.permit, e.target, maxDiffedSize)
	}
	file.Note = ""
	switch {
	case fault.Is(err, fault.TooLarge), e.head.exists() && !known, e.present() && e.fromIndex && after == nil:
		file.Note = tooLargeToDiff
		return true
	case err != nil:
		file.Note = err.Error()
		return true
	case file.Status == diff.Modified && e.workMode != absent && e.workMode != e.head.mode:
		file.Note = "mode " + e.head.mode + " became " + e.workMode
	case file.Status == diff.Modified && bytes.Equal(before, after):
		return false // only the index differs
	}
	file.Binary = e.binary || text.IsBinary(before) || text.IsBinary(after)
	if file.Binary {
		return true
	}
	texts[e.target] = r.maskedText(e.target, after)
	compared := diff.Compare(e.target, r.maskedText(e.target, before), texts[e.target])
	file.Added, file.Removed, file.Hunks = compared.Added, compared.Removed, compared.Hunks
	if len(file.Hunks) == 0 && file.Status == diff.Modified && file.Note == "" {
		file.Note = "only line endings or the encoding differ"
	}
	return true
}

// maskedText masks a whole file, since a hunk may hold too little of a key to recognise it.
func (r *repository) maskedText(target string, raw []byte) string {
	if r.session.Origin.Person() {
		return text.Plain(raw)
	}
	return r.session.Mask.File(target, text.Plain(raw))
}

// keepLines drops the hunks for which there is no room, and returns what room is left.
func keepLines(file *diff.File, room int) int {
	for i, hunk := range file.Hunks {
		if len(hunk.Lines) > room {
			file.Hunks, file.Note = file.Hunks[:i], pastTheLimits
			break
		}
		room -= len(hunk.Lines)
	}
	return room
}
