// Package changeset holds what the change operations return, so that the editor
// and workflows can read it without importing the package that does the work.
package changeset

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"localagent/core/diff"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
)

// Summary is a change without its lines.
type Summary struct {
	effects.ChangeNote
	// Stale is set by list and show for a pending change whose files have changed.
	Stale   bool      `json:"stale"`
	Created time.Time `json:"created"`
	Origin  string    `json:"origin"`
	Run     string    `json:"run,omitempty"`
	// Rest is the change that holds what was left out of this one.
	Rest string `json:"rest,omitempty"`
	// Rebuilt is set when a command only replaced build output.
	Rebuilt bool `json:"rebuilt,omitempty"`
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
	// Review is set for a sandbox's work.
	Review *effects.Review `json:"review,omitempty"`

	// Unparsable is set by an edit in a sandbox after which a file no longer parses.
	Unparsable bool `json:"-"`
	// Shown is Diff by file, for a front end to lay out.
	Shown []diff.File `json:"-"`
	// Failed are the edits of a model's reply that are no part of the change.
	Failed []*fault.Error `json:"-"`
}

// Listing is the result of change.list: last updated first.
type Listing struct {
	Changes []Summary `json:"changes"`
}

// Maker says who made the change.
func (s Summary) Maker() string {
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
		if f.Status == string(diff.Modified) && f.Added+f.Removed > 0 {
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
	if o.Shown == nil && !o.Already && len(o.Files) > 0 {
		lines = append(lines, "  "+o.brief(10))
	}
	for _, warning := range o.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	return strings.Join(append(lines, o.Notes...), "\n")
}

// Diffs are shown after the text of a proposal and of change.show.
func (o *Outcome) Diffs() []diff.File { return o.Shown }

// ForModel says what happened, with none of the commands that are for people.
func (o *Outcome) ForModel() string {
	var first string
	switch o.Status {
	case "applied":
		first = "Applied: " + o.brief(10) + "."
	case "pending":
		first = "Only proposed, not applied: " + o.brief(10) + ". The files are unchanged."
	default:
		return o.Text()
	}
	lines := slices.Concat([]string{first}, o.Notes, o.Warnings)
	for _, failure := range o.Failed {
		lines = append(lines, strings.TrimSpace("Error: "+failure.Message+"\n"+failure.Hint))
	}
	if o.Failed != nil {
		lines = append(lines, "Send again only what failed, and not the other edits.")
	}
	return strings.Join(lines, "\n")
}

func (l Listing) Text() string {
	if len(l.Changes) == 0 {
		return "This project has no changes."
	}
	var rows [][]string
	rebuilds := 0
	for _, c := range l.Changes {
		// Every build makes one, and an earlier one is seldom wanted.
		if c.Rebuilt && c.Status == "applied" {
			if rebuilds++; rebuilds > 1 {
				continue
			}
		}
		status := c.Status
		if c.Stale {
			status += ", stale"
		}
		rows = append(rows, []string{c.ID, status, present.Minute(c.Created), c.Maker(), c.brief(3)})
	}
	if rebuilds > 1 {
		return present.Table(rows) + "Add --json to see " + present.Counted(rebuilds-1, "earlier change") + " to build output alone."
	}
	return strings.TrimSuffix(present.Table(rows), "\n")
}

// Texts is a change's files in whole, for an editor's diff view.
type Texts struct {
	ID     string      `json:"id"`
	Status string      `json:"status"`
	Files  []FileTexts `json:"files"`
}

// FileTexts has LF endings. A side that is missing, binary or opaque is empty.
type FileTexts struct {
	Path    string      `json:"path"`
	OldPath string      `json:"old_path,omitempty"`
	Status  diff.Status `json:"status"`
	Binary  bool        `json:"binary,omitempty"`
	Before  string      `json:"before"`
	After   string      `json:"after"`
}

func (t Texts) Text() string {
	return fmt.Sprintf("Change %s is %s, and has %s.", t.ID, t.Status, present.Counted(len(t.Files), "file"))
}

// Rollback is the argument of the internal operation that undoes the changes of
// the session's own run.
type Rollback struct{}
