package document

import (
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

const childFlag = "--document-child"

// The child's exit statuses. Go's own, for a crash, is 2.
const (
	statusUnreadable = 10 + iota
	statusTooMuchMemory
	statusTooMuchText
)

// ServeChild is called first by main, with its arguments. In the child process it turns
// standard input into text, and main exits with status.
func ServeChild(args []string) (handled bool, status int) {
	all := formats()
	at := slices.IndexFunc(all, func(f format) bool { return slices.Equal(args, []string{childFlag, f.name}) })
	if at < 0 {
		return false, 0
	}
	debug.SetMaxStack(maxMemory / 8)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	done := make(chan int, 1)
	go func() { done <- writeText(all[at], os.Stdin, os.Stdout) }()
	// The parent has a timeout too. This one is in case the parent has died.
	orphaned, ticks := time.After(2*maxTime), time.Tick(5*time.Millisecond)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for {
		select {
		case status := <-done:
			return true, status
		case <-orphaned:
			return true, 1
		case <-ticks:
		}
		metrics.Read(heap)
		if heap[0].Value.Uint64() > maxMemory {
			return true, statusTooMuchMemory
		}
	}
}

// writeText writes the text, or why there is none.
func writeText(f format, in io.Reader, out io.Writer) (status int) {
	data, err := io.ReadAll(in)
	if err != nil {
		return 1
	}
	text, err := f.text(data)
	if err != nil {
		text, status = err.Error(), statusUnreadable
	}
	if len(text) > maxText {
		return statusTooMuchText
	}
	if _, err := io.WriteString(out, text); err != nil {
		return 1
	}
	return status
}
