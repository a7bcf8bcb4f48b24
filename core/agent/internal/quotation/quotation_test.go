package quotation

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func sources() []Source {
	return []Source{
		{Name: "https://a.example/docs/", Alias: "http://short.example/x", Text: "The **cache** is not [safe for `map_get`](https://x.example/a_(b)) use.\n" +
			"It doesn't hold more than 3.5 GB, at -5 degrees. 東京は日本の首都です。" + strings.Repeat(" filler", 300) + " The very end."},
		{Name: "https://b.example/", Text: "Another page says other things."},
	}
}

func TestQuotationsAreFoundByTheirWordsAlone(t *testing.T) {
	for answer, want := range map[string]string{
		`"the cache is not safe for map_get use"`:                                   Found,
		"“It doesn’t hold\nmore than 3.5 GB.”":                                      Found,
		`"The cache is not … use. It doesn't [...] 3.5 GB"`:                         Found,
		`'It doesn't hold more' is what it's saying`:                                Found,
		"「日本の首都です」":                                                                 Found,
		"> The cache is\n> not safe\n> — https://a.example/docs":                    Found,
		"> The cache is not safe ([docs](https://a.example/docs#top))":              Found,
		`> "The cache is not safe", as the makers put it`:                           Found,
		`"The cache is not" (http://short.example/x).`:                              Found,
		`"The cache is not". https://b.example says "Another page says"`:            Found + " " + Found,
		`"The cache is not" (https://b.example)`:                                    Elsewhere,
		"\"The cache is not\"\n\nSource: [the docs](https://never.example)":         Elsewhere,
		`"The cache is safe"`:                                                       NotFound,
		`«more than 35 GB»`:                                                         NotFound,
		`"GB, at 5 degrees"`:                                                        NotFound,
		`"he cache is not"`:                                                         NotFound,
		`"3.5 GB ... The cache"`:                                                    NotFound,
		`"The cache is ... very end"`:                                               NotFound,
		"> The cache is safe":                                                       NotFound,
		"- a 5\" disk, an \"open mark\n- \"The cache is safe\"":                     NotFound,
		"A \"term\", `x = \"one two three\"`, it's Jo's\n```\n\"a b c\"\n> d e f\n": "",
	} {
		marked, quotations := Check(answer, sources())
		var got []string
		for _, q := range quotations {
			got = append(got, q.Status)
		}
		if sound := want != NotFound && want != Elsewhere; strings.Join(got, " ") != want || sound != (marked == answer) {
			t.Errorf("%s: got %v in %q, want %s", answer, got, marked, want)
		}
	}
}

func TestAMarkFollowsItsQuotationOnce(t *testing.T) {
	const want = `It says "cats can fly" [not found in the fetched pages] [verified], at https://c.example/a_(b).`
	once, _ := Check(`It says "cats can fly" [verified], at https://c.example/a_(b).`, sources())
	if twice, _ := Check(once, sources()); once != want || twice != want {
		t.Errorf("%s\n%s", once, twice)
	}
	if diff := cmp.Diff([]string{"https://c.example/a_(b)"}, Unfetched(want+" <https://b.example> `http://localhost`", sources())); diff != "" {
		t.Error(diff)
	}
}

var unmark = strings.NewReplacer(" "+Quotation{Status: NotFound}.Mark(), "", " "+Quotation{Status: Elsewhere}.Mark(), "")

func TestAnyAnswerOnlyGainsMarks(t *testing.T) {
	pieces := strings.Split("\"|'|“|”|「|」|> |\n|\r\n|`|```|one two three|…|[x](|)|https://a|Source:| |— |\\|\xff|- ", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		answer := ""
		for range random.IntN(25) {
			answer += pieces[random.IntN(len(pieces))]
		}
		if marked, _ := Check(answer, []Source{{Name: "https://b", Text: "one two three"}}); unmark.Replace(marked) != answer {
			t.Fatalf("%q became %q", answer, marked)
		}
	}
}

func FuzzAnAnswerOnlyGainsMarks(f *testing.F) {
	f.Add("It says \"one two three four\" ([x](https://a)).\n> “a b … c d”\n> — https://b\n`\"`")
	f.Fuzz(func(t *testing.T, answer string) {
		if unmark.Replace(answer) != answer {
			return
		}
		if marked, _ := Check(answer, sources()); unmark.Replace(marked) != answer {
			t.Errorf("%q became %q", answer, marked)
		}
	})
}
