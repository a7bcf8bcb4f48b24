package skills

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/text"
	"localagent/policy"
)

const (
	personalFolder = "skills"
	projectFolder  = ".localagent/skills"
	mainFile       = "SKILL.md"
)

// folder is where a skill may lie. Finding one opens no file.
type folder struct {
	// name is the folder's own, in lower case.
	name string
	// place is relative to the project, or else to the data folder.
	place     string
	inProject bool
	// hidden is set when an earlier folder has the name.
	hidden bool
}

// folders lists the personal skills and then the project's, so a project cannot override a personal
// skill. A folder that cannot be listed is skipped.
func folders(s *core.Session) (found []folder) {
	taken := map[string]bool{}
	for _, top := range []folder{{place: personalFolder}, {place: projectFolder, inProject: true}} {
		entries, _ := os.ReadDir(top.path(s))
		for _, entry := range entries {
			if name := strings.ToLower(entry.Name()); !entry.Type().IsRegular() && !strings.HasPrefix(name, ".") {
				found = append(found, folder{name, top.place + "/" + entry.Name(), top.inProject, taken[name]})
				taken[name] = true
			}
		}
	}
	return found
}

// find returns a skill's folder, if it is among those within the limit.
func find(s *core.Session, name string) (folder, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	all := folders(s)
	if at := slices.IndexFunc(all, func(f folder) bool { return f.name == name }); at >= maxSkills {
		return folder{}, tooMany()
	} else if at >= 0 {
		return all[at], nil
	}
	missing := fault.New(fault.NotFound, "There is no skill %.80q.", name)
	if names := usableNames(s); len(names) > 0 {
		return folder{}, missing.WithHint("%s", fault.Suggest(name, names))
	}
	return folder{}, missing.WithHint("Make one with: localagent skill new NAME")
}

func tooMany() *fault.Error {
	return fault.New(fault.TooLarge, "Only the first %d skills are used.", maxSkills).WithHint("Remove some.")
}

func (f folder) path(s *core.Session) string {
	if f.inProject {
		return filepath.Join(s.Project.Root, filepath.FromSlash(f.place))
	}
	return s.Data.Path(f.place)
}

func (f folder) source() string {
	if f.inProject {
		return "project"
	}
	return "personal"
}

// main is the folder's SKILL.md as it is spelt there, also as Notepad names it.
func (f folder) main(s *core.Session) string {
	entries, _ := os.ReadDir(f.path(s))
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == mainFile }) {
		return mainFile
	}
	for _, wanted := range []string{mainFile, mainFile + ".txt"} {
		if at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), wanted) }); at >= 0 {
			return entries[at].Name()
		}
	}
	return mainFile
}

// actions are what it takes to read one of the skill's files. A project's skill
// is among the project's files, so the rules for reading those hold too.
func (f folder) actions(s *core.Session, file string) []policy.Action {
	actions := []policy.Action{{Kind: policy.Skill, Target: f.name}}
	if f.inProject {
		actions = append(actions, s.Project.Action(policy.Read, f.place+"/"+file))
	}
	return actions
}

// relativeFile turns a file's name, as it was given, into a path below a skill's folder.
func relativeFile(name string) (string, error) {
	name = path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"))
	if !fs.ValidPath(name) || strings.Contains(name, ":") || !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", fault.New(fault.Denied, "%.200q is not inside the skill's folder.", name).WithHint("Name a file as the skill lists it.")
	}
	return name, nil
}

// opener reads a project's file by its resolved target.
type opener func(target string) ([]byte, error)

func under(s *core.Session, p core.Permit) opener {
	return func(target string) ([]byte, error) {
		raw, _, err := s.Project.ReadFile(p, target, maxFile)
		return raw, err
	}
}

// read returns one of the skill's files as text.
func (f folder) read(s *core.Session, open opener, file string) (string, error) {
	raw, err := f.readBytes(s, open, file)
	switch _, worded := errors.AsType[*fault.Error](err); {
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.New(fault.NotFound, "The skill %s has no file %.200s.", f.name, file).WithHint("Check the name.")
	case err != nil && !worded:
		return "", fault.New(fault.Failed, "Cannot read %.200s: %w.", file, err).WithHint("Check the path and its permissions.")
	case err != nil:
		return "", err
	case text.IsBinary(raw):
		return "", fault.New(fault.Invalid, "%s is a binary file.", file).WithHint("Only text can be read.")
	}
	return text.Plain(raw), nil
}

func (f folder) readBytes(s *core.Session, open opener, file string) ([]byte, error) {
	if f.inProject {
		wanted := f.place + "/" + file
		target := s.Project.Action(policy.Read, wanted).Target
		if !strings.EqualFold(target, wanted) {
			return nil, fault.New(fault.Denied, "%s is reached through a link.", wanted).WithHint("Put an ordinary file or folder in its place.")
		}
		return open(target)
	}
	// The real path also sees through Windows' short names, and a linked folder.
	resolved := filepath.ToSlash(project.Real(filepath.Join(f.path(s), filepath.FromSlash(file))))
	if policy.Credential(file) || policy.Credential(resolved) {
		return nil, fault.New(fault.Denied, "%s is a credential file.", file).WithHint("Credential files are never read.")
	}
	return s.Data.ReadBelow(f.place, file, maxFile)
}

// otherFiles names the skill's other files that could be read, and says if there are more.
func (f folder) otherFiles(s *core.Session, p core.Permit, main string) (names []string, more bool) {
	names = []string{}
	visited := 0
	_ = fs.WalkDir(os.DirFS(f.path(s)), ".", func(name string, entry fs.DirEntry, err error) error {
		visited++
		if visited > maxVisited {
			more = true
			return fs.SkipAll
		}
		if err != nil || name == "." || name == main {
			return nil //nolint:nilerr // what cannot be listed is left out
		}
		unseen := strings.HasPrefix(entry.Name(), ".") || policy.Credential(name) || f.inProject && !p.Covers(policy.Read, f.place+"/"+name)
		switch {
		case unseen && entry.IsDir():
			return fs.SkipDir
		case unseen || entry.Type()&^fs.ModeIrregular != 0:
		case len(names) == maxListed:
			more = true
			return fs.SkipAll
		default:
			names = append(names, name)
		}
		return nil
	})
	return names, more
}
