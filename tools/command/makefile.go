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
	targets, needs string
	lines          []string
	hasRecipe      bool
	shown          bool
}

type makefile struct {
	*variables
	reached map[string]bool
	rules   map[string][]*rule
	// patterns are the targets that hold a %.
	patterns []string
	first    string
	includes []string
	// onReading are the commands that make runs whatever its target is.
	onReading []string
}

// parseMakefile fills in plain variables and calls no function, since that can run programs.
func parseMakefile(content string) makefile {
	m := makefile{variables: newVariables(), rules: map[string][]*rule{}, reached: map[string]bool{}}
	lines := strings.Split(strings.ReplaceAll(content, "\\\n", " "), "\n")
	m.readDefines(lines)
	for _, r := range m.readStatements(lines) {
		for _, target := range m.words(r.targets) {
			isPattern := strings.Contains(target, "%")
			if isPattern && m.rules[target] == nil {
				m.patterns = append(m.patterns, target)
			}
			m.rules[target] = append(m.rules[target], r)
			if m.first == "" && !isPattern && (target[0] != '.' || strings.Contains(target, "/")) {
				m.first = target
			}
		}
	}
	return m
}

func (m *makefile) readDefines(lines []string) {
	name, start := "", 0
	for i, line := range lines {
		switch words := strings.Fields(line); {
		case len(words) > 1 && words[0] == "define":
			name, start = words[1], i+1
		case len(words) > 0 && words[0] == "endef":
			m.assign(strings.TrimSuffix(name, "="), strings.Join(lines[start:i], "\n"))
			name, start = "", i
		}
	}
}

func (m *makefile) readStatements(lines []string) (rules []*rule) {
	current := &rule{}
	for _, line := range lines {
		if strings.HasPrefix(line, "\t") {
			current.lines, current.hasRecipe = append(current.lines, line), true
			// Outside a rule, a tab only indents, as within ifeq.
			if current.targets != "" {
				continue
			}
		}
		code, _, _ := strings.Cut(line, "#")
		if words := strings.Fields(code); len(words) > 1 && strings.TrimLeft(words[0], "-s") == "include" {
			m.includes = append(m.includes, words[1:]...)
			continue
		} else if len(words) > 1 && words[0] == "define" {
			current = &rule{}
			continue
		}
		head, _, hasRecipe := cutOutside(code, ";")
		for _, call := range strings.Split(code, "$(shell ")[1:] {
			command, _, _ := cutOutside(call, ")")
			m.onReading = append(m.onReading, command)
		}
		if left, _, assigns := cutOutside(head, "="); assigns {
			value := code[len(left)+1:]
			m.assign(left, value)
			if strings.HasSuffix(left, "!") {
				m.onReading = append(m.onReading, value)
			}
		} else if targets, needs, isRule := cutOutside(head, ":"); isRule && line[0] != '\t' {
			current = &rule{targets: targets, needs: strings.TrimLeft(needs, ":"), lines: []string{line}, hasRecipe: hasRecipe}
			rules = append(rules, current)
		}
	}
	return rules
}

// rulesFor returns a target's own rules and, if none has a recipe, those whose pattern it fits.
func (m makefile) rulesFor(target string) []*rule {
	rules := slices.Clone(m.rules[target])
	if slices.ContainsFunc(rules, func(r *rule) bool { return r.hasRecipe }) || !m.spend(len(m.patterns)) {
		return rules
	}
	for _, pattern := range m.patterns {
		if prefix, suffix, _ := strings.Cut(pattern, "%"); strings.HasPrefix(target, prefix) && strings.HasSuffix(target, suffix) {
			rules = append(rules, m.rules[pattern]...)
		}
	}
	return rules
}

