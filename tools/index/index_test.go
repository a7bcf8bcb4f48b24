package index

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/agent/retrieval"
	"localagent/core/mask"
	"localagent/core/testbed"
)

func shop() map[string]string {
	return map[string]string{
		"src/cart.py": "def total(items):\n    return sum(items)\n\n\ndef apply_discount(price):\n    return price * 0.9\n",
		"src/ship.py": "def weigh(parcel):\n    return parcel.grams\n\n\ndef route(parcel):\n    # Größere Pakete: 配送料金を計算する\n    return 1\n",
		"src/Get.ps1": "function Get-Stock {\n    1\n}\nfunction Get-Price {\n    Get-Stock\n}\n",
		"tests/test_checkout.py": "def test_big_order():\n    got = weigh(BOX)\n    assert got == 3\n\n\n" +
			"def test_discount():\n    assert apply_discount(10) == 9\n",
		"README.md": "# Shop\n\n## Discount\n\nThe discount is applied last.\n\n## Warranty\n\nTwo years.\n",
	}
}

func search(t *testing.T, s *core.Session, q retrieval.Query) retrieval.Found {
	t.Helper()
	found, err := core.Do[retrieval.Found](t.Context(), s, retrieval.SearchOperation, q)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestEachKindOfClueLeadsToItsDefinition(t *testing.T) {
	s, _ := testbed.Session(t, Operations(nil), shop())
	for query, want := range map[string]string{
		"the discount is applied twice":                    "apply_discount",
		"applyDiscount":                                    "apply_discount",
		"grossere pakete":                                  "route",
		"配送料金が違う":                                          "route",
		"Get-Stock is wrong":                               "Get-Stock",
		`File "C:\work\shop\src\cart.py", line 6, in <x>`:  "apply_discount",
		"at /home/me/shop/src/ship.py:7":                   "route",
		"how long is the warranty":                         "Warranty",
		"what does the README say of the discount":         "Discount",
		"rename the test for the discount, test_discount.": "test_discount",
	} {
		if found := search(t, s, retrieval.Query{Text: query}).Passages; len(found) == 0 || found[0].Definition.Name != want {
			t.Errorf("%q: want %s, got %+v", query, want, found)
		}
	}
}

func TestAFailingTestLeadsToWhatItCalls(t *testing.T) {
	s, _ := testbed.Session(t, Operations(nil), shop())
	for _, failure := range []string{"FAILED test_big_order", "tests/test_checkout.py:3: AssertionError"} {
		found := slices.DeleteFunc(search(t, s, retrieval.Query{Text: failure}).Passages, func(p retrieval.Passage) bool { return p.Test })
		if len(found) == 0 || found[0].Definition.Name != "weigh" {
			t.Errorf("%q: %+v", failure, found)
		}
	}
}

func TestNamesFindDefinitionsAndNotUses(t *testing.T) {
	s, _ := testbed.Session(t, Operations(nil), shop())
	found := search(t, s, retrieval.Query{Names: []string{"weigh", "sum"}}).Passages
	if len(found) != 1 || found[0].Text != "def weigh(parcel):\n    return parcel.grams\n" {
		t.Errorf("%+v", found)
	}
}

func TestAPieceOfALongFunctionHasTheLinesOfTheWhole(t *testing.T) {
	body := strings.Repeat("\tstep()\n", 100)
	s, _ := testbed.Session(t, Operations(nil), map[string]string{"a.go": "package a\n\n// Long.\nfunc long() {\n" + body + "\tneedle()\n}\n"})
	best := search(t, s, retrieval.Query{Text: "needle"}).Passages[0]
	want := retrieval.Definition{Name: "long", Kind: "function", Lines: retrieval.Lines{Start: 3, End: 106}}
	if *best.Definition != want || best.End != 106 || best.Start < 75 {
		t.Errorf("%+v in %+v", best, best.Definition)
	}
}

func TestOfTwoEqualFilesTheOneChangedLastComesFirst(t *testing.T) {
	s, _ := testbed.Session(t, Operations(nil), map[string]string{"a.py": "def parse(): pass\n", "b.py": "def parse(): pass\n"})
	for age, names := range map[time.Duration][2]string{time.Hour: {"a.py", "b.py"}, 5 * time.Hour: {"b.py", "a.py"}} {
		for i, name := range names {
			at := time.Now().Add(-age * time.Duration(i+1))
			if err := os.Chtimes(filepath.Join(s.Project.Root, name), at, at); err != nil {
				t.Fatal(err)
			}
		}
		if got := search(t, s, retrieval.Query{Text: "parse"}).Passages[0].Path; got != names[0] {
			t.Errorf("Got %s, want %s", got, names[0])
		}
	}
}

func TestTheMapNamesEveryFileOfASmallProjectAndTheTopOfALargeOne(t *testing.T) {
	files := shop()
	s, _ := testbed.Session(t, Operations(nil), files)
	found := search(t, s, retrieval.Query{Text: "route", MapBytes: 1000})
	if len(found.Files) != len(files) || !strings.Contains(found.Map, "\nsrc/ship.py: route, weigh\n") {
		t.Errorf("%v\n%s", found.Files, found.Map)
	}
	files = map[string]string{"crowd/.gitignore": "a*\n"}
	for i := range 30 {
		files[fmt.Sprint("crowd/a", i)], files[fmt.Sprint("crowd/b", i)] = "", ""
	}
	testbed.WriteFiles(t, s.Project.Root, files)
	found = search(t, s, retrieval.Query{Text: "route", MapBytes: 120})
	if found.Files != nil || len(found.Map) > 120 || !strings.HasPrefix(found.Map, "crowd/ (30), src/ (3), tests/ (1), README.md\nsrc/ship.py: route") {
		t.Errorf("%v\n%s", found.Files, found.Map)
	}
}

func TestTheStoredTableFollowsTheFilesAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const token, later = "ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8", "plumtreeXk29qv7Lm"
	s, _ := testbed.Session(t, Operations(nil), map[string]string{
		"big.txt": strings.Repeat("filler words\n", worthStoring/10), "a.py": "apple = 1\n", "gone.py": "pear = 1\n",
		"keys.py": fmt.Sprintf("call(%q, %q)\n", token, later),
	})
	s.Mask = mask.New().WithSource(s.Project.Secrets())
	time.Sleep(timeResolution)
	paths := func(query string) string { return search(t, s, retrieval.Query{Text: query}).Text() }
	stored := func() map[string]file { return loadTable(s, s.Project.SecretsVersion()).files }
	var v vocabulary
	if paths("apple") != "a.py" || stored()["keys.py"].terms.count(v.whole(later)) != 1 || stored()["keys.py"].terms.count(v.whole(token)) != 0 {
		t.Fatal("The table lacks a word, or has a token.")
	}
	name := s.Data.Path(s.Project.Stored(tableFile))
	first, _ := os.Stat(name)
	if paths("apple") != "a.py" {
		t.Error("The stored table did not lead to the file.")
	}
	if second, _ := os.Stat(name); !os.SameFile(first, second) || !first.ModTime().Equal(second.ModTime()) {
		t.Error("The table was written again for nothing.")
	}

	testbed.WriteFiles(t, s.Project.Root, map[string]string{"a.py": "melon = 1\n", ".env": "DB_PASSWORD=" + later + "\n"})
	if err := os.Remove(filepath.Join(s.Project.Root, "gone.py")); err != nil {
		t.Fatal(err)
	}
	if got := []string{paths("apple"), paths("melon"), paths("pear"), paths("plumtree")}; !slices.Equal(got, []string{"", "a.py", "", ""}) {
		t.Errorf("%q", got)
	}
	if keys := stored()["keys.py"]; keys.length == 0 || keys.terms.count(v.whole(later))+keys.terms.count(v.whole("plumtree")) != 0 {
		t.Error("The table has terms of a value that has since become a secret.")
	}

	raw, _ := os.ReadFile(name)
	raw[len(raw)/2]++
	if err := os.WriteFile(name, raw, 0o600); err != nil || paths("filler") != "big.txt" || len(stored()) == 0 {
		t.Error("A damaged table was not made again.", err)
	}
}

