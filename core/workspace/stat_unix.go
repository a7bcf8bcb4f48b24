//go:build linux || darwin

package workspace

import (
	"io/fs"
	"syscall"

	"localagent/core/project"
)

func (s *stat) addSystemFields(info fs.FileInfo) {
	if system, ok := info.Sys().(*syscall.Stat_t); ok {
		s.Changed, s.Inode, s.User, s.Group = changeTime(system), int64(system.Ino), int(system.Uid), int(system.Gid)
		s.Shared = system.Nlink > 1 && !info.IsDir()
	}
}

func (s stat) traits() project.Traits {
	return project.Traits{Mode: s.Mode &^ fs.ModeType, Owner: &project.Owner{User: s.User, Group: s.Group}}
}
