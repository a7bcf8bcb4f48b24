package seen

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestOnlyWhatReachesTheModelIsSeen(t *testing.T) {
	const text = "a\n\nb\nc\n"
	for message, want := range map[string][]int{
		"Done.":                           {1, 2, 3, 4},
		"File f:\n```\na\n\nb\nc\n```":    nil,
		"1| a\n2|\n3| b\n4| c\n":          nil,
		"1| a\n[Truncated]\n4| c":         {2, 3},
		"1| a\n2|\n3| b [line cut]\n4| c": {3},
		"1| a\n3| b\n4| c\n99| d":         nil,
	} {
		var f Files
		f.Read("f", text)
		f.Shown(message)
		if got := f.Unseen("f", text); !slices.Equal(got, want) {
			t.Errorf("After %q, lines %v are unseen.", message, got)
		}
	}
}

func TestPartsAddUpOnlyWithinOneVersion(t *testing.T) {
	var f Files
	f.Read("f", "a\nb\n")
	f.Shown("1| a")
	f.Read("f", "x\nb\n")
	f.Shown("2| b")
	if got := f.Unseen("f", "x\nb\n"); !slices.Equal(got, []int{1}) {
		t.Errorf("Lines %v are unseen.", got)
	}
	f.Shown("1| x")
	if f.Unseen("f", "x\nb\n") != nil || f.Changed("f", "x\nb\n") || !f.Changed("f", "x\n") || f.Changed("other", "x\n") {
		t.Errorf("The records are %v.", f.records)
	}
	f.Forget()
	if f.Unseen("f", "x\nb\n") == nil || !f.Changed("f", "x\n") {
		t.Errorf("After forgetting, the records are %v.", f.records)
	}
}

// Every line is unique here, so a set of lines says what the model knows.
func TestAModelKnowsWhatItSawAndWroteAcrossEditsMovesAndRestarts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		f, path, known := &Files{}, "f", map[string]bool{}
		var lines []string
		for i := range 12 {
			lines = append(lines, fmt.Sprintf("old %d\n", i))
		}
		for step := range 8 {
			at, before := rng.IntN(len(lines)), strings.Join(lines, "")
			if rng.IntN(2) == 0 {
				f.Read(path, before)
				f.Shown(Line(at+1, lines[at]))
			} else {
				lines = slices.Replace(lines, at, at+rng.IntN(2), fmt.Sprintf("new %d\n", step))
				to := path + strings.Repeat("x", rng.IntN(2))
				f.Wrote(path, before, to, strings.Join(lines, ""))
				path = to
			}
			known[lines[at]] = true
			stored, err := json.Marshal(f)
			f = &Files{}
			if err != nil || json.Unmarshal(stored, f) != nil {
				t.Fatalf("%s: %v", stored, err)
			}
			unseen := f.Unseen(path, strings.Join(lines, ""))
			for i, line := range lines {
				if slices.Contains(unseen, i+1) == known[line] {
					t.Fatalf("Of %q, lines %v are unseen, and %v are known.", lines, unseen, known)
				}
			}
		}
	}
}

func FuzzAnyMessageAndStoredRecord(f *testing.F) {
	f.Add("a\nb\n", "1| a\n-1| b\n+2| b", `{"f":{"version":"x","seen":[[-1,99]]}}`)
	f.Fuzz(func(t *testing.T, text, message, stored string) {
		var files Files
		_ = json.Unmarshal([]byte(strings.ReplaceAll(stored, `"x"`, `"`+versionOf(text)+`"`)), &files)
		files.Read("f", text)
		files.Shown(message)
		if unseen := files.Unseen("f", text); len(unseen) > strings.Count(text, "\n")+1 {
			t.Errorf("Lines %v are unseen.", unseen)
		}
	})
}
