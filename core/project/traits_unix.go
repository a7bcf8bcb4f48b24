//go:build linux || darwin

package project

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownerOf(info fs.FileInfo) *Owner {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return &Owner{int(stat.Uid), int(stat.Gid)}
	}
	return nil
}

// copyAttributes carries extended attributes, which on Linux include access
// lists, from a file to its replacement, as far as the system allows.
func copyAttributes(root *os.Root, target string, to *os.File) {
	if info, err := root.Lstat(target); err != nil || !info.Mode().IsRegular() {
		return
	}
	from, err := root.OpenFile(target, readFlags, 0)
	if err != nil {
		return
	}
	defer from.Close()
	source := int(from.Fd())
	sized := func(read func([]byte) (int, error)) []byte {
		size, err := read(nil)
		if err != nil || size == 0 {
			return nil
		}
		buffer := make([]byte, size)
		size, err = read(buffer)
		if err != nil {
			return nil
		}
		return buffer[:size]
	}
	names := sized(func(buffer []byte) (int, error) { return unix.Flistxattr(source, buffer) })
	for name := range strings.SplitSeq(string(names), "\x00") {
		// The system itself takes capabilities from a file that is written to.
		if name != "" && name != "security.capability" {
			value := sized(func(buffer []byte) (int, error) { return unix.Fgetxattr(source, name, buffer) })
			_ = unix.Fsetxattr(int(to.Fd()), name, value, 0)
		}
	}
}
