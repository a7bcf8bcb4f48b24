// Package book is one file of notes, with the caches that make it quick to
// search. The TOML file is the only truth: a cache is checked against its
// content, never against a time, and holds none of its text.
package book

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"

	"localagent/core/store"
	"localagent/core/text"
)

// MaxFile is the largest memory file or import, in bytes.
const MaxFile = 64 << 20

// Book is a file of notes as it was when it was opened.
type Book struct {
	// Scope is what the book's notes are for.
	Scope string
	// Entries are its notes, in the order of the file.
	Entries []Entry

	data *store.Folder
	// stem is the name in the data folder, without an extension.
	stem     string
	raw      []byte
	text     string
	segments []segment
	// stale is set when the index on disk is not the one in memory.
	stale bool
}

// Exists reports whether a book has ever been written.
func Exists(data *store.Folder, stem string) bool { return data.Exists(stem + ".toml") }

// Open reads a book. One that has no file is empty.
func Open(ctx context.Context, data *store.Folder, stem, scope string) (*Book, error) {
	b, err := load(ctx, data, stem, scope)
	if err == nil && b.stale {
		b.ifUnchanged(b.saveIndex)
	}
	return b, err
}

func load(ctx context.Context, data *store.Folder, stem, scope string) (*Book, error) {
	b := &Book{Scope: scope, data: data, stem: stem}
	cached := make(chan map[key]segment, 1)
	go func() {
		raw, _ := data.Read(stem + ".index") // without it, every stretch is parsed
		cached <- readSegments(raw)
	}()
	var err error
	b.raw, err = b.read()
	b.text = text.Plain(b.raw)
	if known := <-cached; err == nil {
		err = b.index(ctx, known, nil)
	}
	return b, err
}

// Path is where the book's file lies.
func (b *Book) Path() string { return b.data.Path(b.stem + ".toml") }

func (b *Book) read() ([]byte, error) {
	info, err := os.Stat(b.Path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && (info.Size() > MaxFile || !info.Mode().IsRegular()):
		return store.ReadLimited(b.Path(), MaxFile)
	}
	return b.data.Read(b.stem + ".toml")
}

// ifUnchanged saves a cache, unless the file has moved on: a cache must never
// bring back a trace of what has just been forgotten. It can always be made again.
func (b *Book) ifUnchanged(save func() error) {
	if unlock, _ := b.data.TryLock(b.stem + ".toml"); unlock != nil {
		defer unlock()
		if now, err := b.read(); err == nil && bytes.Equal(now, b.raw) {
			_ = save()
		}
	}
}

func (b *Book) saveIndex() error {
	parts := make([][]byte, len(b.segments))
	for i, s := range b.segments {
		parts[i] = s
	}
	return b.data.WriteUnsynced(b.stem+".index", seal(indexFormat, parts...))
}

// Postings calls visit with the position in Entries of each note that has a term,
// and how often it has it.
func (b *Book) Postings(term string, visit func(position, count int)) {
	hash, first := termHash(term), 0
	for _, s := range b.segments {
		s.find(hash, func(note, count int) { visit(first+note, count) })
		first += s.notes()
	}
}
