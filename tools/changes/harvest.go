package changes

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/core/workspace"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/changes/internal/transaction"
)

// maxDiffedFiles is how many files of a command's change are read, to be shown and
// merged. Any more, or any past maxChangeBytes, are kept as opaque.
const maxDiffedFiles = 10_000

// A harvest turns what happened in a workspace into stored changes.
type harvest struct {
	session *core.Session
	// workspace is a command's. It is nil for a sandbox's work, which has a review instead.
	workspace *workspace.Workspace
	review    *effects.Review
	// permit covers the whole project. reads says what the policy lets anyone see.
	permit, reads core.Permit
	// late is set when the command's own process died, perhaps days ago.
	late bool

	contents map[string][]byte
	size     int

	writes effects.Writes
	// guarded is the pending change that a person should be asked about.
	guarded string
}

// An item is one of a workspace's changes with its form in a record.
type item struct {
	workspace.Change
	file archive.File
}

func newHarvest(s *core.Session, pm core.Permit, w *workspace.Workspace) *harvest {
	return &harvest{
		session: s, workspace: w, permit: core.OverProject(pm, w.Job.Action), reads: pm,
		contents: map[string][]byte{}, writes: effects.Writes{Workspace: string(w.Kind)},
	}
}

// take holds the lock from before it looks, so that no change is half written meanwhile.
func (h *harvest) take(ctx context.Context) error {
	_, err := locked(ctx, h.session, func() (any, error) {
		changes, err := h.workspace.Changes(ctx, h.permit)
		switch {
		case err != nil || len(changes) == 0:
			return nil, err
		case h.workspace.Forked():
			return nil, h.bringHome(ctx, h.itemsOf(changes))
		}
		return nil, h.recordInPlace(ctx, h.itemsOf(changes))
	})
	return err
}

// isNewOutput reports whether the path is new and ignored. Such a file simply
// arrives: nothing is lost by it, so no record holds it.
func (i *item) isNewOutput() bool {
	return i.Before == nil && i.Class != workspace.Source && !isHook(i.Path)
}

func (h *harvest) isCredential(i *item) bool {
	holds := func(credential string) bool { return i.Path == credential || strings.HasPrefix(i.Path, credential+"/") }
	return i.Credential() || h.workspace != nil && !i.Class.Generated() && slices.ContainsFunc(h.workspace.Job.Credentials, holds)
}

func (h *harvest) itemsOf(changes []workspace.Change) []*item {
	items, removed := make([]*item, len(changes)), map[string]bool{}
	for i, change := range changes {
		items[i] = &item{Change: change}
		if change.After == nil {
			removed[change.Path] = true
		}
	}
	links := map[string]bool{}
	for _, i := range items {
		i.file = archive.File{Path: archive.Name(i.Path), Ignored: i.Class != workspace.Source, Contested: h.review != nil && i.Contested}
		// To remove a whole folder of output, or a file that stands alone, is no rebuild.
		i.file.Output = i.Class.Generated() && !removed[i.Root] && !i.Credential()
		links[i.Path] = links[i.Path] || i.Before != nil && i.Before.Link != "" || i.After != nil && i.After.Link != ""
	}
	// What existed comes first to the room for contents, since only that is ever merged.
	for _, existed := range []bool{true, false} {
		for _, i := range items {
			if !i.IsFolder() && (i.Before != nil) == existed {
				h.giveVersions(i, links)
			}
		}
	}
	return items
}

