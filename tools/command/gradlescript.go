package command

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"

	"localagent/core/fault"
	"localagent/core/store"
)

// gradleScript has Gradle count its tests and say why one failed, for which it has no flags.
//
//go:embed filtered.gradle
var gradleScript []byte

// gradleScriptPath is outside the data folder, which a fence hides.
func gradleScriptPath() string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "localagent-scripts", "filtered.gradle")
}

// provideGradleScript writes the script anew for a command that names it, so that it is never one that a command has changed.
func provideGradleScript(argv []string) error {
	path := gradleScriptPath()
	if !slices.Contains(argv, path) {
		return nil
	} else if !filepath.IsAbs(path) {
		return fault.New(fault.Config, "There is no cache folder for Gradle's init script.").WithHint("Set HOME, or run all the tests.")
	}
	folder, err := store.At(filepath.Dir(path))
	if err != nil {
		return err
	}
	return folder.WriteUnsynced(filepath.Base(path), gradleScript)
}
