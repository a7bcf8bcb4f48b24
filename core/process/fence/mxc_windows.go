package fence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"

	"localagent/core/project"
)

const mxcName = "MXC"

// findMXC returns the program of Microsoft's MXC, or "". It is not looked for
// on PATH, which may hold a folder that a confined program can write to.
func findMXC() string {
	const program = "wxc-exec.exe"
	processor := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	self, _ := os.Executable()
	places := []string{filepath.Join(os.Getenv("MXC_BIN_DIR"), processor, program), filepath.Join(filepath.Dir(self), program)}
	npmFolders := slices.Concat(
		[]string{os.Getenv("npm_config_prefix"), os.Getenv("NVM_SYMLINK")},
		under(os.Getenv("APPDATA"), "npm"), under(os.Getenv("ProgramFiles"), "nodejs"))
	for _, folder := range npmFolders {
		places = append(places, filepath.Join(folder, "node_modules", "@microsoft", "mxc-sdk", "bin", processor, program))
	}
	for _, path := range places {
		if filepath.IsAbs(path) && exists(path) {
			return project.Real(path)
		}
	}
	return ""
}

// mxcProbes holds an mxcProbe for each program that has answered in this process.
var mxcProbes sync.Map

func probeMXC(program string) (probe mxcProbe, err error) {
	if known, ok := mxcProbes.Load(program); ok {
		return known.(mxcProbe), nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), canaryPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--probe")
	cmd.Dir, cmd.SysProcAttr = filepath.Dir(program), &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &probe)
	}
	if err != nil {
		return probe, fmt.Errorf("%s --probe failed: %w", program, err)
	}
	mxcProbes.Store(program, probe)
	return probe, nil
}

func mxc() (*mechanism, error) {
	program := findMXC()
	if program == "" {
		return nil, errors.New("MXC, Microsoft's process sandbox, is not installed")
	}
	return &mechanism{
		name: mxcName, program: program, nests: true,
		notes: func(name Name, holds bool) string {
			if holds && name == Network {
				return "the canary tries a server on this machine, and no other machine"
			}
			return ""
		},
		wrap: func(cmd *exec.Cmd, l layout) (func(), error) {
			probe, err := probeMXC(program)
			if err != nil {
				return nil, err
			}
			if probe.Tier != "base-container" {
				return nil, errors.New("this Windows has no process security environment")
			}
			return withMXC(program, probe, cmd, l)
		},
	}, nil
}

func withMXC(program string, probe mxcProbe, cmd *exec.Cmd, l layout) (release func(), err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// Entries such as =C:=C:\work are cmd.exe's own, and have no name.
	nameless := func(entry string) bool { return strings.HasPrefix(entry, "=") }
	process := mxcProcess{CommandLine: commandLine(cmd), Dir: cmd.Dir, Env: slices.DeleteFunc(cmd.Environ(), nameless)}
	l.Readable = slices.Concat(l.Readable, installedPrograms(), []string{cmd.Path})
	// The request is too long for a command line. It may hold a command's secrets, so not even a crash leaves it behind.
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL | windows.O_FILE_FLAG_DELETE_ON_CLOSE
	file, err := os.OpenFile(filepath.Join(filepath.Dir(l.Temp), "mxc.json"), flags, 0o600)
	if err != nil {
		return nil, err
	}
	// The project's variables and libraries must not reach MXC itself, which is outside the fence.
	cmd.Path, cmd.Args, cmd.Dir, cmd.Env = program, []string{program, "--config", file.Name()}, filepath.Dir(program), os.Environ()
	cmd.SysProcAttr.CmdLine, cmd.SysProcAttr.CreationFlags = "", windows.CREATE_NO_WINDOW
	return func() { _ = file.Close() }, json.NewEncoder(file).Encode(newMXCRequest(process, l, probe))
}

// commandLine starts with the program's full path, since MXC would search for a bare name.
func commandLine(cmd *exec.Cmd) string {
	if _, arguments, isBatch := strings.Cut(cmd.SysProcAttr.CmdLine, " "); isBatch {
		return windows.ComposeCommandLine([]string{cmd.Path}) + " " + arguments
	}
	return windows.ComposeCommandLine(append([]string{cmd.Path}, cmd.Args[1:]...))
}
