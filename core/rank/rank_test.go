package rank

import (
	"slices"
	"testing"
)

func TestAQueryFindsOtherFormsOfItsWords(t *testing.T) {
	for _, test := range []struct {
		query, note string
		found       bool
	}{
		{"migrations", "migrating the schema", true},
		{"http request", "call parseHTTPRequest", true},
		{"user_id", "the userID", true},
		{"userid", "the user-id", true},
		{"postgresql", "PostgreSQL", true},
		{"url api", "URLs of APIs", true},
		{"utf-8", "UTF8", true},
		{"resume", "Résumé", true},
		{"re\u0301sume\u0301", "résumé", true},
		{"STRASSE", "Straße", true},
		{"ＡＢＣ", "abc", true},
		{"数据库", "我们的数据库很大", true},
		{"猫", "我的猫很大", true},
		{"ﾃﾞｰﾀ", "データベース", true},
		{"데이터", "데이터를 저장", true},
		{"redis", "使用Redis缓存", true},
		{"C++", "written in c++.", true},
		{"C++", "written in C#", false},
		{"カラス", "ガラス", false},
		{"the", "the note", false},
	} {
		var splitter Splitter
		note, query := splitter.Document(test.note), splitter.Query(test.query)
		found := len(query) > 0 && !slices.ContainsFunc(query, func(term string) bool { return !slices.Contains(note, term) })
		if found != test.found {
			t.Errorf("%q gives %q, and %q gives %q", test.query, query, test.note, note)
		}
	}
}

func TestAPrefixFindsOtherFormsInRawText(t *testing.T) {
	for word, want := range map[string]string{"query": "quer", "queries": "queri", "parsing": "pars", "ops": "ops", "the": "", "größe": "größe"} {
		if got := Prefix(word); got != want {
			t.Errorf("%q gives %q", word, got)
		}
	}
}

func TestRareTermsAndShortDocumentsScoreHigher(t *testing.T) {
	var c Collection
	for _, length := range []int{10, 20, 30, 100} {
		c.Add(length)
	}
	usual := c.Score(c.Rarity(2), 1, 20)
	if c.Score(c.Rarity(1), 1, 20) <= usual || c.Score(c.Rarity(2), 1, 10) <= usual || c.Score(c.Rarity(4), 1, 20) <= 0 {
		t.Error("rarity or length is weighed the wrong way")
	}
	if twice := c.Score(c.Rarity(2), 2, 20); twice <= usual || twice >= 2*usual {
		t.Errorf("one mention scores %g, and two %g", usual, twice)
	}
}

func FuzzNoTermIsEmpty(f *testing.F) {
	f.Add("parseHTTPRequest a_b-c.d 数据库 c++ É\xff")
	f.Fuzz(func(t *testing.T, text string) {
		if terms := new(Splitter).Document(text); slices.Contains(terms, "") {
			t.Errorf("%q gives %q", text, terms)
		}
	})
}
