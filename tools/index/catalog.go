package index

import (
	"context"
	"io/fs"
	"time"

	"localagent/core/mask"
	"localagent/core/outline"
	"localagent/core/project"
)

const (
	// timeResolution is the coarsest resolution of file times. Two changes within it may leave the same time.
	timeResolution = 2 * time.Second
	// worthStoring is how many bytes must have been read anew for the table to be stored, where opening a
	// file counts as openCost. So a small project stores nothing, and a small edit rewrites nothing.
	worthStoring = 128 << 10
	openCost     = 1 << 10
)

// stamp tells whether a file may have changed. Its times are in nanoseconds.
type stamp struct{ size, modified, changed int64 }

// file is what the first stage knows of one file.
type file struct {
	path string
	stamp
	terms termCounts
	// name has the packed terms of its name without the ending.
	name   []byte
	length int
	// storable is set if the terms are those of the saved file, and a change to it would change its stamp.
	storable bool
}

// catalog is every file that a search may read, in the order of a walk.
type catalog struct {
	files []file
	// withheld counts what the policy or the file system hid, and tooLarge the files past maxFileSize.
	withheld, tooLarge int
	// cut is set if the project is past its limits.
	cut bool
}

// catalog lists the project, and takes each file's terms from the store or else from the file.
func (r *reader) catalog(ctx context.Context) (*catalog, error) {
	// The pipeline leaves this out for a person, but what is stored must hold no secret whoever asks.
	r.session.Mask.Refresh(mask.Everywhere)
	version := r.session.Project.SecretsVersion()
	loaded := make(chan table, 1)
	go func() { loaded <- loadTable(r.session, version) }()
	c, err := r.list(ctx)
	stored := <-loaded
	if err != nil {
		return nil, err
	}
	var stale []*file
	afresh := len(stored.files) == 0
	for i := range c.files {
		f := &c.files[i]
		old, known := stored.files[f.path]
		delete(stored.files, f.path)
		switch {
		case isMedia(f.path):
		case f.size > maxFileSize:
			c.tooLarge++
		case known && old.stamp == f.stamp && f.storable:
			f.terms, f.name, f.length = old.terms, old.name, old.length
		default:
			stale = append(stale, f)
		}
	}
	failed := make([]bool, len(stale))
	err = r.inParallel(ctx, len(stale), 16, func(i int, v *vocabulary) { failed[i] = r.analyse(stale[i], v) != nil })
	if err != nil {
		return nil, err
	}
	work := int64(0)
	for i, f := range stale {
		if failed[i] {
			f.storable = false
			c.withheld++
		} else if f.storable {
			work += f.size + openCost
		}
	}
	// Masking may itself have recorded secrets, and none of those is in what it masked.
	if afresh {
		version = r.session.Project.SecretsVersion()
	}
	// What is left of the table is of files that are gone, or may no longer be read.
	if work >= worthStoring || len(stored.files) > 0 || stored.outdated {
		saveTable(r.session, version, c.files)
	}
	return c, nil
}

func (r *reader) analyse(f *file, v *vocabulary) error {
	text, err := r.text(f.path)
	var names []string
	for _, d := range outline.Of(f.path, text).Definitions {
		if d.Kind != outline.Section {
			names = append(names, d.Name)
		}
	}
	f.terms, f.length = v.tally(text, names)
	f.name = v.packed(stemOf(f.path))
	return err
}

// walk visits the ordinary files below a folder, but for those of installed packages.
func (r *reader) walk(ctx context.Context, folder string, visit func(string, fs.DirEntry) error) (withheld int, err error) {
	return r.session.Project.Walk(ctx, r.permit, folder, func(target string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && project.PackageFolder(entry.Name()):
			return fs.SkipDir
		// OneDrive's placeholder files are irregular.
		case entry.Type()&^fs.ModeIrregular != 0:
			return nil
		}
		return visit(target, entry)
	})
}

// list gives every file with its stamp.
func (r *reader) list(ctx context.Context) (c *catalog, err error) {
	c = &catalog{}
	var entries []fs.DirEntry
	c.withheld, err = r.walk(ctx, ".", func(target string, entry fs.DirEntry) error {
		if len(entries) == maxFiles {
			c.cut = true
			return fs.SkipAll
		}
		c.files, entries = append(c.files, file{path: target}), append(entries, entry)
		return nil
	})
	if err != nil {
		return nil, err
	}
	now := time.Now().UnixNano()
	settled := func(at int64) bool { return time.Duration(now-at).Abs() > timeResolution }
	err = r.inParallel(ctx, len(entries), 256, func(i int, _ *vocabulary) {
		if info, err := entries[i].Info(); err == nil {
			f := &c.files[i]
			f.stamp = stamp{info.Size(), info.ModTime().UnixNano(), changeTime(info)}
			f.storable = settled(f.modified) && settled(f.changed) && f.size <= maxFileSize && !r.session.Project.Buffers().Has(f.path)
		}
	})
	total := int64(0)
	for i, f := range c.files {
		if f.size <= maxFileSize && !isMedia(f.path) {
			total += f.size
		}
		if total > maxProjectSize {
			c.files, c.cut = c.files[:i], true
			break
		}
	}
	return c, err
}
