// Package watch tells of changes to some files and folders, which need not exist
// yet. It never polls, and never reads a file.
package watch

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/fsnotify/fsnotify"

	"localagent/core/location"
)

// Watcher calls a function whenever something that it was set to may have changed.
type Watcher struct {
	system  *fsnotify.Watcher
	changed func()

	mu sync.Mutex
	// folders matter with all their entries; names, which include all that lies above, by themselves.
	folders, names map[string]bool
	// needed are the folders that the system was last asked to watch.
	needed map[string]bool
}

// New starts a watcher of nothing.
func New(changed func()) (*Watcher, error) {
	system, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &Watcher{system: system, changed: changed}
	go w.listen()
	return w, nil
}

func (w *Watcher) listen() {
	for {
		select {
		case event, open := <-w.system.Events:
			if !open {
				return
			}
			if event.Op != fsnotify.Chmod && w.isWatched(event.Name) {
				w.changed()
			}
		case _, open := <-w.system.Errors:
			if !open {
				return
			}
			w.changed() // events were lost
		}
	}
}

func (w *Watcher) isWatched(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := location.Here.Key(name)
	return w.names[key] || w.folders[filepath.Dir(key)]
}

// Set replaces what is watched: the files, and the entries of the folders.
func (w *Watcher) Set(files, folders []string) {
	names, entries, needed := map[string]bool{}, map[string]bool{}, map[string]bool{}
	climb := func(name, folder string) {
		for ; !names[location.Here.Key(name)]; name = filepath.Dir(name) {
			names[location.Here.Key(name)] = true
		}
		for ; filepath.Dir(folder) != folder; folder = filepath.Dir(folder) {
			if _, err := os.Stat(folder); err == nil {
				break
			}
		}
		needed[folder] = true
	}
	for _, file := range files {
		climb(file, filepath.Dir(file))
	}
	for _, folder := range folders {
		entries[location.Here.Key(folder)] = true
		climb(folder, folder)
	}
	w.mu.Lock()
	before := w.needed
	w.names, w.folders, w.needed = names, entries, needed
	w.mu.Unlock()
	watched := map[string]bool{}
	for _, folder := range w.system.WatchList() {
		watched[folder] = true
		if !needed[folder] {
			_ = w.system.Remove(folder)
		}
	}
	for folder := range needed {
		// What happened in a new one since the caller last looked has gone unseen.
		if !watched[folder] && w.system.Add(folder) == nil && !before[folder] {
			w.changed()
		}
	}
}

// Close ends the watching.
func (w *Watcher) Close() { _ = w.system.Close() }
