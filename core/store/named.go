package store

import (
	"context"
	"io/fs"
	"strings"

	"localagent/core/fault"
)

// Named maps the lower-case name of each NAME.toml in a folder to its real file name. NAME.toml.txt,
// as Notepad saves it, counts if there is no NAME.toml.
func Named(entries []fs.DirEntry) map[string]string {
	files := map[string]string{}
	for _, entry := range entries {
		name, isTOML := strings.CutSuffix(strings.TrimSuffix(strings.ToLower(entry.Name()), ".txt"), ".toml")
		if isTOML && !entry.IsDir() && !strings.HasPrefix(name, ".") && (files[name] == "" || entry.Name() == name+".toml") {
			files[name] = entry.Name()
		}
	}
	return files
}

// TidyName is a name as it was typed, in the form that Named uses.
func TidyName(name string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".toml")
}

// CheckName says why a tidied name cannot be that of a new file on every system.
func CheckName(name string) error {
	const longest = 64
	stem := strings.TrimRight(name, "0123456789")
	device := name == "con" || name == "prn" || name == "aux" || name == "nul" || len(name) == 4 && (stem == "com" || stem == "lpt")
	if name == "" || len(name) > longest || name[0] == '-' || device || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fault.New(fault.Usage, "%.80q cannot be used as a name.", name).
			WithHint("Use up to %d letters, digits, - and _, and no name of a Windows device.", longest)
	}
	return nil
}

// CreateNamed writes a folder's NAME.toml and returns its path. It never
// replaces a file that Named would find under that name.
func (f *Folder) CreateNamed(ctx context.Context, folder, name, text string) (path string, err error) {
	unlock, err := f.Lock(ctx, folder)
	if err != nil {
		return "", err
	}
	defer unlock()
	entries, err := f.List(folder)
	if err != nil {
		return "", err
	}
	if existing := Named(entries)[name]; existing != "" {
		return "", fault.New(fault.Conflict, "%s exists already, and was left alone.", f.Path(folder+"/"+existing)).
			WithHint("Edit it, or use another name.")
	}
	stored := folder + "/" + name + ".toml"
	return f.Path(stored), f.Write(stored, []byte(text))
}
