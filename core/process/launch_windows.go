package process

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

func startDetached(cmd *exec.Cmd) (Launched, error) {
	line := cmd.SysProcAttr.CmdLine
	if line == "" {
		line = launchLine(cmd.Args)
	}
	start := func(flags uint32) (Launched, error) {
		flags |= windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
		return follow(&exec.Cmd{
			Path: cmd.Path, Args: cmd.Args, Dir: cmd.Dir, Env: cmd.Env, Stdin: cmd.Stdin, WaitDelay: cmd.WaitDelay,
			SysProcAttr: &syscall.SysProcAttr{CmdLine: line, CreationFlags: flags},
		})
	}
	// An editor or a terminal may hold localagent in a job, which may forbid leaving it.
	launched, err := start(windows.CREATE_BREAKAWAY_FROM_JOB)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		launched, err = start(0)
	}
	// For an administrator, Task Manager starts only by way of User Account Control.
	if errors.Is(err, windows.ERROR_ELEVATION_REQUIRED) {
		wide := windows.StringToUTF16Ptr
		args := launchLine(cmd.Args[1:])
		return Launched{}, windows.ShellExecute(0, wide("open"), wide(cmd.Path), wide(args), wide(cmd.Dir), windows.SW_SHOWNORMAL)
	}
	return launched, err
}

// launchLine also quotes a path with a comma or an equals sign, at which Explorer would split it.
func launchLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = windows.EscapeArg(arg)
		if words[i] == arg && filepath.IsAbs(arg) && strings.ContainsAny(arg, ",=") {
			words[i] = `"` + arg + arg[len(strings.TrimRight(arg, `\`)):] + `"`
		}
	}
	return strings.Join(words, " ")
}
