package audit

import (
	"bytes"
	"context"
	"errors"
	"os"

	"localagent/core/fault"
	"localagent/core/store"
)

const (
	folder     = "audit"
	activeFile = folder + "/audit.jsonl"
	// segmentSize is where the active file is closed and compressed.
	segmentSize = 4 << 20
)

// Log is the audit log of one data folder. Any number of processes may share it.
type Log struct {
	// Progress, if set, hears how many records a search or a verification has been through.
	Progress func(done, total int64)

	data        *store.Folder
	segmentSize int64
}

// Open returns the log, without touching the disk.
func Open(data *store.Folder) *Log { return &Log{data: data, segmentSize: segmentSize} }

// Append chains a record to the log and returns its number. An intent is on the
// disk when it returns.
func (l *Log) Append(ctx context.Context, record Record) (int64, error) {
	unlock, err := l.data.Lock(ctx, activeFile)
	if err != nil {
		return 0, err
	}
	defer unlock()
	size, err := l.write(&record)
	if err != nil {
		return 0, fault.New(fault.Failed, "The audit log cannot be written: %w", err).
			WithHint("Check the disk's free space, and that you can write to %s.", l.data.Path(folder))
	}
	if size >= l.segmentSize {
		// A segment that cannot be closed now stays valid, and is tried again later.
		_ = l.rotate(record.Seq)
	}
	return record.Seq, nil
}

func (l *Log) write(record *Record) (size int64, err error) {
	file, err := l.data.OpenFile(activeFile, os.O_RDWR|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	outside, hasHead := l.readHead()
	end, err := readEnd(file, outside)
	if err != nil {
		return 0, err
	}
	previous, err := l.previous(end, outside, hasHead, record)
	if err != nil {
		return 0, err
	}
	record.Version, record.Seq, record.Prev = store.Version, previous.Seq+1, previous.Hash
	if isTornLine(end.after) {
		record.Torn = digest(end.after)
	}
	line, err := record.seal()
	if err != nil {
		return 0, err
	}
	if end.unterminated {
		line = append([]byte("\n"), line...)
	}
	if _, err = file.Write(line); err == nil && record.Phase == Intent {
		if err = file.Sync(); err == nil && end.size == 0 {
			err = store.SyncFolder(l.data.Path(folder))
		}
	}
	if err != nil {
		return 0, err
	}
	return end.size + int64(len(line)), l.writeHead(record.Seq, record.Hash)
}

// previous picks the record that the next one chains to. If the head is ahead of the log, that is the
// head, so that new records never hide that the log was truncated.
func (l *Log) previous(end fileEnd, outside head, hasHead bool, record *Record) (head, error) {
	if outside.Version > store.Version || end.last.Version > store.Version {
		return head{}, errors.New("a newer localagent wrote it. Update this one.")
	}
	if hasHead && end.last.Seq <= outside.Seq {
		return outside, nil
	}
	if !hasHead {
		segments, err := l.segments()
		if err != nil {
			return head{}, err
		}
		record.HeadLost = end.size > 0 || len(segments) > 0
		// The head exists before the first record, so a log without one has lost it.
		if err := l.data.Write(headFile, headLine(0, "")); err != nil {
			return head{}, err
		}
	}
	return end.last, nil
}

// isTornLine reports whether bytes are an unfinished line, as a crash leaves one.
func isTornLine(after []byte) bool { return len(after) > 0 && after[len(after)-1] != '\n' }

// fileEnd is the last whole record of a file, and the bytes that follow it.
type fileEnd struct {
	last         head
	after        []byte
	size         int64
	unterminated bool
}

// readEnd reads the end of a file. It skips parsing the last record if that is the expected one.
func readEnd(file *os.File, expected head) (fileEnd, error) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return fileEnd{}, err
	}
	end := fileEnd{size: info.Size()}
	for window := int64(2048); ; window *= 8 {
		tail := make([]byte, min(window, end.size))
		if _, err := file.ReadAt(tail, end.size-int64(len(tail))); err != nil {
			return end, err
		}
		end.unterminated = isTornLine(tail)
		for stop := len(tail); stop > 0; {
			start := bytes.LastIndexByte(tail[:stop-1], '\n') + 1
			if hash, ok := sealOf(tail[start:stop]); ok && hash == expected.Hash && bytes.HasPrefix(tail[start:], expected.linePrefix()) {
				end.last, end.after = expected, tail[stop:]
				return end, nil
			}
			if record, ok := unseal(tail[start:stop]); ok {
				end.last, end.after = head{record.Version, record.Seq, record.Hash}, tail[stop:]
				return end, nil
			}
			stop = start
		}
		if window >= end.size || window > maxSegment {
			end.after = tail
			return end, nil
		}
	}
}
