package memory

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"localagent/memory/internal/book"
)

// respelt is a JSON string in which one character in so many is needlessly escaped.
func respelt(random *rand.Rand, value string, every int) string {
	var out strings.Builder
	for _, r := range value {
		switch usual, _ := json.Marshal(string(r)); {
		case random.IntN(every) > 0:
			out.Write(usual[1 : len(usual)-1])
		case r == '/':
			out.WriteString(`\/`)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04X`, unit)
			}
		}
	}
	return `"` + out.String() + `"`
}

func TestNoRecordWithATraceIsPassedOverHoweverItIsSpelt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("The plan|zanzibar| |/|\"|\\|<|'|\n|\t|é|計画|😀|\u2028|\ufffd|\\u0041", "|")
	for range 3000 {
		note := book.Note{ID: "n1", Text: "X"}
		for len(note.Text) < minErasedLength+random.IntN(40) {
			note.Text += pieces[random.IntN(len(pieces))]
		}
		traces := append(wordingsOf(note), noteLine(note.ID, "An earlier wording."))
		record := traces[random.IntN(len(traces))]
		for range 1 + random.IntN(3) {
			record = `{"content":` + respelt(random, record, 1+random.IntN(200)) + `}`
		}
		if e := newEraser([]book.Note{note}); e.json(record) == record || !e.prefilter.mayMatch([]byte(record)) {
			t.Fatalf("%q would stay in %s", note.Text, record)
		}
	}
}

func TestAnOrdinaryRecordIsPassedOver(t *testing.T) {
	record, _ := json.Marshal(args{"content": "if a < b && b > c {\n\tprint(\"C:\\users\", 'é')\n}\n" + noteLine("n2", "Money is in euros.")})
	if prefilterFor([]book.Note{{ID: "n1", Text: "Money is in cents."}}).mayMatch(record) {
		t.Errorf("%s would be parsed", record)
	}
}
