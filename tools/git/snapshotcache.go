package git

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"

	"localagent/core/store"
)

// keptSnapshots is how many snapshots are kept beside those that a sandbox uses.
const keptSnapshots = 3

// snapshotCache is a project's snapshots, in numbered folders. The caller holds its lock.
type snapshotCache struct {
	data *store.Folder
	name string
}

// numbers lists the folders, the newest first.
func (c snapshotCache) numbers() (numbers []int) {
	entries, _ := c.data.List(c.name)
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.SortFunc(numbers, func(a, b int) int { return b - a })
	return numbers
}

func (c snapshotCache) folder(number int) string { return c.name + "/" + strconv.Itoa(number) }

// intact yields the snapshots that were finished and still have their packs, the newest first.
func (c snapshotCache) intact(yield func(*snapshot) bool) {
	for _, number := range c.numbers() {
		s := &snapshot{name: c.folder(number)}
		if loadCached(c.data, s.name+"/manifest", s) && maps.Equal(s.Files, c.sizes(s.packs())) && !yield(s) {
			return
		}
	}
}

func (s *snapshot) packs() string { return s.name + "/objects/pack" }

func (c snapshotCache) sizes(folder string) map[string]int64 {
	sizes := map[string]int64{}
	entries, _ := c.data.List(folder)
	for _, entry := range entries {
		if info, err := os.Stat(c.data.Path(folder + "/" + entry.Name())); err == nil {
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes
}

// add stores a snapshot that has the packs of base, and moves those in the folder fresh into it.
func (c snapshotCache) add(s, base *snapshot, fresh string) error {
	s.name = c.folder(slices.Max(append(c.numbers(), 0)) + 1)
	for folder, files := range map[string]map[string]int64{base.packs(): base.Files, fresh: c.sizes(fresh)} {
		for name := range files {
			if err := c.data.Adopt(s.packs()+"/"+name, c.data.Path(folder+"/"+name), true); err != nil {
				return err
			}
		}
	}
	if err := c.data.RemoveFolder(fresh); err != nil {
		return err
	}
	// The folder must exist even when there is no commit yet.
	if err := c.data.WriteUnsynced(s.name+"/objects/info/alternates", nil); err != nil {
		return err
	}
	s.Files = c.sizes(s.packs())
	return saveCached(c.data, s.name+"/manifest", s)
}

// use keeps a snapshot for as long as a sandbox's folder exists.
func (c snapshotCache) use(s *snapshot, sandbox string) error {
	user := fmt.Sprintf("/users/%.8x", sha256.Sum256([]byte(sandbox)))
	// A sandbox's folder may be used again, with another snapshot.
	for _, number := range c.numbers() {
		if err := c.data.Remove(c.folder(number) + user); err != nil {
			return err
		}
	}
	return c.data.WriteUnsynced(s.name+user, []byte(sandbox))
}

func (c snapshotCache) prune() {
	numbers := c.numbers()
	for _, number := range numbers[min(len(numbers), keptSnapshots):] {
		if folder := c.folder(number); !c.inUse(folder) {
			_ = c.data.RemoveFolder(folder) // the next sandbox tries again
		}
	}
}

func (c snapshotCache) inUse(folder string) bool {
	users, _ := c.data.List(folder + "/users")
	return slices.ContainsFunc(users, func(user os.DirEntry) bool {
		sandbox, err := c.data.Read(folder + "/users/" + user.Name())
		return err == nil && c.data.Exists(string(sandbox)+"/git")
	})
}
