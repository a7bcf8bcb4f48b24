package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"

	"localagent/core"
)

const (
	tableFile = "index/terms.index"
	// tableFormat changes whenever a file would get other terms, here or in core/rank.
	tableFormat = "localagent terms 1"
)

// table is the stored terms of each file, by its path.
type table struct {
	files map[string]file
	// outdated is set if there was a table that cannot be used, and so must be replaced.
	outdated bool
}

// tableHeader ties a table to the secrets that were known when it was made.
func tableHeader(secretsVersion int64) string { return fmt.Sprintln(tableFormat, secretsVersion) }

// loadCache returns what saveCache stored after the same header.
func loadCache(s *core.Session, name, header string) (body []byte, outdated bool) {
	raw, err := s.Data.Read(s.Project.Stored(name))
	end := len(raw) - crc32.Size
	if end < len(header) || !bytes.HasPrefix(raw, []byte(header)) || crc32.ChecksumIEEE(raw[:end]) != binary.LittleEndian.Uint32(raw[end:]) {
		return nil, !errors.Is(err, fs.ErrNotExist)
	}
	return raw[len(header):end], false
}

// saveCache stores content, which starts with its header, and a checksum. A failure only costs time later.
func saveCache(s *core.Session, name string, content []byte) {
	_ = s.Data.WriteUnsynced(s.Project.Stored(name), binary.LittleEndian.AppendUint32(content, crc32.ChecksumIEEE(content)))
}

// A file's record is seven numbers of eight bytes, its path, the terms of its name, and those of its text.
const recordNumbers = 7

func loadTable(s *core.Session, secretsVersion int64) table {
	body, outdated := loadCache(s, tableFile, tableHeader(secretsVersion))
	files, whole := decodeFiles(body)
	return table{files, outdated || !whole}
}

func decodeFiles(body []byte) (files map[string]file, whole bool) {
	files = map[string]file{}
	for len(body) >= 8*recordNumbers {
		var n [recordNumbers]int64
		for i := range n {
			n[i], body = int64(binary.LittleEndian.Uint64(body)), body[8:]
		}
		var parts [3][]byte
		for i, size := range n[4:] {
			if size < 0 || size > int64(len(body)) {
				return nil, false
			}
			parts[i], body = body[:size], body[size:]
		}
		f := file{path: string(parts[0]), stamp: stamp{n[0], n[1], n[2]}, length: int(n[3]), name: parts[1], terms: parts[2]}
		files[f.path] = f
	}
	return files, len(body) == 0
}

func saveTable(s *core.Session, secretsVersion int64, files []file) {
	header := tableHeader(secretsVersion)
	size := len(header) + crc32.Size
	for _, f := range files {
		size += 8*recordNumbers + len(f.path) + len(f.name) + len(f.terms)
	}
	saveCache(s, tableFile, encodeFiles(append(make([]byte, 0, size), header...), files))
}

func encodeFiles(body []byte, files []file) []byte {
	for _, f := range files {
		if !f.storable {
			continue
		}
		for _, n := range [recordNumbers]int64{
			f.size, f.modified, f.changed, int64(f.length), int64(len(f.path)), int64(len(f.name)), int64(len(f.terms)),
		} {
			body = binary.LittleEndian.AppendUint64(body, uint64(n))
		}
		body = append(append(append(body, f.path...), f.name...), f.terms...)
	}
	return body
}
