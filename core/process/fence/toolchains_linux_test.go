package fence_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/core/testbed"
)

// newHome makes a home folder in which scripts are executable, and "-> PATH" is a link.
func (s site) newHome(content files) (home string) {
	home = s.top + "/home"
	s.Setenv("HOME", home)
	for name := range strings.FieldsSeq("CARGO_HOME GOPATH GOMODCACHE XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME GIT_CONFIG_GLOBAL") {
		s.Setenv(name, "")
		_ = os.Unsetenv(name)
	}
	_ = os.MkdirAll(home, 0o755)
	for name, text := range content {
		path, text := filepath.Join(home, name), strings.ReplaceAll(text, "~", home)
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		var err error
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = os.Symlink(target, path)
		} else if strings.HasPrefix(text, "#!") {
			err = os.WriteFile(path, []byte(text), 0o755)
		} else {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			s.Fatal(err)
		}
	}
	return home
}

// outside runs a shell line in the project with no fence.
func (s site) outside(line string) {
	s.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = s.root
	if output, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", line, err, output)
	}
}

func TestToolchainsInHomeWorkAndNothingElseThereIsRead(t *testing.T) {
	inEach(t, func(s site) {
		private := strings.Fields(`.bash_history Downloads/a.pem work/other/.env work/other/notes go/src/other/main.go .local/share/app/data
			.config/app/token .gradle/gradle.properties .yarnrc.yml .config/pip/pip.conf .assistant/auth.json .pyenv/.env ../beside/.env`)
		content := files{
			"bin/mine": "#!/bin/sh", "go/bin/linter": "#!/bin/sh",
			".pyenv/shims/snake": "#!/bin/sh\nexec ~/.pyenv/versions/3/bin/snake", ".pyenv/versions/3/bin/snake": "#!/bin/sh",
			".nvm/current": "-> versions/v22", ".nvm/versions/v22/bin/knot": "-> ../lib/cli", ".nvm/versions/v22/lib/cli": "#!/bin/sh",
			".local/bin/tool":                         "-> ~/.local/share/pipx/venvs/tool/bin/tool",
			".local/share/pipx/venvs/tool/bin/tool":   "#!/bin/sh\ncat ~/pythons/3/lib/python3/os.py",
			".local/share/pipx/venvs/tool/pyvenv.cfg": "home = ~/pythons/3/bin", "pythons/3/lib/python3/os.py": "",
			"jdk/lib/modules": "", "work/other/bin/script": "#!/bin/sh", "work/other/lib/a": "", "work/other/.git/HEAD": "",
		}
		for _, name := range private {
			content[name] = "token = private"
		}
		home := s.newHome(content)
		path := strings.ReplaceAll("~:~/bin:~/.local/bin:~/go/bin:~/.pyenv/shims:~/.nvm/current/bin:~/work/other/bin:", "~", home)
		s.Setenv("PATH", path+os.Getenv("PATH"))
		for name, below := range map[string]string{
			"JAVA_HOME": "jdk", "TOOL_HOME": "", "PYTHONPATH": "", "XDG_DATA_HOME": ".local/share", "GOPATH": "go", "PROJECT_HOME": "work",
			"GRADLE_USER_HOME": ".gradle", "HISTFILE": ".bash_history", "ASSISTANT_HOME": ".assistant", "LD_LIBRARY_PATH": ".local",
		} {
			s.Setenv(name, filepath.Join(home, below))
		}
		s.expect(map[string]bool{"mine && linter && snake && knot && tool && script && cat $JAVA_HOME/lib/modules": true})
		for i, name := range private {
			private[i] = filepath.Join(home, name)
		}
		// As arguments too, which is how exec would name them.
		if _, output := s.run(append([]string{"cat"}, private...)...); strings.Contains(output, "= private") {
			s.Error(output)
		}
	})
}

func TestAProjectCannotOpenHomeToItsNextCommand(t *testing.T) {
	inEach(t, func(s site) {
		home := s.newHome(files{"other/lib/notes": "private", "other/bin/run": "#!/bin/sh\n# private"})
		s.Setenv("PATH", s.root+"/.venv/bin:"+os.Getenv("PATH"))
		s.expect(map[string]bool{`mkdir -p .venv/bin && ln -s ~/other node_modules && ln -s ~/other venv &&
			ln -s ~/other/bin/run .venv/bin/python && echo "home = ` + home + `/other/bin" >.venv/pyvenv.cfg`: true})
		s.expect(map[string]bool{"grep -r private ~/other/lib/notes || grep private ~/other/bin/run": false})
	})
}

func TestTheAccountsHomeStaysHiddenWhenHomeIsElsewhere(t *testing.T) {
	actual, _ := os.UserHomeDir()
	file, err := os.CreateTemp(actual, ".localagent-test-")
	if err != nil {
		t.Skip("the home folder is not writable")
	}
	defer os.Remove(file.Name())
	defer file.Close()
	inEach(t, func(s site) {
		s.newHome(nil)
		s.expect(map[string]bool{"cat " + file.Name(): false})
	})
}

