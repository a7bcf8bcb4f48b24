package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"localagent/core/store"
	"localagent/policy"
)

func nthRecord(n int64) Record {
	r := Record{
		Time: time.Unix(1_700_000_000+n, 0).UTC(), Origin: "model", Run: fmt.Sprintf("r%08x", n/40), Project: `C:\Users\Zoë\app`, Operation: "read_file",
		Phase: Outcome, Outcome: "ok", Actions: []Action{{policy.Read, fmt.Sprintf("src/File%d.go", n), policy.Allow, "builtin:read"}},
	}
	if n%3 != 0 {
		r.Project = "/home/me/app"
	}
	switch n % 10 {
	case 1:
		r.Phase, r.Outcome, r.Actions[0].Target = Refusal, "denied", "<É>&.env"
	case 2:
		r.Phase, r.Outcome, r.Answer, r.Origin = Intent, "", "once", "cli"
	case 3:
		r.Outcome = "stale"
	}
	return r
}

// filled writes a log as Append does, without a lock and a head for each record.
func filled(t testing.TB, records, segmentSize int64) *Log {
	data, err := store.At(t.TempDir())
	log, previous := &Log{data: data, segmentSize: segmentSize}, ""
	var lines []byte
	for n := int64(1); n <= records && err == nil; n++ {
		r := nthRecord(n)
		r.Version, r.Seq, r.Prev = store.Version, n, previous
		line, _ := r.seal()
		lines, previous = append(lines, line...), r.Hash
		if int64(len(lines)) >= segmentSize {
			err, lines = errors.Join(data.WriteUnsynced(activeFile, lines), log.rotate(n)), lines[:0]
		}
	}
	if err = errors.Join(err, data.WriteUnsynced(activeFile, lines), log.writeHead(records, previous)); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestPagesOfASearchHoldEachMatchOnceNewestFirst(t *testing.T) {
	const records = 100
	log := filled(t, records, 5000)
	for name, test := range map[string]struct {
		filter Filter
		keeps  func(n int64) bool
	}{
		"all":                      {Filter{}, func(int64) bool { return true }},
		"refused":                  {Filter{Class: Refused}, func(n int64) bool { return n%10 == 1 }},
		"asked":                    {Filter{Class: Asked}, func(n int64) bool { return n%10 == 2 }},
		"changing":                 {Filter{Class: Changing, Origin: "CLI"}, func(n int64) bool { return n%10 == 2 }},
		"failed":                   {Filter{Class: Failed}, func(n int64) bool { return n%10 == 3 }},
		"a Windows project":        {Filter{Project: `C:\Users\Zoë\app`}, func(n int64) bool { return n%3 == 0 }},
		"words that JSON escapes":  {Filter{Words: []string{"<é>&", `\ZOË`}}, func(n int64) bool { return n%30 == 21 }},
		"another letter case":      {Filter{Words: []string{"file50."}}, func(n int64) bool { return n == 50 }},
		"a key is no word":         {Filter{Words: []string{"origin"}}, func(int64) bool { return false }},
		"before the log's opening": {Filter{Before: 1}, func(int64) bool { return false }},
	} {
		var got, want []int64
		for n := int64(records); n > 0; n-- {
			if test.keeps(n) {
				want = append(want, n)
			}
		}
		for filter, more := test.filter, true; more; more = filter.Before > 0 {
			page, err := log.Search(t.Context(), filter, 5)
			if err != nil || page.Newest != records || len(page.Records) == 0 && want != nil {
				t.Fatalf("%s: %+v, %v", name, page, err)
			}
			for _, record := range page.Records {
				got = append(got, record.Seq)
			}
			filter.Before = page.Before
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestLongReadingsTellTheirProgressAndCanBeCancelled(t *testing.T) {
	log := filled(t, 60, 3000)
	for name, read := range map[string]func(context.Context) error{
		"search": func(ctx context.Context) error {
			_, err := log.Search(ctx, Filter{Words: []string{"absent"}}, 1)
			return err
		},
		"verify": func(ctx context.Context) error { _, err := log.Verify(ctx); return err },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var told []int64
		log.Progress = func(done, _ int64) {
			told = append(told, done)
			if len(told) == 2 {
				cancel()
			}
		}
		if err := read(ctx); !errors.Is(err, context.Canceled) || len(told) != 2 || !slices.IsSorted(told) {
			t.Errorf("%s: %v after %v", name, err, told)
		}
		cancel()
	}
}

func BenchmarkAMillionRecords(b *testing.B) {
	log := filled(b, 1_000_000, segmentSize)
	for name, filter := range map[string]Filter{"newest": {}, "middle": {Before: 500_000}, "refused": {Class: Refused}, "absent": {Words: []string{"absent"}}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := log.Search(b.Context(), filter, 50); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			if _, err := log.Verify(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	})
}
