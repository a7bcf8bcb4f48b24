package schema

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

type shared struct {
	Mode string `toml:"mode" help:"how"`
}

type example struct {
	shared
	Quiet   *bool             `toml:"quiet" help:"say nothing"`
	Servers map[string]shared `toml:"servers"`
	Check   *shared           `toml:"format:check"`
	Steps   []struct {
		ID    string   `toml:"id,omitempty"`
		Tools []string `toml:"tools"`
	} `toml:"step" help:"one step"`
}

func choices(key string) []string {
	return map[string][]string{"mode": {"fast"}, "servers.*.mode": {"slow"}, "step.tools": {"read"}}[key]
}

func TestCompletionFollowsTheStruct(t *testing.T) {
	for typed, want := range map[string]string{
		"|":                                     `mode = ,quiet = ,[servers.NAME],["format:check"],[[step]]`,
		"\ufeffmode = 'a'\r\nq|\r\n[[step]]\n":  `quiet = ,[servers.NAME],["format:check"],[[step]]`,
		"[[step]]\nid = 'a'\n[[STEP]]\n|":       "id = ,tools = ",
		"[[step]]\n|\nid = 'a'\n":               "tools = ",
		"[[step]]\ni| = 'a'":                    "id,tools",
		"[s|":                                   `servers,"format:check",step`,
		"[servers.mine]\n|":                     "mode = ",
		"servers.mine.m|":                       "mode = ",
		"[\"format:check\"]\n|":                 "mode = ",
		"quiet = |":                             "true,false",
		"mode = \"f|\"":                         `"fast"`,
		"[servers.x]\nmode = |":                 `"slow"`,
		"[[step]]\ntools = [\n  'a', # b\n |\n": `"read"`,
		"mode = '''\n[[step]]\n'''\nquiet = |":  "true,false",
		"mode = '''\n|\n'''":                    "",
		"[[step]]\ntools = ['''a'''']\n|":       "id = ",
		"# |":                                   "",
		"[unknown]\n|":                          "",
	} {
		var got []string
		for _, c := range Complete(reflect.TypeFor[example](), choices, strings.Replace(typed, "|", "", 1), strings.Index(typed, "|")) {
			got = append(got, c.Insert)
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%q: got %q, want %q", typed, strings.Join(got, ","), want)
		}
	}
}

func TestHoverGivesTheHelpTag(t *testing.T) {
	for typed, want := range map[string]string{"qu|iet = true": "say nothing", "mode = 'f|ast'": "how", "[[st|ep]]": "one step", "[servers.a]\n|mode=1": "how", "no|pe = 1": "", "|": ""} {
		if key, _, _ := At(reflect.TypeFor[example](), choices, strings.Replace(typed, "|", "", 1), strings.Index(typed, "|")); key.Help != want {
			t.Errorf("%q: got %q, want %q", typed, key.Help, want)
		}
	}
}

func TestHalfTypedTextGivesCompletionsAroundTheCursor(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"[", "]", "{", "}", "=", ".", "\n", `"`, "'", `"""`, `\`, "#", " ", "step", "quiet", "\ufeff"}
	for range 5000 {
		text := ""
		for range r.IntN(12) {
			text += pieces[r.IntN(len(pieces))]
		}
		offset := r.IntN(len(text) + 1)
		At(reflect.TypeFor[example](), choices, text, offset)
		for _, c := range Complete(reflect.TypeFor[example](), choices, text, offset) {
			if c.Start > offset || c.End < offset || strings.Contains(text[c.Start:c.End], "\n") {
				t.Fatalf("%q at %d: %+v", text, offset, c)
			}
		}
	}
}

func FuzzACompletionReplacesOnlyTheWordAtTheCursor(f *testing.F) {
	f.Add("\ufeffmode = 'a'\r\n[[step]]\ntools = [\n\"r", "\", # c\n]\nx = {a = '''b")
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + after
		At(reflect.TypeFor[example](), choices, text, len(before))
		for _, c := range Complete(reflect.TypeFor[example](), choices, text, len(before)) {
			if c.Start > len(before) || c.End < len(before) || strings.ContainsAny(text[c.Start:c.End], " \n=#") {
				t.Errorf("%q at %d: %+v", text, len(before), c)
			}
		}
	})
}
