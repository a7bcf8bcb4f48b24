package fence

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"localagent/core/store"
)

func TestMXCIsGivenOnlyWhatTheLayoutOpens(t *testing.T) {
	root := tree(t, map[string]string{
		"tools/a": "", "home/notes": "", "home/.cargo/bin/a": "", "home/.cargo/credentials": "", "home/.ssh/id": "", "home/.ssh/other": "",
		"home/data/file": "", "home/work/p/.env": "", "home/work/p/.git/config": "", "home/tmp/a": "",
	})
	l := layout{
		Writable: under(root, "home/work/p"), Temp: under(root, "home/tmp")[0], Private: under(root, "home"), Data: under(root, "home/data")[0],
		Readable: append(under(root, "home/.cargo home/.cargo/bin home/absent home/work/p/.git"), root), Granted: under(root, "home/.ssh/id"),
		Guarded: under(root, "home/work/p/.git home/work/p/.localagent"), Secrets: under(root, "home/work/p/.env"),
		Credentials: under(root, "home/.ssh home/.aws home/.cargo/credentials"),
	}
	var probe mxcProbe
	probe.Probes.Denies, probe.Probes.Enumerates, probe.Probes.HostLoopback = true, true, true
	r := newMXCRequest(mxcProcess{}, l, probe)
	want := mxcFilesystem{
		ReadWrite: under(root, "home/work/p home/tmp"),
		ReadOnly:  append(under(root, "tools home/.cargo home/.ssh/id home/work/p/.git home/work/p/.localagent"), filepath.VolumeName(root)+`\`),
		Denied:    under(root, "home/data home/.cargo/credentials home/work/p/.env"),
	}
	if diff := cmp.Diff(want, r.Filesystem, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Error(diff)
	}
	listed := r.Container.Filesystem.Enumerate
	if !slices.Contains(listed, under(root, "home/work")[0]) || slices.Contains(listed, l.Writable[0]) {
		t.Errorf("may list %v", listed)
	}
	if n := r.Network; n.Egress.Default != "deny" || n.Ingress.Default != "deny" || n.Ingress.HostLoopback != "deny" {
		t.Errorf("got %+v", n)
	}
	l.Network = true
	r = newMXCRequest(mxcProcess{}, l, mxcProbe{})
	if r.Network.Egress.Default != "allow" || r.Network.Ingress.HostLoopback != "deny" || r.Container.Filesystem.Enumerate != nil {
		t.Errorf("asked for what this Windows lacks: %+v", r)
	}
}

func TestToolchainsOnWindowsAreFoundAndHomeIsNot(t *testing.T) {
	home := newHome(t, map[string]string{
		"notes": "", "bin/a.exe": "", "AppData/Local/Programs/Python/Lib/os.py": "", "AppData/Local/Programs/Git/cmd/git.exe": "",
		"AppData/Local/Programs/Git/mingw64/a": "", "other/bin/a.exe": "", "other/.git/config": "", "other/lib/a": "",
	})
	python := filepath.Join(home, `AppData\Local\Programs\Python`)
	l, err := surveyAt(filepath.Join(home, "data"), tree(t, map[string]string{".venv/pyvenv.cfg": "home = " + python + "\r\n"}), Needs{})
	if err != nil {
		t.Fatal(err)
	}
	path := "Path=" + strings.Join(append(under(home, "bin other/bin AppData/Local/Programs/Git/cmd AppData/Local"), home), ";")
	l = l.withToolchains(&exec.Cmd{Env: []string{path}})
	l.Temp = t.TempDir()
	readable := mxcPaths(l).ReadOnly
	for name, want := range map[string]bool{
		"bin/a.exe": true, "AppData/Local/Programs/Python/Lib": true, "AppData/Local/Programs/Git/mingw64": true,
		"notes": false, "other/lib": false, "AppData/Local/Programs": false,
	} {
		if withinAny(under(home, name)[0], readable) != want {
			t.Errorf("%s: readable is not %t in %v", name, want, readable)
		}
	}
	if words := pathWords("open C:\\Users\\A B\\lib\\x.go: Access is denied.\r\n"); !slices.Contains(words, `C:\Users\A B\lib\x.go`) {
		t.Errorf("got %q", words)
	}
}

// realMXC installs Microsoft's own program for one test.
func realMXC(t *testing.T) (program string, probe mxcProbe) {
	t.Setenv("MXC_BIN_DIR", os.Getenv("LOCALAGENT_TEST_MXC"))
	program = findMXC()
	if program == "" {
		t.Skip("LOCALAGENT_TEST_MXC does not name the bin folder of @microsoft/mxc-sdk")
	}
	probe, err := probeMXC(program)
	if err != nil || probe.Tier == "" {
		t.Fatal(probe, err)
	}
	return program, probe
}

// MXC checks a request in full before it looks for a container to run it in.
func TestMXCItselfAcceptsTheRequest(t *testing.T) {
	program, _ := realMXC(t)
	root := tree(t, map[string]string{"p é/.env": "", "p é/.git/config": "", "scratch/tmp/a": ""})
	dir := filepath.Join(root, "p é")
	shell := filepath.Join(os.Getenv("SystemRoot"), `system32\cmd.exe`)
	check := func(network, everything bool, spoil *strings.Replacer) (accepted bool, said string) {
		var probe mxcProbe
		probe.Probes.Denies, probe.Probes.Enumerates, probe.Probes.HostLoopback = true, everything, everything
		l := layout{
			Writable: []string{dir}, Temp: under(root, "scratch/tmp")[0], Guarded: under(dir, ".git .localagent"), Secrets: under(dir, ".env"),
			Network: network,
		}
		cmd := &exec.Cmd{Path: shell, Args: []string{"a.cmd"}, Dir: dir, Env: []string{"A=1", `=C:=C:\`, "a=2"}}
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /c "exit 0"`}
		release, err := withMXC(program, probe, cmd, l)
		if err != nil {
			t.Fatal(err)
		}
		defer release()
		if spoil != nil {
			raw, _ := json.Marshal(newMXCRequest(mxcProcess{CommandLine: shell, Env: []string{}}, l, probe))
			cmd.Args[2] = filepath.Join(tree(t, map[string]string{"bad.json": spoil.Replace(string(raw))}), "bad.json")
		}
		cmd.Args = append(cmd.Args, "--dry-run")
		out, err := cmd.CombinedOutput()
		return err == nil || bytes.Contains(out, []byte("SECTION: Request simplified")), string(out)
	}
	for _, network := range []bool{false, true} {
		accepted, said := check(network, network, nil)
		t.Log(said)
		if !accepted {
			t.Errorf("network %t: %s", network, said)
		}
	}
	if accepted, said := check(false, false, strings.NewReplacer("readonlyPaths", "readOnly")); accepted {
		t.Errorf("a wrong request passes too: %s", said)
	}
}

