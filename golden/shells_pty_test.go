//go:build !windows

package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// startShell runs a shell on a terminal, in the project.
func (p shellProject) startShell(name string, args ...string) *screen {
	d := &desk{t: p.t, work: p.work, env: shellEnvironment()}
	cmd, like := exec.Command(needShell(p.t, name), args...), d.command(nil)
	cmd.Dir, cmd.Env = like.Dir, like.Env
	return d.attach(cmd)
}

func TestTabCompletesInRealShells(t *testing.T) {
	t.Parallel()
	for name, shell := range map[string]struct {
		file, startup string
		args          []string
	}{
		"bash": {".bashrc", `eval "$(localagent completion bash)"; PS1='ready> '`, []string{"-i"}},
		"zsh":  {".zshrc", `autoload compinit; compinit -u -D; source <(localagent completion zsh); bindkey -e; PS1='ready> '`, []string{"-d", "-i"}},
		"fish": {".config/fish/config.fish", "localagent completion fish | source; set fish_autosuggestion_enabled 0; function fish_prompt; echo 'ready> '; end", []string{"-i"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newShellProject(t).approved()
			p.write("home/"+shell.file, []byte(shell.startup))
			// Without this folder, fish starts to read every manual page.
			p.write("home/.local/share/fish/generated_completions/.keep", nil)
			s := p.startShell(name, shell.args...)
			s.waitFor("ready>")
			for _, try := range [][2]string{
				{"workf", "workflow"},
				{"workflow run sh", "workflow run ship"},
				{"command run format:c", "command run format:check"},
				{`run "a b" --profile=rev`, `run "a b" --profile=reviewer`},
				{"-C su", `-C sub\ folder/`},
				{"file read a.", "file read a.txt"},
			} {
				s.press("\x15localagent ", try[0], "\t")
				s.waitFor("ready> localagent " + try[1])
			}
			s.press("\x15localagent workflow run \t\t")
			s.waitFor("review-diff")
			if _, err := os.Stat(filepath.Join(p.work, "project", "ran")); err == nil {
				t.Error("the shell ran text from the project")
			}
		})
	}
}

func TestQuestionsAreColouredAndAnsweredInsidePowerShell(t *testing.T) {
	t.Parallel()
	p := newShellProject(t).approved()
	d := &desk{t: t, work: p.work}
	d.model(`call edit_file {"path":"a.txt","old":"two","new":"three"}` + "\nsay Done.")
	s := p.startShell("pwsh", "-NoProfile", "-Command", `
		$id = (localagent change propose a.txt --old one --new two --json | ConvertFrom-Json).result.id
		localagent change apply $id
		"native: $LASTEXITCODE"
		localagent completion powershell --module > ../LocalAgent.psm1
		Import-Module ../LocalAgent.psm1
		$run = Invoke-LocalAgent 'go on'
		"module: $($run.answer)"
		$run | Undo-LocalAgentChange
		exit 7`)
	s.expect("\x1b[32m+two")
	s.expect("> Yes")
	s.press(keyEnter)
	s.expect("native: 0")
	s.expect("\x1b[32m+three")
	s.expect("> Go on in a sandbox")
	s.press("y", keyEnter)
	s.expect("module: Done.")
	s.expect("Undo every change of run")
	s.expect("default is")
	d.wantFile("a.txt", "three\n")
	s.press("y", keyEnter)
	s.exits(7)
	d.wantFile("a.txt", "two\n")
}
