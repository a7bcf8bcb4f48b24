package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/store"
)

// Edit is one file's part of an edit in a sandbox.
type Edit struct {
	Path    string
	Content []byte
	Mode    fs.FileMode
	Remove  bool
}

// Apply makes edits in the sandbox, in their order.
func (s *Sandbox) Apply(edits []Edit) error {
	files := newTree(s.Project.Dir())
	for _, edit := range edits {
		if err := s.ledger.track(files, edit.Path); err != nil {
			return unwritable(edit.Path, err)
		}
		s.ledger.get(edit.Path).Named = true
	}
	effects.Outdate(s.Commands)
	// The bases are stored first, so that a crash loses track of no edit.
	if err := s.Save(); err != nil {
		return err
	}
	for _, edit := range edits {
		var err error
		if edit.Remove {
			err = s.ledger.put(edit.Path, nil)
		} else {
			err = s.ledger.putContent(edit.Path, edit.Content, edit.Mode)
		}
		if err != nil {
			return unwritable(edit.Path, err)
		}
		s.ledger.look(newTree(s.Project.Dir()), edit.Path)
	}
	return nil
}

func unwritable(name string, err error) error {
	return fault.New(fault.Failed, "Cannot write %s in the sandbox: %w.", name, err).WithHint("Check the free space of the data folder's disk.")
}

// Revert gives a file of the sandbox its base again.
func (s *Sandbox) Revert(name string) error {
	err := s.ledger.put(name, s.ledger.base(name))
	s.ledger.look(newTree(s.Project.Dir()), name)
	return err
}

// Changes is the sandbox's work, in order of path. Before is each file's base.
// Contested is set where that base is not known.
func (s *Sandbox) Changes() (changes []Change) {
	files, original := newTree(s.Project.Dir()), newTree(s.fork.project.Root)
	sorter := newClassifier(s.Project, func(name string) bool { return original.look(name) != nil },
		func(name string) bool { return files.look(name) != nil })
	sorter.newPackages = true
	emptied := map[string]bool{}
	for _, name := range s.ledger.names() {
		t := s.ledger.get(name)
		change := Change{Path: name, Before: s.ledger.base(name), After: files.file(name), Contested: t.Unknown}
		if change.After != nil {
			// No diff shows these bits, so a sandbox cannot add them.
			added := fs.ModeSetuid | fs.ModeSetgid
			if change.Before != nil {
				added &^= change.Before.Mode
			}
			change.After.Mode &^= added
		}
		if digestOf(change.Before) == digestOf(change.After) {
			continue
		}
		// What a command made may have come to be ignored since.
		if class, _ := sorter.classify(name, false); class != Source && !t.Named && change.Before == nil {
			continue
		}
		for _, side := range []*Entry{change.Before, change.After} {
			if side != nil {
				side.Shared = true // the sandbox may go on, so nothing is linked out of it
			}
		}
		changes = append(changes, change)
		for folder := path.Dir(name); change.After == nil && !files.isFolder(folder) && !emptied[folder]; folder = path.Dir(folder) {
			emptied[folder] = true
			if original.isFolder(folder) {
				changes = append(changes, Change{Path: folder, Before: original.entry(folder)})
			}
		}
	}
	slices.SortStableFunc(changes, byPath)
	return changes
}

// Update says how a sandbox takes in what has become of the project.
type Update struct {
	// Unsaved holds the editor's buffers, which stand for their files.
	Unsaved map[string][]byte
	// Settled holds the files that the person has since applied or dropped. They become the project's again.
	Settled map[string]bool
	// Merge makes the edits from base to ours in theirs, if that is clean.
	Merge func(base, theirs, ours []byte) ([]byte, bool)
}

// Clash is a file whose edits in the sandbox gave way to the person's.
type Clash struct {
	Path       string
	Base, Ours []byte
	// Contested is set when Base is the person's version, so that the sandbox's own edits are not known.
	Contested bool
}

// maxMerged is the size of the largest file that is merged.
const maxMerged = 16 << 20

// Follow brings the person's edits into the sandbox. It returns the files that it changed there.
func (s *Sandbox) Follow(ctx context.Context, update Update, isNew bool) (updated []string, clashes []Clash, err error) {
	if s.Kind == Copy && !isNew {
		s.Follows, err = s.trackEdited(ctx)
	}
	files, original := newTree(s.Project.Dir()), newTree(s.fork.project.Root)
	for name := range update.Unsaved {
		if err == nil && !s.withheld(name) {
			err = s.ledger.track(files, name)
		}
	}
	for _, name := range s.ledger.names() {
		if err != nil {
			break
		}
		theirs := original.file(name)
		content, unsaved := update.Unsaved[name]
		if unsaved {
			theirs, err = s.asEntry(content, theirs)
		}
		if err != nil || s.withheld(name) {
			continue
		}
		var clash *Clash
		ours := digestOf(files.file(name))
		clash, err = s.follow(name, files.file(name), theirs, update)
		if clash != nil {
			clashes = append(clashes, *clash)
		}
		if now := newTree(s.Project.Dir()); digestOf(now.file(name)) != ours {
			updated = append(updated, name)
			effects.Outdate(s.Commands)
		}
		s.ledger.look(newTree(s.Project.Dir()), name)
		s.ledger.get(name).Unsaved = unsaved
	}
	if err != nil {
		return nil, nil, fault.New(fault.Failed, "The sandbox could not be brought up to date: %w.", err).
			WithHint("Check the free space of the data folder's disk.")
	}
	return updated, clashes, s.Save()
}

func (s *Sandbox) follow(name string, ours, theirs *Entry, update Update) (clash *Clash, err error) {
	base, unknown := s.ledger.base(name), s.ledger.get(name).Unknown
	baseDigest, ourDigest, theirDigest := digestOf(base), digestOf(ours), digestOf(theirs)
	switch {
	case ourDigest == baseDigest && theirDigest == baseDigest:
		return nil, nil
	case ourDigest == theirDigest:
		return nil, s.ledger.rebase(name, theirs)
	case update.Settled[name], ourDigest == baseDigest:
	case theirDigest == baseDigest && !unknown:
		return nil, nil
	default:
		clash = &Clash{Path: name, Base: base.Content(), Ours: ours.Content(), Contested: unknown}
		theirContent := theirs.Content()
		if unknown || clash.Base == nil || clash.Ours == nil || theirContent == nil {
			break
		}
		if merged, clean := update.Merge(clash.Base, theirContent, clash.Ours); clean {
			if err := s.ledger.putContent(name, merged, ours.Mode); err != nil {
				return nil, err
			}
			return nil, s.ledger.rebase(name, theirs)
		}
	}
	if err := s.ledger.put(name, theirs); err != nil {
		return nil, err
	}
	return clash, s.ledger.rebase(name, theirs)
}

// Content is nil for anything but a file that can be merged.
func (e *Entry) Content() []byte {
	if e == nil || e.Link != "" {
		return nil
	}
	content, err := store.ReadLimited(e.File, maxMerged)
	if err != nil {
		return nil
	}
	return append([]byte{}, content...)
}

// asEntry is a buffer as the file that saving it would make. It is valid until the next call.
func (s *Sandbox) asEntry(content []byte, saved *Entry) (*Entry, error) {
	file := s.fork.path("buffer")
	_ = os.Remove(file)
	if err := os.WriteFile(file, content, 0o666); err != nil {
		return nil, err
	}
	made, err := lstat(file)
	entry := made.entry(file)
	if saved != nil && saved.Link == "" {
		entry.Traits = saved.Traits
	}
	entry.Modified = time.Now()
	return entry, err
}
