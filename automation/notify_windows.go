package automation

import (
	"context"
	"runtime"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"localagent/core"
	"localagent/core/fault"
)

// trayIcon is NOTIFYICONDATAW.
type trayIcon struct {
	size               uint32
	window             uintptr
	id, flags, message uint32
	icon               uintptr
	tip                [128]uint16
	state, stateMask   uint32
	info               [maxNoticeLength + 1]uint16
	version            uint32
	title              [maxTitleLength + 1]uint16
	infoFlags          uint32
	guid               windows.GUID
	balloonIcon        uintptr
}

// showFor is how long the command waits, since a notification goes with its icon.
const showFor = 4 * time.Second

func (desktop) notifier(title, message string) (*preparedAction, error) {
	return &preparedAction{call: "Hands it to the system.", perform: func(ctx context.Context, c permittedAction) (core.Result, error) {
		const add, remove, hasIcon, hasInfo, information = 0, 2, 0x02, 0x10, 32516
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		window, err := hiddenWindow()
		if err != nil {
			return c.failure(nil, err)
		}
		defer user32("DestroyWindow", window)
		icon := &trayIcon{
			size: uint32(unsafe.Sizeof(trayIcon{})), window: window, flags: hasIcon | hasInfo, icon: user32("LoadIconW", 0, information),
		}
		copy(icon.title[:maxTitleLength], utf16.Encode([]rune(title)))
		copy(icon.info[:maxNoticeLength], utf16.Encode([]rune(message)))
		if done, _ := call("shell32.dll", "Shell_NotifyIconW", add, uintptr(unsafe.Pointer(icon))); done == 0 {
			return c.failure(nil, fault.New(fault.Failed, "Windows refused the notification.").WithHint("Check that the taskbar is running."))
		}
		select {
		case <-ctx.Done():
		case <-time.After(showFor):
		}
		_, _ = call("shell32.dll", "Shell_NotifyIconW", remove, uintptr(unsafe.Pointer(icon)))
		return c.ended(unverified, accepted)
	}}, nil
}
