package process

import (
	"io"
	"os"
)

// drain copies what a pipe holds. The job lets no process keep it open.
func drain(to io.Writer, from *os.File, buffer []byte) error {
	_, err := io.CopyBuffer(to, from, buffer)
	return err
}
