package transaction

import (
	"io/fs"
	"path"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

// View looks at the paths of one transaction, which bear on each other: a file
// may take the place of another's folder, or of its name in another letter case.
type View struct {
	project *project.Project
	permit  core.Permit
	// spellings counts the paths that differ only in letter case.
	spellings map[string]int
	folders   map[string]bool
	// opaque holds the paths that are described and never read.
	opaque map[string]bool
}

// Found is what lies at a path. Its zero value is nothing.
type Found struct {
	Version *archive.Version
	Content []byte
	// Other names what lies there, when that is no file that can be changed.
	Other string
}

// Holds reports whether the path has a version's content, or is free for a nil one.
func (f Found) Holds(version *archive.Version) bool {
	return f.Other == "" && f.Version.SameContent(version)
}

// TooLarge is the Other of a file past archive.MaxFile.
const TooLarge = "a file that is too large"

// NewView prepares to look at the actions' targets.
func NewView(p *project.Project, permit core.Permit, actions []policy.Action) *View {
	v := &View{p, permit, map[string]int{}, map[string]bool{}, map[string]bool{}}
	seen := map[string]bool{}
	for _, action := range actions {
		name := action.Target
		if action.Opaque {
			v.opaque[name] = true
		}
		if !seen[name] {
			seen[name] = true
			v.spellings[strings.ToLower(name)]++
		}
		for folder := range Above(name) {
			v.folders[folder] = true
		}
	}
	return v
}

// Expect tells the view of folders that a change makes or removes, so that one in a file's place is no surprise.
func (v *View) Expect(dirs []archive.Dir) {
	for _, dir := range dirs {
		v.folders[string(dir.Path)] = true
	}
}

// Above yields the folders above a path, nearest first, without the root.
func Above(name string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for folder := path.Dir(name); path.Dir(folder) != folder && yield(folder); {
			folder = path.Dir(folder)
		}
	}
}

// Current is Look as the person sees the path: an open document's text counts.
func (v *View) Current(name string) (Found, error) {
	v.project.Buffers().Refresh(v.permit, name)
	found, err := v.Look(name)
	if err != nil || found.Other != "" || v.opaque[name] || !v.project.Buffers().Has(name) || found.Version == nil && v.project.HasFile(name) {
		return found, err
	}
	content, info, err := v.project.ReadCurrent(v.permit, name, archive.MaxFile)
	if fault.Is(err, fault.TooLarge) {
		return Found{Other: TooLarge}, nil
	} else if err != nil {
		return Found{}, err
	}
	found = Found{Version: &archive.Version{Hash: archive.Hash(content)}, Content: content}
	if info != nil {
		found.Version.Traits = project.TraitsOf(info)
	}
	return found, nil
}

// Look reads one of the paths from the disk.
func (v *View) Look(name string) (Found, error) {
	if v.opaque[name] {
		return v.describe(name)
	}
	if !v.project.HasNoLinks(name) {
		return Found{Other: "a link"}, nil
	}
	info, err := v.project.Stat(v.permit, name)
	switch {
	case fault.Is(err, fault.NotFound):
		return Found{}, nil
	case err != nil:
		return Found{}, err
	case info.IsDir() && v.folders[name]:
		return Found{}, nil
	case info.IsDir():
		return Found{Other: "a folder"}, nil
	case !Ordinary(info.Mode()):
		return Found{Other: "a link, pipe or device"}, nil
	case v.spellings[strings.ToLower(name)] > 1 && !v.project.ExistsWithExactCase(v.permit, name):
		return Found{}, nil
	}
	content, info, err := v.project.ReadFile(v.permit, name, archive.MaxFile)
	if fault.Is(err, fault.TooLarge) {
		return Found{Other: TooLarge}, nil
	} else if err != nil {
		return Found{}, err
	}
	return Found{Version: &archive.Version{Hash: archive.Hash(content), Traits: project.TraitsOf(info)}, Content: content}, nil
}

// describe is Look for an opaque path, which may be a link.
func (v *View) describe(name string) (Found, error) {
	_, blocker, err := v.project.NearestExistingDir(v.permit, name)
	switch {
	case err != nil || v.opaque[blocker]:
		return Found{}, err
	case blocker != "" && !v.project.HasNoLinks(blocker):
		return Found{Other: "a link"}, nil
	}
	info, link, err := v.project.Lstat(v.permit, name)
	switch {
	case fault.Is(err, fault.NotFound):
		return Found{}, nil
	case err != nil:
		return Found{}, err
	case info.IsDir() && v.folders[name]:
		return Found{}, nil
	case info.IsDir():
		return Found{Other: "a folder"}, nil
	case link == "" && !Ordinary(info.Mode()):
		return Found{Other: "a pipe or device"}, nil
	case v.spellings[strings.ToLower(name)] > 1 && !v.project.ExistsWithExactCase(v.permit, name):
		return Found{}, nil
	}
	return Found{Version: opaqueVersion(name, info, link)}, nil
}

func opaqueVersion(name string, info fs.FileInfo, link string) *archive.Version {
	return archive.OpaqueVersion(name, project.TraitsOf(info), info.Size(), info.ModTime(), link)
}

// Ordinary reports whether a mode is that of a file, as OneDrive's placeholders are.
func Ordinary(mode fs.FileMode) bool { return mode.Type()&^fs.ModeIrregular == 0 }
