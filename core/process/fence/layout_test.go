package fence

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
)

// The test binary is also the canary.
func TestMain(m *testing.M) {
	if handled, status := ServeChild(os.Args[1:]); handled {
		os.Exit(status)
	}
	os.Exit(m.Run())
}

// Only gives the tests outside the package the fence of one mechanism.
func Only(t testing.TB, name, data, root string, needs Needs) *Fence {
	t.Helper()
	l, err := surveyAt(data, root, needs)
	if err != nil {
		t.Fatal(err)
	}
	folder, _ := store.At(data)
	candidates, absent := mechanisms(true)
	return choose(t.Context(), folder, slices.DeleteFunc(candidates, func(m *mechanism) bool { return m.name != name }), absent, l)
}

func surveyAt(data, root string, needs Needs) (layout, error) {
	folder, _ := store.At(data)
	p, err := project.At(folder, root)
	if err != nil {
		return layout{}, err
	}
	return survey(folder, p, needs)
}

func tree(t *testing.T, files map[string]string) string {
	root := project.Real(t.TempDir())
	for name, content := range files {
		path := filepath.Join(root, filepath.FromSlash(name))
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func newHome(t *testing.T, files map[string]string) string {
	home := tree(t, files)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, name := range []string{"CARGO_HOME", "GOPATH", "GOMODCACHE", "GOCACHE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GIT_CONFIG_GLOBAL"} {
		t.Setenv(name, "")
	}
	return home
}

func TestTheCanaryTrustsNoFenceThatDoesNothing(t *testing.T) {
	idle := &mechanism{name: "idle", wrap: func(*exec.Cmd, layout) (func(), error) { return nil, nil }}
	if held, err := sendCanary(t.Context(), idle, false); len(held.Held) != 0 || err == nil || !strings.Contains(err.Error(), "wrote outside") {
		t.Errorf("got %v, %v", held, err)
	}
	data, _ := store.At(t.TempDir())
	if f := choose(t.Context(), data, []*mechanism{idle}, nil, layout{}); f.Report.Whole() || f.Report.Closed() != "" || data.Exists(proofsFile) {
		t.Errorf("got %+v", f.Report)
	}
}

func TestAProofLastsOnlyWhileItsCircumstancesDo(t *testing.T) {
	data, _ := store.At(tree(t, map[string]string{"program": "one"}))
	m := &mechanism{name: "m", program: data.Path("program"), wrap: func(*exec.Cmd, layout) (func(), error) { return nil, os.ErrInvalid }}
	_ = data.SaveJSON(proofsFile, proofs{1, map[string]proof{"m": {Circumstances: circumstances(m), Held: []Name{Writes}}}})
	if held, err := proven(t.Context(), data, m, false); err != nil || len(held.Held) != 1 {
		t.Errorf("got %v, %v", held, err)
	}
	if _, err := proven(t.Context(), data, m, true); err == nil {
		t.Error("the proof without a network was taken for one with it")
	}
	_ = data.Write("program", []byte("another"))
	if _, err := proven(t.Context(), data, m, false); err == nil {
		t.Error("the proof outlived the program")
	}
}

func TestCachesOpenNoProgramsAndNoSettings(t *testing.T) {
	home := newHome(t, map[string]string{".cargo/bin/cargo": "", ".cargo/registry/a": "", "tools/bin/x": ""})
	t.Setenv("PATH", filepath.Join(home, "tools", "bin"))
	t.Setenv("UV_CACHE_DIR", filepath.Join(home, "tools"))
	t.Setenv("PIP_CACHE_DIR", home)
	l, err := surveyAt(filepath.Join(home, "data"), tree(t, nil), Needs{})
	var layered []string
	for _, c := range l.usedCaches() {
		layered = append(layered, c.shared...)
	}
	if err != nil || !slices.Contains(layered, filepath.Join(home, ".cargo", "registry")) || len(l.Writable) != 1 {
		t.Fatalf("got %v, %+v, %v", layered, l, err)
	}
	for _, path := range under(home, ".cargo/bin .cargo/config.toml go/bin .config/go/env .npmrc .gradle/init.d .m2/settings.xml tools/bin .bashrc") {
		if withinAny(path, layered) {
			t.Errorf("%s is writable", path)
		}
	}
}

func TestADefinitionCannotOpenWhatAnotherProtectionCloses(t *testing.T) {
	home, root := newHome(t, nil), tree(t, nil)
	for written, allowed := range map[string]bool{
		"~/.cache/tool": true, "../beside": true, "~": false, "/": false, "..": false, ".git/hooks": false, ".localagent": false,
		"~/.ssh": false, "~/.ssh/keys": false, "~/.config": false, "~/data/projects": false, "~/.cargo": false,
	} {
		if written == "/" {
			written = filepath.VolumeName(root) + "/"
		}
		_, err := surveyAt(filepath.Join(home, "data"), root, Needs{Writable: []string{Resolve(written, root)}})
		if fault.Is(err, fault.Config) == allowed {
			t.Errorf("%s: %v", written, err)
		}
	}
}

func TestControlFilesAreFollowedToWhereTheyAre(t *testing.T) {
	newHome(t, nil)
	for want, files := range map[string]map[string]string{
		"":                   nil,
		"meta/git":           {".git": "gitdir: meta/git\r\n"},
		"one all":            {".git": "gitdir: one", "one/commondir": "../all\n"},
		".husky/_ more.conf": {".git/config": "[core]\n\thookspath = .husky/_\n[include]\n\tpath = ../more.conf\n", "more.conf": ""},
		"commented a#b":      {".git/config": "[core]\n\thooksPath = commented # why\n\thooksPath = \"a#b\" ; why\n\thooksPath =\n"},
		"a.conf b.conf deep": {".git/config": "[include]\npath = ../a.conf", "a.conf": "[include]\npath = b.conf", "b.conf": "[include]\npath = a.conf\n[core]\nhooksPath = deep"},
		"lib/.git":           {".gitmodules": "[submodule \"a\"]\n path = lib\n[submodule \"b\"]\n path = absent\n", "lib/.git": ""},
	} {
		root := tree(t, files)
		guarded, loose := controlPaths(root, root)
		if diff := cmp.Diff(under(root, ".git .localagent "+want), guarded); diff != "" || loose != "" {
			t.Error(diff, loose)
		}
	}
}

func TestHooksThatTheUsersOwnSettingsPutInTheProjectAreGuarded(t *testing.T) {
	for _, file := range []string{".gitconfig", ".config/git/config"} {
		newHome(t, map[string]string{file: "[core]\r\n\thooksPath = .githooks\r\n"})
		root := tree(t, map[string]string{".git/config": ""})
		guarded, _ := controlPaths(root, root)
		if diff := cmp.Diff(under(root, ".git .localagent .githooks"), guarded); diff != "" {
			t.Error(file, diff)
		}
	}
}

func TestAControlFolderThatIsALinkIsReportedOpen(t *testing.T) {
	root := tree(t, map[string]string{"real/config": ""})
	if err := os.Symlink("real", filepath.Join(root, ".git")); err != nil || !exists(filepath.Join(root, ".git")) {
		t.Skip("links cannot be made here")
	}
	l, _ := surveyAt(tree(t, nil), root, Needs{})
	r := report(&mechanism{name: "m", nests: true, notes: func(Name, bool) string { return "" }}, names(), l)
	if r.Gaps() != "Left open by m: .git and .localagent." {
		t.Errorf("got %+v", r)
	}
}

func TestOnlyOutputThatPointsToTheFenceBlamesIt(t *testing.T) {
	r := report(&mechanism{name: "bubblewrap", notes: func(Name, bool) string { return "" }}, names(), layout{})
	for output, want := range map[string]Name{
		"getaddrinfo ENOTFOUND example.test": Network, "psql: Connection refused": Network, "touch: a: Read-only file system": Writes,
		"curl: (7) Failed to connect to 127.0.0.1 port 8080 after 0 ms: Couldn't connect to server":  Network,
		"curl: (7) Failed to connect to 127.0.0.1 port 8080 after 0 ms: Could not connect to server": Network,
		"ModuleNotFoundError: No module named 'a'":                                                   "", "./run.sh: Permission denied": "",
	} {
		if got := r.Suspect(output); got != want || unconfined("off").Suspect(output) != "" {
			t.Errorf("%s: %q", output, got)
		}
	}
}

func TestSeatbeltGetsPathsOnlyAsParameters(t *testing.T) {
	const odd = `/p") (allow default) ("`
	l := layout{
		Project: odd, Writable: []string{odd}, Temp: "/scratch", Guarded: []string{odd + "/.git"}, Data: "/data",
		Private: []string{"/Users"}, Granted: []string{"/Users/a/.npmrc"}, Secrets: []string{odd + "/.env"},
	}
	args := seatbeltArgs(l, nil)
	profile := args[len(args)-1]
	if strings.Contains(profile, odd) || strings.Contains(profile, `"*:*"`) {
		t.Error(profile)
	}
	for i := 1; i < len(args)-2; i += 2 {
		name, path, _ := strings.Cut(args[i], "=")
		profile = strings.ReplaceAll(profile, `(param "`+name+`")`, strings.ReplaceAll(path, odd, "/p"))
	}
	// The last rule that matches wins, so a deeper path has to come later.
	const ending = `(deny file-read* file-write* network* (subpath /data))
(deny file-read* (subpath /Users))
(allow file-read* file-write* network* (subpath /scratch))
(allow file-read* (subpath /Users/a/.npmrc))
(allow file-read* file-write* network* (subpath /p))
(deny file-read* file-write* network* (subpath /p/.env))
(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))
(deny file-write-unlink (literal /p))
(deny file-write-unlink (literal /scratch))
(deny file-write* (subpath /p/.git))`
	if !strings.HasSuffix(profile, ending) {
		t.Error(profile)
	}
	l.Network = true
	if args = seatbeltArgs(l, nil); !strings.Contains(args[len(args)-1], `(allow network-outbound (remote ip "*:*"))`) {
		t.Error(args)
	}
}
