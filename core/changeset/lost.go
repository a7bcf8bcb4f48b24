package changeset

import "localagent/core/present"

// The internal operations on a lost change: one that was applied or undone, but whose files lack that.
// It happens when an editor closes a changed document without saving.
const (
	// FindLost takes ids, and gives Lost.
	FindLost = "change.lost"
	// Finish takes an id, and makes its files as its status says.
	Finish = "change.finish"
)

// Lost is a set of ids.
type Lost map[string]bool

func (l Lost) Text() string { return "The files lack " + present.Counted(len(l), "change") + "." }
