package fence

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/project"
)

// HiddenSocket returns a server's socket that a failed program's output names, that the fence
// kept from it, and that may be listed under writable.
func (f *Fence) HiddenSocket(output string) string {
	if f == nil || f.means == nil || !f.means.mounts {
		return ""
	}
	home, _ := os.UserHomeDir()
	for _, word := range pathWords(output) {
		info, err := os.Stat(word)
		if err != nil || !filepath.IsAbs(word) || info.Mode()&fs.ModeSocket == 0 {
			continue
		}
		socket := project.Real(word)
		// Whoever can reach a container engine or a bus can start programs outside the fence.
		startsPrograms := slices.ContainsFunc([]string{"docker", "podman", "containerd", "lxd", "incus", "libvirt", "dbus", "systemd"},
			func(name string) bool { return strings.Contains(socket, name) })
		if !startsPrograms && !withinAny(socket, f.layout.Writable) && f.layout.objection(socket, home) == "" {
			return socket
		}
	}
	return ""
}
