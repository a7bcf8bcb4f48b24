package index

import (
	"io/fs"
	"syscall"
)

// changeTime is the time that a program cannot set back.
func changeTime(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ctim.Nano()
	}
	return 0
}
