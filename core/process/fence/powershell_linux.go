package fence

import (
	"os"
	"path/filepath"

	"localagent/core/project"
)

// powerShellFolders makes empty folders in the hidden home. PowerShell crashes at its start if it can neither find nor create them.
func (rs rules) powerShellFolders() (mounts []mount) {
	home, err := os.UserHomeDir()
	if err != nil || !installed("pwsh") {
		return nil
	}
	home = project.Real(home)
	for _, path := range []string{
		filepath.Join(variableOr("XDG_CACHE_HOME", home, ".cache"), "powershell"),
		filepath.Join(variableOr("XDG_CONFIG_HOME", home, ".config"), "powershell"),
		filepath.Join(variableOr("XDG_DATA_HOME", home, ".local/share"), "powershell", "Modules"),
	} {
		// Behind a link, the folder could lie where bubblewrap cannot create it.
		if project.Real(path) == path && rs.at(path).Access == private {
			mounts = append(mounts, mount{path, []string{"--dir", path}})
		}
	}
	return mounts
}
