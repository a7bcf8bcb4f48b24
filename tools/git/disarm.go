package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"localagent/core/fault"
)

const probe = "localagent.probe"

// disableExternalPrograms overrides every setting by which Git would run another program. Diff
// drivers need none, since Git is never asked for a patch; nor do submodules,
// since it is never asked to look inside one.
func (r *repository) disableExternalPrograms(ctx context.Context) error {
	r.settings = [][2]string{
		{probe, "true"},
		{"core.hooksPath", r.session.Data.Path("no-hooks")},
		{"core.fsmonitor", ""},
		{"submodule.recurse", "false"},
		{"status.submoduleSummary", "false"},
		{"commit.gpgSign", "false"},
		{"i18n.commitEncoding", "UTF-8"},
	}
	if os.Getenv("EMAIL") == "" {
		// Git would otherwise make up an address from the machine's name.
		r.settings = append(r.settings, [2]string{"user.useConfigOnly", "true"})
	}
	// Filters and hooks have names of the repository's choosing. Git lists them
	// itself, so those in included files are found too.
	out, err := r.git(ctx, "", "config", "--list", "--name-only", "-z")
	if err != nil {
		return err
	}
	obeyed, met := false, map[string]bool{}
	for _, key := range splitNUL(out) {
		obeyed = obeyed || key == probe
		driver := key[:strings.LastIndexByte(key, '.')+1]
		switch {
		case met[driver] || strings.Count(driver, ".") < 2:
		case strings.HasPrefix(key, "filter."):
			r.settings = append(r.settings, [][2]string{
				{driver + "clean", ""}, {driver + "smudge", ""}, {driver + "process", ""}, {driver + "required", "false"},
			}...)
		case strings.HasPrefix(key, "hook."):
			r.settings = append(r.settings, [2]string{driver + "enabled", "false"})
		}
		met[driver] = true
	}
	if !obeyed {
		return fault.New(fault.Config, "This Git is too old to be kept from running a repository's programs.").
			WithHint("Install Git 2.31 or later.")
	}
	return nil
}

// environment carries the settings, since -c cannot name a filter that has = in it.
func (r *repository) environment() []string {
	env := []string{
		"GIT_OPTIONAL_LOCKS=0", // reading never writes the index
		"GIT_LITERAL_PATHSPECS=1",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none", // for versions that do not know the line above
		"GIT_TERMINAL_PROMPT=0",
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(r.root),
		"LC_ALL=C",
		fmt.Sprint("GIT_CONFIG_COUNT=", len(r.settings)),
	}
	for i, setting := range r.settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	if r.index != "" {
		env = append(env, "GIT_INDEX_FILE="+r.index)
	}
	return append(env, r.variables...)
}

// redirectsGit reports whether a variable is withheld from Git. That is every GIT_ variable
// but those for the user's identity and the place of their own configuration.
func redirectsGit(name string) bool {
	name = strings.ToUpper(name)
	switch name {
	case "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM":
		return false
	}
	return strings.HasPrefix(name, "GIT_") && !strings.HasPrefix(name, "GIT_AUTHOR_") && !strings.HasPrefix(name, "GIT_COMMITTER_")
}
