package index

import (
	"encoding/binary"
	"hash/crc32"
	"hash/maphash"
	"slices"
	"sort"
	"strings"

	"localagent/core/rank"
)

// term is 24 bits of the hash of one of core/rank's terms. Many texts share each, so it cannot be turned back.
type term uint32

func hashed(text string) term { return term(crc32.ChecksumIEEE([]byte(text)) >> 8) }

// defined is the term of a file that defines a name, where t is that of a file that mentions it.
func (t term) defined() term { return t ^ 0x5bd1e9 }

// termCounts has four bytes for each term of a file, in order: the term, and how often it occurs, up to 255.
type termCounts []byte

func (c termCounts) count(t term) int {
	entry := func(i int) uint32 { return binary.LittleEndian.Uint32(c[4*i:]) }
	if at := sort.Search(len(c)/4, func(i int) bool { return term(entry(i)>>8) >= t }); at < len(c)/4 && term(entry(at)>>8) == t {
		return int(entry(at) & 0xff)
	}
	return 0
}

func inWord(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' || c >= 0x80 }

// nextWord finds the first word from an offset on. At the text's end, start and end are equal.
func nextWord(text string, from int) (start, end int) {
	for start = from; start < len(text) && !inWord(text[start]); {
		start++
	}
	for end = start; end < len(text) && inWord(text[end]); {
		end++
	}
	return start, end
}

// isData picks out long numbers and encoded bytes, which nobody looks for and generated files are full of.
func isData(word string) bool {
	const longestNumber, longestName = 6, 80
	if word[0]-'0' < 10 && word[len(word)-1] < 0x80 {
		return len(word) > longestNumber || strings.HasPrefix(word, "0x")
	}
	return len(word) > longestName && !strings.ContainsFunc(word, func(r rune) bool { return r >= 0x80 })
}

// vocabulary remembers the terms of the words that it has met lately, since splitting and stemming
// cost far more than looking up. It is for one goroutine.
type vocabulary struct {
	splitter rank.Splitter
	// recent has one place for each word, by its hash, which the next word with that place takes over.
	recent []knownWord
	seed   maphash.Seed
	misses int
	// table and filled are tally's, kept between files.
	table, filled []uint32
}

// knownWord fills one line of a processor's cache.
type knownWord struct {
	hash  uint64
	count uint32
	terms [13]term
}

// of returns a word's terms: those of its parts, and last that of the whole. They are valid until the next call.
func (v *vocabulary) of(word string) []term {
	if word == "" || isData(word) {
		return nil
	}
	if v.misses >= len(v.recent) {
		v.makeRoom()
	}
	hash := maphash.String(v.seed, word)
	known := &v.recent[hash&uint64(len(v.recent)-1)]
	if known.hash == hash {
		return known.terms[:known.count]
	}
	v.misses++
	terms := known.terms[:0]
	for _, text := range v.splitter.Document(strings.Clone(word)) { // or the splitter would keep its whole file in memory
		terms = append(terms, hashed(text))
	}
	known.hash, known.count = hash, uint32(len(terms))
	if len(terms) > len(known.terms) {
		known.hash, known.count = 0, 0
	}
	return terms
}

// makeRoom starts small, so that a small project pays little, and bounds the memory for a large one.
func (v *vocabulary) makeRoom() {
	const fewest, most, growth = 1 << 7, 1 << 16, 8
	v.misses = 0
	if len(v.recent) < most {
		v.recent, v.seed = make([]knownWord, max(growth*len(v.recent), fewest)), maphash.MakeSeed()
	}
}

// packed has four bytes for each term of a text, in the text's order.
func (v *vocabulary) packed(text string) (terms []byte) {
	v.each(text, func(t term) { terms = binary.LittleEndian.AppendUint32(terms, uint32(t)) })
	return terms
}

// each visits the terms of a text.
func (v *vocabulary) each(text string, visit func(term)) {
	for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
		for _, t := range v.of(text[start:end]) {
			visit(t)
		}
	}
}

// whole is the one term for a name, however its parts are joined. It is 0 for a stop word.
func (v *vocabulary) whole(name string) term {
	if terms := v.of(name); len(terms) > 0 {
		return terms[len(terms)-1]
	}
	return 0
}

// tally counts the terms of a file's text and the names that it defines. length is the number of the former.
func (v *vocabulary) tally(text string, names []string) (counts termCounts, length int) {
	const firstTable = 1 << 10
	if v.table == nil {
		v.table = make([]uint32, firstTable)
	}
	v.each(text, func(t term) {
		v.add(uint32(t)<<8 | 1)
		length++
	})
	for _, name := range names {
		v.add(uint32(v.whole(name).defined())<<8 | 1)
	}
	entries := v.takeEntries()
	slices.Sort(entries)
	counts = make(termCounts, 0, 4*len(entries))
	for _, entry := range entries {
		counts = binary.LittleEndian.AppendUint32(counts, entry)
	}
	v.filled = entries[:0]
	return counts, length
}

// add counts an entry in a hash table with open addressing, which takes a third of the time of a map.
func (v *vocabulary) add(entry uint32) {
	last := uint32(len(v.table) - 1)
	at := entry >> 8 & last
	for v.table[at] != 0 && v.table[at]>>8 != entry>>8 {
		at = (at + 1) & last
	}
	if v.table[at] == 0 {
		v.table[at], v.filled = entry, append(v.filled, at)
	} else if v.table[at]&0xff < 0xff {
		v.table[at]++
	}
	if 2*len(v.filled) > len(v.table) {
		entries := v.takeEntries()
		v.table = make([]uint32, 4*len(v.table))
		for _, moved := range entries {
			v.add(moved)
		}
	}
}

// takeEntries empties the table.
func (v *vocabulary) takeEntries() []uint32 {
	entries := v.filled
	for i, at := range entries {
		entries[i], v.table[at] = v.table[at], 0
	}
	v.filled = nil
	return entries
}
