package process

import (
	"bytes"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func processes() []member {
	const zombie = 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var live []member
	for i := range all {
		if p := &all[i]; p.Proc.P_stat != zombie && p.Proc.P_pid > 1 {
			session, _ := unix.Getsid(int(p.Proc.P_pid))
			live = append(live, member{
				pid: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid), session: session, born: uint64(p.Proc.P_starttime.Nano()),
			})
		}
	}
	return live
}

func startTime(pid int) uint64 {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return uint64(p.Proc.P_starttime.Nano())
}

func hasEnvironment(pid int, entry string) bool {
	argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argumentsAndEnvironment, []byte(entry))
}