func TestTheTallyAgreesWithAMap(t *testing.T) {
	random, v := rand.New(rand.NewPCG(1, 2)), vocabulary{}
	for _, size := range []int{0, 10, 5000, 30} {
		var text strings.Builder
		for range size {
			fmt.Fprintf(&text, "w%d_x ", random.IntN(size))
		}
		want := map[term]int{}
		v.each(text.String(), func(t term) { want[t] = min(want[t]+1, 255) })
		counts, _ := v.tally(text.String(), nil)
		got := map[term]int{}
		for t := range want {
			got[t] = counts.count(t)
		}
		if diff := cmp.Diff(want, got); diff != "" || len(counts) != 4*len(want) {
			t.Errorf("%d words: %s", size, diff)
		}
	}
}

func FuzzPassagesHoldEveryWordOnce(f *testing.F) {
	for _, text := range shop() {
		f.Add(strings.Repeat(text, 9))
	}
	f.Fuzz(func(t *testing.T, text string) {
		words := func(text string) (all []string) {
			for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
				if word := strings.TrimSpace(text[start:end]); word != "" {
					all = append(all, word)
				}
			}
			return all
		}
		for _, name := range []string{"a.py", "a.ps1", "a.md"} {
			c, joined := newContent(name, text), ""
			for _, s := range c.spans() {
				joined += c.lines(s.start, s.end)
			}
			if !slices.Equal(words(joined), words(text)) {
				t.Fatalf("%s: %q", name, joined)
			}
		}
	})
}

func FuzzAQueryStaysWithinItsLimits(f *testing.F) {
	f.Add("at F() in C:\\a\\b.cs:line 4\nFile \"a.py\", line 7\n../x.go:99999999999999999999 Get-Item")
	f.Fuzz(func(t *testing.T, text string) {
		q := parseQuery(text)
		if _, lines := q.pointsAt("a/b.cs"); len(q.clues) > maxClues || len(q.clues) != len(q.position) || slices.Min(append(lines, 1)) < 1 {
			t.Fatalf("%+v", q)
		}
	})
}

func FuzzATableDecodesToWhatEncodesIt(f *testing.F) {
	f.Add(encodeFiles(nil, []file{{path: "a", stamp: stamp{1, 2, 3}, terms: termCounts("abcd"), length: 4, storable: true}}))
	f.Fuzz(func(t *testing.T, body []byte) {
		files, _ := decodeFiles(body)
		for _, decoded := range files {
			decoded.storable = true
			if decoded.terms.count(1); !bytes.Contains(body, encodeFiles(nil, []file{decoded})) {
				t.Fatalf("%+v", decoded)
			}
		}
	})
}
