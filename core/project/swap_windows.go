package project

import (
	"errors"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"

	"localagent/core/store"
)

// replaceFile gives incoming the target's name along with its encryption, compression, creation
// time and named streams, such as the Mark of the Web. The old file becomes outgoing.
func replaceFile(root *os.Root, target, incoming, outgoing string) (replaced bool, err error) {
	if !replaceable(root, target) || !replaceable(root, incoming) {
		return false, nil
	}
	var paths [3]*uint16
	for i, name := range []string{target, incoming, outgoing} {
		paths[i], err = widePath(filepath.Join(root.Name(), name))
		if err != nil {
			return false, err
		}
	}
	// copyAttributes has carried the access list over already, as far as this user may.
	const ignoreACLErrors = 0x4
	done, _, err := windows.NewLazySystemDLL("kernel32.dll").NewProc("ReplaceFileW").Call(
		uintptr(unsafe.Pointer(paths[0])), uintptr(unsafe.Pointer(paths[1])), uintptr(unsafe.Pointer(paths[2])), ignoreACLErrors, 0, 0)
	switch {
	case done != 0:
		return true, nil
	case errors.Is(err, windows.ERROR_UNABLE_TO_MOVE_REPLACEMENT_2):
		// The target is set aside, and incoming has taken on its attributes.
		err = store.RetryIfLocked(func() error { return root.Rename(incoming, target) })
		if err != nil {
			return false, errors.New(err.Error()) // not to be tried again from the start
		}
		return true, nil
	case errors.Is(err, windows.ERROR_UNABLE_TO_MOVE_REPLACEMENT), errors.Is(err, windows.ERROR_UNABLE_TO_REMOVE_REPLACED):
		// Both files are as they were. A scanner that holds one is worth waiting for.
		return false, windows.ERROR_SHARING_VIOLATION
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, windows.ERROR_INVALID_FUNCTION),
		errors.Is(err, windows.ERROR_INVALID_PARAMETER):
		// Some network and virtual drives can only rename.
		return false, nil
	}
	return false, err
}

// replaceable reports whether a name is an ordinary file that may be written, and is the same
// file by its full path. ReplaceFile takes paths, so os.Root cannot keep it inside the project.
func replaceable(root *os.Root, name string) bool {
	inRoot, err := root.Lstat(name)
	if err != nil || !isRegularFile(inRoot.Mode()) || TraitsOf(inRoot).ReadOnly() {
		return false
	}
	byPath, err := os.Lstat(filepath.Join(root.Name(), name))
	return err == nil && os.SameFile(inRoot, byPath)
}
