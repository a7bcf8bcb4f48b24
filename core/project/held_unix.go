//go:build !windows

package project

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// heldFolder is an open folder of the project. Like os.Root it opens one name at
// a time below its descriptor, so nothing that is moved meanwhile leads outside.
// Unlike os.Root it follows no link at all, and takes a third of the system calls.
type heldFolder struct {
	file       *os.File
	descriptor int
}

func holdFolder(root *os.Root, folder string) (*heldFolder, error) {
	file, err := root.OpenFile(folder, readFlags|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return &heldFolder{file, int(file.Fd())}, nil
}

func (h *heldFolder) release() { _ = h.file.Close() }

// list gives the entries by name.
func (h *heldFolder) list() ([]fs.DirEntry, error) {
	entries, err := h.file.ReadDir(-1)
	slices.SortFunc(entries, byName)
	return entries, err
}

func (h *heldFolder) openName(name string, flags int) (int, error) {
	return uninterrupted(func() (int, error) {
		return unix.Openat(h.descriptor, name, flags|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	})
}

func (h *heldFolder) enter(name string) (*heldFolder, error) {
	descriptor, err := h.openName(name, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &heldFolder{os.NewFile(uintptr(descriptor), h.file.Name()+"/"+name), descriptor}, nil
}

// open makes the checks of Project.Open, but for the permit's.
func (h *heldFolder) open(p *Project, name, target string) (io.ReadCloser, int64, error) {
	descriptor, err := h.openName(name, readFlags)
	if err != nil {
		return nil, 0, unreadable(target, err)
	}
	file := rawFile(descriptor)
	var stat syscall.Stat_t
	_, err = uninterrupted(func() (int, error) { return 0, syscall.Fstat(descriptor, &stat) })
	if err == nil && stat.Mode&syscall.S_IFMT != syscall.S_IFREG {
		err = notOrdinary(target)
	}
	if err == nil {
		err = p.refuseAlias(target, stat.Nlink > 1, func(info os.FileInfo) bool {
			other, ok := info.Sys().(*syscall.Stat_t)
			return ok && other.Dev == stat.Dev && other.Ino == stat.Ino
		})
	}
	if err != nil {
		_ = file.Close()
		return nil, 0, err
	}
	return file, stat.Size, nil
}

// rawFile is a descriptor, without what an os.File does to make one pollable.
type rawFile int

func (f rawFile) Read(buffer []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(int(f), buffer) })
	if n == 0 && err == nil && len(buffer) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (f rawFile) Close() error { return unix.Close(int(f)) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
