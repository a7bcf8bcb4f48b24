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
	l, err := survey(data, root, "", needs)
	if err != nil {
		t.Fatal(err)
	}
	folder, _ := store.At(data)
	candidates, absent := mechanisms(true)
	return choose(t.Context(), folder, slices.DeleteFunc(candidates, func(m *mechanism) bool { return m.name != name }), absent, l)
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
	if held, err := sendCanary(t.Context(), idle, false); len(held) != 0 || err == nil || !strings.Contains(err.Error(), "wrote outside") {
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
	if held, err := proven(t.Context(), data, m, false); err != nil || len(held) != 1 {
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
	home := newHome(t, map[string]string{".cargo/bin/cargo": "", "tools/bin/x": ""})
	t.Setenv("PATH", filepath.Join(home, "tools", "bin"))
	t.Setenv("UV_CACHE_DIR", filepath.Join(home, "tools"))
	t.Setenv("PIP_CACHE_DIR", home)
	l, err := survey(filepath.Join(home, "data"), tree(t, nil), "", Needs{})
	if err != nil || !slices.Contains(l.Writable, filepath.Join(home, ".cargo", "registry")) || len(l.wanted) != 0 {
		t.Fatalf("got %+v, %v", l, err)
	}
	for _, path := range under(home, ".cargo/bin .cargo/config.toml go/bin .config/go/env .npmrc .gradle/init.d .m2/settings.xml tools/bin .bashrc") {
		if withinAny(path, l.Writable) {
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
		_, err := survey(filepath.Join(home, "data"), root, "", Needs{Writable: []string{Resolve(written, root)}})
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
	l, _ := survey(tree(t, nil), root, "", Needs{})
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
	l := layout{Writable: []string{odd}, Temp: "/scratch", Guarded: []string{odd + "/.git"}, Data: "/data"}
	args := seatbeltArgs(l, nil)
	want := []string{"-D", "P0=/scratch", "-D", "P1=" + odd, "-D", "P2=" + odd, "-D", "P3=" + odd + "/.git", "-D", "P4=/data", "-p"}
	if diff := cmp.Diff(want, args[:len(args)-1]); diff != "" {
		t.Error(diff)
	}
	// The last rule that matches wins, so what is closed has to come last.
	profile, ending := args[len(args)-1], `(allow file-write* network* (subpath (param "P1")))
(deny file-write-unlink (literal (param "P2")))
(deny file-write* (subpath (param "P3")))
(deny file-read* file-write* network* (subpath (param "P4")))`
	if !strings.HasSuffix(profile, ending) || strings.Contains(profile, odd) || strings.Contains(profile, `"*:*"`) {
		t.Error(profile)
	}
	l.Network = true
	if args = seatbeltArgs(l, nil); !strings.Contains(args[len(args)-1], `(allow network-outbound (remote ip "*:*"))`) {
		t.Error(args)
	}
}
