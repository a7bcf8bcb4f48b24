// Package gocache serves the go command's GOCACHEPROG protocol from two build
// caches: one that it writes to, and a shared one that it only reads. Both are
// in the go command's own format, so that a Go that does not know the protocol
// can use the first directly.
package gocache

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	Err           string     `json:",omitempty"`
	KnownCommands []string   `json:",omitempty"`
	Miss          bool       `json:",omitempty"`
	OutputID      []byte     `json:",omitempty"`
	Size          int64      `json:",omitempty"`
	Time          *time.Time `json:",omitempty"`
	DiskPath      string     `json:",omitempty"`
}

// Serve answers requests until the input ends or says "close".
func Serve(in io.Reader, out io.Writer, own, shared string) error {
	requests, responses := json.NewDecoder(bufio.NewReaderSize(in, 64<<10)), json.NewEncoder(out)
	if err := responses.Encode(response{KnownCommands: []string{"get", "put", "close"}}); err != nil {
		return err
	}
	for {
		var r request
		var body []byte
		err := requests.Decode(&r)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && r.BodySize > 0 {
			err = requests.Decode(&body)
		}
		if err != nil {
			return err
		}
		answer, err := respond(r, body, own, shared)
		answer.ID = r.ID
		if err != nil {
			answer.Err = err.Error()
		}
		if err := responses.Encode(answer); err != nil || r.Command == "close" {
			return err
		}
	}
}

func respond(r request, body []byte, own, shared string) (response, error) {
	switch {
	case r.Command == "close":
		return response{}, nil
	case r.Command == "get" && len(r.ActionID) == sha256.Size:
		if found := get(own, r.ActionID); !found.Miss {
			return found, nil
		}
		return get(shared, r.ActionID), nil
	case r.Command == "put" && len(r.ActionID) == sha256.Size && len(r.OutputID) == sha256.Size:
		return put(own, r, body)
	}
	return response{}, fmt.Errorf("malformed %q request", r.Command)
}

// fileName is where an action's entry ("a") or an output's data ("d") lies.
func fileName(cache string, id []byte, kind string) string {
	return filepath.Join(cache, hex.EncodeToString(id[:1]), hex.EncodeToString(id)+"-"+kind)
}

func get(cache string, action []byte) response {
	entry, _ := os.ReadFile(fileName(cache, action, "a"))
	fields := strings.Fields(string(entry))
	if len(fields) != 5 || fields[0] != "v1" || fields[1] != hex.EncodeToString(action) {
		return response{Miss: true}
	}
	output, badOutput := hex.DecodeString(fields[2])
	size, badSize := strconv.ParseInt(fields[3], 10, 64)
	nanoseconds, badTime := strconv.ParseInt(fields[4], 10, 64)
	if cmp.Or(badOutput, badSize, badTime) != nil || len(output) != sha256.Size {
		return response{Miss: true}
	}
	data, stored := fileName(cache, output, "d"), time.Unix(0, nanoseconds)
	if !hasSize(data, size) {
		return response{Miss: true}
	}
	return response{OutputID: output, Size: size, Time: &stored, DiskPath: data}
}

func put(cache string, r request, body []byte) (response, error) {
	data := fileName(cache, r.OutputID, "d")
	if !hasSize(data, int64(len(body))) {
		if err := replace(data, body); err != nil {
			return response{}, err
		}
	}
	entry := fmt.Appendf(nil, "v1 %x %x %20d %20d\n", r.ActionID, r.OutputID, len(body), time.Now().UnixNano())
	// Windows refuses while another go command reads the entry. That costs a later miss at most.
	_ = replace(fileName(cache, r.ActionID, "a"), entry)
	return response{DiskPath: data}, nil
}

func hasSize(path string, size int64) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == size
}

// replace never lets another go command see half a file.
func replace(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary := fmt.Sprintf("%s.%d.%d", path, os.Getpid(), time.Now().UnixNano())
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, content, 0o644); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
