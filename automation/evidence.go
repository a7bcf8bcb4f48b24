package automation

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// desktopSnapshot is the desktop's windows and processes at one moment.
type desktopSnapshot struct {
	programs map[int]program
	// windows maps each visible window to its process. It is nil on a system
	// that does not list them.
	windows map[uintptr]int
	front   uintptr
}

type program struct {
	name string
	// leader is the process that started this one: its parent on Windows, and elsewhere its session leader.
	leader int
}

// minProcessAge is how long a process must last, so that one that fails at once does not count.
const minProcessAge = time.Second

// launchWatcher compares the desktop with how it was before a launch. It never reads a
// window's title, which may be private and would reach a model.
type launchWatcher struct {
	launch
	before desktopSnapshot
	pid    int
	// since is when each process that may be the one was first seen.
	since map[int]time.Time
}

// evidence looks for a new window, or else a new process. On systems that list windows, the launched
// process itself counts only in the final check.
func (w *launchWatcher) evidence(now desktopSnapshot, at time.Time, last bool) (outcome, bool) {
	for window, pid := range now.windows {
		owner := now.programs[pid]
		if !w.named(owner.name) && !w.isFromLaunch(pid, now) {
			continue
		}
		if _, old := w.before.windows[window]; !old {
			return outcome{Status: verified, PID: pid, Evidence: fmt.Sprintf("%s opened a window.", owner.name)}, true
		}
		if window == now.front && window != w.before.front {
			return outcome{Status: verified, PID: pid, Evidence: fmt.Sprintf("A window of %s came to the front.", owner.name)}, true
		}
	}
	since, settled := map[int]time.Time{}, []int{}
	for pid, p := range now.programs {
		if _, old := w.before.programs[pid]; old || !w.isFromLaunch(pid, now) && (!w.named(p.name) || w.wasAlreadyRunning(p.name)) {
			continue
		}
		first, seen := w.since[pid]
		since[pid] = first
		if !seen {
			since[pid] = at
		}
		if at.Sub(since[pid]) >= minProcessAge && (last || now.windows == nil || pid != w.pid) {
			settled = append(settled, pid)
		}
	}
	w.since = since
	if len(settled) == 0 {
		return outcome{}, false
	}
	pid := slices.Min(settled)
	return outcome{
		Status: verified, PID: pid, Evidence: fmt.Sprintf("%s is running, as the new process %d.", now.programs[pid].name, pid),
	}, true
}

// isFromLaunch reports whether the launch started a process, and the process is not just a launcher.
func (w *launchWatcher) isFromLaunch(pid int, now desktopSnapshot) bool {
	p := now.programs[pid]
	if w.pid == 0 || pid != w.pid && p.leader != w.pid || strings.EqualFold(p.name, "conhost.exe") {
		return false
	}
	return !w.opener || pid != w.pid && p.name != now.programs[w.pid].name
}

// wasAlreadyRunning excludes programs that were running before the launch, since a browser starts new
// processes all the time.
func (w *launchWatcher) wasAlreadyRunning(name string) bool {
	for _, p := range w.before.programs {
		if p.name == name {
			return true
		}
	}
	return false
}

func (w *launchWatcher) named(name string) bool {
	// Linux and macOS keep only the start of a long name.
	const kept = 15
	plain := func(name string) string {
		name = strings.TrimSuffix(strings.ToLower(name), ".exe")
		return name[:min(len(name), kept)]
	}
	return name != "" && slices.ContainsFunc(w.names, func(wanted string) bool { return plain(wanted) == plain(name) })
}
