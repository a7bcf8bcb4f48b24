package store

import (
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
)

type sample struct {
	Name  string `toml:"name"`
	Count int    `toml:"count"`
	Items []struct {
		Label string `toml:"label"`
	} `toml:"item"`
}

func inUTF16(text string) string {
	raw := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		raw = append(raw, byte(unit), byte(unit>>8))
	}
	return string(raw)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "version = 1\nname = \"café\"\n[[item]]\nlabel = \"\"\"a\nb\"\"\"\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	var want sample
	if _, err := ParseTOML("f", []byte(clean), &want); err != nil || want.Name != "café" {
		t.Fatal(want, err)
	}
	for name, saved := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": crlf, "UTF-16": inUTF16(crlf), "Windows-1252": strings.Replace(crlf, "é", "\xe9", 1),
		"CR": strings.ReplaceAll(clean, "\n", "\r"), "quoted version": strings.Replace(clean, "1", `"1"`, 1),
		"capitals": strings.NewReplacer("name", "Name", "item", "ITEM", "version", "Version").Replace(clean),
	} {
		var got sample
		if _, err := ParseTOML("f", []byte(saved), &got); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAMistakeIsNamedWithItsLineAndTheNextStep(t *testing.T) {
	for text, want := range map[string]string{
		"name = '''\nlable = 1\n'''\n[[item]]\nlabel = 'a'\n[[item]]\nlable = 'b'": `f:7: Unknown key "lable". Did you mean "label"?`,
		"\n[[itm]]\nlabel = 'a'":                                    `f:2: Unknown key "itm". Did you mean "item"?`,
		"item = [\n{label='a'},\n{lbel='b'}\n]":                     `f:3: Unknown key "lbel"`,
		"\ncount = 'two'":                                           "f:2: ",
		"[[item]]\nlabel = ['a']\n[[item]]\nlabel = 'b'":            "f:2: label has a value of the wrong type. Write one text",
		"[item]\nlabel = 'a'":                                       "start each entry with [[item]]",
		"name = deny":                                               "Put text between quotes",
		"version = 'one'":                                           "f:1: The version is not a whole number",
		"\n[[item]]\nlabel = 'a'\n[[Item]]\nlabel = 'b'":            "f:2: item is also given as Item",
		"[[item]]\nLabel = 'a'\n[[item]]\nlabel = 'b'\nLABEL = 'c'": "f:4: label is also given as LABEL",
		"name = “a”":                                                "straight quotes",
		`name = "C:\Users"`:                                         "single quotes",
		"version = 2\ncount = 'new'":                                "has version 2",
		"name = " + strings.Repeat("[", 1e5):                        "nested too deeply",
		strings.Repeat("a.", 1e5) + "a = 1":                         "nested too deeply",
	} {
		_, err := ParseTOML("f", []byte(text), &sample{})
		if !fault.Is(err, fault.Config) || !strings.Contains(err.Error()+" "+fault.From(err).Hint, want) {
			t.Errorf("%.40q: %v, want %s", text, err, want)
		}
	}
}

func TestABrokenLinkIsNotTakenForAMissingFile(t *testing.T) {
	link := filepath.Join(t.TempDir(), "policy.toml")
	_ = os.Symlink("gone.toml", link) // Wine reports success and makes nothing
	if _, err := os.Readlink(link); err != nil {
		t.Skip("needs links:", err)
	}
	if _, err := LoadTOML(link, &sample{}); !fault.Is(err, fault.Config) || !strings.Contains(err.Error(), "gone.toml") {
		t.Error(err)
	}
}

func TestEditsKeepEverythingElse(t *testing.T) {
	source := &Source{Text: "# top\nname = 'a#b' # why\n\n[t]\nx = [\n 1, # one\n]\n\n[[item]]\nlabel = 'a'\n\n# second\n[[item]]\nlabel = 'b'\n"}
	for got, want := range map[string]string{
		source.Set("name", "'c'"): strings.Replace(source.Text, "'a#b'", "'c'", 1),
		source.Set("count", "2"):  strings.Replace(source.Text, "# why\n", "# why\ncount = 2\n", 1),
		source.Set("t.x", "[]"):   strings.Replace(source.Text, "[\n 1, # one\n]", "[]", 1),
		source.Set("u.y", "1"):    source.Text + "\n[u]\ny = 1\n",
		source.Remove("item.0"):   strings.Replace(source.Text, "[[item]]\nlabel = 'a'\n\n", "", 1),
	} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestUpdatesKeepTheEncodingLoseNothingAndSpareABrokenFile(t *testing.T) {
	folder, _ := At(t.TempDir())
	increment := func() error {
		var value sample
		return folder.UpdateTOML(t.Context(), "f.toml", &value, func(s *Source) (string, error) {
			return s.Set("count", strconv.Itoa(value.Count+1)), nil
		})
	}
	_ = folder.Write("f.toml", []byte(inUTF16("# é\r\ncount = 0\r\n")))
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() { _ = increment() })
	}
	writers.Wait()
	if got, _ := folder.Read("f.toml"); string(got) != inUTF16("# é\r\ncount = 20\r\n") {
		t.Errorf("%q", got)
	}
	_ = folder.Write("f.toml", []byte("count = "))
	err := increment()
	if got, _ := folder.Read("f.toml"); err == nil || string(got) != "count = " {
		t.Errorf("%q, %v", got, err)
	}
}

func FuzzTOMLNeverPanics(f *testing.F) {
	f.Add("[[item]]\nlabel = \"a\\\"\" # c\n[t.u]\nx = {a = [1]}\n")
	f.Add("a = \"\\")
	f.Add("[a\n=\n'''")
	f.Fuzz(func(t *testing.T, text string) {
		source, err := ParseTOML("f", []byte(text), &sample{})
		if err == nil && source.lineOf("item.0.label") < 1 {
			t.Error("no line")
		}
	})
}

func TestWritingThroughALinkKeepsTheLink(t *testing.T) {
	folder, _ := At(t.TempDir())
	dotfiles, _ := At(t.TempDir())
	_ = dotfiles.Write("mine.toml", []byte("count = 1\n"))
	_ = os.Symlink(dotfiles.Path("mine.toml"), folder.Path("f.toml"))
	if _, err := os.Readlink(folder.Path("f.toml")); err != nil {
		t.Skip("no links here:", err)
	}
	err := folder.Write("f.toml", []byte("count = 2\n"))
	_, cut := os.Readlink(folder.Path("f.toml"))
	if got, _ := dotfiles.Read("mine.toml"); err != nil || cut != nil || string(got) != "count = 2\n" {
		t.Errorf("%q, %v, %v", got, err, cut)
	}
}

func FuzzSettingOrRemovingAKeyLeavesTheOthers(f *testing.F) {
	f.Add("name = '''a\ncount = 2''' # c\n'Count' = 1\n[[item]]\nlabel = \"a\\\"\"\n")
	f.Add("item = [\n{label = 'count = ]'},\n]")
	f.Fuzz(func(t *testing.T, text string) {
		var want sample
		source, err := ParseTOML("f", []byte(text), &want)
		if err != nil {
			return
		}
		for count, edited := range map[int]string{7: source.Set("count", "7"), 0: source.Remove("count")} {
			var got sample
			want.Count = count
			if _, err := ParseTOML("f", []byte(edited), &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q became %q: %+v, %v", text, edited, got, err)
			}
		}
	})
}
