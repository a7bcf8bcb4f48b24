package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"localagent/core/fault"
	"localagent/core/store"
)

// maxSegment bounds what is read or unpacked at once; real segments are far smaller.
const maxSegment = 64 << 20

// segment is a closed part of the log, named for its last record.
type segment struct {
	name string // without the .zst that it has once compressed
	last int64
}

// rotate closes the active file with one rename, then compresses it. A crash in
// between leaves a plain segment, which reads the same and is compressed next time.
func (l *Log) rotate(last int64) error {
	if err := l.data.Rename(activeFile, fmt.Sprintf("%s/audit-%012d.jsonl", folder, last)); err != nil {
		return err
	}
	segments, err := l.segments()
	if err != nil {
		return err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	defer encoder.Close()
	for _, segment := range segments {
		plain, err := l.data.Read(segment.name)
		if err != nil {
			continue
		}
		if err := l.data.Write(segment.name+".zst", encoder.EncodeAll(plain, nil)); err != nil {
			return err
		}
		if err := l.data.Remove(segment.name); err != nil {
			return err
		}
	}
	return nil
}

// segments lists the closed segments, oldest first.
func (l *Log) segments() ([]segment, error) {
	entries, err := l.data.List(folder)
	var segments []segment
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".zst")
		last, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(name, "audit-"), ".jsonl"), 10, 64)
		if err == nil && (len(segments) == 0 || segments[len(segments)-1].last != last) {
			segments = append(segments, segment{folder + "/" + name, last})
		}
	}
	return segments, err
}

// pathOf is where a segment lies now, compressed or not.
func (l *Log) pathOf(s segment) string {
	if l.data.Exists(s.name) {
		return l.data.Path(s.name)
	}
	return l.data.Path(s.name + ".zst")
}

func (l *Log) readSegment(s segment) ([]byte, error) {
	plain, err := store.ReadLimited(l.data.Path(s.name), maxSegment)
	if !errors.Is(err, fs.ErrNotExist) {
		return plain, err
	}
	packed, err := store.ReadLimited(l.data.Path(s.name+".zst"), maxSegment)
	if err != nil {
		return nil, err
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxSegment))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	plain, err = decoder.DecodeAll(packed, nil)
	if err != nil {
		return nil, fault.New(fault.Damaged, "%s.zst cannot be unpacked: %w.", l.data.Path(s.name), err).WithHint("%s", l.wayBack())
	}
	return plain, nil
}

// snapshot is the log at one moment. Closed segments never change, so they can
// be read after the lock is gone.
type snapshot struct {
	segments []segment
	active   []byte
	head     head
	hasHead  bool
}

func (l *Log) snapshot(ctx context.Context) (view snapshot, err error) {
	// A data folder that cannot be locked cannot be written either, so reading is safe.
	if l.data.Exists(folder) {
		if unlock, err := l.data.Lock(ctx, activeFile); err == nil {
			defer unlock()
		}
	}
	view.head, view.hasHead = l.readHead()
	view.segments, err = l.segments()
	if err != nil {
		return view, err
	}
	view.active, err = store.ReadLimited(l.data.Path(activeFile), maxSegment)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return view, err
}
