package gitindex

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func git(t testing.TB, folder string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("LOCALAGENT_TEST_ALL") == "" {
		t.Skip("git is not installed")
	}
	command := exec.Command("git", append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...)
	command.Dir, command.Env = folder, append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// repository commits count files and a few awkward names, and then runs steps.
func repository(t testing.TB, hash string, count int, steps ...string) string {
	folder := t.TempDir()
	write := func(name string) {
		name = filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for i := range count {
		write(fmt.Sprintf("d%d/f%d", i%3, i))
	}
	write("café")
	write("d0/" + strings.Repeat("n", 140))
	git(t, folder, "init", "-q", "--object-format="+hash)
	git(t, folder, "add", ".")
	git(t, folder, "commit", "-qm", "first")
	write("later")
	write("d2/f2")
	for _, step := range steps {
		git(t, folder, strings.Fields(step)...)
	}
	return folder
}

var layouts = map[string][]string{
	"version 2": {"update-index --index-version 2"},
	"version 3": {"add -N later"},
	"version 4": {"add -N later", "update-index --index-version 4"},
	"split": {
		"config splitIndex.maxPercentChange 100", "update-index --split-index", "rm -rq --cached d1 d0/f3", "add later d2/f2",
	},
	"split, version 4": {
		"config splitIndex.maxPercentChange 100", "update-index --index-version 4 --split-index", "rm -q --cached d0/f3", "add later d2/f2",
	},
	"sparse": {"sparse-checkout set --cone --sparse-index d2"},
	"empty":  {"read-tree --empty"},
}

func TestTheNamesAreThoseThatGitLists(t *testing.T) {
	for layout, steps := range layouts {
		for _, hash := range []string{"sha1", "sha256"} {
			t.Run(layout+" "+hash, func(t *testing.T) {
				count := 9
				if layout == "split" {
					count = 400 // enough for a whole word of the bitmap to be deleted
				}
				folder := repository(t, hash, count, steps...)
				got, err := Read(filepath.Join(folder, ".git"))
				slices.Sort(got)
				want := strings.FieldsFunc(git(t, folder, "ls-files", "-z", "--sparse"), func(r rune) bool { return r == 0 })
				if err != nil || !slices.Equal(got, want) {
					t.Errorf("got %d names and %v, want %d\n%q", len(got), err, len(want), got)
				}
			})
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, steps := range layouts {
		raw, err := os.ReadFile(filepath.Join(repository(f, "sha1", 4, steps...), ".git", "index"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		parsed, err := parse(raw)
		if err != nil {
			return
		}
		if slices.ContainsFunc(parsed.names, func(name string) bool { return name == "" || strings.Contains(name, "\x00") }) {
			t.Errorf("The names are %q.", parsed.names)
		}
		if kept := withoutDeleted(make([]string, 200), parsed.deleted); len(kept) > 200 {
			t.Errorf("Deleting from 200 names left %d.", len(kept))
		}
	})
}
