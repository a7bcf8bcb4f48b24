package book

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sort"
	"strings"
	"unsafe"

	"localagent/core/rank"
)

// indexFormat changes whenever the layout below, or the making of terms, does.
const indexFormat = "localagent index 1\n"

// The index is its format, its segments, and a checksum. A segment is:
//
//	key       the length and two checksums of its stretch of text
//	counts    of notes and of postings
//	records   one for each note, at the offsets below
//	postings  sorted: 40 bits of a term's hash, 20 for the note, 4 for the count
const (
	keySize       = 12
	headerSize    = keySize + 8
	indexCapacity = 1<<20 - 1

	atStart       = 0
	atEnd         = 4
	atFingerprint = 8
	atCategory    = 16
	atExpires     = 24
	atCreated     = 32
	atLength      = 40
	atImportance  = 42
	atConfidence  = 43
	atPinned      = 44
	atSuperseded  = 45
	atID          = 46
	atSupersedes  = atID + longestID
	recordSize    = atSupersedes + longestID
)

// segment is the index of a stretch of whole notes. It is used as it was read.
type segment []byte

type key [keySize]byte

// view lends a text's bytes to a checksum, which neither keeps nor changes them.
func view(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func keyOf(text string) (k key) {
	binary.LittleEndian.PutUint32(k[0:], uint32(len(text)))
	binary.LittleEndian.PutUint32(k[4:], crc32.ChecksumIEEE(view(text)))
	binary.LittleEndian.PutUint32(k[8:], crc32.Checksum(view(text), crc32.MakeTable(crc32.Castagnoli)))
	return k
}

// splitSegments cuts a text before about one note in 256. Each cut depends only on the
// note before it, so an edit leaves the other stretches as they were.
func splitSegments(text string) (cut []string) {
	const header = "\n[[note]]"
	start := 0
	for from := 0; ; {
		length := strings.Index(text[from:], header[1:])
		if length < 0 {
			return append(cut, text[start:])
		}
		at := from + length
		if strings.HasSuffix(text[:at], header[:1]) && crc32.ChecksumIEEE(view(text[from:at]))%256 == 0 {
			cut, start = append(cut, text[start:at]), at
		}
		from = at + len(header) - 1
	}
}

// indexed is one note's share of a segment. Its postings name no note.
type indexed struct {
	record   *[recordSize]byte
	postings []uint64
}

func indexNote(scope string, note *Note, splitter *rank.Splitter) *indexed {
	order, record := binary.LittleEndian, new([recordSize]byte)
	words := splitter.Document(note.Text + "\n" + note.Category + "\n" + strings.Join(note.About, "\n"))
	slices.Sort(words)
	postings := make([]uint64, 0, len(words))
	for at, next := 0, 0; at < len(words); at = next {
		for next < len(words) && words[next] == words[at] {
			next++
		}
		postings = append(postings, termHash(words[at])|uint64(min(next-at, 15)))
	}
	for _, thing := range note.About {
		postings = append(postings, termHash(thingTerm(thing))|1)
	}
	for _, id := range note.Links {
		postings = append(postings, termHash(linkTerm(id))|1)
	}
	order.PutUint64(record[atFingerprint:], note.Fingerprint())
	order.PutUint64(record[atCategory:], termHash(note.Category))
	order.PutUint64(record[atExpires:], math.MaxInt64)
	if note.Expires != "" {
		order.PutUint64(record[atExpires:], uint64(note.Expires.Time().Unix()))
	}
	order.PutUint64(record[atCreated:], uint64(note.Created.Time().Unix()))
	order.PutUint16(record[atLength:], uint16(min(len(words), math.MaxUint16)))
	record[atImportance], record[atConfidence] = byte(note.Weight()), byte(math.Round(100*note.Certainty()))
	record[atPinned], record[atSuperseded] = flag(note.Pinned), flag(note.Superseded)
	id := note.ID
	if id == "" {
		id = derivedID(scope, note)
	}
	copy(record[atID:atSupersedes], id)
	if note.Supersedes != id {
		copy(record[atSupersedes:], note.Supersedes)
	}
	return &indexed{record, postings}
}

func newSegment(k key, scope string, notes []Placed, splitter *rank.Splitter) segment {
	order := binary.LittleEndian
	s := make(segment, headerSize+len(notes)*recordSize)
	copy(s, k[:])
	var postings []uint64
	for i, note := range notes {
		share := note.same
		if share == nil {
			share = indexNote(scope, &note.Note, splitter)
		}
		for _, posting := range share.postings {
			postings = append(postings, posting|uint64(i)<<4)
		}
		record := s.record(i)
		*record = *share.record
		order.PutUint32(record[atStart:], uint32(note.start))
		order.PutUint32(record[atEnd:], uint32(note.end))
	}
	order.PutUint32(s[keySize:], uint32(len(notes)))
	order.PutUint32(s[keySize+4:], uint32(len(postings)))
	slices.Sort(postings)
	for _, posting := range postings {
		s = order.AppendUint64(s, posting)
	}
	return s
}

// split undoes newSegment.
func (s segment) split() []*indexed {
	notes := make([]*indexed, s.notes())
	for i := range notes {
		notes[i] = &indexed{record: s.record(i)}
	}
	for raw := range slices.Chunk(s.postings(), 8) {
		posting := binary.LittleEndian.Uint64(raw)
		note := notes[posting>>4&indexCapacity]
		note.postings = append(note.postings, posting&^(indexCapacity<<4))
	}
	return notes
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// termHash is FNV-1a, mixed, with the low 24 bits clear.
func termHash(term string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(term) {
		hash = (hash ^ uint64(term[i])) * 1099511628211
	}
	return (hash ^ hash>>32) * 0x9E3779B97F4A7C15 >> 24 << 24
}

func (s segment) number(at int) int { return int(binary.LittleEndian.Uint32(s[at:])) }
func (s segment) textLength() int   { return s.number(0) }
func (s segment) notes() int        { return s.number(keySize) }
func (s segment) size() int         { return headerSize + s.notes()*recordSize + s.number(keySize+4)*8 }
func (s segment) postings() []byte  { return s[headerSize+s.notes()*recordSize:] }

func (s segment) record(note int) *[recordSize]byte {
	return (*[recordSize]byte)(s[headerSize+note*recordSize:])
}

// find calls visit with each note that has a term, and how often it has it.
func (s segment) find(hash uint64, visit func(note, count int)) {
	postings := s.postings()
	at := func(i int) uint64 { return binary.LittleEndian.Uint64(postings[i*8:]) }
	total := len(postings) / 8
	for i := sort.Search(total, func(i int) bool { return at(i) >= hash }); i < total && at(i)>>24 == hash>>24; i++ {
		visit(int(at(i)>>4&indexCapacity), int(at(i)&15))
	}
}

// seal makes a cache file that unseal will know again.
func seal(format string, parts ...[]byte) []byte {
	body := bytes.Join(slices.Concat([][]byte{[]byte(format)}, parts, [][]byte{make([]byte, 4)}), nil)
	binary.LittleEndian.PutUint32(body[len(body)-4:], crc32.ChecksumIEEE(body[:len(body)-4]))
	return body
}

// unseal returns nothing for a cache that is damaged or in another format.
func unseal(format string, raw []byte) []byte {
	end := len(raw) - 4
	if end < len(format) || string(raw[:len(format)]) != format || binary.LittleEndian.Uint32(raw[end:]) != crc32.ChecksumIEEE(raw[:end]) {
		return nil
	}
	return raw[len(format):end]
}

func readSegments(raw []byte) map[key]segment {
	known := map[key]segment{}
	for rest := segment(unseal(indexFormat, raw)); len(rest) >= headerSize && rest.size() <= len(rest); rest = rest[rest.size():] {
		known[key(rest)] = rest[:rest.size()]
	}
	return known
}