func (h *harvest) giveVersions(i *item, links map[string]bool) {
	opaque := links[i.Path] || i.Class.Generated() || i.isNewOutput() || i.Touched || h.isCredential(i) || policy.Protected(i.Path) ||
		strings.Contains(i.Path, `\`) || !h.reads.Covers(policy.Read, i.Path)
	for folder := range transaction.Above(i.Path) {
		opaque = opaque || links[folder]
	}
	if !opaque && len(h.contents) < 2*maxDiffedFiles && h.size < maxChangeBytes {
		before, beforeRead := h.read(i.Before)
		after, afterRead := h.read(i.After)
		if beforeRead && afterRead {
			i.file.Before, i.file.After = before, after
			// What was just read may be someone's save.
			i.Contested = i.Contested || h.workspace != nil && h.workspace.Forked() && h.workspace.Edited(i.Path)
			return
		}
	}
	i.file.Before, i.file.After = opaqueVersion(i.Path, i.Before), opaqueVersion(i.Path, i.After)
	if i.file.Before.Same(i.file.After) {
		// The content differs, so something that names a version must too.
		i.After.Modified = i.After.Modified.Add(time.Millisecond)
		if store.SetModified(i.After.File, i.After.Modified) == nil {
			i.file.After = opaqueVersion(i.Path, i.After)
		}
	}
}

func opaqueVersion(path string, e *workspace.Entry) *archive.Version {
	if e == nil {
		return nil
	}
	return archive.OpaqueVersion(path, e.Traits, e.Size, e.Modified, e.Link)
}

func (h *harvest) read(e *workspace.Entry) (version *archive.Version, ok bool) {
	if e == nil {
		return nil, true
	}
	content, err := store.ReadLimited(e.File, MaxFile)
	if err != nil {
		return nil, false
	}
	version = &archive.Version{Hash: archive.Hash(content), Traits: e.Traits}
	h.contents[version.Hash], h.size = content, h.size+len(content)
	return version, true
}

func (h *harvest) content(hash string) ([]byte, error) {
	if content, held := h.contents[hash]; held {
		return content, nil
	}
	return archiveOf(h.session).Content(hash)
}

// source says how an entry's content is put elsewhere. One that has other hard
// links is copied, unless it can be built again.
func (i *item) source(e *workspace.Entry) project.Entry {
	generated := i.Class.Generated()
	return project.Entry{Traits: e.Traits, Modified: e.Modified, Link: e.Link, File: e.File, Movable: generated || !e.Shared, Durable: !generated}
}

func (i *item) dir() archive.Dir {
	dir := archive.Dir{Path: archive.Name(i.Path)}
	// The type keeps a mode of 000 from reading as no folder.
	if i.Before != nil {
		dir.Before = i.Before.Mode | fs.ModeDir
	}
	if i.After != nil {
		dir.After = i.After.Mode | fs.ModeDir
	}
	return dir
}

// readOnlyFolders are the folders that hold items and forbid writing, as Dirs that
// alter nothing. A transaction opens such a folder, and closes it again.
func (h *harvest) readOnlyFolders(items []*item) (dirs []archive.Dir) {
	if runtime.GOOS == "windows" {
		return nil // there the attribute forbids nothing
	}
	seen := map[string]bool{".": true}
	for _, i := range items {
		seen[i.Path] = seen[i.Path] || i.IsFolder()
	}
	for _, i := range items {
		folder := path.Dir(i.Path)
		if seen[folder] {
			continue
		}
		seen[folder] = true
		info, _, err := h.session.Project.Lstat(h.permit, folder)
		if err == nil && info.IsDir() && info.Mode()&0o200 == 0 {
			dirs = append(dirs, archive.Dir{Path: archive.Name(folder), Before: info.Mode(), After: info.Mode()})
		}
	}
	return dirs
}

func sortDirs(dirs []archive.Dir) []archive.Dir {
	slices.SortFunc(dirs, func(a, b archive.Dir) int { return cmp.Compare(a.Path, b.Path) })
	return dirs
}

// The sides of a change whose opaque versions are backed up. The side that stays in
// the project is backed up only when something replaces it.
type side int

const (
	beforeSide side = 1 << iota
	afterSide
)

// prepare makes the record of some items, with its backups. It is nil for no items.
func (h *harvest) prepare(ctx context.Context, items []*item, status archive.Status, keep side) (*archive.Change, error) {
	c := &archive.Change{Status: status, Review: h.review}
	if h.workspace != nil {
		c.Command, c.Unattributed = h.workspace.Job.Name, !h.workspace.Forked()
	}
	for _, i := range items {
		if !i.IsFolder() {
			c.Files = append(c.Files, i.file)
		} else if !i.file.Output || status == archive.Pending {
			c.Dirs = append(c.Dirs, i.dir())
		}
	}
	if len(c.Files)+len(c.Dirs) == 0 {
		return nil, nil
	}
	c.Dirs = sortDirs(append(c.Dirs, h.readOnlyFolders(items)...))
	kept := archiveOf(h.session)
	if begin(h.session, c); c.OnlyOutput() {
		c.Run = ""
	}
	if err := kept.Back(ctx, c, c.Hashes(), h.content); err != nil {
		return nil, err
	}
	err := inParallel(items, func(i *item) (err error) {
		if keep&beforeSide != 0 && i.file.Before.IsOpaque() {
			err = kept.Keep(c, i.file.Before, i.source(i.Before))
		}
		if err == nil && keep&afterSide != 0 && i.file.After.IsOpaque() {
			err = kept.Keep(c, i.file.After, i.source(i.After))
		}
		return err
	})
	if err == nil {
		_, err = compareAll(c.Files, h.content)
	}
	return c, err
}

// store saves the record of items that need no writing.
func (h *harvest) store(ctx context.Context, items []*item, status archive.Status, keep side) (*archive.Change, error) {
	c, err := h.prepare(ctx, items, status, keep)
	if c == nil || err != nil {
		return nil, err
	}
	kept := archiveOf(h.session)
	kept.Stamp(h.session.Now(), c)
	if err := kept.Save(c); err != nil {
		return nil, err
	}
	h.note(c)
	return c, nil
}

// note tells the run of a saved change. One that only rebuilt is no work of the run's.
func (h *harvest) note(c *archive.Change) {
	if c.Status == archive.Applied {
		archiveOf(h.session).TrimOutput(c)
	}
	if c.Status == archive.Applied && c.OnlyOutput() {
		h.writes.Rebuilt, h.writes.IgnoredFiles = c.ID, h.writes.IgnoredFiles+len(c.Files)
	} else {
		h.session.Note(noteOf(c))
	}
}

// write takes the items from one side to the other in the project, and saves c, as one transaction.
func (h *harvest) write(ctx context.Context, c *archive.Change, items []*item, backwards bool) error {
	var steps []transaction.Step
	var dirs []archive.Dir
	sources := map[archive.Name]project.Entry{}
	for _, i := range items {
		file, dir, source := i.file, i.dir(), i.After
		if backwards {
			file, dir, source = file.Reversed(), dir.Reversed(), nil
		}
		if i.IsFolder() {
			dirs = append(dirs, dir)
			continue
		}
		if steps = append(steps, transaction.Step{Path: file.Path, Before: file.Before, After: file.After}); source != nil {
			sources[file.Path] = i.source(source)
		}
	}
	dirs = sortDirs(append(dirs, h.readOnlyFolders(items)...))
	s := h.session
	journal, err := transaction.Plan(s.Project, h.permit, steps)
	if err != nil {
		return err
	}
	journal.Verb, journal.Origin, journal.Command = "apply", string(s.Origin), &h.workspace.Job.Action
	if backwards {
		journal.Verb = "undo"
	}
	journal.Changes, journal.Dirs, journal.Sources, journal.Hasty = []*archive.Change{c}, dirs, sources, c.OnlyOutput()
	archiveOf(s).Stamp(s.Now(), c)
	if err := journal.Commit(ctx, s, h.permit, h.content); err != nil {
		return err
	}
	h.note(c)
	return nil
}

// extract takes the chosen items out of a list.
func extract(items *[]*item, chosen func(*item) bool) (taken []*item) {
	*items = slices.DeleteFunc(*items, func(i *item) bool {
		if !chosen(i) {
			return false
		}
		taken = append(taken, i)
		return true
	})
	return taken
}

func inParallel(items []*item, work func(*item) error) error {
	var group errgroup.Group
	group.SetLimit(archive.Writers)
	for _, i := range items {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}

func pathsOf(c *archive.Change) string {
	var paths []string
	for _, f := range noteOf(c).Files {
		paths = append(paths, f.Path)
	}
	return some(paths)
}
