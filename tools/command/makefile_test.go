package command

import (
	"fmt"
	"strings"
	"testing"

	"localagent/core/testbed"
)

func TestAGrantLapsesWithTheScriptsThatMakeRuns(t *testing.T) {
	for title, c := range map[string]struct {
		makefile, edited string
		others           files
		lapses           bool
	}{
		"in a variable":       {"RUN := ./check\ntest:\n\t$(RUN) -v", "check", nil, true},
		"in a branch":         {"ifdef X\n\tRUN = ./a\nelse\n\tRUN = ./check\nendif\ntest:\n\t${RUN}", "check", nil, true},
		"its interpreter":     {"PY ?= python3\ntest:\n\t$(PY) check.py", "check.py", nil, true},
		"from CURDIR":         {"test:\n\t$(CURDIR)/s/check", "s/check", nil, true},
		"needs in a variable": {"ALL = a\nALL += b\ntest: $(ALL)\na:\nb:\n\t./check", "check", nil, true},
		"a substitution":      {"test: $(SRC:.c=.o)\n\t./check", "check", nil, true},
		"a colon in a test":   {"test:\nifneq ($(X),a:b)\n\t./check\nendif", "check", nil, true},
		"a pattern":           {"test: test-unit\ntest-%:\n\t./check $*", "check", nil, true},
		"a canned recipe":     {"define run\n\t./check $(1)\nendef\ntest:\n\t$(call run,a)", "check", nil, true},
		"on reading":          {"V := $(shell ./check)\ntest:", "check", nil, true},
		"a remade include":    {"test:\n-include a.mk\na.mk:\n\t./check", "check", nil, true},
		"the default goal":    {".DEFAULT_GOAL := b\na:\nb:\n\t./check\ntest:\n\t${MAKE}", "check", nil, true},
		"another folder":      {"test:\n\t$(MAKE) -C sub", "sub/check", files{"sub/Makefile": "a:\n\t./check"}, true},
		"after cd":            {"test:\n\tcd sub && $(MAKE) b", "sub/check", files{"sub/Makefile": "a:\nb:\n\t./check"}, true},
		"a package's script":  {"test:\n\tcd web && npm test", "web/t.js", files{"web/package.json": `{"scripts": {"test": "node t.js"}}`}, true},
		"a shared include":    {"include a.mk\ntest:\n\tmake -C sub a", "check", files{"a.mk": "a:\n\t../check", "sub/Makefile": "include ../a.mk"}, true},
		"after then":          {"test:\n\t@if true; then ./check $$X; fi", "check", nil, true},
		"another target's":    {"test:\n\ttrue\nother:\n\t./check\n%:\n\t./check", "check", nil, false},
		"an unused recipe":    {"test:\n\ttrue\ndefine run\n\t./check\nendef", "check", nil, false},
		"a source file":       {"SRC = src/a.c\nF = $(shell pkg-config x)\ntest: $(SRC)\n\t$(CC) $(F) $(SRC)", "src/a.c", nil, false},
	} {
		s, _ := testbed.Session(t, Operations(), files{overridesFile: "[test]\nrun = ['make', 'test']", "Makefile": c.makefile, c.edited: "old"})
		testbed.WriteFiles(t, s.Project.Root, c.others)
		before := definitionOf(t, s)
		testbed.WriteFiles(t, s.Project.Root, files{c.edited: "new"})
		if lapsed := definitionOf(t, s) != before; lapsed != c.lapses {
			t.Errorf("%s: lapsed is %v", title, lapsed)
		}
	}
}

func TestVariablesThatDoubleOrCircleAreFilledInOnlySoFar(t *testing.T) {
	var content strings.Builder
	for i := range 60 {
		fmt.Fprintf(&content, "V%d = $(V%d) $(V%[2]d) $(V0)\n", i, i+1)
	}
	if filled := parseMakefile(content.String()).fill("$(V0)", 0); len(filled) > 2*maxMakeWork {
		t.Errorf("%d bytes", len(filled))
	}
}
