package mask

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
)

// fingerprint lets another process recognise a value that it has never been
// told. It is a salted hash, cut short, with what it takes to search by it.
type fingerprint struct {
	tag          uint16
	length, lead int
	salt         [8]byte
	sum          [6]byte
}

// The stored form is the fields in order, in hexadecimal.
const fingerprintBytes = 2 + 4 + 2 + 8 + 6

func fingerprintOf(s secret) fingerprint {
	f := fingerprint{tag: tagAt(s.text), length: len(s.text), lead: s.lead}
	_, _ = rand.Read(f.salt[:]) // it never fails
	f.sum = f.hash(s.text)
	return f
}

func (f fingerprint) hash(text string) [6]byte {
	sum := sha256.Sum256(append(f.salt[:], text...))
	return [6]byte(sum[:])
}

// matches reports whether s starts with the value.
func (f fingerprint) matches(s string) bool {
	return len(s) >= f.length && f.hash(s[:f.length]) == f.sum
}

func (f fingerprint) String() string {
	raw := binary.BigEndian.AppendUint16(nil, f.tag)
	raw = binary.BigEndian.AppendUint32(raw, uint32(f.length))
	raw = binary.BigEndian.AppendUint16(raw, uint16(f.lead))
	return hex.EncodeToString(slices.Concat(raw, f.salt[:], f.sum[:]))
}

func parseFingerprint(word string) (fingerprint, bool) {
	raw, err := hex.DecodeString(word)
	if err != nil || len(raw) != fingerprintBytes {
		return fingerprint{}, false
	}
	f := fingerprint{
		tag: binary.BigEndian.Uint16(raw), length: int(binary.BigEndian.Uint32(raw[2:])), lead: int(binary.BigEndian.Uint16(raw[6:])),
		salt: [8]byte(raw[8:]), sum: [6]byte(raw[16:]),
	}
	return f, f.tag < 1<<tagBits && f.length >= anchorLength && f.lead < f.length
}

// Recognise hides the values whose fingerprints a Source has stored. They are
// separated by white space, and a damaged one is passed over.
func (m *Masker) Recognise(fingerprints string) {
	m.change(func(x *index) {
		for word := range strings.FieldsSeq(fingerprints) {
			if f, ok := parseFingerprint(word); ok {
				x.addPrint(f)
			}
		}
	})
}

func (x *index) addPrint(f fingerprint) {
	for _, value := range x.heads[f.tag] {
		if len(value.text) == f.length && f.matches(value.text) {
			value.recorded = true
			return
		}
	}
	x.prints[f.tag] = append(x.prints[f.tag], f)
	x.use(f.tag)
}

// dropPrints removes the fingerprints of a value that is now known itself.
func (x *index) dropPrints(text string) (found bool) {
	tag := tagAt(text)
	before := len(x.prints[tag])
	if before > 0 {
		x.prints[tag] = slices.DeleteFunc(x.prints[tag], func(f fingerprint) bool { return f.length == len(text) && f.matches(text) })
	}
	return len(x.prints[tag]) < before
}
