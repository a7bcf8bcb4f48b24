package lsp

import (
	"sync"

	"localagent/core/diff"
	"localagent/core/location"
	"localagent/lsp/internal/document"
)

// failures are the problems that commands printed. Their lines follow the person's typing,
// since an editor leaves a diagnostic where it was published.
type failures struct {
	mu sync.Mutex
	// byOwner has each command's, by the key of their path.
	byOwner map[string]map[string]*failedFile
}

type failedFile struct {
	// printed count the lines of base, which is the document as it was first seen after the command.
	printed []lineDiagnostic
	base    *document.Document
	// moved count the lines of latest.
	moved  []lineDiagnostic
	latest *document.Document
}

// set replaces one command's problems.
func (f *failures) set(owner string, notes []lineDiagnostic, documents *document.Store) {
	files := map[string]*failedFile{}
	for _, note := range notes {
		key := location.Here.Key(note.path)
		if files[key] == nil {
			files[key] = &failedFile{base: documents.At(note.path)}
		}
		files[key].printed = append(files[key].printed, note)
		files[key].moved = files[key].printed
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byOwner == nil {
		f.byOwner = map[string]map[string]*failedFile{}
	}
	f.byOwner[owner] = files
}

// anchor takes a document that has just been opened as the base of its problems.
func (f *failures) anchor(open *document.Document) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, files := range f.byOwner {
		if file := files[location.Here.Key(open.Path)]; file != nil && file.base == nil {
			file.base = open
		}
	}
}

func (f *failures) touches(path string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, files := range f.byOwner {
		if files[location.Here.Key(path)] != nil {
			return true
		}
	}
	return false
}

// followProblems publishes each problem on the line that it has moved to.
func (s *server) followProblems() {
	s.failures.mu.Lock()
	defer s.failures.mu.Unlock()
	for owner, files := range s.failures.byOwner {
		var notes []lineDiagnostic
		for _, file := range files {
			file.follow(s.documents.At(file.printed[0].path))
			notes = append(notes, file.moved...)
		}
		s.publish(owner, notes)
	}
}

func (f *failedFile) follow(open *document.Document) {
	if open == nil || f.base == nil || open == f.latest {
		return
	}
	since := diff.Changes(diff.Lines(f.base.Plain()), diff.Lines(open.Plain()))
	f.moved, f.latest = nil, open
	for _, note := range f.printed {
		note.first, note.last = lineAfter(note.first, since), lineAfter(note.last, since)
		f.moved = append(f.moved, note)
	}
}
