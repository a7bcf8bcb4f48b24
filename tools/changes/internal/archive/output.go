package archive

import (
	"fmt"
	"slices"
	"strings"
)

// Every build replaces output, so it is kept only for the latest maxOutputChanges
// changes that have any, within maxOutputBytes. The very latest always keeps its own.
const (
	maxOutputChanges = 20
	maxOutputBytes   = 2 << 30
)

// OnlyOutput reports whether the change did nothing but rebuild.
func (c *Change) OnlyOutput() bool {
	return !slices.ContainsFunc(c.Files, func(f File) bool { return !f.Output }) && !slices.ContainsFunc(c.Dirs, Dir.Alters)
}

// TrimOutput notes the output that a saved change keeps, and takes the oldest
// out of other changes. It is a clean-up, so a failure only leaves more for Prune.
func (a *Archive) TrimOutput(c *Change) {
	type holder struct {
		id    string
		bytes int64
	}
	latest, found := holder{id: c.ID}, false
	for _, f := range c.Files {
		if f.Output && f.Before.IsOpaque() {
			latest.bytes, found = latest.bytes+f.Before.Opaque.Size, true
		}
	}
	if !found {
		return
	}
	ledger := a.folder + "/output"
	raw, _ := a.data.Read(ledger)
	kept, count, bytes := fmt.Sprintln(latest.id, latest.bytes), 1, latest.bytes
	for line := range strings.Lines(string(raw)) {
		var older holder
		if _, err := fmt.Sscan(line, &older.id, &older.bytes); err != nil {
			continue
		}
		if count, bytes = count+1, bytes+older.bytes; count <= maxOutputChanges && bytes <= maxOutputBytes {
			kept += line
		} else {
			a.dropOutput(older.id)
		}
	}
	_ = a.data.WriteUnsynced(ledger, []byte(kept))
}

func (a *Archive) dropOutput(id string) {
	c, err := a.Find(id)
	if err != nil || c.ID != id || c.Status != Applied {
		return
	}
	all := c.Files
	if c.OnlyOutput() {
		err = a.data.Remove(a.name(c))
	} else {
		c.Files = slices.DeleteFunc(slices.Clone(all), func(f File) bool { return f.Output })
		err = a.Save(c)
	}
	for _, f := range all {
		if err == nil && f.Output && f.Before.IsOpaque() {
			_ = a.data.Remove(rawName(a.shelf(c), f.Before))
		}
	}
}
