package mcp

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// ownFolder is where a server runs and keeps its downloads. It lies outside the
// project, so that nothing there is picked up, and outside the data folder, which
// the fence hides.
func ownFolder(data *store.Folder, name string) (all *store.Folder, own string, _ error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache, err = os.UserHomeDir()
		cache = filepath.Join(cache, ".cache")
	}
	if err != nil {
		return nil, "", fault.New(fault.Config, "There is no folder for the MCP server %s to run in: %w.", name, err).WithHint("Set HOME.")
	}
	all, err = store.At(filepath.Join(cache, "localagent-mcp"))
	return all, name + "-" + hashOf(data.Path(""))[:8], err
}

// confine finds a server's fence, and makes the folder at its centre.
func confine(ctx context.Context, s *core.Session, v *server) (*fence.Fence, *store.Folder, error) {
	all, name, err := ownFolder(s.Data, v.Name)
	if err != nil {
		return nil, nil, err
	}
	own, err := store.At(all.Path(name))
	if err != nil {
		return nil, nil, err
	}
	// npm looks upwards for packages until it meets this file.
	if !own.Exists("package.json") {
		if err := own.WriteUnsynced("package.json", []byte("{}\n")); err != nil {
			return nil, nil, err
		}
	}
	centre, err := project.At(s.Data, own.Path(""))
	if err != nil {
		return nil, nil, err
	}
	needs := fence.Needs{Network: v.Network}
	for _, written := range v.Writable {
		path := fence.Resolve(written, centre.Root)
		// Refuse a link: anyone who can write to the parent folder could point it anywhere.
		if filepath.IsAbs(written) && (!project.Within(path, written) || !project.Within(written, path)) {
			return nil, nil, fault.New(fault.Config, "Not started: %s, which %s may write to, leads to %s now.", written, v.Name, path).
				WithHint("If that is meant, put that path in %s.", s.Data.Path(folder+"/"+v.Name+".toml"))
		}
		needs.Writable, needs.Projects = append(needs.Writable, path), append(needs.Projects, path)
		if project.Within(s.Project.Root, path) {
			needs.Projects = append(needs.Projects, s.Project.Root)
		}
	}
	for _, written := range v.Readable {
		needs.Readable = append(needs.Readable, fence.Resolve(written, centre.Root))
	}
	if avoidedFolder(s) != "" {
		needs.Shown, needs.Hide = []string{s.Project.Root}, s.Project
	}
	for _, word := range slices.Concat(v.Command, slices.Collect(maps.Values(v.Env))) {
		needs.Shown = append(needs.Shown, namedPaths(word)...)
	}
	f, err := fence.Around(ctx, s.Data, centre, needs)
	return f, own, err
}

// namedPaths lists what a server needs to read because an argument or a variable
// names it: the path itself and, for a script, the package that it is part of.
func namedPaths(word string) []string {
	if _, value, isOption := strings.Cut(word, "="); isOption && strings.HasPrefix(word, "-") {
		word = value
	}
	if !filepath.IsAbs(word) {
		return nil
	}
	resolved := project.Real(word)
	if packages, _, found := strings.Cut(resolved, "node_modules"); found {
		return []string{word, packages + "node_modules"}
	}
	if !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".py"}, filepath.Ext(resolved)) {
		return []string{word}
	}
	home, _ := os.UserHomeDir()
	for folder := filepath.Dir(resolved); folder != filepath.Dir(folder) &&
		!project.Within(project.Real(home), folder); folder = filepath.Dir(folder) {
		for _, manifest := range []string{"package.json", "pyproject.toml", "requirements.txt"} {
			if _, err := os.Stat(filepath.Join(folder, manifest)); err == nil {
				return []string{word, folder}
			}
		}
	}
	return []string{word}
}

// program says how to start a server whose references are filled.
func program(s *core.Session, v *server, action policy.Action, f *fence.Fence, own *store.Folder) (process.Spec, error) {
	avoided := avoidedFolder(s)
	argv := slices.Clone(v.Command)
	if filepath.Base(argv[0]) != argv[0] && !filepath.IsAbs(argv[0]) {
		return process.Spec{}, fault.New(fault.Config, "The program of the MCP server %s is a relative path.", v.Name).
			WithHint("Write it out in full.")
	}
	var err error
	argv[0], err = process.Find(argv[0], avoided)
	if err != nil {
		return process.Spec{}, fault.New(fault.NotFound, "The MCP server %s cannot start. %s", v.Name, fault.From(err).Message).
			WithHint("Install it, or name it by its full path. The project's folders are never searched.")
	}
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool {
		return !filepath.IsAbs(entry) || avoided != "" && (project.Within(entry, avoided) || project.Within(project.Real(entry), avoided))
	})
	// The server gets its own caches. A project's commands can write to the usual ones, and could plant code there.
	env := []string{
		"PATH=" + strings.Join(path, string(filepath.ListSeparator)),
		"npm_config_cache=" + own.Path("npm"), "npm_config_update_notifier=false",
		"UV_CACHE_DIR=" + own.Path("uv/cache"), "UV_TOOL_DIR=" + own.Path("uv/tools"),
	}
	if f.Report.Holds(fence.Network) {
		// They would otherwise retry for minutes.
		env = append(env, "npm_config_offline=true", "UV_OFFLINE=1")
	}
	for _, name := range slices.Sorted(maps.Keys(v.Env)) {
		env = append(env, name+"="+v.Env[name])
	}
	return process.Spec{Action: action, Argv: argv, Dir: own.Path(""), Env: env, Withhold: isWithheldVariable, Fence: f}, nil
}

// avoidedFolder is the folder from which no server is run: the project. It is empty if the
// project is a drive's root or holds the home folder, where people keep their own programs.
func avoidedFolder(s *core.Session) string {
	home, _ := os.UserHomeDir()
	if root := s.Project.Root; filepath.Dir(root) != root && (home == "" || !project.Within(project.Real(home), root)) {
		return root
	}
	return ""
}

// isWithheldVariable withholds every variable but those that a program needs to run at all. That keeps out the
// ones with which a project's shell points to its own code.
func isWithheldVariable(name string) bool {
	const needed = ` HOME USER LOGNAME SHELL LANG LANGUAGE LC_ALL LC_CTYPE TZ TMPDIR TMP TEMP
 HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE
 SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA
 PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE `
	return !slices.Contains(strings.Fields(needed), strings.ToUpper(name))
}
