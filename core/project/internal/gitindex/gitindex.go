// Package gitindex reads the names of tracked files from Git's index, without
// starting Git. The format is described in gitformat-index(5).
package gitindex

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"path/filepath"
	"strings"

	"localagent/core/store"
)

// maxIndex bounds both the file and the names that it expands to.
const maxIndex = 256 << 20

var errDamaged = errors.New("the index is damaged, or of an unknown version")

// Read returns the slash paths in the index of a Git folder. A submodule is one
// path. A folder that a sparse index has collapsed is one path ending in a slash.
func Read(gitFolder string) ([]string, error) {
	own, err := readFile(filepath.Join(gitFolder, "index"))
	if err != nil || own.shared == "" {
		return own.names, err
	}
	shared, err := readFile(filepath.Join(gitFolder, "sharedindex."+own.shared))
	if err != nil {
		return nil, err
	}
	return append(withoutDeleted(shared.names, own.deleted), own.names...), nil
}

type index struct {
	names []string
	// shared names the file that holds the rest of a split index, and deleted is
	// the bitmap of its entries that no longer count.
	shared  string
	deleted []byte
}

func readFile(path string) (index, error) {
	raw, err := store.ReadLimited(path, maxIndex)
	if err != nil {
		return index{}, err
	}
	return parse(raw)
}

// parse tries SHA-1 and then SHA-256. The file does not say which it uses, but
// its lengths add up for only one of them.
func parse(raw []byte) (index, error) {
	parsed, err := parseWith(raw, 20)
	if err != nil {
		return parseWith(raw, 32)
	}
	return parsed, nil
}

func parseWith(raw []byte, hashSize int) (index, error) {
	const headerSize = 12
	if len(raw) < headerSize+hashSize || string(raw[:4]) != "DIRC" {
		return index{}, errDamaged
	}
	version, count := binary.BigEndian.Uint32(raw[4:]), binary.BigEndian.Uint32(raw[8:])
	if version < 2 || version > 4 {
		return index{}, errDamaged
	}
	entries := entryReader{rest: raw[headerSize : len(raw)-hashSize], hashSize: hashSize, compressed: version == 4}
	var parsed index
	total := 0
	for range count {
		ok := entries.next()
		total += len(entries.name)
		if !ok || total > maxIndex {
			return index{}, errDamaged
		}
		// In a split index, an entry with no name only updates a shared one.
		if len(entries.name) > 0 {
			parsed.names = append(parsed.names, string(entries.name))
		}
	}
	for rest := entries.rest; len(rest) > 0; {
		if len(rest) < 8 || uint64(binary.BigEndian.Uint32(rest[4:])) > uint64(len(rest)-8) {
			return index{}, errDamaged
		}
		body := rest[8:][:binary.BigEndian.Uint32(rest[4:])]
		if string(rest[:4]) == "link" && len(body) >= hashSize && strings.Trim(string(body[:hashSize]), "\x00") != "" {
			parsed.shared, parsed.deleted = hex.EncodeToString(body[:hashSize]), body[hashSize:]
		}
		rest = rest[8+len(body):]
	}
	return parsed, nil
}

// withoutDeleted drops the names whose bits are set in an EWAH bitmap. Each marker
// word there stands for a run of equal words, and counts the literal words after it.
func withoutDeleted(names []string, bitmap []byte) []string {
	if len(bitmap) < 8 {
		return names
	}
	words := bitmap[8:]
	words = words[:8*min(uint64(binary.BigEndian.Uint32(bitmap[4:])), uint64(len(words)/8))]
	var kept []string
	apply := func(deleted uint64) {
		count := min(64, len(names))
		for bit, name := range names[:count] {
			if deleted>>bit&1 == 0 {
				kept = append(kept, name)
			}
		}
		names = names[count:]
	}
	for len(words) > 0 {
		marker := binary.BigEndian.Uint64(words)
		words = words[8:]
		for run := uint32(marker >> 1); run > 0 && len(names) > 0; run-- {
			apply(-(marker & 1))
		}
		for literals := marker >> 33; literals > 0 && len(words) > 0; literals-- {
			apply(binary.BigEndian.Uint64(words))
			words = words[8:]
		}
	}
	return append(kept, names...)
}
