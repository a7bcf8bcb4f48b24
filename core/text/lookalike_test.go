package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNormalAndFold(t *testing.T) {
	const odd = "cafe\u0301\u00a0it’s\u200b – “ok”\u202f👩\u200d💻"
	if got := Normal(odd); got != "café it’s – “ok” 👩\u200d💻" {
		t.Errorf("Normal gave %q.", got)
	}
	if got := Fold(odd); got != "café it's - \"ok\" 👩\u200d💻" {
		t.Errorf("Fold gave %q.", got)
	}
}

func FuzzCharactersLoseNothingAndIsNormalAgreesWithNormal(f *testing.F) {
	f.Add("e\u0301\u200b\n\u0301\u1112\u1161\xff plain text of some length")
	f.Add("a line\nété\u00a0\n")
	f.Fuzz(func(t *testing.T, s string) {
		if got := slices.Collect(Characters(s)); strings.Join(got, "") != s {
			t.Errorf("The characters are %q.", got)
		}
		if utf8.ValidString(s) && IsNormal([]byte(s)) != (Normal(s) == s) {
			t.Errorf("IsNormal is %v, and Normal gives %q.", IsNormal([]byte(s)), Normal(s))
		}
	})
}
