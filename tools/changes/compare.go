package changes

import (
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/internal/edit"
)

// contents returns the bytes that have a hash.
type contents = func(hash string) ([]byte, error)

// sides returns a file's bytes before and after: nil where there is no file, and
// none of an opaque one.
func sides(f archive.File, content contents) (before, after []byte, err error) {
	read := func(version *archive.Version) (raw []byte) {
		if version.IsOpaque() {
			return []byte{}
		}
		if version != nil && err == nil {
			if raw, err = content(version.Hash); raw == nil {
				raw = []byte{}
			}
		}
		return raw
	}
	before, after = read(f.Before), read(f.After)
	return before, after, err
}

func statusOf(f archive.File) diff.Status {
	switch {
	case f.Before == nil:
		return diff.Added
	case f.After == nil:
		return diff.Deleted
	case f.From != "":
		return diff.Moved
	}
	return diff.Modified
}

// compareAll makes the files' diffs, and fills in their counts of lines. Past
// the size of the largest proposal, which only a command's change can be, a file
// is named and its lines are not shown.
func compareAll(files []archive.File, content contents) ([]diff.File, error) {
	shown, size := make([]diff.File, len(files)), 0
	for i, f := range files {
		before, after, err := sides(f, content)
		if err != nil {
			return nil, about(string(f.Path), err)
		}
		shown[i] = compare(f, before, after)
		files[i].Added, files[i].Removed = shown[i].Added, shown[i].Removed
		if len(shown[i].Hunks) > 0 && (i >= maxChangeFiles || size > maxChangeBytes) {
			shown[i].Hunks, shown[i].Note = nil, "The lines are not shown, since the change is so large."
		}
		size += max(len(before), len(after))
	}
	return shown, nil
}

func compare(f archive.File, before, after []byte) diff.File {
	shown := diff.File{Path: string(f.Path)}
	var notes []string
	from, fromErr := text.Decode(before)
	to, toErr := text.Decode(after)
	switch both := f.Before != nil && f.After != nil; {
	case f.Before.SameContent(f.After):
	case f.IsOpaque():
		shown.Binary, notes = true, append(notes, describeOpaque(f))
	case fromErr != nil || toErr != nil:
		shown.Binary = true
	default:
		shown = diff.Compare(shown.Path, from.Text(), to.Text())
		if both && from.Encoding() != to.Encoding() {
			notes = append(notes, fmt.Sprintf("The encoding changes from %s to %s.", from.Encoding(), to.Encoding()))
		} else if both && len(shown.Hunks) == 0 {
			notes = append(notes, "Only line endings, or bytes that are not text, change.")
		}
	}
	if f.Before != nil && f.After != nil && f.Before.Mode != f.After.Mode && f.Before.Mode != 0 && f.After.Mode != 0 {
		notes = append(notes, fmt.Sprintf("The mode changes from %s to %s.", f.Before.Mode, f.After.Mode))
	}
	shown.OldPath, shown.Status, shown.Note = string(f.From), statusOf(f), strings.Join(notes, " ")
	return shown
}

func describeOpaque(f archive.File) string {
	var versions []string
	for _, v := range []*archive.Version{f.Before, f.After} {
		switch {
		case v == nil:
		case v.Opaque != nil && v.Opaque.Link != "":
			versions = append(versions, "a link to "+string(v.Opaque.Link))
		case v.Opaque != nil:
			versions = append(versions, "a file of "+present.Counted(int(v.Opaque.Size), "byte"))
		}
	}
	return "The content is not shown: " + strings.Join(versions, " becomes ") + "."
}

// warningsOf lists what a person should know before taking the files.
func warningsOf(s *core.Session, files []archive.File, content contents) (warnings []string) {
	for _, f := range files {
		if f.IsOpaque() && policy.Credential(string(f.Path)) {
			warnings = append(warnings, fmt.Sprintf("%s is a credential file.", f.Path))
		}
		if f.After == nil {
			continue
		}
		if f.After.Mode&0o111 != 0 && (f.Before == nil || f.Before.Mode&0o111 == 0) {
			warnings = append(warnings, fmt.Sprintf("%s becomes executable.", f.Path))
		}
		if before, after, err := sides(f, content); err == nil && !f.IsOpaque() {
			if warning := edit.SyntaxWarning(string(f.Path), before, after); warning != "" {
				if !s.Origin.Person() {
					warning = s.Mask.Derived(warning, text.Plain(before)) // a parser quotes what it trips over
				}
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}
