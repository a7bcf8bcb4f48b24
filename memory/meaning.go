package memory

import (
	"context"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/core/rank"
	"localagent/core/runstate"
	"localagent/memory/internal/book"
)

const (
	// embeddedPerSearch keeps the first search after a large import short.
	embeddedPerSearch = 256
	embeddedPerSave   = 4096
	// minSimilarity is what a note needs, on a scale from 0 for unrelated to 1 for identical.
	minSimilarity = 0.2
	// maxEmbeddedLength fits the smallest embedding models, in characters.
	maxEmbeddedLength = 1000
)

// baselineTexts are unrelated to any likely note. Models differ widely in how
// similar they find unrelated texts, so similarity is measured from these.
func baselineTexts() []string {
	return []string{"The river froze early that winter.", "Simmer the lentils until they are soft.", "Her aunt plays the oboe on Sundays."}
}

// embeddings are the vectors of some books' notes, from one model.
type embeddings struct {
	session *core.Session
	client  *model.Client
	books   []*book.Book
	vectors map[*book.Book]map[uint64]rank.Vector
}

func (e embedder) open(ctx context.Context, s *core.Session, books []*book.Book) (*embeddings, error) {
	if e == nil {
		return nil, nil
	}
	// Within a run, one yes to another machine holds for every request.
	if s.Run == nil {
		running := *s
		running.Run, s = runstate.New(), &running
	}
	client, err := e(ctx, s)
	if client == nil || err != nil {
		return nil, err
	}
	m := &embeddings{s, client, books, map[*book.Book]map[uint64]rank.Vector{}}
	for _, b := range books {
		m.vectors[b] = b.Vectors(m.modelKey())
	}
	return m, nil
}

func (m *embeddings) modelKey() string { return m.client.Label + " " + m.client.Model }

func (m *embeddings) embed(ctx context.Context, texts []string) ([]rank.Vector, error) {
	for i, text := range texts {
		texts[i] = fmt.Sprintf("%.*s", maxEmbeddedLength, m.session.Mask.Text(text))
	}
	embedded, err := m.client.Embed(ctx, m.session, texts)
	vectors := make([]rank.Vector, len(embedded))
	for i := range embedded {
		vectors[i] = rank.NewVector(embedded[i])
	}
	return vectors, err
}

// missing lists the notes that have no vector of the model's length, newest first.
func (m *embeddings) missing(length int, eligible func(book.Entry) bool) (entries []book.Entry) {
	for _, b := range m.books {
		for _, entry := range slices.Backward(b.Entries) {
			if vector := m.vectors[b][entry.Fingerprint()]; len(vector) != length {
				if vector != nil {
					delete(m.vectors[b], entry.Fingerprint())
				}
				if eligible(entry) {
					entries = append(entries, entry)
				}
			}
		}
	}
	return entries
}

func (m *embeddings) fill(ctx context.Context, entries []book.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	texts := make([]string, len(entries))
	for i, entry := range entries {
		note, err := entry.Note()
		if err != nil {
			return err
		}
		texts[i] = note.Text
	}
	// What a failure leaves done is kept, so that a slow server gets there in the end.
	vectors, err := m.embed(ctx, texts)
	for i, entry := range entries[:len(vectors)] {
		m.vectors[entry.Book][entry.Fingerprint()] = vectors[i]
		if i == len(vectors)-1 || entries[i+1].Book != entry.Book {
			entry.Book.SaveVectors(m.modelKey(), m.vectors[entry.Book])
		}
	}
	return err
}

// similarity scores notes by meaning. It is nil without an embedding model.
func (e embedder) similarity(ctx context.Context, s *core.Session, books []*book.Book, query string,
	eligible func(book.Entry) bool) (scores, error) {
	if !slices.ContainsFunc(books, func(b *book.Book) bool { return slices.ContainsFunc(b.Entries, eligible) }) {
		return nil, nil
	}
	m, err := e.open(ctx, s, books)
	if m == nil {
		return nil, err
	}
	probes, err := m.embed(ctx, append(baselineTexts(), query))
	if err != nil {
		return nil, err
	}
	asked, others := probes[len(probes)-1], probes[:len(probes)-1]
	missing := m.missing(len(asked), eligible)
	if later := len(missing) - embeddedPerSearch; later > 0 {
		s.Notice("%s can be found only by words so far. Catch up with: localagent memory embed", present.Counted(later, "note"))
	}
	if err := m.fill(ctx, missing[:min(len(missing), embeddedPerSearch)]); err != nil {
		return nil, err
	}
	unrelated := 0.0
	for _, other := range others {
		unrelated += asked.Cosine(other) / float64(len(others))
	}
	all := newScores(books)
	for i, b := range books {
		for j, entry := range b.Entries {
			if above := asked.Cosine(m.vectors[b][entry.Fingerprint()]) - unrelated; above > minSimilarity*(1-unrelated) && eligible(entry) {
				all[i][j] = above
			}
		}
	}
	return all, nil
}

type embedArgs struct {
	Scope        string `json:"scope,omitempty" help:"only session, project or personal memory"`
	Conversation string `json:"conversation,omitempty" help:"the conversation of the session scope; the latest by default"`
}

func (e embedder) embedAll(_ context.Context, s *core.Session, args embedArgs) (*core.Plan, error) {
	files, err := scopeFilesFor(s, args.Scope, args.Conversation)
	if err != nil {
		return nil, err
	}
	return readPlan(s, files, func(ctx context.Context, books []*book.Book) (core.Result, error) {
		m, err := e.open(ctx, s, books)
		if err != nil {
			return nil, err
		} else if m == nil {
			return nil, fault.New(fault.Config, "No embedding model is configured.").
				WithHint("Name one: localagent config set embedding_model all-minilm")
		}
		probe, err := m.embed(ctx, baselineTexts()[:1])
		if err != nil {
			return nil, err
		}
		now, done := s.Now(), 0
		missing := m.missing(len(probe[0]), func(entry book.Entry) bool { return entry.Active(now) })
		for some := range slices.Chunk(missing, embeddedPerSave) {
			s.Emit(core.Event{Type: core.EventProgress, Text: "Embedding notes", Done: int64(done), Total: int64(len(missing))})
			if err := m.fill(ctx, some); err != nil {
				return nil, err
			}
			done += len(some)
		}
		return core.Done{Message: fmt.Sprintf("Embedded %s with %s.", present.Counted(done, "note"), m.client.Model)}, nil
	}), nil
}
