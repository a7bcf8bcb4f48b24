//go:build unix

package process

import (
	"io"
	"os"
	"syscall"
)

// drain copies what a pipe holds, without waiting for more.
func drain(to io.Writer, from *os.File, buffer []byte) error {
	pipe, err := from.SyscallConn()
	for err == nil {
		var n int
		var readErr error
		err = pipe.Control(func(fd uintptr) { n, readErr = syscall.Read(int(fd), buffer) })
		if n > 0 {
			_, err = to.Write(buffer[:n])
		} else if readErr != syscall.EINTR {
			break
		}
	}
	return err
}
