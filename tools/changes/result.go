package changes

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"localagent/core/changeset"
	"localagent/core/diff"
	"localagent/core/effects"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/tools/changes/internal/archive"
)

func fileNotes(files []archive.File) []effects.FileNote {
	notes := make([]effects.FileNote, len(files))
	for i, f := range files {
		notes[i] = effects.FileNote{Path: string(f.Path), Status: string(statusOf(f)), Added: f.Added, Removed: f.Removed}
	}
	return notes
}

func noteOf(c *archive.Change) effects.ChangeNote {
	files := append(fileNotes(c.Files), dirNotes(c)...)
	// What was only rebuilt comes last, so that a short list names the rest.
	output := map[string]int{}
	for _, f := range c.Files {
		if f.Output {
			output[string(f.Path)] = 1
		}
	}
	slices.SortStableFunc(files, func(a, b effects.FileNote) int { return output[a.Path] - output[b.Path] })
	return effects.ChangeNote{ID: c.ID, Status: string(c.Status), Files: files, Command: c.Command, Unattributed: c.Unattributed}
}

// dirNotes names, with a slash, the folders whose change no other path implies.
func dirNotes(c *archive.Change) (notes []effects.FileNote) {
	implied := map[string]bool{}
	for _, f := range c.Files {
		implied[path.Dir(string(f.Path))] = true
	}
	for _, dir := range c.Dirs {
		implied[path.Dir(string(dir.Path))] = true
	}
	for _, dir := range c.Dirs {
		status := diff.Modified
		if dir.Before == 0 {
			status = diff.Added
		} else if dir.After == 0 {
			status = diff.Deleted
		}
		if dir.Alters() && (status == diff.Modified || !implied[string(dir.Path)]) {
			notes = append(notes, effects.FileNote{Path: string(dir.Path) + "/", Status: string(status)})
		}
	}
	return notes
}

func summaryOf(c *archive.Change) changeset.Summary {
	return changeset.Summary{ChangeNote: noteOf(c), Created: c.Created, Origin: c.Origin, Run: c.Run, Rest: c.Rest, Rebuilt: c.OnlyOutput()}
}

type pruned struct{ archive.Pruned }

func (p pruned) Text() string {
	return fmt.Sprintf("Removed %s and %s, which frees %d KiB.", present.Counted(p.Changes, "change"), present.Counted(p.Backups, "backup"), (p.Bytes+1023)>>10)
}

// some names the first few paths.
func some(paths []string) string { return first(3, paths) }

func first(most int, paths []string) string {
	named := text.EscapeLine(strings.Join(paths[:min(len(paths), most)], ", "))
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", named, len(paths)-most)
	}
	return named
}
