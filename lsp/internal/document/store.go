package document

import (
	"maps"
	"slices"
	"sync"

	"localagent/core/location"
)

// Document is one version of an open file. It does not change once made.
type Document struct {
	// URI is as the editor spells it. Path has its links resolved.
	URI, Path string
	Version   int32
	Text      string
	// New is set until a document that had no file is saved.
	New bool
	// Mapper and Plain are worked out when first needed.
	Mapper func() *Mapper
	Plain  func() string

	// reported is the text that the editor's next change refers to. It differs from
	// Text after an edit that the editor accepted and has not reported.
	reported string
	touched  int
}

// Store is the open documents. It is safe for concurrent use.
type Store struct {
	Encoding Encoding

	mu      sync.Mutex
	byURI   map[string]*Document
	byPath  map[string]*Document
	clock   int
	awaited map[*Expectation]bool
}

// NewStore returns an empty store.
func NewStore(encoding Encoding) *Store {
	return &Store{Encoding: encoding, byURI: map[string]*Document{}, byPath: map[string]*Document{}, awaited: map[*Expectation]bool{}}
}

func uriKey(uri string) string {
	path, _ := location.Here.Path(uri)
	return location.Here.Key(path)
}

// put stores a version. Of two names for one file, the one last used stands for it.
func (s *Store) put(d Document) *Document {
	s.clock++
	d.touched = s.clock
	d.Mapper = sync.OnceValue(func() *Mapper { return NewMapper(d.Text, s.Encoding) })
	d.Plain = sync.OnceValue(func() string { return Plain(d.Text) })
	s.byURI[uriKey(d.URI)], s.byPath[location.Here.Key(d.Path)] = &d, &d
	return &d
}

// Open adds a document.
func (s *Store) Open(d Document) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d.reported = d.Text
	s.put(d)
}

// Change makes a document's next version, which is nil if it is not open.
func (s *Store) Change(uri string, version int32, changes []Change) *Document {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.byURI[uriKey(uri)]
	if known == nil {
		return nil
	}
	next := *known
	next.Text = known.reported
	for len(changes) > 0 {
		next.Text, changes = applySome(next.Text, s.Encoding, changes)
		for expectation := range s.awaited {
			expectation.see(&next)
		}
	}
	next.Version, next.reported = version, next.Text
	return s.put(next)
}

// Saved notes that a document has a file.
func (s *Store) Saved(uri string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byURI[uriKey(uri)]; known != nil && known.New {
		next := *known
		next.New = false
		s.put(next)
	}
}

// Close forgets a document.
func (s *Store) Close(uri string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	closed := s.byURI[uriKey(uri)]
	if closed == nil {
		return
	}
	key := location.Here.Key(closed.Path)
	delete(s.byURI, uriKey(uri))
	delete(s.byPath, key)
	for _, other := range s.byURI {
		if location.Here.Key(other.Path) == key {
			s.byPath[key] = other
		}
	}
}

// Named returns the document with a URI in any spelling, or nil.
func (s *Store) Named(uri string) *Document {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byURI[uriKey(uri)]
}

// At returns the document of a resolved path, or nil.
func (s *Store) At(path string) *Document {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byPath[location.Here.Key(path)]
}

// All returns the documents, the one last used first.
func (s *Store) All() []*Document {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.byPath), func(a, b *Document) int { return b.touched - a.touched })
}
