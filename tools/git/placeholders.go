package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

const (
	withheldText = "[This content is withheld from the sandbox.]\n"
	missingText  = "[This content was never fetched into the partial clone.]\n"
)

// objectFormat is the hash by which a repository names its objects. Anything but SHA-256 is SHA-1.
type objectFormat string

const sha256Format objectFormat = "sha256"

func (f objectFormat) sum(data []byte) []byte {
	if f == sha256Format {
		sum := sha256.Sum256(data)
		return sum[:]
	}
	sum := sha1.Sum(data)
	return sum[:]
}

func (f objectFormat) blobName(content []byte) string {
	return hex.EncodeToString(f.sum(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)))
}

// placeholders returns the files of a Git folder that stand in for absent blobs. A pack holds a line of text under the name of each,
// since git commit and git stash refuse an index that names a missing object. A replacement ref leads from each withheld one
// to the same text under its true name, since git show checks the hash.
func (f objectFormat) placeholders(withheld, missing []string) map[string]string {
	if len(withheld)+len(missing) == 0 {
		return map[string]string{}
	}
	genuine := f.blobName([]byte(withheldText))
	blobs := map[string]string{genuine: withheldText}
	var refs strings.Builder
	for _, object := range missing {
		blobs[object] = missingText
	}
	for _, object := range withheld {
		blobs[object] = withheldText
		if object != genuine {
			refs.WriteString(genuine + " refs/replace/" + object + "\n")
		}
	}
	pack, index := f.writePack(blobs)
	const name = "objects/pack/pack-placeholders"
	return map[string]string{name + ".pack": string(pack), name + ".idx": string(index), name + ".keep": "", "packed-refs": refs.String()}
}

// writePack stores texts of less than 2 KiB under the given names, as gitformat-pack(5) describes. Git itself would compute the names.
func (f objectFormat) writePack(blobs map[string]string) (pack, index []byte) {
	put := binary.BigEndian.AppendUint32
	pack = put(put([]byte("PACK"), 2), uint32(len(blobs)))
	var names, checksums, offsets []byte
	var fanOut [256]uint32
	entries := map[string][]byte{}
	for _, object := range slices.Sorted(maps.Keys(blobs)) {
		content := blobs[object]
		if entries[content] == nil {
			entries[content] = packEntry(content)
		}
		name, _ := hex.DecodeString(object)
		fanOut[name[0]]++
		names, checksums = append(names, name...), put(checksums, crc32.ChecksumIEEE(entries[content]))
		offsets, pack = put(offsets, uint32(len(pack))), append(pack, entries[content]...)
	}
	index = put([]byte("\xfftOc"), 2)
	var total uint32
	for _, count := range fanOut {
		total += count
		index = put(index, total)
	}
	packSum := f.sum(pack)
	index = slices.Concat(index, names, checksums, offsets, packSum)
	return append(pack, packSum...), append(index, f.sum(index)...)
}

func packEntry(content string) []byte {
	const moreSizeBits, blobType = 0x80, 3 << 4
	entry := bytes.NewBuffer([]byte{moreSizeBits | blobType | byte(len(content)&15), byte(len(content) >> 4)})
	deflater := zlib.NewWriter(entry)
	_, _ = deflater.Write([]byte(content)) // a buffer takes all
	_ = deflater.Close()
	return entry.Bytes()
}
