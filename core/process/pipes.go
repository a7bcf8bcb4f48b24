package process

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// drainTimeout is how long a pipe is waited on once the tree has ended. Only a
// process that could not be found can still hold it open then.
const drainTimeout = 150 * time.Millisecond

// pipes carries a program's output to its writers.
type pipes struct {
	readEnds, writeEnds []*os.File
	ended               atomic.Bool
	// silent is set when no process is left that could write.
	silent  atomic.Bool
	copying sync.WaitGroup
}

func connect(cmd *exec.Cmd, spec Spec, fail func(error)) (p *pipes, err error) {
	p = &pipes{}
	cmd.Stdout, err = p.open(spec.Stdout, fail)
	if spec.Combined {
		cmd.Stderr = cmd.Stdout
	} else if err == nil {
		cmd.Stderr, err = p.open(spec.Stderr, fail)
	}
	if err != nil {
		p.closeWriteEnds()
		p.finish()
	}
	return p, err
}

func (p *pipes) open(to io.Writer, fail func(error)) (io.Writer, error) {
	if to == nil {
		return nil, nil
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.readEnds, p.writeEnds = append(p.readEnds, readEnd), append(p.writeEnds, writeEnd)
	p.copying.Go(func() {
		if err := p.copy(to, readEnd); err != nil {
			fail(err)
		}
	})
	return writeEnd, nil
}

// copy counts only time spent waiting for the pipe against drainTimeout, so that
// a slow writer loses nothing.
func (p *pipes) copy(to io.Writer, from *os.File) error {
	buffer := make([]byte, 32<<10)
	for patience := drainTimeout; patience > 0; {
		ended, began := p.ended.Load(), time.Now()
		if ended && p.silent.Load() {
			return drain(to, from, buffer)
		}
		if ended {
			_ = from.SetReadDeadline(began.Add(drainTimeout))
		}
		n, readErr := from.Read(buffer)
		if ended && n < len(buffer) {
			patience -= time.Since(began)
		} else if ended {
			patience -= drainTimeout / 64 // more than any pipe can have held
		}
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return err
			}
		}
		if readErr != nil && (ended || !os.IsTimeout(readErr)) {
			break
		}
	}
	return nil
}

// closeWriteEnds leaves the child as the only one who can write.
func (p *pipes) closeWriteEnds() {
	for _, end := range p.writeEnds {
		_ = end.Close()
	}
}

// finish returns once all output has been written.
func (p *pipes) finish() {
	p.ended.Store(true)
	patience := drainTimeout
	if p.silent.Load() {
		patience = 0
	}
	for _, end := range p.readEnds {
		defer end.Close()
		// Windows has no deadlines on pipes, and a job that lets nobody keep one.
		_ = end.SetReadDeadline(time.Now().Add(patience))
	}
	p.copying.Wait()
}
