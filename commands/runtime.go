package commands

import (
	"os"
	"runtime"
	"runtime/debug"
)

// prepareRuntime tunes the Go runtime for commands that end quickly.
func prepareRuntime() {
	growStack(0)
	if os.Getenv("GOGC") != "" {
		return
	}
	// The first collection waits for 12 MB instead of 4, and most commands end before it.
	usual := debug.SetGCPercent(300)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// growStack has the stack copied once, while it is shallow. Otherwise it doubles
// several times, and each copy pages in the tables of every function on it.
//
//go:noinline
func growStack(at int) byte {
	var room [20 << 10]byte
	room[at] = 1
	return room[len(room)-1-at]
}
