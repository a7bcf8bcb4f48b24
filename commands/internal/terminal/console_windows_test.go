package terminal

import (
	"context"
	"os"
	"testing"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"localagent/core/fault"
)

// onConsole returns streams on a real console, and a function that presses keys there.
func onConsole(t *testing.T) (s *Streams, press func(string)) {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	// A console of its own keeps these keys from whoever runs the tests.
	_, _, _ = kernel.NewProc("FreeConsole").Call()
	_, _, _ = kernel.NewProc("AllocConsole").Call()
	in, err := os.OpenFile("CONIN$", os.O_RDWR, 0)
	if err != nil {
		t.Skip("there is no console: ", err)
	}
	out, err := os.OpenFile("CONOUT$", os.O_RDWR, 0)
	if err != nil {
		t.Skip("there is no console: ", err)
	}
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	s = Open(in, out, out)
	if !s.CanEdit() {
		t.Skip("the console takes no escape sequences")
	}
	return s, func(keys string) {
		var records []inputRecord
		for _, unit := range utf16.Encode([]rune(keys)) {
			records = append(records, inputRecord{kind: windows.KEY_EVENT, down: 1, repeats: 1, ch: unit},
				inputRecord{kind: windows.KEY_EVENT, repeats: 1, ch: unit})
		}
		var written uint32
		ok, _, err := kernel.NewProc("WriteConsoleInputW").Call(
			in.Fd(), uintptr(unsafe.Pointer(&records[0])), uintptr(len(records)), uintptr(unsafe.Pointer(&written)))
		if ok == 0 {
			t.Fatal(err)
		}
	}
}

func TestCtrlZOnAConsoleUndoesAKeyAndEndsNothing(t *testing.T) {
	s, press := onConsole(t)
	editor, err := s.OpenChatEditor(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer editor.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	press("日本 😀x\x1a!\r")
	if got, err := editor.Read(ctx); got != "日本 😀!" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	// Listening ends although no key comes.
	editor.Listen(Listener{})()
}

func TestCtrlDAtAMenuOnAConsolePicksNothingAndNorDoesAnEarlyEnter(t *testing.T) {
	s, press := onConsole(t)
	restore, err := s.makeRaw()
	if err != nil {
		t.Fatal(err)
	}
	defer restore()
	press("\r")
	read := s.keyboard.read
	s.keyboard.read = func(ctx context.Context, wait time.Duration) (string, error) {
		if wait > 0 {
			press("\x04") // the menu is up
		}
		return read(ctx, wait)
	}
	if chosen, err := s.Select(t.Context(), "Go?", "Yes", "No"); !fault.Is(err, fault.Cancelled) {
		t.Errorf("%d, %v", chosen, err)
	}
}
