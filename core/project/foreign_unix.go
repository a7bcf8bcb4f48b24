//go:build !windows

package project

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// LacksWriteAccess reports whether a target is another user's file that this one may not
// write to. Renaming a new file over it would succeed all the same.
func (p *Project) LacksWriteAccess(target string) bool {
	name := p.Location(target)
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	owner := ownerOf(info)
	return owner != nil && owner.User != os.Geteuid() && errors.Is(unix.Access(name, unix.W_OK), fs.ErrPermission)
}
