package reply

import (
	"strings"
	"testing"
)

func TestAFileIsTakenFromItsCodeBlock(t *testing.T) {
	const before, after = "a = 0\nn = 1\n", "a = 0\nn = 2\n"
	// A quote stands for a backtick.
	for _, c := range []struct{ reply, whole, cutOff string }{
		{"Sure:\n'''python\n" + after + "'''\nDone.", after, after},
		{"'''\n# a.py\n" + after + "'''", after, after},
		{"It was:\n'''\n" + before + "'''\nNow:\n'''\n" + after + "'''", after, after},
		{"b.py:\n'''\nm = 3\n'''\nFile a.py:\n'''\n" + after + "'''", after, after},
		{"''''\n'''\nn = 2\n'''\n''''", "'''\nn = 2\n'''\n", "'''\nn = 2\n'''\n"},
		{"'''\na = 0\n\nn = 1\n\n'''", before, before},
		{"'''\n" + after + "'''\nAnd then:\n'''\nn =", after, after},
		{"'''\na = 0\nn = 2", after, ""},
		{after, after, ""},
		{after + "'''", after, after},
		{"'''\n\n'''", "", ""},
		{"I cannot do that.", "", ""},
	} {
		for whole, want := range map[bool]string{true: c.whole, false: c.cutOff} {
			if got := FileIn(strings.ReplaceAll(c.reply, "'", "`"), "a.py", before, whole); got != strings.ReplaceAll(want, "'", "`") {
				t.Errorf("%q, whole %v, gave %q, want %q", c.reply, whole, got, want)
			}
		}
	}
}

func TestAFileWithTabsKeepsThem(t *testing.T) {
	const reply = "```\nf {\n    g {\n        h\n    }\n\ti\n * j\n}\n```"
	for before, want := range map[string]string{
		"f {\n\tg\n}\n":      "f {\n\tg {\n\t\th\n\t}\n\ti\n * j\n}\n",
		"f {\n\tg\n  h\n}\n": "f {\n    g {\n        h\n    }\n\ti\n * j\n}\n",
	} {
		if got := FileIn(reply, "a.go", before, true); got != want {
			t.Errorf("%q became %q", before, got)
		}
	}
}

func FuzzAFileIsOnlyEverLinesOfTheReply(f *testing.F) {
	f.Add("Here:\n```go\n// a.go\nx\n```\n", "x\ny\n", true)
	f.Fuzz(func(t *testing.T, reply, before string, whole bool) {
		bare := strings.NewReplacer(" ", "", "\t", "").Replace
		if !strings.Contains(before, "\n\t") {
			bare = strings.Clone
		}
		if got := FileIn(reply, "a.go", before, whole); got != before && !strings.Contains(bare(reply), bare(strings.TrimSuffix(got, "\n"))) {
			t.Errorf("%q is no part of %q", got, reply)
		}
	})
}

func TestAFileKeepsTheCodeBlocksWithinIt(t *testing.T) {
	for _, c := range []struct{ name, path, reply, want string }{
		{"named", "a.md", "'''markdown\n# A\n'''sh\nmake\n'''\nEnd.\n'''\nDone.", "# A\n'''sh\nmake\n'''\nEnd.\n"},
		{"bare", "A.MD", "'''\n# A\n\n'''\nmake\n'''\n'''", "# A\n\n'''\nmake\n'''\n"},
		{"no outer end", "a.md", "'''\nRun:\n'''\nmake\n'''\nEnd.", "Run:\n'''\nmake\n'''\nEnd.\n"},
		{"stopped within", "a.md", "'''\nRun:\n'''sh\nmake", ""},
		{"explained", "a.md", "'''\n# A\n'''\nSee it with:\n'''sh\ncat a.md\n'''", "# A\n"},
		{"in a docstring", "a.py", "'''\ndef f():\n    '''\n    f()\n    '''\n'''", "def f():\n    '''\n    f()\n    '''\n"},
	} {
		if got := FileIn(strings.ReplaceAll(c.reply, "'", "`"), c.path, "", true); got != strings.ReplaceAll(c.want, "'", "`") {
			t.Errorf("%s: %q", c.name, got)
		}
	}
}

func TestAnAddedBlockDoesNotEndTheFile(t *testing.T) {
	const before, tail = "# A\n\n## Install\n\n## Licence\n\nMIT\n", "\n## Licence\n\nMIT\n"
	for _, block := range []string{
		"\n'''\nmake\n'''\n", "'''\nmake\n'''\n", "\n'''sh\nmake\n'''\n", "\n'''\n\nmake\n'''\n", "\n1. Run\n   '''\n   make\n   '''\n",
		"\n'''\nmake\n'''\n\nor\n\n'''\njust\n'''\n",
	} {
		want := strings.ReplaceAll("# A\n\n## Install\n"+block+tail, "'", "`")
		for _, path := range []string{"README.md", "README", "notes.txt"} {
			for _, end := range []string{"", "```", "```\n\nI added a block."} {
				if got := FileIn("```\n"+want+end, path, before, true); got != want {
					t.Errorf("%s, ending in %q: got %q, want %q", path, end, got, want)
				}
			}
		}
	}
	if got := FileIn("```\n# A\n\n## Install\n\n```\nmake ins", "README.md", before, false); got != "" {
		t.Errorf("A reply that was cut off within a block gave %q.", got)
	}
	if got := FileIn("```\n# A\n## Install\n```\n\nI removed:\n```\n## Licence\n```", "README.md", before, true); got != "# A\n## Install\n" {
		t.Errorf("A quotation of what was removed gave %q.", got)
	}
}
