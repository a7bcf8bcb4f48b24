package workspace

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"localagent/core/project"
	"localagent/core/store"
)

// The limits on sandboxes. Those on the ones that are kept count all projects together.
const (
	// MaxSandboxBytes bounds one sandbox, with its copy of the project and its caches.
	MaxSandboxBytes = 10 << 30
	maxKeptBytes    = 20 << 30
	maxKeptCount    = 20
	maxKeptAge      = 7 * 24 * time.Hour
)

const (
	// sandboxFolder is at the top of the data folder, which keeps paths short for Windows.
	sandboxFolder = "sandboxes"
	recordFile    = "/sandbox.json"
	// busyFile exists while a sandbox may hold work that is in no change.
	busyFile = "/busy"
	// sizeFile holds the folder's size in bytes, as it was last measured.
	sizeFile = "/size"
)

// sandboxNames lists the folders of a project's sandboxes, or with nil of every project's.
func sandboxNames(data *store.Folder, p *project.Project) (found []string) {
	entries, _ := data.List(sandboxFolder)
	for _, entry := range entries {
		if entry.IsDir() && (p == nil || strings.HasPrefix(entry.Name(), p.ID+"-")) {
			found = append(found, sandboxFolder+"/"+entry.Name())
		}
	}
	return found
}

// KeptChange is the id of the change that holds the work of the conversation's earlier runs, or "".
func (s *Sandbox) KeptChange() string {
	_, change := s.kept()
	return change
}

func (s *Sandbox) kept() (name, change string) {
	for _, name := range sandboxNames(s.data, s.Project) {
		var stored struct {
			Conversation, Proposed string
			Trial                  bool
		}
		_, _ = s.data.LoadJSON(name+recordFile, &stored) // the doctor names one that is damaged
		if stored.Conversation == s.Conversation && (!stored.Trial || s.Trial) {
			return name, stored.Proposed
		}
	}
	return "", ""
}

// Interrupted returns the project's sandboxes whose runs ended before their work became a change.
func Interrupted(data *store.Folder, p *project.Project) (found []*Sandbox) {
	for _, name := range sandboxNames(data, p) {
		if !data.Exists(name + busyFile) {
			continue
		}
		unlock, _ := data.TryLock(name)
		if unlock == nil {
			continue
		}
		s := NewSandbox(data, p, "")
		if loaded, err := data.LoadJSON(name+recordFile, &s.Record); loaded && err == nil {
			found = append(found, s)
		}
		unlock()
	}
	return found
}

func (w *Workspace) discardSandbox() {
	// Without its record the folder is free, so a crash below loses only time.
	_ = w.data.Remove(w.name + recordFile)
	number, _ := strconv.Atoi(w.name[strings.LastIndexByte(w.name, '-')+1:])
	if w.mirror == nil || number > keptCopies {
		store.RemoveTree(w.path(""))
		return
	}
	w.mirror.tidy()
	w.clearAllButCopy()
}

func (w *Workspace) clearAllButCopy() {
	entries, _ := os.ReadDir(w.path(""))
	for _, entry := range entries {
		if name := entry.Name(); name != treeFolder && "/"+name != manifestFile && "/"+name != sizeFile {
			store.RemoveTree(w.path(name))
		}
	}
}

// sweepSandboxes removes the sandboxes and spare copies that were used longest
// ago, until the rest are within the limits. Their changes stay.
func sweepSandboxes(data *store.Folder, now time.Time) {
	used := map[string]time.Time{}
	names := sandboxNames(data, nil)
	for _, name := range names {
		if info, err := os.Stat(data.Path(name)); err == nil {
			used[name] = info.ModTime()
		}
	}
	slices.SortFunc(names, func(a, b string) int { return used[b].Compare(used[a]) })
	room := budget{maxKeptCount, maxKeptBytes}
	for _, name := range names {
		if now.Sub(used[name]) > maxKeptAge || !room.take(1, sizeOfKept(data, name)) {
			removeIdleSandbox(data, name)
		}
	}
}

func sizeOfKept(data *store.Folder, name string) int64 {
	raw, _ := data.Read(name + sizeFile)
	size, _ := strconv.ParseInt(string(raw), 10, 64)
	return size
}

func removeIdleSandbox(data *store.Folder, name string) (freed int64) {
	unlock, _ := data.TryLock(name)
	if unlock == nil {
		return 0
	}
	defer unlock()
	if data.Exists(name+busyFile) && data.Exists(name+recordFile) {
		return 0
	}
	freed = sizeOfKept(data, name)
	_ = data.Remove(name + recordFile)
	store.RemoveTree(data.Path(name))
	return freed
}
