package fence

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// mechanisms lists what is worth a canary, best first, and why the rest is not.
func mechanisms(insisted bool) (candidates []*mechanism, absent []string) {
	m, err := mxc()
	if err == nil {
		candidates = append(candidates, m)
	} else {
		absent = append(absent, err.Error())
	}
	if insisted {
		candidates = append(candidates, writeFence())
	}
	for _, m := range candidates {
		m.insisted = insisted
	}
	return candidates, absent
}

func remedy(inUse string) (lines []string) {
	if inUse == mxcName {
		return nil
	}
	lines = []string{"To get a fence, which localagent doctor then tests:"}
	// MXC confines without editing access lists only where Windows has this library.
	system32, _ := windows.GetSystemDirectory()
	if findMXC() == "" && exists(filepath.Join(system32, "processmodel.dll")) {
		lines = append(lines, "  Install Microsoft's MXC: npm install --global --ignore-scripts @microsoft/mxc-sdk")
	}
	return append(lines, "  Work in WSL 2: wsl --install, and there install bubblewrap and the Linux build of localagent")
}

func system() string {
	version := windows.RtlGetVersion()
	return fmt.Sprint(version.MajorVersion, version.BuildNumber, windows.GetCurrentProcessToken().IsElevated())
}

// drives lists the root of each, without touching any.
func drives() (roots []string) {
	letters, _ := windows.GetLogicalDrives()
	for i := range 26 {
		if letters&(1<<i) != 0 {
			roots = append(roots, string(rune('A'+i))+`:\`)
		}
	}
	return roots
}

// installedPrograms are the folders of Windows and of what is installed for everyone.
func installedPrograms() []string {
	return realPaths([]string{os.Getenv("SystemRoot"), os.Getenv("ProgramFiles"), os.Getenv("ProgramFiles(x86)"), os.Getenv("ProgramW6432")})
}
