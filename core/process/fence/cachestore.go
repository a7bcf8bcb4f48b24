package fence

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"localagent/core/project"
	"localagent/core/store"
)

const (
	// mostCacheBytes bounds the caches of all projects together.
	mostCacheBytes = 10 << 30
	// cacheLifetime is how long a project's caches outlast its last command.
	cacheLifetime = 30 * 24 * time.Hour
	sweepInterval = time.Hour
	// rootFile names the project that a folder of caches belongs to. Its time is that of their last use.
	rootFile = "project"
)

// cacheStore is the folder that holds each project's own caches. A command
// shares a project's lock, and whoever removes its caches holds it alone.
type cacheStore string

// storeFor keeps caches out of the usual data folder, which is backed up and
// roams. A data folder that was put elsewhere holds them itself.
func storeFor(data *store.Folder) cacheStore {
	usual, _ := store.Locate()
	cache, err := os.UserCacheDir()
	if err != nil || os.Getenv("LOCALAGENT_HOME") != "" || usual == nil || usual.Path("") != data.Path("") {
		return cacheStore(project.Real(data.Path("caches")))
	}
	return cacheStore(project.Real(filepath.Join(cache, "localagent-caches")))
}

// ClearCaches removes what commands have added to their toolchains' caches, for
// every project that is not running one. It returns the bytes freed.
func ClearCaches(data *store.Folder) (freed int64) { return storeFor(data).trim(0) }

// open returns a project's folder, which nobody removes until release.
func (s cacheStore) open(root string) (folder string, release func(), err error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return "", nil, err
	}
	s.sweep()
	sum := sha256.Sum256([]byte(root))
	folder = filepath.Join(string(s), hex.EncodeToString(sum[:8]))
	lock := flock.New(folder + ".lock")
	if err := lock.RLock(); err != nil {
		return "", nil, err
	}
	release = func() { _ = lock.Close() }
	stamp := filepath.Join(folder, rootFile)
	if os.Chtimes(stamp, time.Time{}, time.Now()) == nil {
		return folder, release, nil
	}
	err = os.MkdirAll(folder, 0o700)
	if err == nil {
		err = os.WriteFile(stamp, []byte(root), 0o600)
	}
	if err != nil {
		release()
	}
	return folder, release, err
}

// sweep enforces the bounds now and then, since it has to measure every file.
func (s cacheStore) sweep() {
	// Backup programs pass over a folder with this file.
	tag := filepath.Join(string(s), "CACHEDIR.TAG")
	if info, err := os.Stat(tag); err == nil && time.Since(info.ModTime()).Abs() < sweepInterval {
		return
	}
	if os.WriteFile(tag, []byte("Signature: 8a477f597d28d172789f06886806bc55\n"), 0o600) == nil {
		s.trim(mostCacheBytes)
	}
}

// trim keeps the most recently used projects whose caches fit into a size.
func (s cacheStore) trim(room int64) (freed int64) {
	type kept struct {
		folder string
		used   time.Time
	}
	var all []kept
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		k := kept{folder: filepath.Join(string(s), entry.Name())}
		root, _ := os.ReadFile(filepath.Join(k.folder, rootFile))
		if info, err := os.Stat(filepath.Join(k.folder, rootFile)); err == nil && exists(string(root)) {
			k.used = info.ModTime()
		}
		all = append(all, k)
	}
	slices.SortFunc(all, func(a, b kept) int { return b.used.Compare(a.used) })
	for _, k := range all {
		size := sizeOf(k.folder)
		if size < room && time.Since(k.used) < cacheLifetime {
			room -= size
			continue
		}
		lock := flock.New(k.folder + ".lock")
		if idle, _ := lock.TryLock(); idle {
			store.RemoveTree(k.folder)
			freed += size - sizeOf(k.folder)
		}
		_ = lock.Close()
	}
	return freed
}

func sizeOf(folder string) (size int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
