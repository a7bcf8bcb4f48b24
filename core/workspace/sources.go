package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"path"
	"slices"
	"time"

	"localagent/core/project"
)

// Snapshot stands for the names, sizes and times of a project's source files.
type Snapshot struct {
	Digest string    `json:"digest"`
	Taken  time.Time `json:"taken"`
}

func skipsIgnored(p *project.Project) func(string, bool) bool {
	ignores := p.Ignorer()
	return func(name string, isFolder bool) bool { return path.Base(name) == ".git" || ignores(name, isFolder) }
}

// listSources lists what Git does not ignore.
func listSources(ctx context.Context, p *project.Project) (*listing, error) {
	return list(ctx, p.Root, listOptions{skip: skipsIgnored(p)})
}

// sourcesIn is listSources from a listing of everything.
func sourcesIn(all *listing, p *project.Project) *listing {
	skips, skipped := skipsIgnored(p), map[string]bool{".": false}
	var isSkipped func(folder string) bool
	isSkipped = func(folder string) bool {
		if _, known := skipped[folder]; !known {
			skipped[folder] = isSkipped(path.Dir(folder)) || skips(folder, true)
		}
		return skipped[folder]
	}
	sources := &listing{taken: all.taken, entries: make(map[string]stat, len(all.entries)), unread: all.unread}
	for name, s := range all.entries {
		if !s.Mode.IsDir() && !isSkipped(path.Dir(name)) && !skips(name, false) {
			sources.entries[name] = s
		}
	}
	return sources
}

// snapshot does not depend on the order of the entries.
func (l *listing) snapshot() Snapshot {
	var all [16]byte
	var line []byte
	for name, s := range l.entries {
		if s.Mode.IsDir() {
			continue
		}
		line = append(line[:0], name...)
		for _, field := range []int64{s.Size, s.Modified, int64(s.Mode)} {
			line = binary.LittleEndian.AppendUint64(line, uint64(field))
		}
		sum := sha256.Sum256(line)
		for i := range all {
			all[i] ^= sum[i]
		}
	}
	return Snapshot{Digest: hex.EncodeToString(all[:]), Taken: l.taken}
}

// Snap takes a snapshot of a project's source files.
func Snap(ctx context.Context, p *project.Project) (Snapshot, error) {
	sources, err := listSources(ctx, p)
	return sources.snapshot(), err
}

// EditedSince reports whether a project differs from a snapshot, and names those
// of the differing files that still exist.
func EditedSince(ctx context.Context, p *project.Project, then Snapshot) (differs bool, names []string, err error) {
	sources, err := listSources(ctx, p)
	if err != nil || sources.snapshot().Digest == then.Digest {
		return false, nil, err
	}
	for name, s := range sources.entries {
		if !s.Mode.IsDir() && max(s.Modified, s.Changed) >= then.Taken.UnixNano() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return true, names, nil
}

// Matching lists the project's files that match, outside Git's own folders. A
// folder stands for its files when all of them do.
func Matching(ctx context.Context, p *project.Project, matches func(name string) bool) (found []string, err error) {
	all, err := list(ctx, p.Root, listOptions{skip: func(name string, _ bool) bool { return path.Base(name) == ".git" }})
	mixed, matched := map[string]bool{".": true}, map[string]bool{}
	for name := range all.entries {
		matched[name] = matches(name)
		if all.entries[name].Mode.IsDir() || matched[name] {
			continue
		}
		for folder := path.Dir(name); !mixed[folder]; folder = path.Dir(folder) {
			mixed[folder] = true
		}
	}
	whole := func(name string) bool { return matched[name] && !mixed[name] }
	for name := range all.entries {
		if whole(name) && !whole(path.Dir(name)) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found, err
}