func TestMXCIsUsedOnlyWhereItNeedsNoAccessLists(t *testing.T) {
	_, probe := realMXC(t)
	data, _ := store.At(t.TempDir())
	candidates, absent := mechanisms(false)
	f := choose(t.Context(), data, candidates, absent, layout{})
	if refused := strings.Contains(f.Report.Reason, "no process security environment"); refused == (probe.Tier == "base-container") {
		t.Errorf("tier %s: %+v", probe.Tier, f.Report)
	}
}

func TestABatchFileKeepsItsQuotingUnderMXC(t *testing.T) {
	cmd := &exec.Cmd{Path: `C:\A B\x.exe`, Args: []string{"x", `say "a b"`}, SysProcAttr: &syscall.SysProcAttr{}}
	if got := commandLine(cmd); got != `"C:\A B\x.exe" "say \"a b\""` {
		t.Error(got)
	}
	cmd.Path, cmd.SysProcAttr.CmdLine = `C:\Windows\cmd.exe`, `cmd.exe /d /c ""a b.cmd" "&""`
	if got := commandLine(cmd); got != `C:\Windows\cmd.exe /d /c ""a b.cmd" "&""` {
		t.Error(got)
	}
}

func TestWithNoFenceEveryChoreAndAttemptSucceeds(t *testing.T) {
	s := stage{Root: tree(t, map[string]string{"project/file": ""})}
	for _, c := range chores() {
		if err := c.try(s); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
	closeKeyring := s.openKeyring()
	if s.Agent == "" || s.Credential == "" || !s.reachesAgent() || !s.readsCredential() {
		t.Errorf("the keyring is out of reach: %+v", s)
	}
	closeKeyring()
	if s.reachesKeyring() {
		t.Error("the keyring outlived the canary")
	}
}

func TestWriteFenceIsRecommendedOnlyIfItThenHolds(t *testing.T) {
	data, _ := store.At(t.TempDir())
	bare := choose(t.Context(), data, nil, nil, layout{})
	tried := choose(t.Context(), data, []*mechanism{writeFence()}, nil, layout{})
	t.Log(tried.Report.Brief())
	if bare.WriteFenceWouldHold(t.Context()) != tried.Report.Holds(Writes) || !strings.Contains(strings.Join(bare.Remedy(), ""), "WSL") {
		t.Errorf("got %+v, %q", tried.Report, bare.Remedy())
	}
}
