package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"localagent/core/fault"
)

// Report is what a verification found.
type Report struct {
	Intact   bool  `json:"intact"`
	Records  int64 `json:"records"`
	Segments int   `json:"segments"`
	// Torn counts the unfinished lines that crashes left. They are no damage.
	Torn int `json:"torn"`
	// Hash is the newest record's. A copy of it kept elsewhere proves the log
	// even against someone who can rewrite the whole data folder.
	Hash string `json:"hash"`
}

// Verify checks every record's hash, the chain, and that the log reaches the
// head. A broken log is a fault.Damaged that says where.
func (l *Log) Verify(ctx context.Context) (Report, error) {
	view, err := l.snapshot(ctx)
	if err != nil {
		return Report{}, err
	}
	chain := verifier{head: view.head, report: Report{Segments: len(view.segments)}}
	problem := ""
	for _, segment := range view.segments {
		lines, err := l.readSegment(segment)
		if err != nil || ctx.Err() != nil {
			return chain.report, cmp.Or(ctx.Err(), err)
		}
		path := l.pathOf(segment)
		problem = chain.verifyFile(path, lines)
		if problem == "" && chain.report.Records < segment.last {
			problem = fmt.Sprintf("%s was cut short: it does not reach record %d", path, segment.last)
		}
		if problem != "" {
			break
		}
		l.progress(chain.report.Records, view.head.Seq)
	}
	if problem == "" {
		problem = chain.verifyFile(l.data.Path(activeFile), view.active)
	}
	switch {
	case problem != "":
	case !view.hasHead && chain.report.Records > 0:
		problem = l.data.Path(headFile) + " is missing or unreadable, so a cut-off tail could not be found"
	case view.head.Seq > chain.report.Records:
		problem = fmt.Sprintf("its tail was cut off: %s ends at record %d, and %d were written",
			l.data.Path(activeFile), chain.report.Records, view.head.Seq)
	default:
		chain.report.Intact = true
		return chain.report, nil
	}
	return chain.report, fault.New(fault.Damaged, "The audit log is broken: %s.", problem).WithHint("%s", l.wayBack())
}

func (l *Log) wayBack() string {
	return fmt.Sprintf("Restore it from a backup. To start a new log, move %s and %s elsewhere, and keep them as evidence.",
		l.data.Path(folder), l.data.Path(headFile))
}

type verifier struct {
	head   head
	report Report
}

// verifyFile extends the chain by one file, and says what is wrong with it, if anything.
func (v *verifier) verifyFile(path string, lines []byte) (problem string) {
	var stray []byte
	number, strayNumber := 0, 0
	for line := range bytes.Lines(lines) {
		number++
		record, ok := unseal(line)
		if !ok {
			stray = append(stray, line...)
			if strayNumber == 0 {
				strayNumber = number
			}
			continue
		}
		if stray != nil {
			// The first record after a crash holds the hash of the torn bytes before it.
			if record.Torn != digest(stray[:len(stray)-1]) {
				break
			}
			v.report.Torn++
			stray, strayNumber = nil, 0
		}
		if problem := v.link(record); problem != "" {
			return fmt.Sprintf("at %s:%d %s", path, number, problem)
		}
	}
	if isTornLine(stray) {
		v.report.Torn++
	} else if stray != nil {
		return fmt.Sprintf("%s:%d was altered or inserted, after record %d", path, strayNumber, v.report.Records)
	}
	return ""
}

func (v *verifier) link(record Record) (problem string) {
	switch expected := v.report.Records + 1; {
	case record.HeadLost:
		return "the newest hash had been removed from outside the log, so records may be missing"
	case record.Seq != expected:
		return fmt.Sprintf("record %d stands where record %d should, so records were removed or moved", record.Seq, expected)
	case record.Prev != v.report.Hash:
		return fmt.Sprintf("record %d does not follow from the one before, which was rewritten", record.Seq)
	case record.Seq == v.head.Seq && record.Hash != v.head.Hash:
		return fmt.Sprintf("record %d is not the one that was written", record.Seq)
	}
	v.report.Records, v.report.Hash = record.Seq, record.Hash
	return ""
}
