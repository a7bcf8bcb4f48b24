// Package transaction alters many files of a project as one: all of them or
// none, through a crash too. It never overwrites a file that holds anything but
// what it expects. Its caller holds the archive's lock.
package transaction

import (
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

const folder = "journals"

// A journal's name tells its phase, since a rename needs no room on the disk.
const (
	// idle: no file of the project is altered, but spares may lie about.
	idle = ".idle.json"
	// swapping: every new content is staged, and files may have been swapped.
	swapping = ".swapping.json"
)

// Journal is all that is needed to finish a transaction or to roll it back.
type Journal struct {
	Version int          `json:"version"`
	Root    archive.Name `json:"root"`
	// Verb is apply, undo or redo.
	Verb   string `json:"verb"`
	Origin string `json:"origin"`
	// Tag is in the name of every spare.
	Tag   string `json:"tag"`
	Steps []Step `json:"steps"`
	// Made are the folders that the steps need. Vacated are removed at the end,
	// if they are empty.
	Made    []archive.Name `json:"made,omitempty"`
	Vacated []archive.Name `json:"vacated,omitempty"`
	// Dirs are given their After, once the files are in place.
	Dirs []archive.Dir `json:"dirs,omitempty"`
	// Command is set when the steps are a command's own writes, which its permit covers.
	Command *policy.Action `json:"command,omitempty"`
	// Changes are the records as they will be. Saving the first is the commit.
	Changes []*archive.Change `json:"changes"`
	// Joint is set when open documents are edited too. Only the process that
	// talks to the editor can finish such a transaction.
	Joint bool `json:"joint,omitempty"`

	// Sources are the files that hold the new versions, by path. Any other comes from the backups.
	Sources map[archive.Name]project.Entry `json:"-"`
	// Hasty does not wait for the project's folders, since all that it writes can be built again.
	Hasty bool `json:"-"`

	phase string
	edits []project.BufferEdit
}

// Step takes one path from one version to another. With neither, it only names
// a path whose folders may be vacated.
type Step struct {
	Path   archive.Name     `json:"path"`
	Before *archive.Version `json:"before,omitempty"`
	After  *archive.Version `json:"after,omitempty"`
	// Spares is the folder that holds the step's temporary files.
	Spares archive.Name `json:"spares"`
}

func (s Step) kind() policy.Kind {
	if s.After == nil {
		return policy.Delete
	}
	return policy.Write
}

func (s Step) action() policy.Action {
	return policy.Action{Kind: s.kind(), Target: string(s.Path), Opaque: s.Before.IsOpaque() || s.After.IsOpaque()}
}

// DirAction is what it takes to give a folder its After.
func DirAction(dir archive.Dir) policy.Action {
	if dir.After == 0 {
		return policy.Action{Kind: policy.Delete, Target: string(dir.Path), Opaque: true}
	}
	return policy.Action{Kind: policy.Write, Target: string(dir.Path), Opaque: true}
}

// Actions are what the transaction was confirmed for.
func (j *Journal) Actions() (actions []policy.Action) {
	if j.Command != nil {
		return []policy.Action{*j.Command}
	}
	for _, step := range j.Steps {
		action := step.action()
		if !action.Opaque {
			actions = append(actions, policy.Action{Kind: policy.Read, Target: action.Target})
		}
		actions = append(actions, action)
	}
	for _, dir := range j.Dirs {
		actions = append(actions, DirAction(dir))
	}
	if len(actions) == 0 {
		// Only records are left to save, as when an undo finds the files already back.
		return []policy.Action{{Kind: policy.StateRead, Target: "changes"}}
	}
	return actions
}

func journalName(projectID, phase string) string { return folder + "/" + projectID + phase }

// Projects lists the ids of the projects that have a journal, or part of one.
func Projects(data *store.Folder) (ids []string) {
	entries, _ := data.List(folder)
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "."); id != "" {
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids)
}

// Outstanding returns the path of a project's journal, or "" if it has none.
func Outstanding(data *store.Folder, projectID string) string {
	for _, phase := range []string{swapping, idle} {
		if name := journalName(projectID, phase); data.Exists(name) {
			return data.Path(name)
		}
	}
	return ""
}

// Load returns a project's journal, or nil. One that was never written to its
// end stood for nothing yet, and is removed.
func Load(data *store.Folder, projectID string) (*Journal, error) {
	entries, _ := data.List(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), projectID+".") && strings.HasSuffix(entry.Name(), ".tmp") {
			_ = data.Remove(folder + "/" + entry.Name())
		}
	}
	for _, phase := range []string{swapping, idle} {
		journal, name := &Journal{phase: phase}, journalName(projectID, phase)
		found, err := data.LoadJSON(name, journal)
		if err == nil && found && (len(journal.Changes) == 0 || slices.Contains(journal.Changes, nil)) {
			err = fault.New(fault.Damaged, "%s is damaged: it names no change.", data.Path(name))
		}
		if err != nil {
			return nil, err
		} else if found {
			return journal, nil
		}
	}
	return nil, nil
}
