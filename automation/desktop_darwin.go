package automation

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"localagent/core/fault"
)

const open = "/usr/bin/open"

// app goes by bundle identifier, which does not change with the language or the release.
func (d desktop) app(id string) (launch, error) {
	var bundle, name string
	switch id {
	case "app.notepad":
		bundle, name = "com.apple.TextEdit", "TextEdit"
	case "app.calculator":
		bundle, name = "com.apple.calculator", "Calculator"
	case "app.explorer":
		return d.folderOpener(d.home)
	case "app.paint":
		bundle, name = "com.apple.Preview", "Preview"
	case "script.task-manager":
		bundle, name = "com.apple.ActivityMonitor", "Activity Monitor"
	case "script.system-info":
		bundle, name = "com.apple.SystemProfiler", "System Information"
	}
	return launch{argv: []string{open, "-b", bundle}, names: []string{name}, opener: true}, nil
}

// folderOpener only reveals a folder with an extension: opening a bundle would run it.
func (desktop) folderOpener(path string) (launch, error) {
	argv := []string{open, path}
	if filepath.Ext(path) != "" {
		argv = []string{open, "-R", path}
	}
	return launch{argv: argv, names: []string{"Finder"}, opener: true}, nil
}

func (desktop) websiteOpener(address string) (launch, error) {
	return launch{
		argv:  []string{open, address},
		names: []string{"Safari", "Google Chrome", "firefox", "Microsoft Edge", "Brave Browser", "Arc"}, opener: true,
	}, nil
}

func (d desktop) knownFolder(name string) (string, error) {
	return filepath.Join(d.home, strings.ToUpper(name[:1])+name[1:]), nil
}

func (d desktop) ownWindow() (*preparedAction, error) {
	bundle := os.Getenv("__CFBundleIdentifier")
	if bundle == "" {
		return nil, fault.New(fault.NotFound, "localagent was not started from an app with a window.").
			WithHint("Run it in a terminal on the desktop.")
	}
	ask := []string{"/usr/bin/lsappinfo", "info", "-only", "bundleid", "front"}
	return d.prepareRaise([]string{open, "-b", bundle}, ask, func(answer string) bool { return strings.Contains(answer, `"`+bundle+`"`) }), nil
}

// notifier's script is fixed, and gets the text as arguments.
func (d desktop) notifier(title, message string) (*preparedAction, error) {
	return d.prepareNotification([]string{
		"/usr/bin/osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run",
		"--", title, message,
	}), nil
}

func (d desktop) clipboard() (systemClipboard, error) {
	return d.clipboardFromPrograms([]string{"/usr/bin/pbpaste", "-Prefer", "txt"}, []string{"/usr/bin/pbcopy"}, "LC_ALL=en_US.UTF-8"), nil
}

func snapshotDesktop() desktopSnapshot {
	const zombie = 5
	now := desktopSnapshot{programs: map[int]program{}}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		if p := &all[i].Proc; p.P_stat != zombie {
			session, _ := unix.Getsid(int(p.P_pid))
			now.programs[int(p.P_pid)] = program{unix.ByteSliceToString(p.P_comm[:]), session}
		}
	}
	return now
}
