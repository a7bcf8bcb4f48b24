package workflows

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

const sample = `description = "Café"
rollback = true
success = ["b"]

[inputs.n]
type = "integer"
default = 2

[[step]]
id = "a"
tool = "act"
args = { do = "ok", count = "{{inputs.n}}" }
retries = 1

[[step]]
id = "b"
when = "previous-failed"
agent = """
One line,
and another."""
`

func TestAWorkflowReadsTheSameHoweverItIsSavedOrTyped(t *testing.T) {
	b := newBench(t, "")
	read := func(text string) recipe {
		w, mistakes := parse(b.Session, location{Path: "w.toml"}, []byte(text), "")
		if mistakes != nil {
			t.Fatal(mistakes)
		}
		return w.recipe
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(sample, "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	typed := strings.NewReplacer("true", `"True"`, `["b"]`, `'B'`, "[inputs.n]", "[Inputs.N]", `"integer"`, `"Int"`, `"act"`, `" Act"`,
		"do =", "Do =", "retries = 1", `Retries = "1"`, "previous-failed", "Previous_Failed").Replace(sample)
	for _, text := range []string{"\ufeff" + sample, string(wide), strings.ReplaceAll(sample, "é", "\xe9"), typed, "version = 1\n" + sample} {
		if diff := cmp.Diff(read(sample), read(text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	b := newBench(t, "")
	for text, want := range map[string]string{
		"":                                       "w:1: There are no steps.",
		"version = 2":                            "w has version 2",
		"\n[[step]\n":                            "w:",
		"\n[[steps]]\nagent = 'a'":               `w:2: Unknown key "steps".`,
		"[[step]]\nagent = 'a'\nconfirm = 'b'":   "w:1: A step has exactly one",
		"[[step]]\nagent = 'a'\nAgent = 'b'":     "w:2: agent is given twice",
		"[[step]]\nagent = 'a'\nrollback = true": `w:3: Unknown key "rollback".`,
		"[[step]]\nagent = 'a'\nwhen = 'previous-failed'":                  "w:3: No step comes before",
		"[[step]]\nconfirm = 'a'\nretries = 1":                             "w:3: retries belongs to",
		"[[step]]\ntool = 'act'":                                           `w:1: act needs the argument "do".`,
		"[[step]]\ntool = 'act'\nargs = { do = 'a', count = 'x' }":         `w:3: The argument "count"`,
		"[[step]]\ntool = 'model.chat'":                                    "w:2: model.chat cannot be called",
		"[[step]]\nid = 'a'\nagent = '{{steps.a.output}}'":                 "w:3: {{steps.a.output}} names no",
		"[[step]]\nagent = 'a'\n[step.expect]\nmatches = '('":              "w:4: This is no regular expression",
		"[[step]]\nid = 'a'\nagent = 'a'\n[[step]]\nid = 'A'\nagent = 'a'": "w:5: There are two steps called a.",
		"[inputs.a]\nchoices = ['x']\ndefault = 'y'\n" + acting("ok"):      "w:3: The input a cannot be",
		strings.Repeat("[[step]]\nagent = 'a'\n", maxSteps+1):              "w:401: There are more than 200 steps.",
		strings.Repeat("#", maxFile+1):                                     "w is larger than",
	} {
		mistakes := Check(b.Session, "w", []byte(text))
		if len(mistakes) == 0 || !strings.HasPrefix(mistakes[len(mistakes)-1].Error(), want) {
			t.Errorf("%.80q gives %v, want %s", text, mistakes, want)
		}
	}
}

func TestEveryKeyHasHelp(t *testing.T) {
	for _, table := range []any{recipe{}, Input{}, recipeStep{}, expectation{}} {
		for field := range reflect.TypeOf(table).Fields() {
			if field.Tag.Get("toml") != "-" && field.Tag.Get("help") == "" {
				t.Errorf("%s has none.", field.Name)
			}
		}
	}
}

func FuzzAnyTextIsCheckedOrRefused(f *testing.F) {
	f.Add(sample)
	f.Add("step = [{ tool = 'act', args = { do = ['{{{{{inputs.a}}'], text = 2020-01-01 } }]\ninputs.a = { default = [] }")
	f.Fuzz(func(t *testing.T, text string) {
		b := newBench(t, "")
		for _, mistake := range Check(b.Session, "w", []byte(text)) {
			if !strings.HasPrefix(mistake.Error(), "w") {
				t.Errorf("%q does not name the file.", mistake)
			}
		}
	})
}
