//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

func startDetached(cmd *exec.Cmd) (Launched, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return follow(cmd)
}
