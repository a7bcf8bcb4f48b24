package archive

import (
	"fmt"
	"os"
	"time"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
)

// Opaque describes a version that is moved whole and never read: a link, a
// credential, build output, or a file too large to hold. Its size and time stand
// for its content.
type Opaque struct {
	Size     int64 `json:"size,omitempty"`
	Modified int64 `json:"modified,omitempty"`
	Link     Name  `json:"link,omitempty"`
}

// OpaqueVersion is the version of a path that is a link, or else a file of a size and a time.
func OpaqueVersion(path string, traits project.Traits, size int64, modified time.Time, link string) *Version {
	opaque := Opaque{Size: size, Modified: modified.UnixNano()}
	if link != "" {
		opaque, traits = Opaque{Link: Name(link)}, project.Traits{}
	}
	return &Version{Hash(fmt.Appendf(nil, "opaque %q %d %d %q", path, opaque.Size, opaque.Modified, opaque.Link)), traits, &opaque}
}

// IsOpaque reports whether the version exists and is opaque.
func (v *Version) IsOpaque() bool { return v != nil && v.Opaque != nil }

// IsOpaque reports whether the file's versions are. Either both are, or neither.
func (f File) IsOpaque() bool { return f.Before.IsOpaque() || f.After.IsOpaque() }

const rawExtension = ".raw"

func rawName(shelf string, v *Version) string { return shelf + "/backups/" + v.Hash + rawExtension }

func (a *Archive) holdsRaw(shelf string, v *Version) bool {
	info, err := os.Lstat(a.data.Path(rawName(shelf, v)))
	if err != nil || info.Size() != v.Opaque.Size {
		return false
	}
	return info.ModTime().Sub(time.Unix(0, v.Opaque.Modified)).Abs() < coarsestTime
}

// Keep backs up an opaque version for a change, from the file that holds it.
func (a *Archive) Keep(c *Change, v *Version, from project.Entry) error {
	if v.Opaque.Link != "" || a.holdsRaw(a.shelf(c), v) {
		return nil
	}
	name := rawName(a.shelf(c), v)
	if err := a.data.Adopt(name, from.File, from.Movable); err != nil || !from.Durable {
		return err
	}
	if err := store.SyncFile(a.data.Path(name)); err != nil {
		return err
	}
	return store.SyncFolder(a.data.Path(a.shelf(c) + "/backups"))
}

// Entry returns an opaque version from the backups.
func (a *Archive) Entry(v *Version) (project.Entry, error) {
	entry := project.Entry{Traits: v.Traits, Modified: time.Unix(0, v.Opaque.Modified), Link: string(v.Opaque.Link), Durable: true}
	if entry.Link != "" {
		return entry, nil
	}
	shelves, err := a.shelves()
	if err != nil {
		return entry, err
	}
	for _, shelf := range shelves {
		if a.holdsRaw(shelf, v) {
			entry.File = a.data.Path(rawName(shelf, v))
			return entry, nil
		}
	}
	return entry, a.missing(v.Hash)
}

func (a *Archive) missing(hash string) error {
	return fault.New(fault.Damaged, "The backup %.12s is missing or damaged.", hash).
		WithHint("Restore %s from a backup of your own.", a.data.Path(a.folder))
}
