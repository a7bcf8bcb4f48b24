//go:build !windows

package terminal

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

func enableControls(*os.File) bool { return true }

// keepLineEnds has a raw terminal go on starting each line at the left margin.
func keepLineEnds(in *os.File) {
	if modes, err := unix.IoctlGetTermios(int(in.Fd()), getTermios); err == nil {
		modes.Oflag |= unix.OPOST
		_ = unix.IoctlSetTermios(int(in.Fd()), setTermios, modes)
	}
}

// wakePipe ends a wait for keys when something is written to it.
var wakePipe = sync.OnceValues(func() (ends [2]*os.File, err error) {
	ends[0], ends[1], err = os.Pipe()
	return ends, err
})

// readConsole returns what has been typed, or "" if nothing is within the wait. It leaves no read pending.
func readConsole(ctx context.Context, in *os.File, wait time.Duration) (string, error) {
	wake, err := wakePipe()
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _, _ = wake[1].WriteString("!") })()
	keys, woken, deadline := int(in.Fd()), int(wake[0].Fd()), time.Now().Add(wait)
	for ctx.Err() == nil {
		var ready unix.FdSet
		ready.Set(keys)
		ready.Set(woken)
		timeout := unix.NsecToTimeval(max(time.Until(deadline), 0).Nanoseconds())
		// On macOS, poll does not work on terminals.
		count, err := unix.Select(max(keys, woken)+1, &ready, nil, nil, &timeout)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil, count == 0:
			return "", err
		case ready.IsSet(woken):
			_, _ = wake[0].Read(make([]byte, 64))
		default:
			buffer := make([]byte, 64<<10)
			n, err := in.Read(buffer)
			return string(buffer[:n]), err
		}
	}
	return "", context.Cause(ctx)
}
