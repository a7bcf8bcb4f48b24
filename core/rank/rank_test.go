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

func FuzzNoTermIsEmpty(f *testing.F) {
	f.Add("parseHTTPRequest a_b-c.d 数据库 c++ É\xff")
	f.Fuzz(func(t *testing.T, text string) {
		if terms := new(Splitter).Document(text); slices.Contains(terms, "") {
			t.Errorf("%q gives %q", text, terms)
		}
	})
}
