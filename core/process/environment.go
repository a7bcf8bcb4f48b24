package process

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"localagent/core/mask"
)

// inherited is an environment without its credentials, whether their name, their
// shape or another variable gives them away.
func inherited(environ []string, withhold func(string) bool) []string {
	secrets := mask.New(mask.FromEnvironment(environ)...)
	kept := make([]string, 0, len(environ))
	withoutGitConfig := false
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case withhold != nil && withhold(name):
		case name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH"):
			value = absoluteEntries(value)
			if value != "" {
				kept = append(kept, name+"="+value)
			}
		case name == "" || isLocation(name):
			kept = append(kept, entry)
		case mask.SecretName(name) || secrets.Contains(value) || passwordInURL(value):
			withoutGitConfig = withoutGitConfig || strings.HasPrefix(name, "GIT_CONFIG_")
		default:
			kept = append(kept, entry)
		}
	}
	// Git refuses to start when one of its numbered settings is missing.
	if withoutGitConfig {
		kept = slices.DeleteFunc(kept, func(entry string) bool { return strings.HasPrefix(entry, "GIT_CONFIG_COUNT=") })
	}
	if runtime.GOOS == "windows" {
		// Without this, a shim that calls "node" gets the project's node.cmd.
		kept = append(kept, "NoDefaultCurrentDirectoryInExePath=1")
	}
	return kept
}

// Withheld names the variables of an environment that programs do not inherit.
func Withheld(environ []string) (names []string) {
	kept := inherited(environ, nil)
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		if !slices.ContainsFunc(kept, func(other string) bool { return strings.HasPrefix(other, name+"=") }) {
			names = append(names, name)
		}
	}
	return names
}

// isLocation names what programs cannot do without, even when a password
// happens to be part of the path.
func isLocation(name string) bool {
	switch strings.ToUpper(name) {
	case "HOME", "PWD", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP", "TMPDIR", "SYSTEMROOT":
		return true
	}
	return false
}

// absoluteEntries drops what would mean the project's folder to a child.
func absoluteEntries(list string) string {
	entries := slices.DeleteFunc(filepath.SplitList(list), func(entry string) bool { return !filepath.IsAbs(entry) })
	for i, entry := range entries {
		if strings.ContainsRune(entry, filepath.ListSeparator) {
			entries[i] = `"` + entry + `"`
		}
	}
	return strings.Join(entries, string(filepath.ListSeparator))
}

func passwordInURL(value string) bool {
	for {
		_, rest, found := strings.Cut(value, "://")
		if !found {
			return false
		}
		authority := rest
		if end := strings.IndexAny(rest, "/ "); end >= 0 {
			authority = rest[:end]
		}
		if at := strings.LastIndex(authority, "@"); at >= 0 && strings.Contains(authority[:at], ":") {
			return true
		}
		value = rest
	}
}
