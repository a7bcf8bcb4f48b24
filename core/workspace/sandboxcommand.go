package workspace

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/policy"
)

// BeforeCommand gets ready to tell a command's writes from the person's.
// The result of a check holds for the project as it is at this moment.
func (s *Sandbox) BeforeCommand(ctx context.Context, mountpoints []string, isCheck bool) (err error) {
	began := time.Now()
	if s.Kind == Copy {
		_, err = s.trackEdited(ctx)
	} else {
		err = s.catchUp(ctx, isCheck)
	}
	if err != nil {
		return err
	}
	s.CommandBegan = began
	s.Mountpoints = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Mountpoints, mountpoints))))
	return s.Save()
}

// catchUp has an overlay show the person's edits to every file that the sandbox has not changed.
func (s *Sandbox) catchUp(ctx context.Context, isCheck bool) (err error) {
	if isCheck {
		earlier := s.Follows
		s.Follows, err = Snap(ctx, s.fork.project)
		if s.Follows.Digest != earlier.Digest {
			effects.Outdate(s.Commands)
		}
	}
	if err != nil {
		return err
	}
	// A file that was rewritten as it was lies in the upper layer, where it covers the project's.
	original := newTree(s.fork.project.Root)
	for _, name := range s.ledger.names() {
		t, base, theirs := s.ledger.get(name), s.ledger.base(name), original.file(name)
		onlyInEditor := t.Unsaved && base != nil && (theirs == nil || !theirs.Modified.After(base.Modified))
		if onlyInEditor || looksSame(base, theirs) || s.withheld(name) || t.Digest != digestOf(base) || t.Digest == digestOf(theirs) {
			continue
		}
		if _, err := s.takeFromProject(name, theirs); err != nil {
			return err
		}
		effects.Outdate(s.Commands)
	}
	return nil
}

// looksSame compares two entries without reading them.
func looksSame(a, b *Entry) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Mode == b.Mode && a.Size == b.Size && a.Modified.Equal(b.Modified) && a.Link == b.Link
}

// takeFromProject gives the sandbox the person's file, unless the sandbox's own work stands in its way.
func (s *Sandbox) takeFromProject(name string, theirs *Entry) (taken bool, err error) {
	files := newTree(s.Project.Dir())
	blocked := files.isFolder(name)
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		blocked = blocked || files.file(folder) != nil
	}
	if blocked {
		return false, nil
	}
	if err := s.ledger.put(name, theirs); err != nil {
		return false, unwritable(name, err)
	}
	return true, s.ledger.rebase(name, theirs)
}

// Written is a file that a command changed.
type Written struct {
	Path string
	// Existed and Exists say whether there was a file before the command, and after it.
	Existed, Exists bool
}

