package patch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// randomTrees makes two versions of a project, with files in several encodings
// and endings that are edited, added, deleted and renamed.
func randomTrees(words ...string) (before, after map[string]string) {
	rng := rand.New(rand.NewPCG(1, 1))
	before, after = map[string]string{}, map[string]string{}
	for i := range 120 {
		word, endings := words[rng.IntN(len(words))], [][]string{{"\n"}, {"\r\n"}, {"\n", "\r\n"}}[rng.IntN(3)]
		line := func() string {
			return fmt.Sprint([]string{"-- ", "++ ", "\t", ""}[rng.IntN(4)], word, i, rng.IntN(9), endings[rng.IntN(len(endings))])
		}
		old := []string{"", "\ufeff"}[rng.IntN(2)*strings.Count(word, "é")] + line()
		edited := old
		for range rng.IntN(40) {
			same := line()
			old, edited = old+same, edited+[]string{"", line(), same + line(), same}[min(3, rng.IntN(30))]
		}
		if rng.IntN(4) == 0 {
			old = strings.TrimRight(old, "\r\n")
		}
		if rng.IntN(4) == 0 {
			edited = strings.TrimRight(edited, "\r\n")
		}
		name := fmt.Sprintf([]string{"f%d", "a/é %d.txt", "new/%d"}[rng.IntN(3)], i)
		switch i % 8 {
		case 0:
			before[name] = old
		case 1:
			after[name] = edited
		case 2:
			before[name], after[name+".moved"] = old, edited
		default:
			before[name], after[name] = old, edited
		}
	}
	return before, after
}

func writeTree(t *testing.T, dir string, tree map[string]string) {
	for name, content := range tree {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func run(t *testing.T, dir, program string, args ...string) []byte {
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("LOCALAGENT_TEST_ALL") == "1" {
			t.Fatal(err)
		}
		t.Skip(program, "is not installed")
	}
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "LC_ALL=C")
	out, err := command.Output()
	// Status 1 is how diff says that it found differences.
	if err != nil && command.ProcessState.ExitCode() != 1 {
		t.Fatal(args, err)
	}
	return out
}

func checkPatch(t *testing.T, patch []byte, before, after map[string]string) {
	t.Helper()
	files, err := Parse(patch)
	if err != nil {
		t.Fatal(err)
	}
	got := maps.Clone(before)
	for _, file := range files {
		content, err := file.Apply([]byte(before[file.OldPath]))
		if err != nil {
			t.Fatal(err)
		}
		delete(got, file.OldPath)
		if file.NewPath != "" {
			got[file.NewPath] = string(content)
		}
	}
	if d := cmp.Diff(after, got); d != "" {
		t.Error(d)
	}
}

func TestWhatGitWritesApplies(t *testing.T) {
	before, after := randomTrees("plain", "café", "caf\xe9", "\x83\x5c\x81\x5b\x83\x58")
	dir := t.TempDir()
	run(t, dir, "git", "init", "-q")
	writeTree(t, dir, before)
	run(t, dir, "git", "add", "-A")
	run(t, dir, "git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qm", "Start")
	run(t, dir, "git", "rm", "-rq", ".")
	writeTree(t, dir, after)
	run(t, dir, "git", "add", "-A")
	for _, option := range []string{"-M", "--no-prefix", "-U1", "--no-renames"} {
		checkPatch(t, run(t, dir, "git", "diff", "--cached", option), before, after)
	}
	checkPatch(t, run(t, dir, "git", "diff", "--cached", "-R"), after, before)

	run(t, dir, "git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qm", "Edit")
	checkPatch(t, run(t, dir, "git", "format-patch", "-1", "--stdout"), before, after)
	run(t, dir, "git", "update-index", "--chmod=+x", strings.Fields(string(run(t, dir, "git", "ls-files", "f*")))[0])
	if files, err := Parse(run(t, dir, "git", "diff", "--cached")); err != nil || files[0].Mode != 0o755 {
		t.Errorf("%v, %v", files, err)
	}
}

func TestWhatDiffWritesApplies(t *testing.T) {
	before, after := randomTrees("plain", "café", "caf\xe9")
	dir := t.TempDir()
	writeTree(t, filepath.Join(dir, "old"), before)
	writeTree(t, filepath.Join(dir, "new"), after)
	checkPatch(t, run(t, dir, "git", "diff", "--no-index", "--no-renames", "old", "new"), before, after)
	checkPatch(t, run(t, dir, "diff", "-ruN", "--binary", "old", "new"), before, after)
}
