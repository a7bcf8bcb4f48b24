package fence

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"localagent/core/fault"
)

const holdFlag = "--fence-hold"

// Mount shows this process an overlay of the project, and returns the folder in
// which to find it. Someone who is not root can mount one only in a namespace of
// its own, so a helper waits in that namespace until unmount, and its files are
// reached through /proc. point is an empty folder.
func (f *Fence) Mount(view View, point string) (dir string, unmount func(), err error) {
	dir, unmount, err = f.mount(view, point)
	if err != nil {
		return "", nil, fault.New(fault.Failed, "The sandbox's overlay could not be mounted: %w.", err).
			WithHint("Look into it with: localagent doctor")
	}
	return dir, unmount, nil
}

func (f *Fence) mount(view View, point string) (dir string, unmount func(), err error) {
	if !f.Mounts() {
		return "", nil, fmt.Errorf("bubblewrap is not in use (%s)", f.Report.Brief())
	}
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	cmd := exec.Command(f.means.program, "--new-session", "--dev-bind", "/", "/",
		"--overlay-src", f.layout.Project, "--overlay", view.Upper, view.Work, point, "--", self, holdFlag)
	// The helper ends when its input does, so also when this process is killed.
	input, err := cmd.StdinPipe()
	if err != nil {
		return "", nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	cmd.Stderr, cmd.Dir = cmd.Stdout, "/"
	detach(cmd)
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	// Unmounting syncs the whole disk, which nobody should wait for.
	unmount = func() {
		_ = input.Close()
		go func() { _ = cmd.Wait() }()
	}
	said, _ := bufio.NewReader(output).ReadString('\n')
	id := strings.TrimSpace(said)
	if _, err := strconv.Atoi(id); err != nil {
		unmount()
		return "", nil, fmt.Errorf("bubblewrap said %q", id)
	}
	return filepath.Join("/proc", id, "root", point), unmount, nil
}

// hold is the helper's whole life.
func hold() {
	fmt.Println(os.Getpid())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// ReusesLayers reports whether one upper layer can be mounted again while its last mount is still going away.
func (f *Fence) ReusesLayers() bool { return reusesLayers() }
