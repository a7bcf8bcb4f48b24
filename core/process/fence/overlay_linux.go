package fence

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"localagent/core/project"
)

// overlayFileSystems names the file systems of an overlay's layers. An overlay
// is not possible over a folder with mounts in it, which it would leave out.
func overlayFileSystems(lower, upper string) (name string, possible bool) {
	var below, above unix.Stat_t
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil || unix.Stat(lower, &below) != nil || unix.Stat(upper, &above) != nil {
		return "", false
	}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, " "); len(fields) > 4 {
			if point := unescape.Replace(fields[4]); point != lower && project.Within(point, lower) {
				return "", false
			}
		}
	}
	return fmt.Sprintf("%x on %x", above.Dev, below.Dev), true
}

// hasUserAttributes reports whether an overlay could mark a replaced folder here.
func hasUserAttributes(folder string) bool {
	return unix.Setxattr(folder, "user.localagent", []byte("y"), 0) == nil
}
