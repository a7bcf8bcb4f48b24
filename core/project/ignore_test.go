package project_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"localagent/core/testbed"
)

func git(t testing.TB, folder string, commands ...string) {
	t.Helper()
	for _, line := range commands {
		command := exec.Command(testbed.Program(t, "git"), strings.Fields("-c user.name=Ada -c user.email=ada@example.com "+line)...)
		command.Dir, command.Env = folder, append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", line, err, output)
		}
	}
}

func TestIgnorerNeverIgnoresWhatGitTracks(t *testing.T) {
	s, _ := testbed.Session(t, nil, map[string]string{
		".gitignore": "lib/\n*.log\nvendor/\n", "src/lib/dates.ts": "", "src/lib/.gitignore": "!built.js\n", "kept.log": "",
		"src/.gitignore": "!own.log\n", "vendor/sub/.gitignore": "*.o\n", "vendor/sub/kept.o": "", "vendor/loose/a": "",
	})
	git(t, s.Project.Root, "init -q", "-C vendor/sub init -q", "-C vendor/sub add -f .", "-C vendor/sub commit -qm first",
		"-C vendor/loose init -q", "-C vendor/loose add .", "add -f src/lib/dates.ts kept.log vendor/sub")
	ignored := s.Project.Ignorer()
	var callers sync.WaitGroup
	for target, want := range map[string]bool{
		"./": false, "new.txt": false, "new.log": true, "kept.log": false, "src/own.log": false, "no/such/x.log": true,
		"lib/": true, "lib": false, "lib/a/b": true, "src/lib/": false, "src/lib/dates.ts": false, "src/lib/dates": true,
		"src/lib/built.js": true, "src/lib/deep/": true, "vendor/": false, "vendor/sub/": false, "vendor/sub/new.log": false,
		"vendor/sub/kept.o": false, "vendor/sub/new.o": true, "vendor/loose/": true, "vendor/loose/a": true,
	} {
		callers.Go(func() {
			if got := ignored(strings.CutSuffix(target, "/")); got != want {
				t.Errorf("%s: ignored is %v", target, got)
			}
		})
	}
	callers.Wait()
}

func BenchmarkIgnorerOn50000Paths(b *testing.B) {
	s, _ := testbed.Session(b, nil, map[string]string{".gitignore": "lib/\n*.log\nnode_modules\n/dist\n"})
	for b.Loop() {
		ignored := s.Project.Ignorer()
		for i := range 50_000 {
			ignored(fmt.Sprintf("src/d%d/f%d.ts", i%1000, i), false)
		}
	}
}
