// Package document turns a document, such as a PDF, into plain text. The parsing is done in a child
// process, since a file can be made to exhaust a parser's stack or memory, which Go cannot recover from.
package document

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"localagent/core"
	"localagent/core/document/internal/pdf"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/policy"
)

const (
	maxText   = 16 << 20
	maxMemory = 256 << 20
	maxTime   = 30 * time.Second
)

// format is one kind of document. To add one, give it a package in internal and a line in formats.
type format struct {
	name string
	// matches looks at a file's name and its first bytes.
	matches func(name string, start []byte) bool
	// text's error is a sentence for the person.
	text func(data []byte) (string, error)
}

func formats() []format {
	return []format{{"pdf", pdf.Matches, pdf.Text}}
}

// Kind names a file's format, such as "pdf". It is "" for a file that is no document.
func Kind(name string, start []byte) string {
	all := formats()
	if at := slices.IndexFunc(all, func(f format) bool { return f.matches(name, start) }); at >= 0 {
		return all[at].name
	}
	return ""
}

type conversion struct {
	digest [sha256.Size]byte
	text   string
}

// latest spares a model that reads a long document piece by piece the same work each time.
var latest atomic.Pointer[conversion]

// AsText returns a document's text in UTF-8, and any other file as it is. The permit must cover reading it.
func AsText(ctx context.Context, p core.Permit, name string, data []byte) ([]byte, error) {
	if Kind(name, data) == "" {
		return data, nil
	}
	digest := sha256.Sum256(data)
	if known := latest.Load(); known != nil && known.digest == digest {
		return []byte(known.text), nil
	}
	text, err := convert(ctx, p, name, data, maxTime)
	if err == nil {
		latest.Store(&conversion{digest, text})
	}
	return []byte(text), err
}

func convert(ctx context.Context, p core.Permit, name string, data []byte, timeout time.Duration) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	exit, err := process.Run(ctx, p, process.Spec{
		Action: policy.Action{Kind: policy.Read, Target: name}, Argv: []string{self, childFlag, Kind(name, data)},
		Stdin: bytes.NewReader(data), Stdout: &out, Stderr: io.Discard, Timeout: timeout,
	})
	tooLarge := func(what string, limit any, unit string) error {
		return fault.New(fault.TooLarge, "%s %s than the limit of %v %s.", name, what, limit, unit).WithHint("Split it, or save it as text.")
	}
	const hint = "Save it as text, or print it to a new file."
	switch {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", tooLarge("takes longer to read", timeout.Seconds(), "seconds")
	case exit.Code == 0:
		return out.String(), nil
	case exit.Code == statusTooMuchMemory:
		return "", tooLarge("needs more memory to read", maxMemory>>20, "MiB")
	case exit.Code == statusTooMuchText:
		return "", tooLarge("has more text", maxText>>20, "MiB")
	case exit.Code == statusUnreadable:
		return "", fault.New(fault.Invalid, "%s cannot be read: %s.", name, out.String()).WithHint(hint)
	}
	return "", fault.New(fault.Invalid, "%s cannot be read: it is damaged.", name).WithHint(hint)
}
