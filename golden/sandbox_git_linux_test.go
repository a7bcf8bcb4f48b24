package golden

import (
	"os"
	"path/filepath"
	"testing"

	"localagent/golden/modelserver"
)

func TestGitWorksInASandboxOnAPrivateCopy(t *testing.T) {
	// Each makes the project part of a repository, and returns the real Git folder.
	for name, arrange := range map[string]func(*sandboxStage) string{
		"with a submodule": func(s *sandboxStage) string {
			s.write(map[string]string{"library/lib.txt": "lib\n"})
			s.git("-C", "../library", "init", "-q")
			s.git("-C", "../library", "add", "-A")
			s.git("-C", "../library", "commit", "-qm", "Library")
			s.git("init", "-q")
			s.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", filepath.Join(s.work, "library"), "lib")
			return filepath.Join(s.project, ".git")
		},
		"a linked work tree": func(s *sandboxStage) string {
			s.git("init", "-q", "../main")
			s.git("-C", "../main", "commit", "-qm", "Empty", "--allow-empty")
			s.git("-C", "../main", "worktree", "add", "-q", "../linked")
			s.check(os.Rename(filepath.Join(s.work, "linked", ".git"), filepath.Join(s.project, ".git")))
			s.git("worktree", "repair")
			return filepath.Join(s.work, "main", ".git")
		},
		"a subfolder": func(s *sandboxStage) string {
			s.write(map[string]string{"whole/part/a.txt": "one\n", "whole/part/.env": "KEY=walrus-1\n", "whole/beside.txt": "walrus\n"})
			s.project = filepath.Join(s.work, "whole", "part")
			s.git("init", "-q", "..")
			s.git("add", "..")
			s.must("-C", s.project, "project", "approve", ".", "--yes")
			return filepath.Join(s.work, "whole", ".git")
		},
	} {
		t.Run(name, func(t *testing.T) {
			places := []place{inOverlay}
			if name == "a linked work tree" {
				places = forks
			}
			eachSandbox(t, places, map[string]string{"a.txt": "one\n", ".env": "KEY=walrus-1\n"}, func(s *sandboxStage) {
				actual := arrange(s)
				s.git("add", "-A")
				s.git("commit", "-qm", "Begin for a reason")
				s.git("remote", "add", "origin", "https://ada:walrus@example.com/r")
				s.check(os.WriteFile(filepath.Join(s.project, "a.txt"), []byte("walrus\n"), 0o644))
				s.git("stash", "-q")
				before := s.git("for-each-ref") + s.git("count-objects")
				proposed := s.want(3, append([]string{"-C", s.project}, s.task([]modelserver.Reply{
					shell(`set -e; echo "status: [$(git status --short)]"; git log -p; git blame a.txt; git show HEAD:./.env`),
					shell("set -e; echo two > a.txt; git diff; git stash; git stash pop; git add -A; git commit -m Inside; echo x > a.txt"),
					shell("set -e; git checkout -- a.txt; git grep two; git log -1 --format=%s --name-status"),
					shell("echo found $( (git --no-replace-objects cat-file --batch-all-objects --batch; cat " + actual + "/config; " +
						"git --git-dir=" + actual + " show stash:a.txt) | grep -ac walrus) of them"),
					answers(),
				})...)...)
				s.told(1, "passed", "status: []", "Begin for a reason", ") one", "withheld from the sandbox")
				s.told(2, "passed", "+two", "1 file changed")
				s.told(3, "passed", "a.txt:two", "Inside")
				s.told(4, "found 0 of them")
				s.fields(proposed, "result.receipt.changes.0.files", "[map[added:1 path:a.txt removed:1 status:modified]]")
				if after := s.git("for-each-ref") + s.git("count-objects"); after != before {
					s.Errorf("the repository was\n%s\nand is\n%s", before, after)
				}
			})
		})
	}
}
