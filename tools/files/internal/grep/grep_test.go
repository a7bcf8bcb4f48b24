package grep

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// naive is the definition of a search.
func naive(typed string, content []byte) (lines []Line) {
	expression, _ := regexp.Compile(typed)
	number := 0
	for line := range bytes.Lines(content) {
		number++
		line = bytes.TrimSuffix(line, []byte("\n"))
		if at := bytes.Index(line, []byte(typed)); at >= 0 {
			lines = append(lines, Line{number, at, line})
		} else if expression != nil && expression.Match(line) {
			lines = append(lines, Line{number, expression.FindIndex(line)[0], line})
		}
	}
	return lines
}

func check(t *testing.T, typed string, contents ...string) (matches int) {
	t.Helper()
	matcher := Compile(typed).Matcher()
	for _, content := range contents {
		want := naive(typed, []byte(content))
		same := func(a, b Line) bool { return a.Number == b.Number && a.At == b.At && bytes.Equal(a.Text, b.Text) }
		if got := slices.Collect(matcher.Lines([]byte(content))); !slices.EqualFunc(want, got, same) {
			t.Fatalf("%q in %q (-want +got):\n%s", typed, content, cmp.Diff(want, got))
		}
		if len(want) > 0 && matcher.Absent([]byte(content)) {
			t.Fatalf("%q is said to be absent from %q.", typed, content)
		}
		matches += len(want)
	}
	return matches
}

func joined(random *rand.Rand, most int, pieces []string) string {
	var all strings.Builder
	for range 1 + random.IntN(most) {
		all.WriteString(pieces[random.IntN(len(pieces))])
	}
	return all.String()
}

func TestRandomSearchesFindWhatANaiveOneDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []string{"a", "b", "ab", "A", "B", "k", "K", "s", "S", "\u212a", "\u017f", "é", "É", "世", " ", "_", "1", "@", "`", "abbab", "\ufffd"}
	operators := slices.Concat(letters, letters, strings.Fields(`(?i) (?i) (?-i) (?m) (?s) | | * + ? ( ) (a|Bk) (ab)+ (s|é){0,2} {2} . ^ $ \b \B \A \z \w \s \W \n [ab] [^a] [Kk] \pL \x{d800}`))
	matches := 0
	for range 5000 {
		typed := joined(random, 6, operators)
		words := slices.Concat(letters, []string{"\n", "\n", "\r", typed})
		matches += check(t, typed, "", "\n", joined(random, 5, words), joined(random, 150, words), joined(random, 150, words[:5]))
	}
	if matches < 10_000 {
		t.Errorf("Only %d lines matched, which proves little.", matches)
	}
}

func TestATextIsFoundAtEveryOffsetAmongNearMisses(t *testing.T) {
	for _, typed := range []string{"Zebra", "(?i)zEBRA", "Z", "(?i)z|quagga"} {
		for offset := range 200 {
			if check(t, typed, strings.Repeat("Zebr", 50)[:offset]+"Zebra", strings.Repeat("\n", offset)+"Zebra"+strings.Repeat("-", 40)) != 2 {
				t.Fatalf("%q was missed at %d.", typed, offset)
			}
		}
	}
}

func TestAnExpressionWithTooManyStatesIsStillMatched(t *testing.T) {
	const typed = `[ac][abc]{13}[xz]`
	var content []byte
	for random := rand.New(rand.NewPCG(5, 6)); len(content) < 40_000; {
		content = append(content, joined(random, 60, []string{"a", "b"})+"x\n"...)
	}
	matcher := Compile(typed).Matcher()
	got := slices.Collect(matcher.Lines(content))
	if len(matcher.automaton.states) != maxStates || len(got) == 0 || len(got) != len(naive(typed, content)) {
		t.Errorf("Got %d lines from %d states.", len(got), len(matcher.automaton.states))
	}
}

func TestTheLongestRequiredTextIsLookedForFirst(t *testing.T) {
	for typed, want := range map[string][]string{
		`plain`:               {"plain"},
		`func \w+Handler\b`:   {"Handler"},
		`(?i)Deadline`:        {"deadline"},
		`(?i)task`:            {"task", "\u212a", "\u017f"},
		`Err(Short|Long)\w*`:  {"Short", "Long"},
		`(first|second)?\d+x`: {"x"},
		`one|\d`:              {`one|\d`},
	} {
		var got []string
		for _, n := range Compile(typed).needles {
			got = append(got, n.text)
		}
		if difference := cmp.Diff(want, got); difference != "" {
			t.Errorf("%s: %s", typed, difference)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add(`(?i)k+\b|^$`, "a\n\n\u212a")
	f.Fuzz(func(t *testing.T, typed, content string) {
		typed = strings.ToValidUTF8(typed, "")
		if typed != "" && len(typed) < 40 && !strings.Contains(typed, "\n") {
			check(t, typed, strings.ToValidUTF8(content, ""))
		}
	})
}
