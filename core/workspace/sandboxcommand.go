package workspace

import (
	"context"
	"os"
	"path"
	"slices"
	"strconv"
	"time"

	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/policy"
)

// BeforeCommand gets ready to tell a command's writes from the person's.
// The result of a check holds for the project as it is at this moment.
func (s *Sandbox) BeforeCommand(ctx context.Context, mountpoints []string, isCheck bool) (err error) {
	began := time.Now()
	switch {
	case s.Kind == Copy:
		_, err = s.trackEdited(ctx)
	case isCheck:
		// The person's edits show through an overlay.
		earlier := s.Follows
		s.Follows, err = Snap(ctx, s.fork.project)
		if s.Follows.Digest != earlier.Digest {
			effects.Outdate(s.Commands)
		}
	}
	if err != nil {
		return err
	}
	s.CommandBegan = began
	s.Mountpoints = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Mountpoints, mountpoints))))
	return s.Save()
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
	s.fork.Job.Mountpoints = s.Mountpoints
	changes, err := (&comparison{Workspace: s.fork, sandbox: s.Project}).read(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.trackWritten(changes); err != nil {
		return nil, unwritable("a file's earlier version", err)
	}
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
		switch {
		case change.IsFolder(), s.ledger.get(name) != nil:
		case s.withheld(name) && original.look(name) != nil:
			// In a copy, whatever stands at such a name was lent to the command, or made by it.
			if err := s.ledger.put(name, nil); err != nil {
				return err
			}
		case change.Class != Source:
			ignored[ignoredRoot(change, ignores)] = true
		default:
			if err := s.ledger.rebase(name, original.file(name)); err != nil {
				return err
			}
			s.ledger.get(name).Unknown = s.savedMeanwhile(change)
		}
	}
	s.Ignored = s.Ignored[:0]
	for name := range ignored {
		s.Ignored = append(s.Ignored, name)
	}
	slices.Sort(s.Ignored)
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
	now, err := lstat(s.fork.inProject(change.Path))
	if s.Kind == Copy {
		copied, existed := s.fork.mirror.Files[change.Path]
		existed, exists := existed && !copied.Source.Mode.IsDir(), err == nil && !now.Mode.IsDir()
		return existed != exists || exists && now != copied.Source
	}
	// A folder that a command replaced hides whatever the person adds to it later.
	hidden := change.After == nil && err == nil && now.Changed > s.Opened.UnixNano()
	return change.Contested || hidden || s.fork.Edited(change.Path)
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
		if file.Copied || !asked(name) || original.file(name) == nil {
			continue
		}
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
	ended := make(chan struct{})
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
		size := s.measure(context.WithoutCancel(ctx))
		s.noteSize(size)
		return size > MaxSandboxBytes
	}
}

func (s *Sandbox) measure(ctx context.Context) int64 {
	all, _ := list(ctx, s.fork.path(""), listOptions{})
	_, bytes := all.size()
	return bytes
}

func (s *Sandbox) noteSize(bytes int64) {
	_ = os.WriteFile(s.data.Path(s.fork.name+sizeFile), strconv.AppendInt(nil, bytes, 10), 0o600)
}
