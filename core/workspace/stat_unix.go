//go:build linux || darwin

package workspace

import (
	"io/fs"
	"os"
	"syscall"

	"localagent/core/project"
)

// folderFlags never wait for a pipe that has taken a folder's place.
const folderFlags = os.O_RDONLY | syscall.O_DIRECTORY | syscall.O_NONBLOCK

// giveGroup gives a copy its original's group, which a folder may pass on to new files.
func giveGroup(file string, original stat) {
	if original.Group != os.Getegid() {
		_ = os.Lchown(file, -1, original.Group)
	}
}

func (s *stat) addSystemFields(info fs.FileInfo) {
	if system, ok := info.Sys().(*syscall.Stat_t); ok {
		s.Changed, s.Inode, s.User, s.Group = changeTime(system), int64(system.Ino), int(system.Uid), int(system.Gid)
		s.Shared = system.Nlink > 1 && !info.IsDir()
	}
}

func (s stat) traits() project.Traits {
	return project.Traits{Mode: s.Mode &^ fs.ModeType, Owner: &project.Owner{User: s.User, Group: s.Group}}
}
