package book

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
)

func comesBack(t *testing.T, notes []Note) {
	var exported strings.Builder
	for _, note := range notes {
		exported.WriteString("\n" + note.TOML())
	}
	placed, err := Parse(t.Context(), "export", exported.String(), nil)
	var again []Note
	for _, each := range placed {
		again = append(again, each.Note)
	}
	if difference := cmp.Diff(notes, again); err != nil || difference != "" {
		t.Errorf("%q: %v\n%s", exported.String(), err, difference)
	}
}

func FuzzWhatIsImportedComesBackFromItsExport(f *testing.F) {
	f.Add("version = 1\n[[note]]\ntext = '''a\n[[note]]'''\nid = 'A'\nexpires = 2030-01-31\nconfidence = 0.0\n[[Note]] # b\ntext = \"b\\r\"\ncreated = '2030/1/2 3:04'\nimportance = 5\n")
	f.Add("[[note]]\ntext = 'a'\nexpires = 9999-12-31T23:59:59-08:00\n")
	f.Add("[[note]]\nid = 'a'\ntext = 'a'\nabout = ' The  Ledger'\nlinks = ['B', 'b', 'a', '']\n")
	f.Fuzz(func(t *testing.T, file string) {
		placed, err := Parse(t.Context(), "import", file, nil)
		if err != nil && (!fault.Is(err, fault.Config) || !strings.Contains(err.Error(), "import")) {
			t.Errorf("%s: %v", fault.From(err).Code, err)
		}
		var notes []Note
		for _, each := range placed {
			notes = append(notes, each.Note)
		}
		comesBack(t, notes)
	})
}

func FuzzAnyNoteComesBackFromItsExport(f *testing.F) {
	f.Add("a\"\"\"\n[[note]]\n\\u0000\x7f", "Fact", "2030-1-31 10:00+02:00")
	f.Add("a\r\r\nb", "\xff", "")
	f.Fuzz(func(t *testing.T, text, word, expires string) {
		note := Note{Text: text, Category: word, Source: word, About: Names{word}}
		note.Expires, _ = ParseMoment(expires)
		if _, wrong := note.Tidy(); wrong == nil {
			comesBack(t, []Note{note})
		}
	})
}
