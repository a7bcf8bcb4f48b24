package index

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc64"
	"maps"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/rank"
	"localagent/core/runstate"
	"localagent/core/text"
)

const (
	vectorsFile = "index/passages.vectors"
	// embeddedPerSearch keeps a search short on a processor alone. Later searches add to the store.
	embeddedPerSearch = 64
	mostVectors       = 8192
	// maxEmbeddedLength fits the smallest embedding models, in characters.
	maxEmbeddedLength = 1000
	// meaningWeight is what the passage that is closest in meaning gains, which is about half of what words can give.
	meaningWeight = 4
)

// meaning ranks passages with an embedding model. A nil one does nothing.
type meaning struct {
	session *core.Session
	client  *model.Client
}

func (e Embedder) open(ctx context.Context, s *core.Session, wanted bool) (*meaning, error) {
	if e == nil || !wanted {
		return nil, nil
	}
	// Within a run, one yes to another machine holds for every request.
	if s.Run == nil {
		running := *s
		running.Run, s = runstate.New(), &running
	}
	client, err := e(ctx, s)
	if client == nil || err != nil {
		return nil, doWithout(ctx, s, err)
	}
	return &meaning{s, client}, nil
}

// doWithout turns a failure of the embedding model into a notice, unless the search is to end.
func doWithout(ctx context.Context, s *core.Session, err error) error {
	if ctx.Err() != nil || fault.Is(err, fault.Cancelled, fault.Stopped) {
		return cmp.Or(err, context.Cause(ctx))
	}
	if err != nil {
		failure := fault.From(err)
		s.Notice("Code was found by its words alone. %s %s", failure.Message, failure.Hint)
	}
	return nil
}

// fuse raises the passages that are closer in meaning to the query than the median one. They are best first, before and after.
func (m *meaning) fuse(ctx context.Context, query string, passages []*rankedPassage) error {
	if m == nil || len(passages) == 0 {
		return nil
	}
	closeness, err := m.closeness(ctx, query, passages)
	if err != nil || len(closeness) == 0 {
		return doWithout(ctx, m.session, err)
	}
	values := slices.Sorted(maps.Values(closeness))
	median, best := values[(len(values)-1)/2], values[len(values)-1]
	for p, value := range closeness {
		if share := (value - median) / (best - median); value > median {
			p.score, p.matches = p.score+meaningWeight*share, p.matches || share >= 0.5
		}
	}
	sortBestFirst(passages)
	return nil
}

// closeness compares the query with the passages that have a stored vector, and with the first of the others.
func (m *meaning) closeness(ctx context.Context, query string, passages []*rankedPassage) (map[*rankedPassage]float64, error) {
	asked, err := m.client.Embed(ctx, m.session, []string{text.Shorten(query, maxEmbeddedLength, "")})
	if err != nil {
		return nil, err
	}
	wanted := rank.NewVector(asked[0])
	header := fmt.Sprintf("localagent passages 1 %d %q %q %d\n", m.session.Project.SecretsVersion(), m.client.Label, m.client.Model, len(wanted))
	// A record is the checksum of a passage's text, and its vector.
	records, _ := loadCache(m.session, vectorsFile, header)
	recordSize, vectors := crc64.Size+len(wanted), map[uint64]rank.Vector{}
	for rest := records; len(rest) >= recordSize; rest = rest[recordSize:] {
		vectors[binary.LittleEndian.Uint64(rest)] = rest[crc64.Size:recordSize]
	}
	checksums, keys := crc64.MakeTable(crc64.ISO), make([]uint64, len(passages))
	var missing []string
	for i, p := range passages {
		shown := text.Shorten(p.file.path+"\n"+p.text(), maxEmbeddedLength, "")
		keys[i] = crc64.Checksum([]byte(shown), checksums)
		if vectors[keys[i]] == nil && len(missing) < embeddedPerSearch {
			missing = append(missing, shown)
		}
	}
	if len(missing) > 0 {
		// What a failure leaves done is kept, so that a slow server gets there in the end.
		var embedded [][]float32
		embedded, err = m.client.Embed(ctx, m.session, missing)
		for i, values := range embedded {
			if key := crc64.Checksum([]byte(missing[i]), checksums); len(values) == len(wanted) {
				vectors[key] = rank.NewVector(values)
				records = append(binary.LittleEndian.AppendUint64(records, key), vectors[key]...)
			}
		}
		saveCache(m.session, vectorsFile, append([]byte(header), records[max(len(records)-mostVectors*recordSize, 0):]...))
	}
	closeness := map[*rankedPassage]float64{}
	for i, p := range passages {
		if vector := vectors[keys[i]]; vector != nil {
			closeness[p] = wanted.Cosine(vector)
		}
	}
	return closeness, err
}
