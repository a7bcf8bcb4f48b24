package fence

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// fileSystems names those of an overlay's layers, or is "" if a folder is missing.
func fileSystems(lower, upper string) string {
	var below, above unix.Stat_t
	if unix.Stat(lower, &below) != nil || unix.Stat(upper, &above) != nil {
		return ""
	}
	return fmt.Sprintf("%x on %x", above.Dev, below.Dev)
}

func mountPoints() (points []string) {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, " "); len(fields) > 4 {
			points = append(points, unescape.Replace(fields[4]))
		}
	}
	return points
}

// reusesLayers reports whether the kernel mounts a layer that the last command's
// overlay, which may still be unmounting, also has. With its index on, it refuses.
func reusesLayers() bool {
	index, _ := os.ReadFile("/sys/module/overlay/parameters/index")
	return !strings.HasPrefix(string(index), "Y")
}

// hasUserAttributes reports whether an overlay could mark a replaced folder here.
func hasUserAttributes(folder string) bool {
	return unix.Setxattr(folder, "user.localagent", []byte("y"), 0) == nil
}

// detach keeps Ctrl+C from a helper that has to outlast the work it interrupts.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
