package fence

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// systemFolders are the top-level folders of Linux and macOS that hold programs
// and their settings. Any other, such as /home, /mnt or /work, holds people's files.
const systemFolders = `bin boot dev etc gnu lib lib32 lib64 libx32 nix opt proc run sbin snap sys usr var
	Applications Library System cores private`

func isSystemFolder(name string) bool { return slices.Contains(strings.Fields(systemFolders), name) }

var accountHome = sync.OnceValue(func() string {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil {
		return ""
	}
	return account.HomeDir
})

// homes are the folder that HOME names and the account's own, if they differ.
func homes() []string {
	home, _ := os.UserHomeDir()
	if runtime.GOOS == "windows" {
		return realPaths([]string{home})
	}
	// A service's account may have / or /usr/sbin for a home.
	return slices.DeleteFunc(realPaths([]string{home, accountHome()}), func(path string) bool {
		return path == "/" || path == "/tmp" || isSystemFolder(path[1:]) || path == "/usr/bin" || path == "/usr/sbin" || !isFolder(path)
	})
}

// privateFolders are where people keep their files and their other projects.
func privateFolders() []string {
	folders := homes()
	if runtime.GOOS == "windows" {
		return append(folders, drives()...)
	}
	entries, _ := os.ReadDir("/")
	for _, entry := range entries {
		if entry.IsDir() && !isSystemFolder(entry.Name()) && entry.Name() != "lost+found" {
			folders = append(folders, "/"+entry.Name())
		}
	}
	others := under("/", "tmp var/tmp var/home var/mnt var/srv var/www var/mail usr/home run/media")
	return realPaths(append(folders, slices.DeleteFunc(others, func(path string) bool { return !isFolder(path) })...))
}

// mixedFolders hold the files of many programs. No toolchain is one, or holds one.
func mixedFolders(private []string) []string {
	var folders []string
	for _, home := range homes() {
		folders = append(folders, under(home, `.local/share .local/state .config .cache Library/Caches Desktop Documents Downloads`)...)
		folders = append(folders, filepath.Join(home, "Library", "Application Support"))
		folders = append(folders, under(home, "AppData/Roaming AppData/Local/Programs AppData/Local/Temp")...)
	}
	const variables = "XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME APPDATA LOCALAPPDATA ProgramData OneDrive"
	for name := range strings.FieldsSeq(variables) {
		folders = append(folders, os.Getenv(name))
	}
	return append(realPaths(folders), private...)
}

func holdsAny(folder string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return within(path, folder) })
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