// AfterCommand adds what commands have written to the ledger, and returns what
// is new since the last call. Every process of the command must have ended.
func (s *Sandbox) AfterCommand(ctx context.Context) (written []Written, err error) {
	if s.CommandBegan.IsZero() {
		return nil, nil
	}
	if s.Kind == Overlay {
		s.fork.Began, err = s.CommandBegan, s.show()
	}
	if err != nil {
		return nil, err
	}
	for _, name := range s.Lent {
		if err := s.ledger.put(name, nil); err != nil {
			return nil, unwritable(name, err)
		}
	}
	s.fork.Job.Mountpoints, s.Lent = s.Mountpoints, nil
	compared := &comparison{Workspace: s.fork, sandbox: s.Project}
	changes, err := compared.read(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.trackWritten(changes); err != nil {
		return nil, unwritable("a file's earlier version", err)
	}
	s.Replaced = compared.replaced
	files := newTree(s.Project.Dir())
	for _, name := range s.ledger.names() {
		if changed, existed := s.ledger.look(files, name); changed {
			written = append(written, Written{name, existed, files.file(name) != nil})
		}
	}
	if written != nil {
		effects.Outdate(s.Commands)
	}
	return written, s.Save()
}

func (s *Sandbox) trackWritten(changes []Change) error {
	ignored, original := map[string]bool{}, newTree(s.fork.project.Root)
	ignores := s.Project.Ignorer()
	for _, change := range changes {
		name := change.Path
		switch t := s.ledger.get(name); {
		case change.IsFolder():
		case t != nil && t.Base == nil && !t.Named && change.After != nil && change.Class != Source:
			// It has come to be ignored since a command made it.
			ignored[ignoredRoot(change, ignores)] = true
		case t != nil:
		case s.withheld(name) && original.look(name) != nil:
			// What a command makes in the place of a withheld file must never replace that file.
			if err := s.ledger.put(name, nil); err != nil {
				return err
			}
		case change.Class != Source:
			ignored[ignoredRoot(change, ignores)] = true
		default:
			if err := s.trackSource(change, original.file(name)); err != nil {
				return err
			}
		}
	}
	s.Ignored = slices.Sorted(maps.Keys(ignored))
	return nil
}

// trackSource adds to the ledger a file that differs from the project's for the first time.
func (s *Sandbox) trackSource(change Change, theirs *Entry) error {
	holds := func(folder string) bool { return strings.HasPrefix(change.Path, folder+"/") }
	// What the person adds to a folder that an earlier command removed only looks deleted.
	hidden := change.After == nil && slices.ContainsFunc(s.Replaced, holds)
	if hidden {
		s.Follows.Digest = "" // no check has seen it
		if taken, err := s.takeFromProject(change.Path, theirs); taken || err != nil {
			return err
		}
	}
	if err := s.ledger.rebase(change.Path, theirs); err != nil {
		return err
	}
	s.ledger.get(change.Path).Unknown = hidden || s.savedMeanwhile(change)
	return nil
}

// ignoredRoot names the topmost ignored folder above a file, with a slash, or else the file.
func ignoredRoot(change Change, ignores func(string, bool) bool) string {
	root := change.Path
	if change.Root != "" && change.Root != change.Path {
		return change.Root + "/"
	}
	for folder := path.Dir(change.Path); ignores(folder, true); folder = path.Dir(folder) {
		root = folder + "/"
	}
	return root
}

// savedMeanwhile reports whether the project's file may no longer be the one that the command changed.
func (s *Sandbox) savedMeanwhile(change Change) bool {
	if s.Kind == Overlay {
		return change.Contested || s.fork.Edited(change.Path)
	}
	now, err := lstat(s.fork.inProject(change.Path))
	copied, listed := s.fork.mirror.Files[change.Path]
	existed, exists := listed && !copied.Source.Mode.IsDir(), err == nil && !now.Mode.IsDir()
	return existed != exists || exists && now != copied.Source
}

// trackEdited keeps a copy's version of each file that the person has changed since it was made.
func (s *Sandbox) trackEdited(ctx context.Context) (Snapshot, error) {
	sources, err := listSources(ctx, s.fork.project)
	if err != nil {
		return Snapshot{}, err
	}
	var edited []string
	copied, ignores := s.fork.mirror.Files, s.fork.project.Ignorer()
	for name, now := range sources.entries {
		if !now.Mode.IsDir() && now != copied[name].Source {
			edited = append(edited, name)
		}
	}
	for name, file := range copied {
		if !file.Source.Mode.IsDir() && !sources.has(name) && !hides(sources.unread, name) && !ignores(name, false) {
			edited = append(edited, name)
		}
	}
	files := newTree(s.Project.Dir())
	for _, name := range edited {
		if s.withheld(name) || policy.Protected(name) {
			continue
		}
		if err := s.ledger.track(files, name); err != nil {
			return Snapshot{}, unwritable(name, err)
		}
	}
	return sources.snapshot(), nil
}

// Lend puts withheld files into a copy, for one command that asks for them. AfterCommand takes them out.
func (s *Sandbox) Lend(asked func(name string) bool) error {
	if s.Kind != Copy {
		return nil
	}
	original := newTree(s.fork.project.Root)
	for name, file := range s.fork.mirror.Files {
		if !file.Copied && asked(name) && original.file(name) != nil {
			s.Lent = append(s.Lent, name)
		}
	}
	if s.Lent == nil {
		return nil
	}
	// The list is stored first, so that the files are taken out also after a crash.
	if err := s.Save(); err != nil {
		return err
	}
	for _, name := range s.Lent {
		if err := s.ledger.put(name, original.file(name)); err != nil {
			return unwritable(name, err)
		}
	}
	return nil
}

// ErrFull ends a command that has filled the sandbox.
var ErrFull = fault.New(fault.TooLarge, "The sandbox holds more than its limit of %d GiB.", MaxSandboxBytes>>30).
	WithHint("Delete large files from it, or do this task outside a sandbox.")

// Watch returns a context that ends with ErrFull when the sandbox grows past its
// limit. done ends the watch, and reports whether it is past the limit now.
func (s *Sandbox) Watch(ctx context.Context) (_ context.Context, done func() (full bool)) {
	ctx, cancel := context.WithCancelCause(ctx)
	ended, release := make(chan struct{}), s.reserveSpace()
	go func() {
		defer close(ended)
		// Measuring takes at most a tenth of one processor.
		for pause := 2 * time.Second; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			began := time.Now()
			if s.measure(ctx) > MaxSandboxBytes {
				cancel(ErrFull)
			}
			pause = max(pause, 10*time.Since(began))
		}
	}()
	return ctx, func() bool {
		cancel(nil)
		<-ended
		release()
		size := s.measure(context.WithoutCancel(ctx))
		s.noteSize(size)
		return size > MaxSandboxBytes
	}
}

// reservedBytes is enough for the records of a few steps.
const reservedBytes = 2 << 20

// reserveSpace holds some of the disk until release. After a command that fills
// the disk, the run can then still keep its records and delete what was written.
func (s *Sandbox) reserveSpace() (release func()) {
	file := s.fork.path("reserve")
	release = func() { _ = os.Remove(file) }
	if err := os.WriteFile(file, make([]byte, reservedBytes), 0o600); err != nil {
		release() // the command needs what little is left
	}
	return release
}

func (s *Sandbox) measure(ctx context.Context) int64 {
	all, _ := list(ctx, s.fork.path(""), listOptions{})
	_, bytes := all.size()
	return bytes
}

func (s *Sandbox) noteSize(bytes int64) {
	_ = os.WriteFile(s.data.Path(s.fork.name+sizeFile), strconv.AppendInt(nil, bytes, 10), 0o600)
}
