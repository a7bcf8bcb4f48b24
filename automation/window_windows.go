package automation

import (
	"context"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"localagent/core"
	"localagent/core/fault"
)

func snapshotDesktop() desktopSnapshot {
	now := desktopSnapshot{programs: map[int]program{}, windows: map[uintptr]int{}, front: uintptr(windows.GetForegroundWindow())}
	if snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0); err == nil {
		entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
		for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
			now.programs[int(entry.ProcessID)] = program{windows.UTF16ToString(entry.ExeFile[:]), int(entry.ParentProcessID)}
		}
		_ = windows.CloseHandle(snapshot)
	}
	// Windows may change places during the walk, so it needs a bound.
	const next, mostWindows = 2, 10000
	window := user32("GetTopWindow", 0)
	for i := 0; window != 0 && i < mostWindows; i++ {
		var pid uint32
		if _, err := windows.GetWindowThreadProcessId(windows.HWND(window), &pid); err == nil && isMain(window) {
			now.windows[window] = int(pid)
		}
		window = user32("GetWindow", window, next)
	}
	return now
}

// isMain leaves out the taskbar, tooltips and menus, which have no title.
func isMain(window uintptr) bool {
	return windows.IsWindowVisible(windows.HWND(window)) && user32("GetWindowTextLengthW", window) > 0
}

// hostWindow is the console's window or its owner, as in Windows Terminal, and
// otherwise that of the nearest ancestor, as in an editor.
func hostWindow() uintptr {
	const rootOwner, mostAncestors = 3, 16
	console, _ := call("kernel32.dll", "GetConsoleWindow")
	if owner := user32("GetAncestor", console, rootOwner); isMain(owner) {
		return owner
	}
	now, pid := snapshotDesktop(), os.Getpid()
	for range mostAncestors {
		pid = now.programs[pid].leader
		if pid == 0 || strings.EqualFold(now.programs[pid].name, "explorer.exe") {
			break
		}
		for window, owner := range now.windows {
			if owner == pid {
				return window
			}
		}
	}
	return 0
}

func (desktop) ownWindow() (*preparedAction, error) {
	window := hostWindow()
	if window == 0 {
		return nil, fault.New(fault.NotFound, "localagent is not running in a window.").WithHint("Run it in a terminal on the desktop.")
	}
	return &preparedAction{call: "Asks Windows to raise the window.",
		perform: func(ctx context.Context, c permittedAction) (core.Result, error) {
			if user32("IsIconic", window) != 0 {
				user32("ShowWindowAsync", window, windows.SW_RESTORE)
			}
			user32("SetForegroundWindow", window)
			for pause := pollInterval; pause < minProcessAge && ctx.Err() == nil; pause *= 2 {
				time.Sleep(pause)
				if uintptr(windows.GetForegroundWindow()) == window {
					return c.ended(verified, "The window is in front.")
				}
			}
			return c.ended(unverified, "Windows kept another window in front, as it does while you work in one.")
		}}, nil
}

// hiddenWindow makes the window that the clipboard and a notification need as
// their owner. The caller stays on its thread until it has destroyed it.
func hiddenWindow() (uintptr, error) {
	class, _ := windows.UTF16PtrFromString("STATIC")
	window, err := call("user32.dll", "CreateWindowExW", 0, uintptr(unsafe.Pointer(class)), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
	if window == 0 {
		return 0, fault.New(fault.Failed, "Windows made no window: %w.", err).WithHint("Run it in a terminal on the desktop.")
	}
	return window, nil
}
