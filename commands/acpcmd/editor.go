package acpcmd

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/coder/acp-go-sdk"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/text"
)

// editorTimeout is how long the editor has to give a file's text, or to take an edit.
const editorTimeout = 30 * time.Second

type digest = [sha256.Size]byte

// editor is a project.OnDemandEditor for one prompt. The protocol cannot say which documents are open, so one
// counts as open while the editor's text differs from its file. All others are read and written on disk.
type editor struct {
	*session
	prompt context.Context
	notice func(format string, args ...any)

	// mu also guards the session's savedTexts, since files are read in parallel.
	mu sync.Mutex
	// unsaved has texts as the editor sent them, by path.
	unsaved map[string]string
	// silent is set once the editor has let a request time out.
	silent atomic.Bool
}

func newEditor(prompt context.Context, ss *session, notice func(string, ...any)) *editor {
	return &editor{session: ss, prompt: prompt, notice: notice, unsaved: map[string]string{}}
}

func (e *editor) Buffer(path string) (project.Buffer, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	sent, open := e.unsaved[path]
	return project.Buffer{Text: text.Plain([]byte(sent))}, open
}

// Paths are the files that the session has read, changed or been given.
func (e *editor) Paths() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(maps.Keys(e.savedTexts))
}

func (e *editor) Fetch(path string, saved []byte) {
	sent, err := e.read(e.prompt, path)
	if e.prompt.Err() != nil {
		// A change that is being made has to see to the end what it was shown.
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if onDisk := digestOf(saved); !slices.Contains(e.savedTexts[path], onDisk) {
		e.savedTexts[path] = append(e.savedTexts[path], onDisk)
	}
	// A text that was once the file's is a document that the editor has not loaded again yet.
	wasSaved := slices.Contains(e.savedTexts[path], digestOf([]byte(sent)))
	// Some clients read every file as UTF-8.
	garbled := !utf8.Valid(saved) && strings.ContainsRune(sent, utf8.RuneError) || strings.ContainsRune(sent, 0)
	delete(e.unsaved, path)
	if err == nil && !wasSaved && !garbled {
		e.unsaved[path] = sent
	}
}

// digestOf ignores line endings, a byte order mark and the last line break, which editors add or drop.
func digestOf(raw []byte) digest {
	return sha256.Sum256([]byte(strings.TrimSuffix(text.Plain(raw), "\n")))
}

func (e *editor) read(ctx context.Context, path string) (string, error) {
	if e.silent.Load() {
		return "", context.DeadlineExceeded
	}
	ctx, cancel := context.WithTimeout(ctx, editorTimeout)
	defer cancel()
	response, err := e.conn.ReadTextFile(ctx, acp.ReadTextFileRequest{SessionId: e.id, Path: e.editorPath(path)})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		e.silent.Store(true)
		e.notice("The editor did not send %s, so this turn reads files as they were saved.", filepath.Base(path))
	}
	return response.Content, err
}

// Edit takes back the edits that it has made if the editor refuses a later one.
func (e *editor) Edit(ctx context.Context, edits []project.BufferEdit) error {
	for i, edit := range edits {
		err := e.write(ctx, edit)
		if err == nil {
			continue
		}
		for _, made := range edits[:i] {
			if e.write(ctx, project.BufferEdit{Path: made.Path, Before: made.After, After: made.Before}) != nil {
				e.notice("Part of a change that was not applied remains in %s. Take it back with the editor's undo.", filepath.Base(made.Path))
			}
		}
		return err
	}
	return nil
}

func (e *editor) write(ctx context.Context, edit project.BufferEdit) error {
	name := filepath.Base(edit.Path)
	if !e.files.WriteTextFile {
		return fault.New(fault.Conflict, "Not applied: %s has unsaved edits, and this editor takes none.", name).WithHint("Save it first.")
	}
	sent, err := e.read(ctx, edit.Path)
	if err != nil || digestOf([]byte(sent)) != digestOf([]byte(edit.Before)) {
		return fault.New(fault.Stale, "Not applied: %s was edited or closed just then.", name).WithHint("Look at it, then ask again.")
	}
	content := spelledLike(sent, edit.After)
	ctx, cancel := context.WithTimeout(ctx, editorTimeout)
	defer cancel()
	_, err = e.conn.WriteTextFile(ctx, acp.WriteTextFileRequest{SessionId: e.id, Path: e.editorPath(edit.Path), Content: content})
	if err != nil {
		return fault.New(fault.Failed, "Not applied: the editor declined the edit to %s (%.300s).", name, editorsWords(err)).
			WithHint("Save it, then ask again.")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.unsaved[edit.Path] = content
	return nil
}

// spelledLike gives a plain text the line endings and the byte order mark of one that the editor sent.
func spelledLike(sent, plain string) string {
	const mark = "\ufeff"
	if strings.Contains(sent, "\r\n") {
		plain = strings.ReplaceAll(plain, "\n", "\r\n")
	}
	if strings.HasPrefix(sent, mark) {
		return mark + plain
	}
	return plain
}
