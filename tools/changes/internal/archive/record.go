// Package archive keeps a project's changes and the contents that they name, in
// the data folder. It never touches the project, and never removes a backup
// that a kept change needs. Whoever writes to it holds its lock.
package archive

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"time"
	"unicode/utf8"

	"localagent/core/effects"
	"localagent/core/project"
	"localagent/core/workspace"
)

// MaxFile is the size of the largest file that can be changed or backed up.
const MaxFile = 16 << 20

// Status is where a change stands. Scripts read it, so a spelling never changes.
type Status string

// The statuses.
const (
	Pending  Status = "pending"
	Applied  Status = "applied"
	Rejected Status = "rejected"
	Undone   Status = "undone"
)

// Change is the stored record of one change. It holds no content.
type Change struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Status  Status    `json:"status"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Order grows with every update in the project, whatever the clock does.
	Order   int64  `json:"order"`
	Origin  string `json:"origin"`
	Run     string `json:"run,omitempty"`
	Command string `json:"command,omitempty"`
	// Unattributed marks what differed after a command ran in place, which may be
	// someone else's work. It is undone and redone only by its id.
	Unattributed bool `json:"unattributed,omitempty"`
	// Review is set on a sandbox's work, which is merged with later edits when it is applied.
	Review *effects.Review `json:"review,omitempty"`
	// Checked is the project as it was when that review's verdict was reached.
	Checked workspace.Snapshot `json:"checked,omitzero"`
	// Rest is the change that holds what was left out of this one.
	Rest  string `json:"rest,omitempty"`
	Files []File `json:"files"`
	// Folders were made for the change, and go with it if they are empty.
	Folders []Name `json:"folders,omitempty"`
	// Dirs are what a command did to folders themselves, in order of path.
	Dirs []Dir `json:"dirs,omitempty"`
}

// Dir is a folder's mode before and after a change. Zero stands for no folder.
type Dir struct {
	Path   Name        `json:"path"`
	Before fs.FileMode `json:"before,omitempty"`
	After  fs.FileMode `json:"after,omitempty"`
}

// Alters is false for a read-only folder that is listed only to be opened for a moment.
func (d Dir) Alters() bool { return d.Before != d.After }

// Reversed is the Dir that takes d back.
func (d Dir) Reversed() Dir { return Dir{d.Path, d.After, d.Before} }

// File is what a change does to one file. No path is in two Files of a change.
type File struct {
	Path Name `json:"path"`
	// From is where a moved file was.
	From Name `json:"from,omitempty"`
	// Before is nil for a new file, and After for a deleted one.
	Before  *Version `json:"before,omitempty"`
	After   *Version `json:"after,omitempty"`
	Added   int      `json:"added"`
	Removed int      `json:"removed"`
	// Ignored is set when Git ignores the file, and Output when a command only rebuilt it.
	Ignored bool `json:"ignored,omitempty"`
	Output  bool `json:"output,omitempty"`
	// Contested is set when Before is what the person saved while a sandbox's command made After.
	Contested bool `json:"contested,omitempty"`
}

// Source is the path that Before belongs to.
func (f File) Source() Name { return cmp.Or(f.From, f.Path) }

// Reversed is the File that takes f back.
func (f File) Reversed() File {
	back := f
	back.Path, back.Before, back.After, back.Added, back.Removed = f.Source(), f.After, f.Before, f.Removed, f.Added
	if f.From != "" {
		back.From = f.Path
	}
	return back
}

// Version is a file at one time. A nil Version is a file that does not exist.
type Version struct {
	Hash string `json:"hash"`
	project.Traits
	Opaque *Opaque `json:"opaque,omitempty"`
}

// Hash is the name of a content.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// SameContent reports whether both are missing, or both hold the same bytes.
func (v *Version) SameContent(other *Version) bool {
	if v == nil || other == nil {
		return v == other
	}
	return v.Hash == other.Hash
}

// Same is SameContent with the same mode.
func (v *Version) Same(other *Version) bool {
	return v.SameContent(other) && (v == nil || v.Mode == other.Mode)
}

// Versions lists the versions that the change names.
func (c *Change) Versions() (versions []*Version) {
	for _, file := range c.Files {
		for _, version := range []*Version{file.Before, file.After} {
			if version != nil {
				versions = append(versions, version)
			}
		}
	}
	return versions
}

// Hashes lists the contents that the change needs, apart from the opaque ones.
func (c *Change) Hashes() (hashes []string) {
	for _, version := range c.Versions() {
		if !version.IsOpaque() {
			hashes = append(hashes, version.Hash)
		}
	}
	return hashes
}

// Name is a path. One that is not UTF-8, which a JSON string cannot hold, is
// stored as {"bytes": BASE64}.
type Name string

type bytesName struct {
	Bytes []byte `json:"bytes"`
}

func (n Name) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(n)) {
		return json.Marshal(string(n))
	}
	return json.Marshal(bytesName{[]byte(n)})
}

func (n *Name) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(n))
	}
	var raw bytesName
	err := json.Unmarshal(data, &raw)
	*n = Name(raw.Bytes)
	return err
}
