package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/document/internal/office"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/policy"
)

const childFlag = "--document-child"

// The child's exit statuses. Go's own, for a crash, is 2.
const (
	statusUnreadable = 10 + iota
	statusTooMuchMemory
	statusTooMuchText
	statusTooLarge
)

// job is something that the child does, from its standard input to its standard output.
type job struct {
	name string
	// verb and hint are for errors.
	verb, hint string
	// run's error is a clause for the person.
	run func(input []byte) (string, error)
}

// runChild has a child do a job. subject is what errors call the input.
func runChild(
	ctx context.Context, p core.Permit, action policy.Action, j job, subject string, input []byte, timeout time.Duration,
) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	exit, err := process.Run(ctx, p, process.Spec{
		Action: action, Argv: []string{self, childFlag, j.name},
		Stdin: bytes.NewReader(input), Stdout: &out, Stderr: io.Discard, Timeout: timeout,
	})
	tooLarge := func(format string, args ...any) error {
		return fault.New(fault.TooLarge, "%s %s.", subject, fmt.Sprintf(format, args...)).WithHint("Split it, or save it as text.")
	}
	switch {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", tooLarge("takes longer to %s than the limit of %v seconds", j.verb, timeout.Seconds())
	case exit.Code == 0:
		return out.String(), nil
	case exit.Code == statusTooMuchMemory:
		return "", tooLarge("needs more memory to %s than the limit of %d MiB", j.verb, maxMemory>>20)
	case exit.Code == statusTooMuchText:
		return "", tooLarge("has more text than the limit of %d MiB", maxText>>20)
	case exit.Code == statusTooLarge:
		return "", tooLarge("%s", out.String())
	case exit.Code == statusUnreadable:
		return "", fault.New(fault.Invalid, "%s cannot be read: %s.", subject, out.String()).WithHint("%s", j.hint)
	}
	return "", fault.New(fault.Invalid, "%s cannot be read: it is damaged, or nested too deeply.", subject).WithHint("%s", j.hint)
}

// ServeChild is called first by main, with its arguments. In the child process it does
// a job, and main exits with status.
func ServeChild(args []string) (handled bool, status int) {
	all := []job{renderJob()}
	for _, f := range formats() {
		all = append(all, f.job)
	}
	at := slices.IndexFunc(all, func(j job) bool { return slices.Equal(args, []string{childFlag, j.name}) })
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
func writeText(j job, in io.Reader, out io.Writer) (status int) {
	data, err := io.ReadAll(in)
	if err != nil {
		return 1
	}
	text, err := j.run(data)
	if err != nil {
		text, status = err.Error(), statusUnreadable
	}
	if _, tooLarge := errors.AsType[office.TooLargeError](err); tooLarge {
		status = statusTooLarge
	}
	if len(text) > maxText {
		return statusTooMuchText
	}
	if _, err := io.WriteString(out, text); err != nil {
		return 1
	}
	return status
}
