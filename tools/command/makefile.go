package command

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"localagent/core/text"
)

// rule is one statement of a Makefile. A target may have several, and share them.
type rule struct {
	needs []string
	lines []string
	shown bool
}

type makefile struct {
	reached  map[string]bool
	rules    map[string][]*rule
	first    string
	includes []string
}

// parseMakefile reads rules as they are written. It expands nothing, since that
// can run programs.
func parseMakefile(content string) makefile {
	m := makefile{rules: map[string][]*rule{}, reached: map[string]bool{}}
	current := &rule{}
	for line := range strings.SplitSeq(strings.ReplaceAll(content, "\\\n", " "), "\n") {
		if strings.HasPrefix(line, "\t") {
			current.lines = append(current.lines, line)
			continue
		}
		code, _, _ := strings.Cut(line, "#")
		if words := strings.Fields(code); len(words) > 1 && strings.TrimLeft(words[0], "-s") == "include" {
			m.includes = append(m.includes, words[1:]...)
			continue
		}
		targets, needs, isRule := strings.Cut(code, ":")
		if needs, _, _ = strings.Cut(needs, ";"); !isRule || strings.Contains(targets+needs, "=") {
			continue
		}
		current = &rule{needs: strings.Fields(needs), lines: []string{line}}
		for _, target := range strings.Fields(targets) {
			m.rules[target] = append(m.rules[target], current)
			if m.first == "" && target[0] != '.' {
				m.first = target
			}
		}
	}
	return m
}

// reach returns the lines of the rules that targets lead to, without those that
// an earlier call returned.
func (m makefile) reach(targets []string) (lines []string) {
	for i := 0; i < len(targets); i++ {
		if m.reached[targets[i]] {
			continue
		}
		m.reached[targets[i]] = true
		for _, r := range m.rules[targets[i]] {
			if !r.shown {
				r.shown, lines, targets = true, append(lines, r.lines...), append(targets, r.needs...)
			}
		}
	}
	return lines
}

func (c *catalogue) detectMake() {
	source := c.has("GNUmakefile", "Makefile")
	hasToolchain := c.has("go.mod", "package.json", "Cargo.toml", "pyproject.toml") != ""
	// Many projects have a Makefile that their Windows users cannot run.
	if source == "" || hasToolchain && !c.installed("make") {
		return
	}
	m := parseMakefile(c.read(source))
	for _, name := range names() {
		for _, target := range spellings(name) {
			if m.rules[target] != nil {
				c.offer(name, source, "make", target)
			}
		}
	}
	if hasToolchain {
		return
	}
	for _, fallback := range [][2]string{{test, "check"}, {build, "all"}} {
		if m.rules[fallback[1]] != nil {
			c.offer(fallback[0], source, "make", fallback[1])
		}
	}
}

// makeRules binds the whole Makefile with what it includes, and shows the rules
// that the arguments lead to.
func (t *tracer) makeRules(args []string) {
	folder, file := optionValue(args, "-C", "--directory"), optionValue(args, "-f", "--file", "--makefile")
	if file == "" {
		entries := t.list(path.Join(".", folder))
		for _, usual := range []string{"Makefile", "makefile", "GNUmakefile"} {
			if slices.Contains(entries, usual) {
				file = usual
			}
		}
	}
	file = path.Join(folder, cmp.Or(file, "Makefile"))
	m, known := t.makefiles[file]
	if !known {
		m = parseMakefile(t.withIncludes(folder, file))
		t.makefiles[file] = m
	}
	var targets []string
	for _, arg := range args {
		if m.rules[arg] != nil {
			targets = append(targets, arg)
		}
	}
	if targets == nil {
		targets = []string{m.first}
	}
	if shown := strings.Join(m.reach(targets), "\n"); shown != "" {
		t.add(script{title: file, shown: shown})
		t.shellText(strings.ReplaceAll(shown, "$(MAKE)", "make"))
	}
}

func (t *tracer) withIncludes(folder, file string) string {
	var all strings.Builder
	for files := []string{file}; len(files) > 0; files = files[1:] {
		if !t.first(files[0]) {
			continue
		}
		raw, _ := t.project.Definition(files[0])
		t.add(script{title: files[0], content: string(raw)})
		content := text.Plain(raw)
		all.WriteString(content + "\n")
		for _, include := range parseMakefile(content).includes {
			files = append(files, t.matching(path.Join(folder, include))...)
		}
	}
	return all.String()
}
