package book

import (
	"encoding/binary"

	"localagent/core/rank"
)

// The vector cache is its format, a digest of the model's name, the length of a
// vector, each fingerprint with its vector, and a checksum.
const (
	vectorFormat = "localagent vectors 1\n"
	vectorHeader = 12
)

// Vectors returns the cached embeddings that a model made, by fingerprint.
func (b *Book) Vectors(model string) map[uint64]rank.Vector {
	if madeBy, vectors := b.readVectors(); madeBy == digest(model) {
		return vectors
	}
	return map[uint64]rank.Vector{}
}

// SaveVectors caches embeddings of one length, if nobody has changed the book meanwhile.
func (b *Book) SaveVectors(model string, vectors map[uint64]rank.Vector) {
	b.ifUnchanged(func() error { return b.writeVectors(digest(model), vectors) })
}

func (b *Book) readVectors() (madeBy uint64, vectors map[uint64]rank.Vector) {
	raw, _ := b.data.Read(b.stem + ".vectors") // without it, they are made again
	raw = unseal(vectorFormat, raw)
	if len(raw) < vectorHeader {
		return 0, nil
	}
	size := 8 + int(binary.LittleEndian.Uint32(raw[8:]))
	vectors = make(map[uint64]rank.Vector, len(raw)/size)
	for rest := raw[vectorHeader:]; len(rest) >= size; rest = rest[size:] {
		vectors[binary.LittleEndian.Uint64(rest)] = rest[8:size]
	}
	return binary.LittleEndian.Uint64(raw), vectors
}

// writeVectors keeps only the vectors of the book's own notes.
func (b *Book) writeVectors(madeBy uint64, vectors map[uint64]rank.Vector) error {
	body := make([]byte, vectorHeader)
	binary.LittleEndian.PutUint64(body, madeBy)
	for _, entry := range b.Entries {
		if vector := vectors[entry.Fingerprint()]; vector != nil {
			binary.LittleEndian.PutUint32(body[8:], uint32(len(vector)))
			body = append(binary.LittleEndian.AppendUint64(body, entry.Fingerprint()), vector...)
		}
	}
	if len(body) == vectorHeader {
		return b.data.Remove(b.stem + ".vectors")
	}
	return b.data.WriteUnsynced(b.stem+".vectors", seal(vectorFormat, body))
}

func (b *Book) pruneVectors() error { return b.writeVectors(b.readVectors()) }
