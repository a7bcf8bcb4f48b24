package fence

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"localagent/core/mask"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/core/text"
)

// credentialsToHide lists a project's credential files, but for those that are
// asked for and those that only have the name of one.
func credentialsToHide(p *project.Project, names, asked []string) (paths []string) {
	tracked := p.Tracker()
	for _, name := range names {
		file := filepath.Join(p.Root, filepath.FromSlash(name))
		if !Lists(asked, p.Root, name) && !harmless(file, name, tracked) {
			paths = append(paths, file)
		}
	}
	return paths
}

// Lists reports whether the paths and patterns of Needs.Secrets cover a file of the project at root.
func Lists(secrets []string, root, name string) bool {
	return slices.ContainsFunc(secrets, func(pattern string) bool {
		relative, _ := filepath.Rel(root, pattern)
		matched, _ := doublestar.Match(filepath.ToSlash(relative), name)
		return matched || within(filepath.Join(root, filepath.FromSlash(name)), pattern)
	})
}

// credentialsAround is credentialsToHide for the rest of the repository that a project is part of.
func credentialsAround(data *store.Folder, p *project.Project, asked []string) []string {
	whole, err := project.At(data, p.Repository())
	if err != nil {
		return nil
	}
	defer whole.Close()
	inProject := func(name string) bool { return within(filepath.Join(whole.Root, name), p.Root) }
	return credentialsToHide(whole, slices.DeleteFunc(whole.Inventory().Credentials, inProject), asked)
}

// harmless reports whether a file with a credential's name is one that test
// suites commonly need and that keeps nothing from anyone.
func harmless(file, name string, tracked func(string) bool) bool {
	return forTests(strings.ToLower(name)) && tracked(name) || onlyPublic(file, name, tracked)
}

func onlyPublic(file, name string, tracked func(string) bool) bool {
	name, spelled := strings.ToLower(name), name
	raw, err := store.ReadLimited(file, 1<<20)
	content := text.Plain(raw)
	switch base := path.Base(name); {
	case err != nil:
		return false
	case path.Ext(base) == ".pem":
		return strings.Contains(content, "-----BEGIN ") && !strings.Contains(content, "PRIVATE KEY") && !mask.New().Contains(content)
	case base == ".npmrc":
		return onlySettings(content)
	case strings.HasPrefix(base, ".env"):
		return onlySettings(content) && tracked(spelled)
	}
	return false
}

func forTests(name string) bool {
	isTestWord := func(word string) bool {
		return slices.Contains([]string{"test", "tests", "testing", "testdata", "__tests__", "spec", "fixtures", "__fixtures__"}, word)
	}
	folder, base := path.Split(name)
	return slices.ContainsFunc(strings.Split(folder, "/"), isTestWord) || slices.ContainsFunc(strings.Split(base, "."), isTestWord)
}

// onlySettings reports whether no line of NAME=VALUE gives a credential, by its name or by its shape.
func onlySettings(content string) bool {
	for line := range strings.Lines(content) {
		name, value, _ := strings.Cut(line, "=")
		value = strings.Trim(value, " \t\r\n\"'")
		secretName := mask.SecretName(strings.TrimSpace(name)) || strings.Contains(strings.ToLower(name), "_auth")
		if secretName && value != "" && !strings.HasPrefix(value, "${") {
			return false
		}
	}
	return !mask.New().Contains(content)
}
