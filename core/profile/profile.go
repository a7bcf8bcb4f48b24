package profile

import (
	"cmp"
	"embed"
	"maps"
	"os"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/policy"
)

// Default is the profile in use when none is named. As shipped it changes nothing.
const Default = "coder"

// Auto stands for whichever profile suits a task. No file can have the name.
const Auto = "auto"

// Folder is where personal profiles lie in the data folder.
const Folder = "profiles"

//go:embed shipped
var shipped embed.FS

// Profile is a profile that has been read and checked.
type Profile struct {
	Name string `json:"name"`
	// Path is empty for a shipped profile.
	Path string `json:"path"`
	File
	// Source is the file's text, as UTF-8 with LF endings.
	Source string `json:"-"`

	confirms, denials []policy.Rule
}

// Files maps each profile's name to its file in Folder, or to "" for a shipped
// one. A personal profile takes the place of a shipped one. A project has none.
func Files(data *store.Folder) (map[string]string, error) {
	entries, err := data.List(Folder)
	files := store.Named(entries)
	entries, _ = shipped.ReadDir("shipped")
	for name := range store.Named(entries) {
		files[name] = cmp.Or(files[name], "")
	}
	return files, err
}

// InUse is the name of the profile that the settings choose.
func InUse(data *store.Folder) (string, error) {
	configured, err := settings.Load(data)
	return store.TidyName(cmp.Or(configured.Profile, Default)), err
}

// Load reads a profile by its name.
func Load(s *core.Session, name string) (*Profile, error) {
	files, err := Files(s.Data)
	if err != nil {
		return nil, err
	}
	name = store.TidyName(name)
	if name == Auto {
		return nil, Reserved()
	}
	file, found := files[name]
	if !found {
		return nil, fault.New(fault.Config, "There is no profile %.80q.", name).
			WithHint("%s", fault.Suggest(name, slices.Sorted(maps.Keys(files))))
	}
	var raw []byte
	path := s.Data.Path(Folder + "/" + file)
	if file == "" {
		path = ""
		raw, err = shipped.ReadFile("shipped/" + name + ".toml")
	} else {
		raw, err = store.ReadLimited(path, maxFile)
	}
	if err != nil {
		return nil, fault.New(fault.Config, "Cannot read the profile %s: %w", name, err).WithHint("Make it a readable text file, or remove it.")
	}
	p, mistakes := parse(s.Registry, cmp.Or(path, name), raw)
	if mistakes != nil {
		return nil, store.Joined(mistakes)
	}
	p.Name, p.Path = name, path
	return p, nil
}

// Reserved is the error for naming a profile Auto.
func Reserved() error {
	return fault.New(fault.Config, "No profile can be called %s: --profile %[1]s picks one for a task of run, plan or chat.", Auto).
		WithHint("Use another name.")
}

// Described returns the profiles that have a description and no mistake, by name.
func Described(s *core.Session) (described []*Profile) {
	files, _ := Files(s.Data) // the shipped ones remain
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if p, err := Load(s, name); err == nil && strings.TrimSpace(p.Description) != "" {
			described = append(described, p)
		}
	}
	return described
}

// Narrow returns the session with the profile's restrictions added. A nil
// profile adds none.
func (p *Profile) Narrow(s *core.Session) *core.Session {
	narrowed := *s
	if p != nil {
		narrowed.Narrowing = append(slices.Clip(s.Narrowing), p.layer(s))
	}
	return &narrowed
}

func (p *Profile) layer(s *core.Session) policy.Layer {
	// Changes always need confirmation. An extra confirmation only means something if stored grants cannot answer it.
	layer := policy.Layer{Name: "profile " + p.Name, Ungranted: p.confirms, Tools: slices.Clone(p.Tools)}
	for _, rule := range slices.Concat(p.confirms, p.denials) {
		rule.ID, rule.Reason = "profile:"+p.Name, "The profile "+p.Name+" does not allow this."
		if rule.Effect == policy.Confirm {
			rule.Reason = "The profile " + p.Name + " asks about this, whatever the stored grants."
		}
		layer.Rules = append(layer.Rules, rule)
	}
	for i := 0; slices.Contains(p.Tools, defaultTools) && i < len(s.Registry); i++ {
		if s.Registry[i].Tool == core.DefaultTool {
			layer.Tools = append(layer.Tools, s.Registry[i].Name)
		}
	}
	if p.Paths.Read != nil {
		isFolder := func(target string) bool {
			info, err := os.Lstat(s.Project.Location(target))
			return err == nil && info.IsDir()
		}
		layer.Scopes = append(layer.Scopes, policy.Scope{Kinds: []policy.Kind{policy.Read}, Patterns: p.Paths.Read, IsFolder: isFolder})
	}
	if p.Paths.Write != nil {
		layer.Scopes = append(layer.Scopes, policy.Scope{Kinds: []policy.Kind{policy.Write, policy.Delete}, Patterns: p.Paths.Write})
	}
	return layer
}
