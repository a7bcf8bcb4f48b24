package changes

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/text"
	"localagent/tools/changes/internal/archive"
)

// Summary is a change without its lines.
type Summary struct {
	core.ChangeNote
	// Stale is set by list and show for a pending change whose files have changed.
	Stale   bool      `json:"stale"`
	Created time.Time `json:"created"`
	Origin  string    `json:"origin"`
	Run     string    `json:"run,omitempty"`
	// Rest is the change that holds what was left out of this one.
	Rest string `json:"rest,omitempty"`
}

// Outcome is the result of every operation on one change, or on a run's.
type Outcome struct {
	Summary
	Message string `json:"message"`
	// Changes are the ids that an undo or a redo took, in its order.
	Changes []string `json:"changes,omitempty"`
	// Already is set when there was nothing left to do.
	Already  bool     `json:"already,omitempty"`
	Diff     string   `json:"diff,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	diffs []diff.File
}

// Listing is the result of change.list: last updated first.
type Listing struct {
	Changes []Summary `json:"changes"`
}

func fileNotes(files []archive.File) []core.FileNote {
	notes := make([]core.FileNote, len(files))
	for i, f := range files {
		notes[i] = core.FileNote{Path: string(f.Path), Status: string(statusOf(f)), Added: f.Added, Removed: f.Removed}
	}
	return notes
}

func noteOf(c *archive.Change) core.ChangeNote {
	files := append(fileNotes(c.Files), dirNotes(c)...)
	// What was only rebuilt comes last, so that a short list names the rest.
	output := map[string]int{}
	for _, f := range c.Files {
		if f.Output {
			output[string(f.Path)] = 1
		}
	}
	slices.SortStableFunc(files, func(a, b core.FileNote) int { return output[a.Path] - output[b.Path] })
	return core.ChangeNote{ID: c.ID, Status: string(c.Status), Files: files, Command: c.Command, Unattributed: c.Unattributed}
}

// dirNotes names, with a slash, the folders whose change no other path implies.
func dirNotes(c *archive.Change) (notes []core.FileNote) {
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
		if status == diff.Modified || !implied[string(dir.Path)] {
			notes = append(notes, core.FileNote{Path: string(dir.Path) + "/", Status: string(status)})
		}
	}
	return notes
}

func summaryOf(c *archive.Change) Summary {
	return Summary{ChangeNote: noteOf(c), Created: c.Created, Origin: c.Origin, Run: c.Run, Rest: c.Rest}
}

func (s Summary) maker() string {
	maker := s.Origin
	if s.Command != "" {
		maker = "command " + s.Command
	}
	if s.Unattributed {
		maker += " or someone else"
	}
	if s.Run != "" {
		maker += " in run " + s.Run
	}
	return maker
}

// brief names the first few files, on one line.
func (s Summary) brief(most int) string {
	var parts []string
	for _, f := range s.Files[:min(len(s.Files), most)] {
		what := f.Status
		if f.Status == string(diff.Modified) {
			what = fmt.Sprintf("+%d -%d", f.Added, f.Removed)
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", text.EscapeLine(f.Path), what))
	}
	if more := len(s.Files) - most; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), more)
	}
	return strings.Join(parts, ", ")
}

func (o *Outcome) Text() string {
	lines := []string{o.Message}
	if o.diffs == nil && !o.Already && len(o.Files) > 0 {
		lines = append(lines, "  "+o.brief(10))
	}
	for _, warning := range o.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	return strings.Join(append(lines, o.Notes...), "\n")
}

// Diffs are shown after the text of a proposal and of change.show.
func (o *Outcome) Diffs() []diff.File { return o.diffs }

// ForModel says what happened, with none of the commands that are for people.
func (o *Outcome) ForModel() string {
	var first string
	switch archive.Status(o.Status) {
	case archive.Applied:
		first = "Applied: " + o.brief(10) + "."
	case archive.Pending:
		first = "Only proposed, not applied: " + o.brief(10) + ". The files are unchanged."
	default:
		return o.Text()
	}
	return strings.Join(slices.Concat([]string{first}, o.Notes, o.Warnings), "\n")
}

func (l Listing) Text() string {
	if len(l.Changes) == 0 {
		return "This project has no changes."
	}
	var rows [][]string
	for _, c := range l.Changes {
		status := c.Status
		if c.Stale {
			status += ", stale"
		}
		rows = append(rows, []string{c.ID, status, core.Minute(c.Created), c.maker(), c.brief(3)})
	}
	return strings.TrimSuffix(core.Table(rows), "\n")
}

type pruned struct{ archive.Pruned }

func (p pruned) Text() string {
	return fmt.Sprintf("Removed %s and %s, which frees %d KiB.", core.Counted(p.Changes, "change"), core.Counted(p.Backups, "backup"), (p.Bytes+1023)>>10)
}

// some names the first few paths.
func some(paths []string) string {
	const most = 3
	named := text.EscapeLine(strings.Join(paths[:min(len(paths), most)], ", "))
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", named, len(paths)-most)
	}
	return named
}
