package project

import (
	"errors"
	"io/fs"
	"os"
)

// Traits are what a file has besides its content. The zero value gives a file
// what any new one gets.
type Traits struct {
	Mode fs.FileMode `json:"mode,omitempty"`
	// Owner is nil on Windows.
	Owner *Owner `json:"owner,omitempty"`
}

// Owner is a Unix user and group.
type Owner struct {
	User  int `json:"user"`
	Group int `json:"group"`
}

// TraitsOf returns the traits of an existing file.
func TraitsOf(info fs.FileInfo) Traits {
	return Traits{info.Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky), ownerOf(info)}
}

// ReadOnly reports whether the file's owner may not write to it.
func (t Traits) ReadOnly() bool { return t.Mode != 0 && t.Mode&0o200 == 0 }

func (t Traits) give(file *os.File) error {
	// Only root can change a file's owner. Other users can at most keep the group, and must not leave a
	// set-user-ID program that now runs as them.
	if t.Owner != nil && file.Chown(t.Owner.User, t.Owner.Group) != nil {
		_ = file.Chown(-1, t.Owner.Group)
		t.Mode &^= fs.ModeSetuid | fs.ModeSetgid
	}
	if t.Mode == 0 {
		return nil
	}
	// FAT and some network file systems have one mode for every file.
	if err := file.Chmod(t.Mode); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
