package workspace

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"localagent/core/store"
	"localagent/policy"
)

const (
	treeFolder   = "tree"
	manifestFile = "/manifest"
)

// A mirror is a copy of the project that is kept between commands, and brought
// up to date by sizes and times.
type mirror struct {
	manifest
	data *store.Folder
	name string
	// spent are the paths whose copies have been linked elsewhere. A later command
	// that wrote to one would write there too.
	spent []string
}

// A manifest is a cache. Without it every file is copied again.
type manifest struct {
	// Files is nil when the manifest is lost.
	Files  map[string]mirrored
	Unread map[string]bool
}

type mirrored struct {
	// Source is the project's file as it was listed, and Copy the mirror's as it was made.
	Source, Copy stat
	// Copied is unset when there was no room for the file, or no right to read it.
	Copied bool
	// Settled is set when any later write must alter Source.
	Settled bool
	// Credential is set on a copy that is removed when the command ends.
	Credential bool
}

func loadMirror(data *store.Folder, name string) *mirror {
	m := &mirror{data: data, name: name}
	m.load()
	return m
}

func (m *mirror) load() {
	raw, err := m.data.Read(m.name + manifestFile)
	if err != nil || gob.NewDecoder(bytes.NewReader(raw)).Decode(&m.manifest) != nil {
		m.manifest = manifest{}
	} else if m.Files == nil {
		m.Files = map[string]mirrored{}
	}
}

func (m *mirror) root() string { return m.data.Path(m.name + "/" + treeFolder) }

func (m *mirror) path(name string) string { return filepath.Join(m.root(), filepath.FromSlash(name)) }

// update makes the mirror hold what the plan has listed and has room for.
func (m *mirror) update(ctx context.Context, root string, plan *Plan) error {
	if err := os.MkdirAll(m.root(), 0o700); err != nil {
		return err
	}
	// Reading the manifest takes one processor, and the listing whichever are left.
	var reading sync.WaitGroup
	reading.Go(m.load)
	present, err := list(ctx, m.root(), listOptions{own: true, special: true})
	if reading.Wait(); err != nil {
		return err
	}
	before := m.manifest
	m.manifest = manifest{make(map[string]mirrored, len(plan.listing.entries)), plan.listing.unread}
	settledBy := plan.listing.taken.Add(-settleTime).UnixNano()
	var missing []string
	for name, source := range plan.listing.entries {
		file := mirrored{Source: source, Settled: max(source.Modified, source.Changed) < settledBy}
		known := before.Files[name]
		copied, exists := present.entries[name]
		switch {
		case plan.left[name]:
		case exists && source.Mode.IsDir() && known.Copied && copied.Mode == known.Copy.Mode && known.Source.sameTraits(source):
			file.Copy, file.Copied = known.Copy, true
		case exists && known.Copied && known.Settled && known.Source == source && known.Copy == copied:
			file = known
		default:
			missing = append(missing, name)
		}
		m.Files[name] = file
	}
	for name, copied := range present.entries {
		if file := m.Files[name]; !file.Copied && (!copied.Mode.IsDir() || !file.Source.Mode.IsDir()) {
			store.RemoveTree(m.path(name))
		}
	}
	if err := m.copyAll(ctx, root, missing); err != nil {
		return err
	}
	if plan.Kind == Copy {
		m.matchFolders(root)
	}
	if before.Files != nil && maps.Equal(before.Files, m.Files) && maps.Equal(before.Unread, m.Unread) {
		return nil
	}
	return m.save()
}

func (m *mirror) save() error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(m.manifest); err != nil {
		return err
	}
	return m.data.WriteUnsynced(m.name+manifestFile, encoded.Bytes())
}

// matchFolders makes a filled copy's folders as a command would find them in the
// project: the root passes on its group, and a read-only folder is read-only.
func (m *mirror) matchFolders(root string) {
	if source, err := lstat(root); err == nil {
		giveGroup(m.root(), source)
		_ = os.Chmod(m.root(), source.Mode|0o700)
	}
	for name, file := range m.Files {
		if file.Source.Mode.IsDir() && file.Source.Mode&0o200 == 0 {
			file.Copy.Mode &^= 0o200
			m.Files[name] = file
			_ = os.Chmod(m.path(name), file.Copy.Mode)
		}
	}
}

func (m *mirror) copyAll(ctx context.Context, root string, names []string) error {
	// A folder sorts before what it holds, and is made before that is started.
	slices.Sort(names)
	var mu sync.Mutex
	group, copying := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	one := func(name string, file mirrored) error {
		copied, err := m.copyOne(filepath.Join(root, filepath.FromSlash(name)), m.path(name), file.Source)
		mu.Lock()
		defer mu.Unlock()
		if copied != nil {
			file.Copy, file.Copied = *copied, true
			file.Credential = !file.Source.Mode.IsDir() && policy.Credential(name)
			m.Files[name] = file
		}
		return err
	}
	var err error
	for i := 0; i < len(names) && err == nil && copying.Err() == nil; i++ {
		mu.Lock()
		file := m.Files[names[i]]
		mu.Unlock()
		if file.Source.Mode.IsDir() {
			err = one(names[i], file)
		} else {
			group.Go(func() error { return one(names[i], file) })
		}
	}
	return errors.Join(err, group.Wait(), context.Cause(ctx))
}

// copyOne returns nil, and no error, for a file that cannot be read.
func (m *mirror) copyOne(from, to string, source stat) (*stat, error) {
	switch {
	case source.Mode.IsDir():
		if err := os.Mkdir(to, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		giveGroup(to, source)
		if err := os.Chmod(to, source.Mode|0o700); err != nil {
			return nil, err
		}
		made, err := lstat(to)
		return &stat{Mode: made.Mode}, err
	case source.Link != "":
		// The manifest holds all of a link, so one that Windows will not make is not missed.
		_ = os.Symlink(source.Link, to)
		made, _ := lstat(to)
		return &made, nil
	}
	original, err := store.OpenRegular(from)
	if err != nil {
		return nil, nil
	}
	defer original.Close()
	if err := store.CopyFile(original, to, source.Mode, time.Unix(0, source.Modified)); err != nil {
		// Windows lets a locked part of a file be opened, and not read.
		if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "read" {
			return nil, nil
		}
		return nil, err
	}
	giveGroup(to, source)
	made, err := lstat(to)
	return &made, err
}

// tidy removes what must not outlast a command: spent copies, and credentials.
func (m *mirror) tidy() {
	// A command may have put a link where a folder was.
	root, err := os.OpenRoot(m.root())
	if err != nil {
		return
	}
	defer root.Close()
	for _, name := range m.spent {
		_ = root.Remove(filepath.FromSlash(name))
	}
	for name, file := range m.Files {
		if file.Credential {
			_ = root.Remove(filepath.FromSlash(name))
		}
	}
}
