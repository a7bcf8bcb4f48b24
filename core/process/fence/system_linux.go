package fence

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// mechanisms lists what is worth a canary, best first, and why the rest is not.
func mechanisms(bool) (candidates []*mechanism, absent []string) {
	// Not PATH, which may hold a folder that a confined program can write to.
	for _, program := range []string{"/usr/bin/bwrap", "/bin/bwrap", "/usr/local/bin/bwrap", "/run/current-system/sw/bin/bwrap"} {
		if exists(program) {
			return []*mechanism{bubblewrap(program), landlockAlone()}, nil
		}
	}
	return []*mechanism{landlockAlone()}, []string{"bubblewrap is not installed"}
}

// system changes with the kernel, its boot options and the container.
func system() string {
	var name unix.Utsname
	_ = unix.Uname(&name)
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	users, _ := os.Readlink("/proc/self/ns/user")
	mounts, _ := os.Readlink("/proc/self/ns/mnt")
	return unix.ByteSliceToString(name.Release[:]) + string(boot) + users + mounts
}

func remedy(inUse string) []string {
	candidates, _ := mechanisms(false)
	restriction, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	return linuxRemedy(inUse, candidates[0].mounts, strings.TrimSpace(string(restriction)) == "1")
}

func linuxRemedy(inUse string, installed, restrictedByAppArmor bool) (lines []string) {
	if inUse == "bubblewrap" {
		return nil
	}
	if !installed {
		lines = append(lines, "For every protection, install bubblewrap; localagent doctor then tests it.")
	}
	if restrictedByAppArmor {
		lines = append(lines, "AppArmor keeps bubblewrap from making user namespaces until its profile is loaded:",
			"  sudo apt install apparmor-profiles",
			"  sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
			"  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict")
	} else if installed {
		lines = append(lines, "For every protection, let bubblewrap make user namespaces. A container or the kernel may forbid them.")
	}
	return lines
}
