package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"localagent/core/store"
)

// headFile is outside the log's folder, so that deleting the folder is detected.
const headFile = "audit.head"

// head is the newest record's number and hash.
type head struct {
	Version int    `json:"version"`
	Seq     int64  `json:"seq"`
	Hash    string `json:"hash"`
}

// linePrefix is how the line of the head's record begins.
func (h head) linePrefix() []byte {
	return fmt.Appendf(nil, `{"version":%d,"seq":%d,`, h.Version, h.Seq)
}

func (l *Log) readHead() (h head, ok bool) {
	raw, err := l.data.Read(headFile)
	if h, ok := parseHeadFast(raw); ok {
		return h, true
	}
	if err != nil || json.Unmarshal(raw, &h) != nil || h.Version < 1 {
		return head{}, false
	}
	return h, true
}

// parseHeadFast reads exactly what headLine writes, without the cost of parsing JSON.
func parseHeadFast(raw []byte) (head, bool) {
	_, rest, _ := strings.Cut(string(raw), `"seq":`)
	number, rest, _ := strings.Cut(rest, hashField)
	hash, _, _ := strings.Cut(rest, `"`)
	seq, _ := strconv.ParseInt(number, 10, 64)
	return head{store.Version, seq, hash}, bytes.Equal(raw, headLine(seq, hash))
}

// writeHead overwrites one short, fixed-size line in place. That is atomic
// within a disk sector, and far cheaper than a rename for every record.
func (l *Log) writeHead(seq int64, hash string) error {
	file, err := l.data.OpenFile(headFile, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	_, err = file.Write(headLine(seq, hash))
	return errors.Join(err, file.Close())
}

func headLine(seq int64, hash string) []byte {
	return fmt.Appendf(nil, "%-127s\n", fmt.Sprintf(`{"version":%d,"seq":%d,"hash":%q}`, store.Version, seq, hash))
}
