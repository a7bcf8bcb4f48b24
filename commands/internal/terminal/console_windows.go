package terminal

import (
	"context"
	"os"
	"time"
	"unicode/utf16"
	"unsafe"

	"github.com/nyaosorg/go-readline-ny/keys"
	"golang.org/x/sys/windows"
)

// enableControls turns on escape sequences, which the classic console leaves off.
func enableControls(file *os.File) bool {
	var mode uint32
	console := windows.Handle(file.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// keepLineEnds has nothing to do, since a console's output has modes of its own.
func keepLineEnds(*os.File) {}

var readConsoleInput = windows.NewLazySystemDLL("kernel32.dll").NewProc("ReadConsoleInputW")

// inputRecord is an INPUT_RECORD that holds a KEY_EVENT_RECORD.
type inputRecord struct {
	kind, _                    uint16
	down                       int32
	repeats, virtualKey, _, ch uint16
	_                          uint32
}

// readConsole returns what has been typed, or "" if nothing is within the wait. It leaves no read pending.
// It reads the console's records, because os.File takes Ctrl+Z for the end of the input.
func readConsole(ctx context.Context, in *os.File, wait time.Duration) (string, error) {
	cancelled, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return "", err
	}
	signalled := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = windows.SetEvent(cancelled)
		close(signalled)
	})
	defer func() {
		if !stop() {
			<-signalled
		}
		_ = windows.CloseHandle(cancelled)
	}()

	console, deadline := windows.Handle(in.Fd()), time.Now().Add(wait)
	var units []uint16
	records := make([]inputRecord, 2048)
	for len(units) == 0 || isHighSurrogate(units[len(units)-1]) {
		timeout := uint32(max(time.Until(deadline), 0).Milliseconds())
		ready, err := windows.WaitForMultipleObjects([]windows.Handle{console, cancelled}, false, timeout)
		if err != nil {
			return "", err
		} else if ctx.Err() != nil {
			return "", context.Cause(ctx)
		} else if ready != windows.WAIT_OBJECT_0 {
			break
		}
		var count uint32
		ok, _, err := readConsoleInput.Call(
			uintptr(console), uintptr(unsafe.Pointer(&records[0])), uintptr(len(records)), uintptr(unsafe.Pointer(&count)))
		if ok == 0 {
			return "", err
		}
		for _, record := range records[:count] {
			units = record.appendTo(units)
		}
	}
	return string(utf16.Decode(units)), nil
}

func isHighSurrogate(unit uint16) bool { return unit >= 0xD800 && unit < 0xDC00 }

func (r inputRecord) appendTo(units []uint16) []uint16 {
	// A character that is typed by its number comes when Alt is let go.
	if r.kind != windows.KEY_EVENT || r.down == 0 && (r.virtualKey != windows.VK_MENU || r.ch == 0) {
		return units
	}
	typed := []uint16{r.ch}
	if r.ch == 0 {
		// Most consoles have turned these into escape sequences already.
		typed = utf16.Encode([]rune(map[uint16]string{
			windows.VK_UP: keys.Up, windows.VK_DOWN: keys.Down, windows.VK_LEFT: keys.Left, windows.VK_RIGHT: keys.Right,
			windows.VK_HOME: keys.Home, windows.VK_END: keys.End, windows.VK_DELETE: keys.Delete,
		}[r.virtualKey]))
	}
	for range max(r.repeats, 1) {
		units = append(units, typed...)
	}
	return units
}
