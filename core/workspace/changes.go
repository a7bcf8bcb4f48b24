package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/project"
	"localagent/core/store"
)

// Change is what became of one file, link or folder. Where a folder took a
// file's place, or the reverse, the path has two: a removal and a creation.
type Change struct {
	Path string
	// Before is nil for a creation, and After for a removal. With a fork, Before
	// is what the project holds now.
	Before, After *Entry
	Class         Class
	// Root is the generated folder that the path lies in, or is.
	Root string
	// Contested is set when someone else changed the project's file while the
	// command ran in a fork.
	Contested bool
	// Touched is set when only the time of modification differs.
	Touched bool
}

// Entry is a file, a link or a folder at one time.
type Entry struct {
	project.Traits
	Type     fs.FileMode
	Size     int64
	Modified time.Time
	// Link is where a link leads.
	Link string
	// File is where the content can be read. It is empty when no copy was kept.
	File string
	// Shared is set when File has other hard links, through which it may change.
	Shared bool
}

// IsFolder reports whether the change is to a folder itself.
func (c Change) IsFolder() bool { return cmp.Or(c.Before, c.After).Type.IsDir() }

// Credential reports whether the path names a credential file of the project's own.
func (c Change) Credential() bool { return isCredential(c.Path, c.Class) }

func (s stat) entry(file string) *Entry {
	return &Entry{s.traits(), s.Mode.Type(), s.Size, time.Unix(0, s.Modified), s.Link, file, s.Shared}
}

// Changes says what has happened since Open, in order of path. Every process of
// the command must have ended. The permit must be a command's.
func (w *Workspace) Changes(ctx context.Context, pm permit.Permit) ([]Change, error) {
	if err := pm.Require(w.Job.Action.Kind, w.Job.Action.Target); err != nil {
		return nil, err
	}
	if w.mirror != nil && w.mirror.Files == nil {
		return nil, fault.New(fault.Damaged, "The list of the files from before it is damaged.").WithHint("Check the disk.")
	}
	return (&comparison{Workspace: w}).read(ctx)
}

func (c *comparison) read(ctx context.Context) (_ []Change, err error) {
	switch c.Kind {
	case Overlay:
		err = c.readUpperLayer(ctx)
	case Copy:
		err = c.readCopy(ctx)
	default:
		err = c.readProject(ctx)
	}
	slices.SortStableFunc(c.changes, byPath)
	return c.changes, err
}

func byPath(a, b Change) int { return strings.Compare(a.Path, b.Path) }

// A comparison gathers a workspace's changes.
type comparison struct {
	*Workspace
	classifier *classifier
	changes    []Change
	// sandbox is the view of a sandbox, whose own ignore rules then count. A file that
	// it rewrote as it was is listed too, since that no longer follows the project.
	sandbox *project.Project
	// replaced are the topmost folders in which nothing of the project shows through an overlay.
	replaced []string
}

func (w *Workspace) inProject(name string) string {
	return filepath.Join(w.project.Root, filepath.FromSlash(name))
}

// readProject compares the project with the mirror.
func (c *comparison) readProject(ctx context.Context) error {
	now, err := list(ctx, c.project.Root, listOptions{})
	if err != nil {
		return err
	}
	m := c.mirror
	c.classifier = newClassifier(c.project, m.lists, now.has)
	for name, after := range now.entries {
		file, existed := m.Files[name]
		switch {
		case existed && (after != file.Source || !file.Settled):
			c.add(name, m.entry(name), after.entry(c.inProject(name)), false)
		case !existed && !hides(m.Unread, name):
			c.add(name, nil, after.entry(c.inProject(name)), false)
		}
	}
	for name := range m.Files {
		if !now.has(name) && !hides(now.unread, name) {
			c.add(name, m.entry(name), nil, false)
		}
	}
	return nil
}

func (m *mirror) lists(name string) bool {
	_, found := m.Files[name]
	return found
}

// entry is a file as the project had it, with its copy if that is intact.
func (m *mirror) entry(name string) *Entry {
	file := m.Files[name]
	before := file.Source.entry("")
	if before.Shared = false; !file.Source.Mode.IsRegular() {
		return before
	}
	if now, err := lstat(m.path(name)); err == nil && file.Copied && now.Size == file.Copy.Size && now.Modified == file.Copy.Modified {
		before.File, before.Size = m.path(name), now.Size
	}
	return before
}

// add notes a difference, unless a closer look finds none.
func (c *comparison) add(name string, before, after *Entry, contested bool) {
	if before != nil && after != nil && before.Type.IsDir() != after.Type.IsDir() {
		c.add(name, before, nil, contested)
		c.add(name, nil, after, contested)
		return
	}
	mounted := func(point string) bool { return name == point || strings.HasPrefix(name, point+"/") }
	if before == nil && after == nil || slices.ContainsFunc(c.Job.Mountpoints, mounted) {
		return
	}
	change := Change{Path: name, Before: before, After: after, Contested: contested}
	if before != nil && after != nil && change.IsFolder() && before.Mode == after.Mode {
		return
	}
	change.Class, change.Root = c.classifier.classify(name, change.IsFolder())
	if change.Class == Ignored && isProgram(before) && isProgram(after) {
		change.Class, change.Root = Output, name
	}
	if c.sandbox == nil && before != nil && after != nil && !change.IsFolder() && change.same() {
		if contested || !c.Forked() || after.Link != "" || before.Modified.Equal(after.Modified) {
			return
		}
		change.Touched = true
	}
	c.changes = append(c.changes, change)
}

// largestOutputCompared keeps a rebuild from being read twice more.
const largestOutputCompared = 64 << 10

func (c Change) same() bool {
	before, after := c.Before, c.After
	switch {
	case before.Link != "" || after.Link != "":
		return before.Link == after.Link
	case before.Mode != after.Mode || before.Size != after.Size:
		return false
	case before.File == "", c.Class.Generated() && !c.Credential() && before.Size > largestOutputCompared:
		return before.Modified.Equal(after.Modified)
	}
	same, err := sameBytes(before.File, after.File)
	return same || err != nil && before.Modified.Equal(after.Modified)
}

func sameBytes(first, second string) (bool, error) {
	a, err := store.OpenRegular(first)
	if err != nil {
		return false, err
	}
	defer a.Close()
	b, err := store.OpenRegular(second)
	if err != nil {
		return false, err
	}
	defer b.Close()
	var left, right [16 << 10]byte
	for {
		n, errA := io.ReadFull(a, left[:])
		m, errB := io.ReadFull(b, right[:])
		for _, err := range []error{errA, errB} {
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				return false, err
			}
		}
		if equal := bytes.Equal(left[:n], right[:m]); !equal || errA != nil {
			return equal, nil
		}
	}
}
