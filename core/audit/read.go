package audit

import (
	"bytes"
	"context"
	"slices"
)

// Query picks records. Its zero value picks them all.
type Query struct {
	// Run and Change keep the records of one run or one change.
	Run, Change string
	// Seq keeps one record.
	Seq int64
	// Newest keeps that many, counted from the end.
	Newest int
}

// Records returns the matching records, oldest first. It reads backwards, and
// unpacks no more segments than the query needs.
func (l *Log) Records(ctx context.Context, query Query) ([]Record, error) {
	view, err := l.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if query.Seq > 0 {
		query.Newest = 1
	}
	found, enough := query.collect([]Record{}, view.active)
	for i := len(view.segments) - 1; i >= 0 && !enough && ctx.Err() == nil; i-- {
		if query.Seq > 0 && i > 0 && view.segments[i-1].last >= query.Seq {
			continue
		}
		lines, err := l.readSegment(view.segments[i])
		if err != nil {
			return nil, err
		}
		found, enough = query.collect(found, lines)
	}
	slices.Reverse(found)
	return found, ctx.Err()
}

func (q Query) collect(found []Record, lines []byte) (_ []Record, enough bool) {
	for _, line := range slices.Backward(bytes.Split(lines, []byte("\n"))) {
		if !bytes.Contains(line, []byte(q.Run)) || !bytes.Contains(line, []byte(q.Change)) {
			continue
		}
		record, ok := unseal(line)
		if !ok || q.Run != "" && record.Run != q.Run || q.Change != "" && record.Change != q.Change || q.Seq > 0 && record.Seq != q.Seq {
			continue
		}
		found = append(found, record)
		if len(found) == q.Newest {
			return found, true
		}
	}
	return found, false
}