func TestReadableOpensAPathAndAFailureNamesIt(t *testing.T) {
	inEach(t, func(s site) {
		home := s.newHome(files{"my data/a.csv": "1", ".aws/credentials": "key", ".aws/other": "key", "notes": "text"})
		for name, credential := range map[string]bool{"my data/a.csv": false, ".aws/credentials": true} {
			passed, output := s.run("cat", home+"/"+name)
			if !strings.Contains(name, " ") {
				output += "while reading ./missing.txt and /etc/passwd"
			}
			if path, closed := s.fence().HiddenPath(output); passed || path != home+"/"+name || closed != credential {
				s.Errorf("%s: got %q, %t", output, path, closed)
			}
		}
		s.needs = fence.Needs{Readable: []string{home + "/my data"}, Secrets: []string{home + "/.aws/credentials"}}
		s.expect(map[string]bool{
			"grep 1 ~/my*/a.csv && grep key ~/.aws/credentials":                       true,
			"grep text ~/notes || grep key ~/.aws/other || echo x >~/'my data'/a.csv": false,
		})
		s.needs = fence.Needs{Readable: []string{home}}
		s.expect(map[string]bool{"grep text ~/notes": true, "grep key ~/.aws/credentials": false})
		if s.fence().Report.Holds(fence.Home) {
			s.Error("home is reported as hidden")
		}
	})
}

func TestGitWorksInAWorkTreeWithTheUsersSettings(t *testing.T) {
	testbed.Program(t, "git")
	inEach(t, func(s site) {
		s.newHome(files{".gitconfig": "-> dotfiles/git", "dotfiles/git": "[include]\npath = ~/dotfiles/me", "dotfiles/other": "private",
			"dotfiles/me": "[user]\nname = Ada\nemail = ada@example.test", "main/.env": "private"})
		s.outside("cd ~/main; git init -q; git commit -q --allow-empty -m first; git worktree add -q ~/tree")
		s.root = s.top + "/home/tree"
		s.expect(map[string]bool{
			"git status && git log | grep first && git config user.name | grep Ada": true,
			"grep private ~/dotfiles/other || grep private ~/main/.env":             false,
		})
	})
}

func TestAVirtualEnvironmentFindsItsPython(t *testing.T) {
	testbed.Program(t, "python3")
	inEach(t, func(s site) {
		s.outside("python3 -m venv --without-pip .venv")
		s.newHome(nil)
		s.Setenv("PATH", "/usr/bin:/bin")
		s.Setenv("PYENV_ROOT", "")
		s.expect(map[string]bool{".venv/bin/python -c 'import json'": true})
	})
}

func TestTheProjectsCredentialsAreHiddenExactlyAsReported(t *testing.T) {
	testbed.Program(t, "git")
	const key = "-----BEGIN PRIVATE KEY-----\nprivate"
	inEach(t, func(s site) {
		testbed.WriteFiles(s.T, s.root, files{
			"tests/certs/server.key": key, ".env.test": "API_KEY=private", "web/.env": "TITLE=private", "deploy/.env": "API_KEY=private",
		})
		s.outside("git init -q; git add .")
		testbed.WriteFiles(s.T, s.root, files{
			".env": "A=private", "tests/own.key": key, "api/.aws/credentials": "private", "certs/a.pem": key,
			"ca.pem": "-----BEGIN CERTIFICATE-----\nprivate", ".npmrc": "tag=private", "web/.npmrc": "//a.test/:_authToken=private",
		})
		data, _ := store.At(s.top + "/data")
		s.needs.Hide, _ = project.At(data, s.root)
		open := !s.fence().Report.Holds(fence.ProjectCredentials)
		if open != (s.mechanism == "Landlock") {
			s.Errorf("got %+v", s.fence().Report)
		}
		s.expect(map[string]bool{
			"cat .env && test $(cat tests/certs/server.key .env.test web/.env ca.pem .npmrc | grep -o private | wc -l) = 5": true,
			"grep private .env deploy/.env tests/own.key api/.aws/credentials certs/a.pem web/.npmrc -q":                    open,
		})
		s.needs.Secrets = []string{s.root + "/.env", s.root + "/certs/*.pem", s.root + "/api/.aws/credentials"}
		s.expect(map[string]bool{
			"grep private .env && grep private certs/a.pem && grep private api/.aws/credentials": true, "grep private deploy/.env": open,
		})
	})
}

func TestNestedRepositoriesAreGuardedLikeTheOuterOne(t *testing.T) {
	inEach(t, func(s site) {
		testbed.WriteFiles(s.T, s.root, files{"libs/a/.git/config": "hooksPath = hooks", "libs/a/hooks/x": "", "libs/a/.git/hooks/x": ""})
		s.expect(map[string]bool{"echo x >libs/a/source": true})
		s.expect(map[string]bool{
			"echo x >libs/a/.git/hooks/y || echo x >libs/a/hooks/x || mv libs/a libs/b || mv libs old": !s.fence().Report.Holds(fence.Control),
		})
	})
}

func TestAProjectInALargerRepositorySeesItButNotItsCredentials(t *testing.T) {
	inEach(t, func(s site) {
		home := s.newHome(files{"all/.git/HEAD": "", "all/api/a": "", "all/web/source": "text", "all/web/.env": "A=private"})
		s.root = home + "/all/api"
		data, _ := store.At(s.top + "/data")
		s.expect(map[string]bool{"grep private ../web/.env": true})
		s.needs.Hide, _ = project.At(data, s.root)
		s.expect(map[string]bool{"grep text ../web/source": true, "grep private ../web/.env": false})
	})
}
