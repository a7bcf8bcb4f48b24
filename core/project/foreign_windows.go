package project

import (
	"errors"
	"io/fs"
	"os"
)

// LacksWriteAccess reports whether a target's access list keeps this user from writing to
// it. Renaming a new file over it may succeed all the same, by a right on its folder.
func (p *Project) LacksWriteAccess(target string) bool {
	name := p.Location(target)
	info, err := os.Lstat(name)
	if err != nil || !isRegularFile(info.Mode()) || TraitsOf(info).ReadOnly() {
		return false
	}
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, fs.ErrPermission)
}
