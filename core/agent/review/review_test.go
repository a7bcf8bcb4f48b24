package review

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"localagent/core/diff"
)

func numbered(count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("step(%d)\n", i+1))
	}
	return lines
}

func TestAFindingIsPlacedInTheDiffOrNotAtAll(t *testing.T) {
	before := numbered(60)
	after := strings.Join(slices.Concat(before[:29], []string{"\tdivide(a,  0)\n"}, before[31:]), "")
	lines := linesOf(diff.Compare("src/a.go", strings.Join(before, ""), after), after)
	for name, c := range map[string]struct {
		given Finding
		want  int
	}{
		"right":                    {Finding{Path: "src/a.go", Line: 30, Code: "divide(a, 0)"}, 30},
		"miscounted":               {Finding{Path: `.\src\a.go`, Line: 2, Code: "divide(a, 0)"}, 30},
		"copied with its number":   {Finding{Path: "src/a.go", Code: "30 + divide(a, 0)"}, 30},
		"paraphrased":              {Finding{Path: "src/a.go", Line: 30, Code: "the division"}, 30},
		"a removed line":           {Finding{Path: "src/a.go", Line: 31, Code: "step(31)"}, 30},
		"shown, but not in a hunk": {Finding{Path: "src/a.go", Line: 30, Code: "step(20)"}, 0},
		"far away":                 {Finding{Path: "src/a.go", Line: 2, Code: "step(2)"}, 0},
		"another file":             {Finding{Path: "b.go", Line: 30, Code: "divide(a, 0)"}, 0},
	} {
		if got, inDiff := place(lines, c.given); inDiff != (c.want > 0) || inDiff && got.number != c.want {
			t.Errorf("%s: %+v, %v", name, got, inDiff)
		}
	}
}

func TestEveryChangedLineIsShownOnceWithItsTrueNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		before, after := numbered(random.IntN(120)), []string(nil)
		for i, kept := range before {
			if random.IntN(25) > 0 {
				after = append(after, kept)
			}
			if random.IntN(25) == 0 {
				after = append(after, fmt.Sprintf("added(%d)\n", i))
			}
		}
		file := diff.Compare("a.go", strings.Join(before, ""), strings.Join(after, ""))
		lines, previous := linesOf(file, strings.Join(after, "")), 0
		for _, l := range lines {
			if l.mark == '-' {
				continue
			}
			if l.number <= previous || after[l.number-1] != l.code+"\n" {
				t.Fatalf("%+v comes after line %d", l, previous)
			}
			previous = l.number
		}
		shown := ""
		for len(lines) > 0 {
			listing, taken := render(lines, random.IntN(200))
			shown, lines = shown+listing+"\n", lines[taken:]
		}
		if strings.Count(shown, " + ") != file.Added || strings.Count(shown, " - ") != file.Removed {
			t.Fatalf("+%d -%d:\n%s", file.Added, file.Removed, shown)
		}
	}
}

func TestOnlyAListOfFindingsIsAnAnswer(t *testing.T) {
	for said, want := range map[string]int{
		`{"findings": []}`: 0, "Looks good.": -1, `{"findings": null}`: -1, `{"findings": [{"path": "a"`: -1, `{"findings": [{"bug": "x"}]}`: -1,
		"In f() {}:\n```json\n{\"findings\": [{\"line\": \"7\", \"problem\": \"x\"}]}\n```": 1,
	} {
		if findings, ok := readFindings(said); ok != (want >= 0) || ok && len(findings) != want {
			t.Errorf("%s: %v, %v", said, findings, ok)
		}
	}
}

func FuzzAPlacedFindingLiesInAHunk(f *testing.F) {
	f.Add(`{"findings": [{"path": "a.go", "line": 30, "code": "x", "problem": "y"}]}`)
	before := numbered(60)
	after := strings.Join(slices.Concat(before[:29], []string{"x\n"}, before[30:]), "")
	lines := linesOf(diff.Compare("a.go", strings.Join(before, ""), after), after)
	f.Fuzz(func(t *testing.T, said string) {
		findings, _ := readFindings(said)
		for _, finding := range findings {
			if at, inDiff := place(lines, finding); inDiff && (at.number < 27 || at.number > 33) {
				t.Errorf("%+v is placed at %+v", finding, at)
			}
		}
	})
}
