package transaction

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"localagent/core/project"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

// syncFolders waits for each folder that the steps touch, once.
func (r *run) syncFolders() error {
	if r.Hasty {
		return nil
	}
	folders := map[string]bool{}
	for _, step := range r.Steps {
		folders[string(step.Spares)], folders[path.Dir(string(step.Path))] = true, true
	}
	for _, made := range r.Made {
		folders[path.Dir(string(made))] = true
	}
	var group errgroup.Group
	group.SetLimit(archive.Writers)
	for name := range folders {
		group.Go(func() error { return r.session.Project.SyncFolder(name) })
	}
	return group.Wait()
}

// tidy removes the spares, those of the folders that are empty, and the journal. It gives dirs their After.
func (r *run) tidy(folders []archive.Name, dirs []archive.Dir) error {
	for i := range r.Steps {
		if err := r.swap(i).Discard(project.Incoming, project.Outgoing, project.Returning); err != nil {
			return err
		}
	}
	r.removeFolders(folders)
	// The deepest first, since a folder must be empty to go, and open to be filled.
	for _, dir := range slices.Backward(r.respell(dirs)) {
		r.setDir(dir, dir.After)
	}
	return r.session.Data.Remove(r.name())
}

// respell renames a folder that is removed and made again in another letter case,
// where both names are one. It returns the dirs without those removals.
func (r *run) respell(dirs []archive.Dir) []archive.Dir {
	p := r.session.Project
	removed, renamed := map[string]bool{}, map[string]bool{}
	for _, dir := range dirs {
		if dir.After == 0 {
			removed[strings.ToLower(string(dir.Path))] = true
		}
	}
	for _, dir := range dirs {
		folded := strings.ToLower(string(dir.Path))
		if dir.After == 0 || !removed[folded] {
			continue
		}
		renamed[folded] = true
		if err := p.Swap(r.permit, policy.Write, string(dir.Path), ".", r.Tag).Respell(); err != nil {
			r.session.Notice("The folder %s keeps its letter case. %v", dir.Path, err)
		}
	}
	return slices.DeleteFunc(slices.Clone(dirs), func(dir archive.Dir) bool {
		return dir.After == 0 && renamed[strings.ToLower(string(dir.Path))] && !p.ExistsWithExactCase(r.permit, string(dir.Path))
	})
}

// setDir only warns: Windows holds a folder that a terminal stands in, which is no reason to stop.
func (r *run) setDir(dir archive.Dir, mode fs.FileMode) {
	action := DirAction(dir)
	if err := r.session.Project.Swap(r.permit, action.Kind, action.Target, ".", r.Tag).SetFolder(mode); err != nil {
		r.session.Notice("The folder %s was left as it is. %v", dir.Path, err)
	}
}

// unlocked lists the folders that must be made writable for the steps, as the change that takes that back.
func (r *run) unlocked() (dirs []archive.Dir) {
	for _, dir := range r.Dirs {
		if dir.Before != 0 && dir.Before&0o700 != 0o700 && dir.After != 0 {
			dirs = append(dirs, archive.Dir{Path: dir.Path, Before: dir.Before | 0o700, After: dir.Before})
		}
	}
	return dirs
}

func (r *run) unlockDirs() {
	for _, dir := range r.Dirs {
		if dir.Before != 0 && dir.Before&0o700 != 0o700 {
			r.setDir(dir, dir.Before|0o700)
		}
	}
}

// removeFolders tries each folder once, when the last step below it has had its turn.
func (r *run) removeFolders(folders []archive.Name) {
	last := map[string]int{}
	for _, name := range folders {
		last[string(name)] = -1
	}
	for i, step := range r.Steps {
		for above := range Above(string(step.Path)) {
			if _, listed := last[above]; listed {
				last[above] = i
			}
		}
	}
	for i, step := range r.Steps {
		for above := range Above(string(step.Path)) {
			if at, listed := last[above]; listed && at == i && r.swap(i).RemoveFolder(above) != nil {
				// Windows holds a folder that a terminal stands in, which is no reason to stop.
				r.session.Notice("The folder %s cannot be removed, and was left.", above)
			}
		}
	}
}
