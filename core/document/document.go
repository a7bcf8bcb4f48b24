// Package document turns a PDF, Word, Excel or PowerPoint file into plain text, and text into such a file. The parsing
// is done in a child process, since a file can be made to exhaust a parser's stack or memory, which Go cannot recover from.
package document

import (
	"context"
	"crypto/sha256"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"localagent/core"
	"localagent/core/document/internal/office"
	"localagent/core/document/internal/pdf"
	"localagent/policy"
)

const (
	maxText   = 16 << 20
	maxMemory = 256 << 20
	maxTime   = 30 * time.Second
)

// format is one kind of document. To add one, give it a package in internal and a line in formats.
type format struct {
	job
	// extensions are those that its files usually have.
	extensions string
	// matches looks at a file's name and its first bytes.
	matches func(name string, start []byte) bool
}

func formats() []format {
	const resave = "Open it in Office or LibreOffice, and save it as .docx, .xlsx or .pptx with no password."
	return []format{
		{job{"pdf", "read", "Save it as text, or print it to a new file.", pdf.Text}, ".pdf", pdf.Matches},
		{job{"office", "read", resave, office.Text}, office.Extensions, office.Matches},
	}
}

func formatOf(name string, start []byte) format {
	for _, f := range formats() {
		if f.matches(name, start) {
			return f
		}
	}
	return format{}
}

// Kind names a file's format, such as "pdf". It is "" for a file that is no document.
func Kind(name string, start []byte) string { return formatOf(name, start).name }

// MayBe reports whether a file is named like a document.
func MayBe(name string) bool {
	return slices.ContainsFunc(formats(), func(f format) bool {
		return slices.Contains(strings.Fields(f.extensions), strings.ToLower(path.Ext(name)))
	})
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
	text, err := Text(ctx, p, policy.Action{Kind: policy.Read, Target: name}, name, data)
	return []byte(text), err
}

// Text returns the text of a document. The permit must cover the action by which its bytes were read.
func Text(ctx context.Context, p core.Permit, action policy.Action, name string, data []byte) (string, error) {
	digest := sha256.Sum256(data)
	if known := latest.Load(); known != nil && known.digest == digest {
		return known.text, nil
	}
	text, err := runChild(ctx, p, action, formatOf(name, data).job, name, data, maxTime)
	if err == nil {
		latest.Store(&conversion{digest, text})
	}
	return text, err
}
