package trail

import (
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"localagent/core"
	"localagent/core/store"
)

const (
	extension = ".jsonl"
	// ofWorkflow stands for the conversation in the name of a workflow's own trail.
	ofWorkflow = "workflow"
	// maxTrailBytes is where a trail stops growing, but for its end.
	maxTrailBytes = 16 << 20
	// heldFor is how long the file stays open. Windows can neither replace nor
	// delete an open file, as forgetting a note and deleting history have to.
	heldFor = 100 * time.Millisecond
)

// Folder names the folder, in the data folder, of a project's trails.
func Folder(s *core.Session) string { return s.Project.Stored("trails") }

// Files names the trails of a run, of a conversation, or of both. An empty id stands for any.
func Files(s *core.Session, run, conversation string) (names []string, err error) {
	entries, err := s.Data.List(Folder(s))
	for _, entry := range entries {
		if ofRun, of, ok := parseName(entry.Name()); ok && (run == "" || run == ofRun) && (conversation == "" || conversation == of) {
			names = append(names, Folder(s)+"/"+entry.Name())
		}
	}
	return names, err
}

// Delete removes the trails that Files names.
func Delete(s *core.Session, run, conversation string) error {
	names, err := Files(s, run, conversation)
	for _, name := range names {
		if err := s.Data.Remove(name); err != nil {
			return err
		}
		_ = s.Data.Remove(name + ".lock") // one that is held goes when its run ends
	}
	return err
}

// DeleteWorkflow removes a workflow run's own trail. Those of its agents go with their conversations.
func DeleteWorkflow(s *core.Session, run string) error { return Delete(s, run, ofWorkflow) }

func fileName(s *core.Session, run, conversation string) string {
	return Folder(s) + "/" + run + "." + conversation + extension
}

func parseName(name string) (run, conversation string, ok bool) {
	stem, isTrail := strings.CutSuffix(name, extension)
	run, conversation, ok = strings.Cut(stem, ".")
	return run, conversation, ok && isTrail
}

// appender adds lines to one trail. Its lock tells a reader that the run lives.
type appender struct {
	data *store.Folder
	name string

	mu         sync.Mutex
	unlock     func()
	file       *os.File
	opened     fs.FileInfo
	written    int
	ids, parts int
	closed     bool
}

func newAppender(data *store.Folder, name string) (a *appender, err error) {
	a = &appender{data: data, name: name}
	// Only a reader can hold it, for a moment, and only if the run has been resumed.
	for try := 0; a.unlock == nil && err == nil && try < 50; try++ {
		time.Sleep(time.Duration(try) * 100 * time.Microsecond)
		a.unlock, err = data.TryLock(name)
	}
	return a, err
}

func (a *appender) next(counter *int) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	*counter++
	return *counter
}

func (a *appender) add(e entry) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed || a.written > maxTrailBytes && (e.Type != typeEnd || e.Part != 0) {
		return nil
	}
	line = append(line, '\n')
	if a.written <= maxTrailBytes && a.written+len(line) > maxTrailBytes {
		full, _ := json.Marshal(entry{
			Type: typeNotice, At: e.At, Text: "The trail is full, so what happened from here to the end is in the audit log only.",
		})
		line = append(append(line, full...), '\n')
	}
	if err := a.open(); err != nil {
		return err
	}
	if a.written == 0 && a.opened.Size() > 0 {
		// A crash may have left the last line unfinished.
		line = append([]byte("\n"), line...)
	}
	a.written += len(line)
	_, err = a.file.Write(line)
	return err
}

// open follows a trail that was replaced, and does not bring back one that was deleted.
func (a *appender) open() error {
	if a.file != nil {
		if now, err := os.Stat(a.data.Path(a.name)); err == nil && os.SameFile(now, a.opened) {
			return nil
		}
		a.release()
	}
	flags := os.O_WRONLY | os.O_APPEND
	if a.written == 0 {
		flags |= os.O_CREATE
	}
	file, err := a.data.OpenFile(a.name, flags)
	if err != nil {
		return err
	}
	a.opened, err = file.Stat()
	if err != nil {
		_ = file.Close()
		return err
	}
	a.file = file
	time.AfterFunc(heldFor, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.release()
	})
	return nil
}

func (a *appender) release() {
	if a.file != nil {
		_ = a.file.Close()
		a.file = nil
	}
}

func (a *appender) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release()
	if a.unlock != nil && !a.closed {
		a.unlock()
		_ = a.data.Remove(a.name + ".lock")
	}
	a.closed = true
}

// isBeingWritten reports whether a process is still writing a trail.
func isBeingWritten(data *store.Folder, name string) bool {
	if !data.Exists(name + ".lock") {
		return false
	}
	unlock, err := data.TryLock(name)
	if unlock != nil {
		unlock()
	}
	return unlock == nil && err == nil
}
