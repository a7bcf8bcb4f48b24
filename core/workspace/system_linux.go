package workspace

import (
	"io/fs"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(s *syscall.Stat_t) int64 { return s.Ctim.Nano() }

// forkable reports whether the project lies on a file system whose times are this
// machine's and exact, since they tell a person's edits from the command's.
func forkable(root string) bool {
	const zfs = 0x2fc12fc1
	local := []uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs,
	}
	var system unix.Statfs_t
	return unix.Statfs(root, &system) == nil && slices.Contains(local, uint32(system.Type))
}

// ownsWholly reports whether the project has the only user and group that an
// overlay of someone other than root can write as.
func ownsWholly(root string) bool {
	s, err := lstat(root)
	return os.Geteuid() == 0 || err == nil && s.User == os.Geteuid() && s.Group == os.Getegid() && s.Mode&fs.ModeSetgid == 0
}

func isOpaque(folder string) bool {
	var value [1]byte
	n, _ := unix.Lgetxattr(folder, "user.overlay.opaque", value[:])
	return n == 1 && value[0] == 'y'
}

// takeOriginMark reports whether the kernel copied a file up from the project,
// and keeps the mark from going home with it.
func takeOriginMark(file string) bool { return unix.Lremovexattr(file, "user.overlay.origin") == nil }
