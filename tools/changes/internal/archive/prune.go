package archive

import (
	"path"
	"strings"
	"time"
)

const week = 7 * 24 * time.Hour

// Retention is how long a change is kept, at the least, after its last update.
const Retention = 30 * 24 * time.Hour

// Pruned counts what was removed.
type Pruned struct {
	Changes int   `json:"changes"`
	Backups int   `json:"backups"`
	Bytes   int64 `json:"bytes"`
}

// Prune removes the changes that were last updated no later than the cutoff, and
// the backups that no other needs. skipped hears of each record that cannot be
// read: it stays, and so does every backup on its shelf.
func (a *Archive) Prune(cutoff time.Time, skipped func(error)) (pruned Pruned, err error) {
	shelves, err := a.shelves()
	for _, shelf := range shelves {
		if err := a.pruneShelf(shelf, cutoff, &pruned, skipped); err != nil {
			return pruned, err
		}
	}
	return pruned, err
}

// Expire applies the retention, if next is the first change of its week. It
// reads only the shelves that are wholly past it.
func (a *Archive) Expire(next *Change) {
	if a.data.Exists(a.shelf(next)) {
		return
	}
	cutoff := next.Created.Add(-Retention)
	shelves, _ := a.shelves()
	for _, shelf := range shelves {
		if start, _ := time.Parse(time.DateOnly, path.Base(shelf)); start.Add(week).Before(cutoff) {
			// What cannot be removed now is tried again next week.
			_ = a.pruneShelf(shelf, cutoff, &Pruned{}, func(error) {})
		}
	}
}

// pruneShelf removes records before backups, so a crash leaves only spare backups.
func (a *Archive) pruneShelf(shelf string, cutoff time.Time, pruned *Pruned, skipped func(error)) error {
	a.sweep(shelf)
	entries, err := a.data.List(shelf)
	if err != nil {
		return err
	}
	needed, inUse, unsure := map[string]bool{}, false, false
	for _, entry := range entries {
		name := shelf + "/" + entry.Name()
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		switch c, err := a.load(name); {
		case err != nil:
			skipped(err)
			unsure = true
		case c.Updated.After(cutoff):
			inUse = true
			for _, version := range c.Versions() {
				needed[version.Hash] = true
			}
		default:
			if err := a.data.Remove(name); err != nil {
				return err
			}
			pruned.Changes++
		}
	}
	backups, err := a.data.List(shelf + "/backups")
	if err != nil || unsure {
		return err
	}
	for _, backup := range backups {
		if needed[strings.TrimSuffix(backup.Name(), path.Ext(backup.Name()))] {
			continue
		}
		if info, err := backup.Info(); err == nil {
			pruned.Bytes += info.Size()
		}
		if err := a.data.Remove(shelf + "/backups/" + backup.Name()); err != nil {
			return err
		}
		pruned.Backups++
	}
	if !inUse {
		return a.data.RemoveFolder(shelf)
	}
	return nil
}

// Sweep removes the half-written files that a crash left on a change's shelf.
func (a *Archive) Sweep(c *Change) { a.sweep(a.shelf(c)) }

func (a *Archive) sweep(shelf string) {
	for _, folder := range []string{a.folder, shelf, shelf + "/backups"} {
		entries, _ := a.data.List(folder)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".tmp") {
				_ = a.data.Remove(folder + "/" + entry.Name())
			}
		}
	}
}
