package archive

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
)

// Archive is the changes of one project. They lie on shelves, one for each week,
// and each shelf has its own backups, so that an old week can be cleared without
// reading any other.
type Archive struct {
	data   *store.Folder
	folder string
}

// Open returns the archive, without touching the disk.
func Open(data *store.Folder, p *project.Project) *Archive {
	return &Archive{data, p.Stored("changes")}
}

// Lock keeps every other process from altering the archive or, through a change,
// the project.
func (a *Archive) Lock(ctx context.Context) (unlock func(), err error) {
	return a.data.Lock(ctx, a.folder)
}

// TryLock is Lock without waiting: unlock is nil when someone else holds it.
func (a *Archive) TryLock() (unlock func(), err error) { return a.data.TryLock(a.folder) }

// shelf is named for the Monday before the change was made.
func (a *Archive) shelf(c *Change) string {
	return a.folder + "/" + c.Created.UTC().Truncate(week).Format(time.DateOnly)
}

func (a *Archive) name(c *Change) string { return a.shelf(c) + "/" + c.ID + ".json" }

// shelves lists the shelves, newest first.
func (a *Archive) shelves() (shelves []string, err error) {
	entries, err := a.data.List(a.folder)
	for _, entry := range slices.Backward(entries) {
		if _, err := time.Parse(time.DateOnly, entry.Name()); err == nil && entry.IsDir() {
			shelves = append(shelves, a.folder+"/"+entry.Name())
		}
	}
	return shelves, err
}

// Folders returns the path of every folder that records are written to.
func (a *Archive) Folders() []string {
	shelves, _ := a.shelves() // what cannot be listed cannot be watched either
	paths := []string{a.data.Path(a.folder)}
	for _, shelf := range shelves {
		paths = append(paths, a.data.Path(shelf))
	}
	return paths
}

// names lists the records whose ids start with a prefix.
func (a *Archive) names(prefix string) (names []string, err error) {
	shelves, err := a.shelves()
	for _, shelf := range shelves {
		entries, err := a.data.List(shelf)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok && strings.HasPrefix(id, prefix) {
				names = append(names, shelf+"/"+entry.Name())
			}
		}
	}
	return names, err
}

func (a *Archive) load(name string) (*Change, error) {
	var c Change
	found, err := a.data.LoadJSON(name, &c)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, unknown(idOf(name))
	}
	broken := func(f File) bool { return f.Path == "" || f.Before == nil && f.After == nil }
	if a.name(&c) != name || len(c.Files)+len(c.Dirs) == 0 || slices.ContainsFunc(c.Files, broken) {
		return nil, fault.New(fault.Damaged, "%s is damaged: it is not the record of a change.", a.data.Path(name)).
			WithHint("Restore it from a backup, or move it away.")
	}
	return &c, nil
}

func idOf(name string) string { return strings.TrimSuffix(path.Base(name), ".json") }

func unknown(id string) error {
	return fault.New(fault.NotFound, "There is no change %q in this project.", id).WithHint("See them with: localagent change list")
}

// Find returns the change with an id, or with the only id that starts so.
func (a *Archive) Find(id string) (*Change, error) {
	prefix := strings.ToLower(strings.TrimSpace(id))
	names, err := a.names(prefix)
	switch {
	case err != nil:
		return nil, err
	case prefix == "" || len(names) == 0:
		return nil, unknown(id)
	case len(names) > 1:
		return nil, fault.New(fault.Usage, "%d changes start with %s, such as %s and %s.", len(names), prefix, idOf(names[0]), idOf(names[1])).
			WithHint("Give more of the id.")
	}
	return a.load(names[0])
}

// Reload returns a change as it is stored now.
func (a *Archive) Reload(c *Change) (*Change, error) { return a.load(a.name(c)) }

// All returns the changes, last updated first. skipped hears of each record that
// cannot be read.
func (a *Archive) All(skipped func(error)) (all []*Change, err error) {
	names, err := a.names("")
	for _, name := range names {
		if c, err := a.load(name); err == nil {
			all = append(all, c)
		} else if !fault.Is(err, fault.NotFound) {
			skipped(err)
		}
	}
	slices.SortFunc(all, func(x, y *Change) int { return cmp.Compare(y.Order, x.Order) })
	return all, err
}

// NewID returns an id that no change has.
func (a *Archive) NewID() string {
	shelves, _ := a.shelves()
	for {
		id := store.NewID(3)
		if !slices.ContainsFunc(shelves, func(shelf string) bool { return a.data.Exists(shelf + "/" + id + ".json") }) {
			return id
		}
	}
}

// Stamp marks changes as updated now, in this order, ready to be saved.
func (a *Archive) Stamp(now time.Time, changes ...*Change) {
	counter := a.folder + "/order"
	raw, _ := a.data.Read(counter)
	order, _ := strconv.ParseInt(string(raw), 10, 64)
	for _, c := range changes {
		order = max(order+1, c.Order+1, now.UnixMicro())
		c.Version, c.Updated, c.Order = store.Version, now.UTC(), order
	}
	// Without the counter the order is still that of the clock.
	_ = a.data.WriteUnsynced(counter, strconv.AppendInt(nil, order, 10))
}

// Save stores a change's record. Its contents must be backed up first.
func (a *Archive) Save(c *Change) error {
	if err := a.data.SaveJSON(a.name(c), c); err != nil {
		return err
	}
	// For Latest, after the clock was set back. Not every file system allows it.
	_ = a.data.Postdate(a.name(c), time.UnixMicro(c.Order).Add(-coarsestTime/2))
	return nil
}
