package git

import (
	"strings"
	"testing"
)

func FuzzNoFileNamePassesForARecord(f *testing.F) {
	f.Add("a b\n? c", "# branch.head evil")
	f.Add(" 1 .M", "2 R. N... 1 2 3 4 5 R100 x")
	f.Fuzz(func(t *testing.T, name, earlier string) {
		r := &repository{}
		for _, e := range r.parseStatus(name + earlier).entries {
			if e.target == "" {
				t.Errorf("%q has an entry with no name", name+earlier)
			}
		}
		if name == "" || name == "last" || strings.Contains(name+earlier, "\x00") {
			return
		}
		found := r.parseStatus("# branch.head main\x002 R. N... 100644 100755 100755 aa bb R90 " + name + "\x00" + earlier + "\x00? last\x00")
		if found.branch != "main" || len(found.entries) != 2 {
			t.Fatalf("%+v", found)
		}
		if e := found.entries[0]; e.path != name || e.movedFrom != earlier || e.index != (version{"100755", "bb"}) {
			t.Errorf("%+v", e)
		}
	})
}

func FuzzNoFileNamePassesForARawChange(f *testing.F) {
	f.Add(":100644 100644 aa bb M")
	f.Add("a\n::")
	f.Fuzz(func(t *testing.T, name string) {
		_, _ = parseRaw(name)
		if strings.Contains(name, "\x00") {
			return
		}
		changes, err := parseRaw("::100644 100644 100755 aa bb cc MM\x00" + name + "\x00:000000 100644 00 dd A\x00last\x00")
		if err != nil || len(changes) != 2 || changes[0] != (rawChange{name, version{"100644", "aa"}, version{"100755", "cc"}}) {
			t.Errorf("%+v, %v", changes, err)
		}
	})
}

func FuzzNoMessagePassesForACommit(f *testing.F) {
	f.Add("a\n\nfilename x\nbb 1 1 9", "\nname")
	f.Fuzz(func(t *testing.T, message, name string) {
		parseLog(message + name)
		parseBlame(message+name, 2, 5)
		if name == "" || strings.Contains(message+name, "\x00") {
			return
		}
		commits := parseLog("\x00aa\x00Ada\x00date\x00" + message + "\x00\n" + name + "\x00\x00bb\x00\x00date\x00\x00")
		if len(commits) != 2 || commits[0].Files[0] != name || commits[1].Commit != "bb" {
			t.Errorf("%+v", commits)
		}
	})
}
