package changes

import (
	"io/fs"
	"path"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/changes/internal/transaction"
)

// A draft is some files of the project as they would be after edits. It writes nothing.
type draft struct {
	session *core.Session
	permit  core.Permit
	view    *transaction.View
	files   map[string]*file
	order   []*file
	// held are the contents that were read or made, by hash. size is their total.
	held  map[string][]byte
	size  int
	notes []string
	// warnings are for the person to see before deciding.
	warnings []string
	// dirs are the folders to make, remove or give a mode, in order of path.
	dirs []archive.Dir
}

// A file is one path of a draft.
type file struct {
	path string
	// was is on the disk. Either is nil for no file.
	was, now *archive.Version
	// other names what lies at the path instead of a file.
	other string
	// from is where the content was moved from.
	from *file
}

func newDraft(s *core.Session, permit core.Permit, actions []policy.Action) *draft {
	return &draft{session: s, permit: permit, view: transaction.NewView(s.Project, permit, actions), files: map[string]*file{}, held: map[string][]byte{}}
}

// withDirs adds what a command's change does to folders.
func (d *draft) withDirs(dirs []archive.Dir) *draft {
	d.dirs = dirs
	d.view.Expect(dirs)
	return d
}

// look reads a path once. In a very large draft, a content that is backed up as
// known is not held in memory too.
func (d *draft) look(name string, known *archive.Version) (*file, error) {
	if f := d.files[name]; f != nil {
		return f, nil
	}
	found, err := d.view.Current(name)
	if err != nil {
		return nil, err
	}
	if found.Version != nil && !found.Version.IsOpaque() && (d.size < maxChangeBytes || !found.Holds(known)) {
		d.hold(found.Version.Hash, found.Content)
	}
	f := &file{path: name, was: found.Version, now: found.Version, other: found.Other}
	d.files[name], d.order = f, append(d.order, f)
	return f, nil
}

func (d *draft) hold(hash string, content []byte) {
	if _, held := d.held[hash]; !held {
		d.held[hash], d.size = content, d.size+len(content)
	}
}

func (d *draft) content(hash string) ([]byte, error) {
	if content, held := d.held[hash]; held {
		return content, nil
	}
	return archiveOf(d.session).Content(hash)
}

// open returns a file that may be altered, and its content so far.
func (d *draft) open(name string) (f *file, raw []byte, err error) {
	switch f, err = d.look(name, nil); {
	case err != nil:
	case f.other == transaction.TooLarge:
		err = store.TooLarge(name, MaxFile).WithHint("Change it with another program.")
	case f.other != "":
		err = fault.New(fault.Invalid, "%s is %s, and only files can be changed, moved or deleted.", name, f.other).WithHint("Name an ordinary file.")
	case f.was != nil && f.was.ReadOnly():
		err = readOnly(name)
	case d.session.Project.LacksWriteAccess(name):
		err = notYours(name)
	case d.size > maxChangeBytes:
		err = store.TooLarge("This change", maxChangeBytes)
	case f.now != nil:
		raw, err = d.content(f.now.Hash)
	}
	return f, raw, err
}

func readOnly(name string) error {
	return fault.New(fault.Failed, "%s is read-only, so it was left alone.", name).WithHint("If it is meant to change, make it writable first.")
}

func notYours(name string) error {
	return fault.New(fault.Failed, "%s belongs to another user and you may not write to it, so it was left alone.", name).
		WithHint("If it is meant to change, have its owner give you the right first.")
}

// existing returns a file that is to be moved or deleted.
func (d *draft) existing(action policy.Action) (*file, error) {
	if err := d.refuseLink(action); err != nil {
		return nil, err
	}
	f, _, err := d.open(action.Target)
	if err == nil && f.now == nil {
		err = fault.New(fault.NotFound, "%s does not exist.", f.path).WithHint("Check the path.")
	}
	return f, err
}

// refuseLink keeps a link from being mistaken for the file that it leads to.
func (d *draft) refuseLink(action policy.Action) error {
	if action.Via == "" {
		return nil
	}
	p := d.session.Project
	info, err := p.Stat(d.permit, path.Join(p.Action(policy.Read, path.Dir(action.Via)).Target, path.Base(action.Via)))
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fault.New(fault.Invalid, "%s is a link to %s, and only files can be moved or deleted.", action.Via, action.Target).
			WithHint("Name the file itself, or remove the link by hand.")
	}
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

// write gives a file new content, and leaves its traits.
func (d *draft) write(f *file, content []byte) error {
	if len(content) > MaxFile {
		return store.TooLarge("The new "+f.path, MaxFile)
	}
	next := &archive.Version{Hash: archive.Hash(content)}
	if f.now != nil {
		next.Traits = f.now.Traits
	} else if f.was != nil {
		next.Traits = f.was.Traits
	}
	d.hold(next.Hash, content)
	f.now = next
	return nil
}

// forgetSuperseded lets go of the contents between edits, once they weigh much.
func (d *draft) forgetSuperseded() {
	if d.size <= maxChangeBytes {
		return
	}
	held := d.held
	d.held, d.size = map[string][]byte{}, 0
	for _, f := range d.order {
		for _, version := range []*archive.Version{f.was, f.now} {
			if version != nil {
				d.hold(version.Hash, held[version.Hash])
			}
		}
	}
}

// altered lists what the draft does, with a deletion and a creation that belong
// together as one move.
func (d *draft) altered() (files []archive.File) {
	isMove := func(f *file) bool {
		return f.from != nil && f.was == nil && f.now != nil && f.from.was != nil && f.from.now == nil
	}
	movedAway := map[*file]*file{}
	for _, f := range d.order {
		if isMove(f) {
			movedAway[f.from] = f
		}
	}
	for _, f := range d.order {
		switch {
		case movedAway[f] != nil || f.was.Same(f.now):
		case movedAway[f.from] == f:
			files = append(files, archive.File{Path: archive.Name(f.path), From: archive.Name(f.from.path), Before: f.from.was, After: f.now})
		default:
			files = append(files, archive.File{Path: archive.Name(f.path), Before: f.was, After: f.now})
		}
	}
	return files
}

// plan works out the transaction that would make the draft real.
func (d *draft) plan() (*transaction.Journal, error) {
	var steps []transaction.Step
	for _, f := range d.order {
		if !f.was.Same(f.now) || f.now == nil && d.permit.Covers(policy.Delete, f.path) && d.permit.Covers(policy.Read, f.path) {
			steps = append(steps, transaction.Step{Path: archive.Name(f.path), Before: f.was, After: f.now})
		}
	}
	journal, err := transaction.Plan(d.session.Project, d.permit, steps)
	if err != nil {
		return nil, err
	}
	journal.Dirs = d.dirs
	return journal, journal.Divert(d.session.Project, d.permit, d.content)
}
