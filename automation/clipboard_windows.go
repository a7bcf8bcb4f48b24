package automation

import (
	"context"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"localagent/core/fault"
	"localagent/core/store"
)

const unicodeText = 13

func (desktop) clipboard() (systemClipboard, error) {
	return systemClipboard{read: getClipboard, write: setClipboard}, nil
}

// withClipboard runs a function with the clipboard open. Only one program can have it open at a time.
func withClipboard(ctx context.Context, use func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	window, err := hiddenWindow()
	if err != nil {
		return err
	}
	defer user32("DestroyWindow", window)
	for pause := time.Millisecond; user32("OpenClipboard", window) == 0; pause *= 2 {
		time.Sleep(pause)
		if pause > time.Second || ctx.Err() != nil {
			return fault.New(fault.Failed, "Another program holds the clipboard.").WithHint("Try again.")
		}
	}
	defer user32("CloseClipboard")
	return use()
}

func getClipboard(ctx context.Context, _ permittedAction) (content string, err error) {
	err = withClipboard(ctx, func() error {
		// Password managers add this format to what they copy.
		private, _ := windows.UTF16PtrFromString("ExcludeClipboardContentFromMonitorProcessing")
		if user32("IsClipboardFormatAvailable", user32("RegisterClipboardFormatW", uintptr(unsafe.Pointer(private)))) != 0 {
			return fault.New(fault.Denied, "The program that filled the clipboard marked it as private.").WithHint("Copy something else.")
		}
		memory := user32("GetClipboardData", unicodeText)
		address, _ := call("kernel32.dll", "GlobalLock", memory)
		if address == 0 {
			return nil
		}
		size, _ := call("kernel32.dll", "GlobalSize", memory)
		units := make([]uint16, min(size/2, MaxClipboard+1)+1)
		_, _ = call("ntdll.dll", "RtlMoveMemory", uintptr(unsafe.Pointer(&units[0])), address, uintptr(len(units)-1)*2)
		_, _ = call("kernel32.dll", "GlobalUnlock", memory)
		content = windows.UTF16ToString(units)
		if len(content) > MaxClipboard {
			return store.TooLarge("The text", MaxClipboard)
		}
		return nil
	})
	return content, err
}

func setClipboard(ctx context.Context, _ permittedAction, content string) error {
	units, err := windows.UTF16FromString(content)
	if err != nil {
		return err
	}
	return withClipboard(ctx, func() error {
		const movable = 2
		size := uintptr(len(units)) * 2
		memory, err := call("kernel32.dll", "GlobalAlloc", movable, size)
		if address, _ := call("kernel32.dll", "GlobalLock", memory); address != 0 {
			_, _ = call("ntdll.dll", "RtlMoveMemory", address, uintptr(unsafe.Pointer(&units[0])), size)
			_, _ = call("kernel32.dll", "GlobalUnlock", memory)
			user32("EmptyClipboard")
			var taken uintptr
			taken, err = call("user32.dll", "SetClipboardData", unicodeText, memory)
			if taken != 0 {
				return nil // the memory is the system's now
			}
		}
		_, _ = call("kernel32.dll", "GlobalFree", memory)
		return fault.New(fault.Failed, "Windows did not take the text: %w.", err).WithHint("Try again.")
	})
}
