package edit

import (
	"path"
	"slices"
	"strings"

	"localagent/core/diff"
)

func isMakefile(name string) bool {
	name = strings.ToLower(path.Base(name))
	return name == "makefile" || name == "gnumakefile" || name == "makefile.am" || name == "makefile.in" || path.Ext(name) == ".mk"
}

// spacedRecipes lists the lines, from 0, that stand where a recipe does and begin
// with spaces. Make takes only a tab there.
func spacedRecipes(lines []string) (found []int) {
	inRule, inDefine, continued := false, false, false
	for i, line := range lines {
		words := strings.Fields(line)
		switch {
		case continued, len(words) == 0, line[0] == '\t', words[0][0] == '#':
		case strings.HasPrefix(words[0], ".RECIPEPREFIX"):
			return found
		case inDefine || slices.Contains(words[:min(len(words), 2)], "define"):
			inRule, inDefine = false, words[0] != "endef"
		case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"}, strings.Split(words[0], "(")[0]):
		case inRule && line[0] == ' ' && !isMakeStatement(words):
			found = append(found, i)
		default:
			targets, rest, isRule := strings.Cut(line, ":")
			inRule = isRule && !strings.Contains(targets, "=") && !strings.Contains(strings.Split(rest, "#")[0], "=")
		}
		continued = strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`)
	}
	return found
}

// isMakeStatement reports whether an indented line is for Make itself, as lines within a conditional are.
func isMakeStatement(words []string) bool {
	assigns := func(word string) bool { return slices.Contains([]string{"=", ":=", "::=", "?=", "+=", "!="}, word) }
	return slices.ContainsFunc(words[:min(len(words), 3)], assigns) || strings.HasSuffix(words[0], ":") ||
		slices.Contains([]string{"include", "-include", "$(error", "$(warning", "$(info", "$(eval"}, words[0])
}

func checkMakefile(source string) (int, string) {
	if found := spacedRecipes(diff.Lines(source)); found != nil {
		return found[0] + 1, "a recipe must begin with a tab, not spaces"
	}
	return 0, ""
}

// withRecipeTabs gives a tab to the recipes that a model wrote with spaces.
func (e Editor) withRecipeTabs(before, after string) (mended string, notes []string) {
	if !e.ForModel || !isMakefile(e.Path) {
		return after, nil
	}
	lines, existing := diff.Lines(after), diff.Lines(before)
	for _, i := range spacedRecipes(lines) {
		if !slices.Contains(existing, lines[i]) {
			lines[i] = "\t" + strings.TrimLeft(lines[i], " \t")
			notes = []string{"A recipe began with spaces, and was given the tab that Make needs."}
		}
	}
	return strings.Join(lines, ""), notes
}
