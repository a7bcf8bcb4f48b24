package project

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

const readFlags = os.O_RDONLY

// finalPath asks Windows itself, since filepath.EvalSymlinks leaves junctions
// alone. EvalSymlinks then gives short names and letter case one spelling.
func finalPath(path string) (string, error) {
	if resolved, err := pathOfHandle(path); err == nil {
		path = resolved
	}
	return filepath.EvalSymlinks(path)
}

// widePath spells an absolute path of any length for the Windows API.
func widePath(path string) (*uint16, error) {
	share, isShare := strings.CutPrefix(path, `\\`)
	switch {
	case len(path) < windows.MAX_PATH, strings.HasPrefix(path, `\\?\`):
	case isShare:
		path = `\\?\UNC\` + share
	default:
		path = `\\?\` + path
	}
	return windows.UTF16PtrFromString(path)
}

func pathOfHandle(path string) (string, error) {
	name, err := widePath(path)
	if err != nil {
		return "", err
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, 0, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	buffer := make([]uint16, windows.MAX_LONG_PATH)
	length, err := windows.GetFinalPathNameByHandle(handle, &buffer[0], uint32(len(buffer)), 0)
	if err != nil {
		return "", err
	}
	resolved := windows.UTF16ToString(buffer[:min(int(length), len(buffer))])
	if share, ok := strings.CutPrefix(resolved, `\\?\UNC\`); ok {
		return `\\` + share, nil
	}
	return strings.TrimPrefix(resolved, `\\?\`), nil
}

func hasOtherNames(file *os.File, _ os.FileInfo) bool {
	var details windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &details) == nil && details.NumberOfLinks > 1
}
