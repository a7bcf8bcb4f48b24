package commands

import (
	"os"
	"runtime"
	"runtime/debug"

	"localagent/core/stack"
)

// prepareRuntime tunes the Go runtime for commands that end quickly.
func prepareRuntime() {
	stack.Grow()
	if os.Getenv("GOGC") != "" {
		return
	}
	// The first collection waits for 12 MB instead of 4, and most commands end before it.
	usual := debug.SetGCPercent(300)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
