package grep

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"localagent/core/text"
)

// byFrequency is the bytes of source code and prose, roughly from the commonest down.
const byFrequency = " e\tt\nranios,c0l.du)(pfm_x/g1h\"=vb:2yAS{}TERwICkNPO6L3D4MF8-*[]BUV5;G&79'HWXz+<>K!|q%#jY\\`$QZJ?@^~"

// maxNeedleLength bounds the cost of a near miss. A longer literal is cut, which is safe: a line that
// contains it also contains its parts.
const maxNeedleLength = 32

// needle finds a literal by its rarest bytes.
type needle struct {
	literal
	ascii bool
	// rarest and second are offsets in the text.
	rarest, second int
}

func needlesFor(literals []literal) (needles []needle) {
	for _, l := range literals {
		needles = append(needles, newNeedle(l))
	}
	return needles
}

func newNeedle(l literal) needle {
	l.text = l.text[:min(len(l.text), maxNeedleLength)]
	n := needle{literal: l, ascii: text.IsASCII(l.text)}
	for at := range len(l.text) {
		if n.rarity(at) > n.rarity(n.rarest) {
			n.rarest = at
		}
	}
	n.second = n.rarest
	for at := range len(l.text) {
		if at != n.rarest && (n.second == n.rarest || n.rarity(at) > n.rarity(n.second)) {
			n.second = at
		}
	}
	return n
}

func (n *needle) rarity(at int) int {
	b := n.text[at]
	if rank := strings.IndexByte(byFrequency, b); rank >= 0 {
		return rank
	}
	// The first byte of a character is shared by a whole alphabet.
	if b >= 0xC0 {
		return len(byFrequency)
	}
	return len(byFrequency) + 1
}

// caseBit is the bit in which a byte may differ by letter case, or 0.
func (n *needle) caseBit(at int) byte {
	if n.folded && 'a' <= n.text[at] && n.text[at] <= 'z' {
		return 'a' - 'A'
	}
	return 0
}

func (n *needle) starts(content []byte) bool {
	for at := range len(n.text) {
		if content[at]|n.caseBit(at) != n.text[at] {
			return false
		}
	}
	return true
}

// index is the first place of the text in content, or -1. It hops from one rare
// byte to the next for as long as they really are rare.
func (n *needle) index(content []byte) int {
	const (
		freeMisses = 8
		// A hop costs about as much as looking at this many bytes in pairs.
		worthwhileHop = 96
	)
	from, last := 0, len(content)-len(n.text)
	for misses := 0; n.caseBit(n.rarest) == 0 && misses < freeMisses+from/worthwhileHop; misses++ {
		if from > last {
			return -1
		}
		hop := bytes.IndexByte(content[from+n.rarest:last+n.rarest+1], n.text[n.rarest])
		if hop < 0 {
			return -1
		}
		from += hop
		if n.starts(content[from:]) {
			return from
		}
		from++
	}
	return n.indexByPairs(content, from)
}

// indexByPairs looks for both rare bytes at once, in sixteen places a step.
func (n *needle) indexByPairs(content []byte, from int) int {
	last := len(content) - len(n.text)
	if from > last {
		return -1
	}
	one, other := n.probe(n.rarest), n.probe(n.second)
	ones, others := content[n.rarest:last+n.rarest+1], content[n.second:last+n.second+1]
	for from <= last {
		from += skipMismatches(ones[from:], others[from:], one, other)
		if from <= last && n.starts(content[from:]) {
			return from
		}
		from++
	}
	return -1
}

const everyByte = 0x0101010101010101

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// probe is a byte and its case bit, each repeated to fill a word.
type probe struct{ wanted, caseBits uint64 }

func (n *needle) probe(at int) probe {
	return probe{uint64(n.text[at]) * everyByte, uint64(n.caseBit(at)) * everyByte}
}

// skipMismatches counts the leading places at which a and b do not both hold their
// probes' bytes. It may stop early in the last sixteen.
func skipMismatches(a, b []byte, one, other probe) (skipped int) {
	for b = b[:len(a)]; skipped <= len(a)-16; skipped += 16 {
		x, y := (*[16]byte)(a[skipped:skipped+16]), (*[16]byte)(b[skipped:skipped+16])
		low := (word(x[:8]) | one.caseBits ^ one.wanted) | (word(y[:8]) | other.caseBits ^ other.wanted)
		high := (word(x[8:]) | one.caseBits ^ one.wanted) | (word(y[8:]) | other.caseBits ^ other.wanted)
		// This marks the lowest zero byte of each word by its top bit.
		low, high = (low-everyByte)&^low&(everyByte<<7), (high-everyByte)&^high&(everyByte<<7)
		if low|high != 0 {
			if low == 0 {
				return skipped + 8 + bits.TrailingZeros64(high)/8
			}
			return skipped + bits.TrailingZeros64(low)/8
		}
	}
	return skipped
}