// reach returns the lines of the rules that targets lead to, without those that
// an earlier call returned.
func (m makefile) reach(targets []string) (lines []string) {
	for i := 0; i < len(targets); i++ {
		if m.reached[targets[i]] {
			continue
		}
		m.reached[targets[i]] = true
		for _, r := range m.rulesFor(targets[i]) {
			if !r.shown {
				r.shown, lines, targets = true, append(lines, r.lines...), append(targets, m.words(r.needs)...)
			}
		}
	}
	return lines
}

// goals are the targets that make's arguments ask for, and the included files, which it remakes first.
func (m makefile) goals(args []string) []string {
	goals := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return m.rulesFor(arg) == nil })
	// A pattern fits an option's value too, so only a target of its own rules out the default.
	if !slices.ContainsFunc(goals, func(goal string) bool { return m.rules[goal] != nil }) {
		if m.values[".DEFAULT_GOAL"] != nil {
			goals = append(goals, m.words("$(.DEFAULT_GOAL)")...)
		} else {
			goals = append(goals, m.first)
		}
	}
	return append(goals, m.includes...)
}

// names reports whether a rule spells a target out. One behind a variable is often a folder, as $(BUILD) is.
func (m makefile) names(target string) bool {
	return slices.ContainsFunc(m.rules[target], func(r *rule) bool { return slices.Contains(strings.Fields(r.targets), target) })
}

func (c *catalogue) detectMake() {
	source := c.has("GNUmakefile", "Makefile")
	hasToolchain := c.has("go.mod", "package.json", "Cargo.toml", "pyproject.toml", "pom.xml", "build.gradle", "build.gradle.kts") != ""
	// Many projects have a Makefile that their Windows users cannot run.
	if source == "" || hasToolchain && !c.installed("make") {
		return
	}
	m := parseMakefile(c.read(source))
	for _, name := range names() {
		for _, target := range spellings(name) {
			if m.names(target) {
				c.offer(name, source, "make", target)
			}
		}
	}
	if hasToolchain {
		return
	}
	for _, fallback := range [][2]string{{test, "check"}, {build, "all"}} {
		if m.names(fallback[1]) {
			c.offer(fallback[0], source, "make", fallback[1])
		}
	}
}

// makeRules binds the whole Makefile with what it includes, and shows the rules
// that the arguments lead to.
func (t *tracer) makeRules(args []string) {
	folder, file := t.folderAt(optionValue(args, "-C", "--directory")), optionValue(args, "-f", "--file", "--makefile")
	if file == "" {
		entries := t.list(path.Join(".", folder))
		for _, usual := range []string{"Makefile", "makefile", "GNUmakefile"} {
			if slices.Contains(entries, usual) {
				file = usual
			}
		}
	}
	file = path.Join(folder, cmp.Or(file, "Makefile"))
	var commands []string
	m, known := t.makefiles[file]
	if !known {
		m = parseMakefile(t.withIncludes(folder, file))
		t.makefiles[file], commands = m, m.onReading
	}
	lines := m.reach(m.goals(args))
	if lines != nil {
		t.add(script{title: file, shown: strings.Join(lines, "\n")})
	}
	t.within(folder, func() {
		for _, command := range slices.Concat(lines, commands) {
			for _, spelling := range m.spellings(strings.ReplaceAll(command, "$(MAKE)", "make")) {
				t.shellText(strings.ReplaceAll(strings.TrimLeft(spelling, "\t @+-"), "$$", "$"))
			}
		}
	})
}

func (t *tracer) withIncludes(folder, file string) string {
	var all strings.Builder
	// Two Makefiles may include one file, and each has its rules.
	included := map[string]bool{}
	for files := []string{file}; len(files) > 0; files = files[1:] {
		if included[files[0]] {
			continue
		}
		included[files[0]] = true
		raw, _ := t.project.Definition(files[0])
		if t.firstVisit(files[0]) {
			t.add(script{title: files[0], content: string(raw)})
		}
		content := text.Plain(raw)
		all.WriteString(content + "\n")
		for _, include := range parseMakefile(content).includes {
			files = append(files, t.matching(path.Join(folder, include))...)
		}
	}
	return all.String()
}
