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

	"localagent/policy"
)

// Inventory lists the parts of a project that need guarding, as sorted slash
// paths relative to the root. Folders of installed packages are not searched.
type Inventory struct {
	// Credentials are the credential files and folders, whether or not Git ignores
	// them. A link with such a name is listed as what it leads to, if that is in the project.
	Credentials []string
	// Repositories are the .git folders and files below the root's own.
	Repositories []string
}

// timeResolution is how long a folder can go on changing with no change to its time.
const timeResolution = 2 * time.Second

// listing is what one folder contributes to the inventory.
type listing struct {
	// modified is the folder's time when it was read, or 0 if that was too recent to rely on.
	modified    int64
	folders     []string
	credentials []string
	repository  bool
}

// inventoryCache holds the listings of the last search, by folder.
type inventoryCache struct {
	mu       sync.Mutex
	listings map[string]listing
}

// Inventory searches the project as it is now. Only the folders whose times have
// changed since the last search are read again.
func (p *Project) Inventory() Inventory {
	var found Inventory
	for folder, listed := range p.listings() {
		if listed.repository && folder != "." {
			found.Repositories = append(found.Repositories, folder+"/.git")
		}
		for _, name := range listed.credentials {
			if target, ok := p.credentialTarget(path.Join(folder, name)); ok && !policy.Outside(target) {
				found.Credentials = append(found.Credentials, target)
			}
		}
	}
	slices.Sort(found.Repositories)
	slices.Sort(found.Credentials)
	found.Credentials = slices.Compact(found.Credentials)
	return found
}

// credentialTarget follows a credential's name to the file or folder that holds the keys.
func (p *Project) credentialTarget(name string) (string, bool) {
	target := p.Action(policy.Read, name).Target
	if target == "." || target != name && policy.Example(path.Base(target)) || p.Place().Shuns(target) {
		return "", false
	}
	info, err := os.Stat(p.absolute(target))
	if err != nil {
		return "", false
	}
	if !info.IsDir() {
		return target, true
	}
	// A virtual environment is often called .env.
	entries, _ := os.ReadDir(p.absolute(target))
	return target, credentialFolder(name) && !holdsPackages(name, entries)
}

func credentialFolder(name string) bool { return policy.Credential(name + "/file") }

// listings brings the cache up to date, one depth of the tree at a time.
func (p *Project) listings() map[string]listing {
	cache := p.inventory
	cache.mu.Lock()
	defer cache.mu.Unlock()
	current := make(map[string]listing, len(cache.listings))
	for level := []string{"."}; len(level) > 0; {
		listed := make([]listing, len(level))
		inParallel(len(level), func(i int) { listed[i] = p.list(level[i], cache.listings[level[i]]) })
		var next []string
		for i, folder := range level {
			current[folder] = listed[i]
			for _, name := range listed[i].folders {
				next = append(next, path.Join(folder, name))
			}
		}
		level = next
	}
	cache.listings = current
	return current
}

func inParallel(count int, do func(i int)) {
	const leastShare = 16
	workers := min(runtime.GOMAXPROCS(0), 8, count/leastShare+1)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < count; i += workers {
				do(i)
			}
		})
	}
	group.Wait()
}

// list reads a folder, unless it is as it was.
func (p *Project) list(folder string, before listing) listing {
	name := filepath.Join(p.Root, filepath.FromSlash(folder))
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
	var listed listing
	if folder != "." && holdsPackages(folder, entries) {
		return listed
	}
	parent := path.Base(folder) + "/"
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.EqualFold(name, ".git"):
			listed.repository = true
		case entry.IsDir() && credentialFolder(parent+name), !entry.IsDir() && policy.Credential(path.Join(folder, name)):
			listed.credentials = append(listed.credentials, name)
		case entry.IsDir() && !packageFolder(name):
			listed.folders = append(listed.folders, name)
		}
	}
	return listed
}

// packageFolder knows by name the folders that tools fill. The keys in them are
// other people's test data and public certificates.
func packageFolder(name string) bool {
	switch strings.ToLower(name) {
	case "node_modules", "bower_components", "site-packages", "__pycache__", ".pnpm-store":
		return true
	}
	return false
}

// holdsPackages knows such a folder by the file that its tool leaves in it.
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
