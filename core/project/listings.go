package project

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"localagent/core/mask"
	"localagent/policy"
)

// timeResolution is the coarsest resolution of file times. Two changes within it may leave the same time.
const timeResolution = 2 * time.Second

// listing is what one folder contributes to the inventory.
type listing struct {
	// modified is the folder's time when it was read, or 0 if that was too recent to rely on.
	modified                       int64
	entries                        int
	folders, credentials, settings []string
	repository                     bool
}

// listings are by the folder's path.
type listings map[string]listing

// searchTree lists every folder, one depth at a time. It reads only those that differ from before.
func (c *listingCache) searchTree(before listings) (current listings, changed bool) {
	current = make(listings, len(before))
	for level := []string{"."}; len(level) > 0; {
		listed := make([]listing, len(level))
		inParallel(len(level), func(i int) { listed[i] = c.list(level[i], before[level[i]]) })
		var next []string
		for i, folder := range level {
			current[folder], changed = listed[i], changed || listed[i].modified != before[folder].modified || listed[i].modified == 0
			for _, name := range listed[i].folders {
				next = append(next, path.Join(folder, name))
			}
		}
		level = next
	}
	return current, changed
}

func inParallel(count int, do func(i int)) {
	const leastShare = 16
	workers := min(runtime.GOMAXPROCS(0), 8, count/leastShare+1)
	share := func(worker int) {
		for i := worker; i < count; i += workers {
			do(i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		group.Go(func() { share(worker) })
	}
	share(0)
	group.Wait()
}

// list reads a folder, unless it is as it was.
func (c *listingCache) list(folder string, before listing) listing {
	name := filepath.Join(c.project.Root, filepath.FromSlash(folder))
	info, err := os.Lstat(name)
	if err != nil || !info.IsDir() {
		return listing{}
	}
	if before.modified != 0 && before.modified == info.ModTime().UnixNano() {
		return before
	}
	settled := time.Since(info.ModTime()) > timeResolution
	entries, err := readUnsorted(name)
	listed := listingOf(folder, entries)
	if settled && err == nil {
		listed.modified = info.ModTime().UnixNano()
	}
	return listed
}

func readUnsorted(folder string) ([]fs.DirEntry, error) {
	file, err := os.OpenFile(folder, readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadDir(-1)
}

func listingOf(folder string, entries []fs.DirEntry) listing {
	listed := listing{entries: len(entries)}
	if folder != "." && holdsPackages(folder, entries) {
		return listed
	}
	parent := path.Base(folder) + "/"
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.EqualFold(name, ".git"):
			listed.repository = true
		case entry.IsDir() && credentialFolder(parent+name), !entry.IsDir() && policy.Credential(parent+name):
			listed.credentials = append(listed.credentials, name)
		case entry.IsDir() && !PackageFolder(name):
			listed.folders = append(listed.folders, name)
		case entry.Type().IsRegular() && mask.SettingsFile(folder+"/"+name):
			listed.settings = append(listed.settings, name)
		}
	}
	return listed
}

// PackageFolder recognises, by name, folders of installed packages. Keys in them are other people's
// test data and public certificates.
func PackageFolder(name string) bool {
	switch strings.ToLower(name) {
	case "node_modules", "bower_components", "site-packages", "__pycache__", ".pnpm-store":
		return true
	}
	return false
}

// holdsPackages recognises a folder of installed packages by its tool's marker file.
func holdsPackages(folder string, entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		switch entry.Name() {
		case "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG":
			return true
		case "modules.txt", "autoload.php":
			return path.Base(folder) == "vendor"
		}
		return false
	})
}
