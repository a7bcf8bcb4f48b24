package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"localagent/core/project"
	"localagent/policy"
)

// workers is how many files or folders are read at once.
const workers = 8

// settleTime is longer than the coarsest tick of a file system's clock, FAT's.
// A file that is younger could change again and keep its times.
const settleTime = 3 * time.Second

// stat is what the file system says of a path without its being opened.
type stat struct {
	Mode                           fs.FileMode
	Size, Modified, Changed, Inode int64
	User, Group                    int
	// Link is where a link leads.
	Link string
	// Shared is set when the file has other hard links.
	Shared bool
}

func lstat(file string) (stat, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return stat{}, err
	}
	return statOf(filepath.Dir(file), info), nil
}

func statOf(folder string, info fs.FileInfo) stat {
	s := stat{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
	s.addSystemFields(info)
	if s.Mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		s.Link, _ = os.Readlink(filepath.Join(folder, info.Name()))
	}
	// Go calls both junctions and OneDrive's placeholders irregular. Only a junction leads anywhere.
	if s.Link == "" {
		s.Mode &^= fs.ModeIrregular
	}
	return s
}

func (s stat) sameTraits(other stat) bool { return s.Mode == other.Mode && s.Group == other.Group }

// special reports whether this is a pipe, a socket or a device, none of which holds anything.
func (s stat) special() bool { return !s.Mode.IsDir() && !s.Mode.IsRegular() && s.Link == "" }

// A listing is a tree at one time, by slash paths from its root.
type listing struct {
	taken   time.Time
	entries map[string]stat
	// unread are the folders that could not be listed.
	unread map[string]bool
}

type listOptions struct {
	// withoutGit leaves out the top .git, which the fence mounts itself.
	withoutGit bool
	// own is for a tree in the data folder: a folder that a command closed is opened.
	own bool
	// special keeps pipes, sockets and devices.
	special bool
	// skip, unless nil, leaves out a path and all that is below it.
	skip func(path string, isFolder bool) bool
}

func list(ctx context.Context, root string, options listOptions) (*listing, error) {
	l := &listing{taken: time.Now(), unread: map[string]bool{}}
	var mu sync.Mutex
	var folders [][]listed
	var count int
	var group errgroup.Group
	group.SetLimit(workers)
	var read func(folder string)
	read = func(folder string) {
		found, err := readFolder(root, folder, options)
		mu.Lock()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			l.unread[folder] = true
		}
		folders, count = append(folders, found), count+len(found)
		mu.Unlock()
		for i := range found {
			if !found[i].Mode.IsDir() || ctx.Err() != nil {
				continue
			}
			if !group.TryGo(func() error { read(found[i].path); return nil }) {
				read(found[i].path)
			}
		}
	}
	if options.own {
		_ = os.Chmod(root, 0o700)
	}
	read(".")
	_ = group.Wait()
	l.entries = make(map[string]stat, count)
	for _, found := range folders {
		for _, entry := range found {
			l.entries[entry.path] = entry.stat
		}
	}
	return l, context.Cause(ctx)
}

type listed struct {
	path string
	stat
}

func readFolder(root, folder string, options listOptions) ([]listed, error) {
	at, prefix := root, ""
	if folder != "." {
		at, prefix = root+string(filepath.Separator)+filepath.FromSlash(folder), folder+"/"
	}
	opened, err := os.OpenFile(at, folderFlags, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	// Unlike ReadDir, this looks each name up in the open folder, and not from the root.
	infos, err := opened.Readdir(-1)
	found := make([]listed, 0, len(infos))
	for _, info := range infos {
		name := info.Name()
		if options.withoutGit && folder == "." && name == ".git" || project.IsSpare(name) {
			continue
		}
		if options.skip != nil && options.skip(prefix+name, info.IsDir()) {
			continue
		}
		s := statOf(at, info)
		if options.own && s.Mode.IsDir() && s.Mode&0o700 != 0o700 {
			_ = os.Chmod(filepath.Join(at, name), s.Mode|0o700)
		}
		// The fence holds a missing .git or .localagent with an empty, sticky folder.
		placeholder := s.Mode.IsDir() && s.Mode&fs.ModeSticky != 0 && policy.Protected(name)
		if !placeholder && (options.special || !s.special()) {
			found = append(found, listed{prefix + name, s})
		}
	}
	return found, err
}

func (l *listing) has(path string) bool {
	_, found := l.entries[path]
	return found
}

func (l *listing) size() (files, bytes int64) {
	for _, s := range l.entries {
		if s.Mode.IsRegular() {
			files, bytes = files+1, bytes+s.Size
		}
	}
	return files, bytes
}

// hides reports whether a path lies in a folder that could not be listed.
func hides(unread map[string]bool, name string) bool {
	for folder := range unread {
		if folder == "." || strings.HasPrefix(name, folder+"/") {
			return true
		}
	}
	return false
}
