package audit

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"localagent/core/fault"
	"localagent/core/store"
)

func newLog(t *testing.T, records int, segment int64) *Log {
	data, err := store.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	log := &Log{data: data, segmentSize: segment}
	log.add(t, records)
	return log
}

func (l *Log) add(t *testing.T, records int) {
	for range records {
		if _, err := l.Append(t.Context(), Record{Origin: "cli", Operation: "read_file", Phase: Outcome}); err != nil {
			t.Error(err)
		}
	}
}

func (l *Log) rewrite(t *testing.T, name string, change func([]byte) []byte) {
	content, err := l.data.Read(name)
	if err == nil {
		err = l.data.WriteUnsynced(name, change(content))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (l *Log) wantIntact(t *testing.T, records int64, torn int) {
	t.Helper()
	if report, err := l.Verify(t.Context()); err != nil || report.Records != records || report.Torn != torn {
		t.Fatalf("%+v, %v; want %d records and %d torn", report, err, records, torn)
	}
}

func (l *Log) wantBroken(t *testing.T, how string) {
	t.Helper()
	if report, err := l.Verify(t.Context()); !fault.Is(err, fault.Damaged) || report.Intact {
		t.Fatalf("%s went unnoticed: %v", how, err)
	}
}

func TestManyWritersKeepOneChainAcrossCompressedSegments(t *testing.T) {
	log := newLog(t, 0, 8<<10)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() { (&Log{data: log.data, segmentSize: log.segmentSize}).add(t, 25) })
	}
	writers.Wait()
	log.wantIntact(t, 200, 0)
	segments, _ := log.segments()
	if len(segments) < 3 || !log.data.Exists(segments[0].name+".zst") || log.data.Exists(segments[0].name) {
		t.Errorf("segments: %v", segments)
	}
	for _, query := range []Query{{Seq: 3}, {Newest: 198}} {
		if records, err := log.Records(t.Context(), query); err != nil || records[0].Seq != 3 || len(records) != max(query.Newest, 1) {
			t.Errorf("%+v gave %d records, %v", query, len(records), err)
		}
	}
}

func TestAnyChangedByteAndAnyCutIsFoundAndStaysFound(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 120 {
		log := newLog(t, 4, segmentSize)
		log.rewrite(t, activeFile, func(content []byte) []byte {
			at := random.IntN(len(content) - 1)
			if i%2 == 0 {
				return content[:at]
			}
			content[at] ^= 1 << random.IntN(8)
			return content
		})
		log.wantBroken(t, "damage")
		log.add(t, 2)
		log.wantBroken(t, "damage, after more records,")
	}
}

func TestRemovingAnyPartIsFound(t *testing.T) {
	for _, part := range []string{"oldest", "newest", folder, headFile} {
		log := newLog(t, 42, 2<<10)
		segments, _ := log.segments()
		name := map[string]string{"oldest": segments[0].name + ".zst", "newest": segments[len(segments)-1].name + ".zst"}[part]
		if name == "" {
			name = part
		}
		if err := log.data.RemoveFolder(name); err != nil {
			t.Fatal(err)
		}
		log.wantBroken(t, "removing "+part)
		log.add(t, 1)
		log.wantBroken(t, "removing "+part+", after another record,")
	}
}

func TestAnEmptiedSegmentIsNamed(t *testing.T) {
	log := newLog(t, 42, 2<<10)
	segments, _ := log.segments()
	name := segments[1].name + ".zst"
	log.rewrite(t, name, func([]byte) []byte { return nil })
	if _, err := log.Verify(t.Context()); !fault.Is(err, fault.Damaged) || !strings.Contains(err.Error(), log.data.Path(name)+" was cut short") {
		t.Error(err)
	}
}

func TestACrashAtAnyByteOfARecordIsNoTampering(t *testing.T) {
	for cut := 0; ; cut += 7 {
		log := newLog(t, 2, segmentSize)
		head, _ := log.data.Read(headFile)
		before, _ := log.data.Read(activeFile)
		log.add(t, 1)
		after, _ := log.data.Read(activeFile)
		size := min(len(before)+cut, len(after)-1)
		log.rewrite(t, activeFile, func([]byte) []byte { return after[:size] })
		log.rewrite(t, headFile, func([]byte) []byte { return head })
		records, torn := int64(2), min(cut, 1)
		if size == len(after)-1 {
			records, torn = 3, 0
		}
		log.wantIntact(t, records, torn)
		log.add(t, 2)
		log.wantIntact(t, records+2, torn)
		if records == 3 {
			return
		}
	}
}

func TestAnInsertedLineIsNotMistakenForATornOne(t *testing.T) {
	log := newLog(t, 3, segmentSize)
	log.rewrite(t, activeFile, func(content []byte) []byte {
		return bytes.Replace(content, []byte("\n"), []byte("\n{\"version\":1,\"se\n"), 1)
	})
	log.wantBroken(t, "an inserted fragment")
}

func TestACrashBeforeCompressionLeavesAValidLog(t *testing.T) {
	log := newLog(t, 3, segmentSize)
	if err := os.Rename(log.data.Path(activeFile), log.data.Path("audit/audit-000000000003.jsonl")); err != nil {
		t.Fatal(err)
	}
	log.wantIntact(t, 3, 0)
	log.segmentSize = 1
	log.add(t, 1)
	log.wantIntact(t, 4, 0)
	entries, _ := log.data.List(folder)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jsonl") {
			t.Errorf("%s is not compressed", entry.Name())
		}
	}
}
