package gitindex

import (
	"bytes"
	"encoding/binary"
)

const (
	statSize     = 40
	extendedFlag = 0x4000
	lengthMask   = 0x0fff
)

// entryReader steps through the entries of an index.
type entryReader struct {
	rest     []byte
	hashSize int
	// compressed is version 4, where a name is stored as its difference from the one before.
	compressed bool
	// name is that of the last entry read, and is overwritten by the next.
	name []byte
}

// next reads one entry, and reports whether it was well formed.
func (r *entryReader) next() bool {
	at := statSize + r.hashSize + 2
	if len(r.rest) < at+2 {
		return false
	}
	flags := binary.BigEndian.Uint16(r.rest[at-2:])
	if flags&extendedFlag != 0 {
		at += 2
	}
	keep := 0
	if r.compressed {
		drop, size := offsetNumber(r.rest[at:])
		if size == 0 || drop > len(r.name) {
			return false
		}
		keep, at = len(r.name)-drop, at+size
	}
	length := bytes.IndexByte(r.rest[at:], 0)
	if length < 0 {
		return false
	}
	r.name = append(r.name[:keep], r.rest[at:at+length]...)
	end := at + length + 1
	if !r.compressed {
		end = (end + 7) &^ 7
	}
	if end > len(r.rest) || int(flags&lengthMask) != min(len(r.name), lengthMask) {
		return false
	}
	r.rest = r.rest[end:]
	return true
}

// offsetNumber reads Git's variable-length number. Its size is 0 if there is none.
func offsetNumber(raw []byte) (value, size int) {
	for i, b := range raw[:min(len(raw), 4)] {
		value |= int(b & 0x7f)
		if b < 0x80 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}
