package workflows

import (
	"cmp"
	"embed"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
)

// Where a workflow comes from. SOURCE:NAME asks for one in particular.
const (
	personal  = "personal"
	ofProject = "project"
	shipped   = "shipped"
)

const (
	personalFolder = "workflows"
	projectFolder  = ".localagent/workflows"
)

//go:embed shipped starter.toml
var embedded embed.FS

// location is where a workflow lies.
type location struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Path is empty for a shipped workflow.
	Path string `json:"path"`
}

func (p location) qualified() string { return p.Source + ":" + p.Name }

// library lists the workflows by name, and those of one name by precedence. A
// project's file never comes before a personal workflow or an approved one.
func library(s *core.Session) ([]location, error) {
	var places []location
	add := func(source, folder string, entries []os.DirEntry) {
		files := store.Named(entries)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			places = append(places, location{Name: name, Source: source})
			if folder != "" {
				places[len(places)-1].Path = filepath.Join(folder, files[name])
			}
		}
	}
	entries, err := s.Data.List(personalFolder)
	add(personal, s.Data.Path(personalFolder), entries)
	if approved, _ := s.Approved(); approved {
		folder := filepath.Join(s.Project.Root, filepath.FromSlash(projectFolder))
		entries, _ = os.ReadDir(folder) // most projects have none
		add(ofProject, folder, entries)
	}
	entries, _ = embedded.ReadDir("shipped")
	add(shipped, "", entries)
	pins := grantsByWorkflow(s)
	rank := func(p location) int {
		if p.Source == ofProject && pins[shipped+":"+p.Name] != nil {
			return 3
		}
		return slices.Index([]string{personal, ofProject, shipped}, p.Source)
	}
	slices.SortFunc(places, func(a, b location) int { return cmp.Or(strings.Compare(a.Name, b.Name), rank(a)-rank(b)) })
	return places, err
}

// find returns the workflows that a name could mean, the one it does mean first.
func find(s *core.Session, given string) ([]location, error) {
	all, err := library(s)
	if err != nil {
		return nil, err
	}
	name := store.TidyName(given)
	var names []string
	var found []location
	for _, p := range all {
		names = append(names, p.Name)
		if p.Name == name || p.qualified() == name {
			found = append(found, p)
		}
	}
	if found == nil {
		return nil, fault.New(fault.Usage, "There is no workflow %.80q.", given).WithHint("%s", fault.Suggest(name, slices.Compact(names)))
	}
	return found, nil
}

func (p location) read(s *core.Session) (raw []byte, err error) {
	switch p.Source {
	case shipped:
		return embedded.ReadFile("shipped/" + p.Name + ".toml")
	case ofProject:
		raw, err = s.Project.Definition(p.Path)
	default:
		raw, err = store.ReadLimited(p.Path, maxFile)
	}
	if err != nil {
		return nil, fault.New(fault.Config, "Cannot read the workflow %s: %w", p.Name, err).
			WithHint("Make it a readable text file, or remove it.")
	}
	return raw, nil
}

func (p location) parse(s *core.Session) (*workflow, []error) {
	raw, err := p.read(s)
	if err != nil {
		return nil, []error{err}
	}
	return parse(s, p, raw, "")
}

// load reads a workflow that must be free of mistakes.
func load(s *core.Session, name string) (*workflow, error) {
	found, err := find(s, name)
	if err != nil {
		return nil, err
	}
	w, mistakes := found[0].parse(s)
	return w, store.Joined(mistakes)
}

// loadWithNotice is load that says so when a project's file shares the name.
func loadWithNotice(s *core.Session, name string) (*workflow, error) {
	if found, _ := find(s, name); len(found) > 1 && slices.ContainsFunc(found, func(p location) bool { return p.Source == ofProject }) {
		s.Notice("Using the %s workflow %s. For the %s one, say %s.", found[0].Source, found[0].Name, found[1].Source, found[1].qualified())
	}
	return load(s, name)
}
