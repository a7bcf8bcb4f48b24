package snapshot

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"reflect"
	"testing"
)

func FuzzAnIndexIsReadWholeOrNotAtAll(f *testing.F) {
	f.Add("src/é.go", []byte{1, 2}, int64(-1), uint(30))
	f.Fuzz(func(t *testing.T, path string, hash []byte, number int64, at uint) {
		file := copied{entry{path: path, stamp: stamp{number, 1, -number, 2}, settled: true}, place{hex.EncodeToString(hash), number, 3}}
		raw := index{"pack", map[string]copied{path: file}}.encode()
		file.settled = false // not stored
		if got := decodeIndex(raw); !reflect.DeepEqual(got, index{"pack", map[string]copied{path: file}}) {
			t.Errorf("%+v came back as %+v", file, got)
		}
		raw[at%uint(len(raw))]++
		if got := decodeIndex(raw); got.files != nil {
			t.Errorf("a damaged index gives %+v", got)
		}
		forged := append([]byte(indexMark), hash...)
		if got := decodeIndex(binary.BigEndian.AppendUint32(forged, crc32.ChecksumIEEE(forged))); len(got.files) > len(hash)/8 {
			t.Errorf("%q gives %d files", hash, len(got.files))
		}
	})
}
