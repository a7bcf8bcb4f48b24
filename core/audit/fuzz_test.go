package audit

import (
	"bytes"
	"slices"
	"testing"
	"unicode/utf8"
)

func FuzzALineHoldsAnyTextAndNoAlterationPasses(f *testing.F) {
	f.Add("a\n\",\"hash\":\"\u2028", uint16(10), uint8(1), []byte("x"))
	f.Add("\xff", uint16(0), uint8(0), []byte("\n"))
	f.Fuzz(func(t *testing.T, target string, offset uint16, removed uint8, inserted []byte) {
		var log []byte
		var last Record
		for seq := range int64(3) {
			last = Record{Seq: seq + 1, Prev: last.Hash, Actions: []Action{{Target: target}}}
			line, err := last.seal()
			if read, ok := unseal(line); err != nil || !ok || bytes.Count(line, []byte("\n")) != 1 || utf8.ValidString(target) && read.Actions[0].Target != target {
				t.Fatalf("%q is written as %q, %v", target, line, err)
			}
			log = append(log, line...)
		}
		passes := func(lines []byte) bool {
			chain := verifier{head: head{Seq: last.Seq, Hash: last.Hash}}
			return chain.verifyFile("log", lines) == "" && chain.report.Records == last.Seq
		}
		// The last newline is left alone: a crash may lose it, or leave a torn line after it.
		at := int(offset) % (len(log) - 1)
		altered := slices.Concat(log[:at], inserted, log[min(at+int(removed), len(log)-1):])
		if !passes(log) || passes(altered) != bytes.Equal(altered, log) {
			t.Errorf("%q passes, or the original does not", altered)
		}
	})
}
