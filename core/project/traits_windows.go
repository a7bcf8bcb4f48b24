package project

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

func ownerOf(fs.FileInfo) *Owner { return nil }

// copyAttributes carries the hidden and system attributes and the access list
// from a file to its replacement, as far as the system allows.
func copyAttributes(root *os.Root, target string, to *os.File) {
	if info, err := root.Lstat(target); err != nil || !isRegularFile(info.Mode()) {
		return
	}
	from := filepath.Join(root.Name(), target)
	source, _ := windows.UTF16PtrFromString(from)
	spare, _ := windows.UTF16PtrFromString(to.Name())
	const carried = windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_ATTRIBUTE_SYSTEM
	if attributes, err := windows.GetFileAttributes(source); err == nil && attributes&carried != 0 {
		_ = windows.SetFileAttributes(spare, attributes&carried|windows.FILE_ATTRIBUTE_ARCHIVE)
	}
	security, err := windows.GetNamedSecurityInfo(from, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || security == nil {
		return
	}
	// An access list that is wholly inherited needs no copying.
	list, _, err := security.DACL()
	if err != nil || list == nil || !hasOwnEntry(list) {
		return
	}
	var inheritance windows.SECURITY_INFORMATION = windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if control, _, _ := security.Control(); control&windows.SE_DACL_PROTECTED != 0 {
		inheritance = windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	_ = windows.SetNamedSecurityInfo(to.Name(), windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|inheritance, nil, nil, list, nil)
}

func hasOwnEntry(list *windows.ACL) bool {
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(list, i, &entry) == nil && entry.Header.AceFlags&windows.INHERITED_ACE == 0 {
			return true
		}
	}
	return false
}
