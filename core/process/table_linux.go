package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
)

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func processes() []member {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(-1)
	var live []member
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if m, alive := describe(pid); alive {
				live = append(live, m)
			}
		}
	}
	return live
}

func describe(pid int) (m member, alive bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields follow the program's name, which may itself hold brackets.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 20 {
		return m, false
	}
	m.pid = pid
	m.parent, _ = strconv.Atoi(fields[1])
	m.session, _ = strconv.Atoi(fields[3])
	m.born, _ = strconv.ParseUint(fields[19], 10, 64)
	const exitingFlag = 0x4 // PF_EXITING
	flags, _ := strconv.ParseUint(fields[6], 10, 64)
	// The first thread may end before the others.
	alone := fields[17] == "1" || fields[17] == "0"
	m.exiting = alone && flags&exitingFlag != 0
	return m, fields[0] != "Z" || !alone
}

func startTime(pid int) uint64 {
	m, _ := describe(pid)
	return m.born
}

func hasEnvironment(pid int, entry string) bool {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.Contains(environ, []byte(entry))
}
