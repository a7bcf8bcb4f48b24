package fence

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"localagent/core/project"
)

// layer takes a program's writes to a shared cache, at that cache's own path.
type layer struct {
	path string
	// others are the project's other layers of this cache, which lie between it and this one.
	others []string
	// Work is empty when there is nothing below, and Upper is simply bound.
	View
}

// withLayers gives each shared cache a layer in the project's folder. Two
// overlays cannot write to one folder, so commands that run at once take
// different slots, and each sees what the others hold.
func (l layout) withLayers(folder string, caches []cache) (_ layout, release func(), err error) {
	slot, release, err := freeSlot(folder)
	if err != nil {
		return l, nil, err
	}
	for _, c := range caches {
		for i, named := range c.shared {
			name, path := fmt.Sprint(c.name, "-", i), project.Real(named)
			// One that cannot be made was of no use outside the fence either.
			if os.MkdirAll(path, 0o755) != nil {
				continue
			}
			one := layer{path: path, View: View{Upper: filepath.Join(folder, strconv.Itoa(slot), name)}}
			for other := 0; exists(filepath.Join(folder, strconv.Itoa(other))); other++ {
				if upper := filepath.Join(folder, strconv.Itoa(other), name); other != slot && !isEmpty(upper) {
					one.others = append(one.others, upper)
				}
			}
			err = errors.Join(err, os.MkdirAll(one.Upper, 0o755))
			if work := one.Upper + ".work"; !isEmpty(path) || one.others != nil || exists(work) {
				one.Work, err = work, errors.Join(err, os.MkdirAll(work, 0o700))
			}
			if c.name == "cargo" {
				dropOutdated(append(one.others, one.Upper), path, "index")
			}
			l.Readable, l.layers = append(l.Readable, named), append(l.layers, one)
		}
	}
	if err != nil {
		release()
	}
	return l, release, err
}

func freeSlot(folder string) (slot int, release func(), err error) {
	for ; ; slot++ {
		lock := flock.New(filepath.Join(folder, strconv.Itoa(slot)+".lock"))
		taken, err := lock.TryLock()
		if taken || err != nil {
			return slot, func() { _ = lock.Close() }, err
		}
	}
}

// dropOutdated removes from layers the files below a folder that the shared
// cache has a newer version of. An old index would hide newer releases.
func dropOutdated(layers []string, shared, below string) {
	for _, upper := range layers {
		root, err := os.OpenRoot(upper)
		if err != nil {
			continue
		}
		_ = fs.WalkDir(root.FS(), below, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return nil
			}
			own, ownErr := entry.Info()
			theirs, err := os.Stat(filepath.Join(shared, name))
			if ownErr == nil && err == nil && theirs.ModTime().After(own.ModTime()) {
				_ = root.Remove(name)
			}
			return nil
		})
		_ = root.Close()
	}
}

// isEmpty is also true of a folder that is missing.
func isEmpty(folder string) bool {
	if !isFolder(folder) {
		return true
	}
	file, err := os.Open(folder)
	if err != nil {
		return true
	}
	defer file.Close()
	names, _ := file.Readdirnames(1)
	return len(names) == 0
}
