package golden

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"localagent/core/testbed"
)

// A fate is what becomes of a write that a traced process is about to make.
type fate int

const (
	proceed fate = iota
	// kill sends SIGKILL before the write happens.
	kill
	// fail makes the write fail as on a full disk.
	fail
)

const launcherVariable = "LOCALAGENT_TEST_LAUNCH"

// init makes the test binary a launcher, which becomes the program in its
// arguments under a seccomp filter. Stopping only at the filter's calls is many
// times quicker than stopping at all of them.
func init() {
	if os.Getenv(launcherVariable) == "" {
		return
	}
	calls := []uint32{
		unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_FSYNC, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT,
		unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_FCHMOD, unix.SYS_FCHOWN, unix.SYS_FSETXATTR, unix.SYS_FTRUNCATE,
		unix.SYS_SYMLINKAT, unix.SYS_COPY_FILE_RANGE,
	}
	const load, ifEqual, ifAnyBit = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET
	const numberOffset, thirdArgumentOffset = 0, 32
	filter := []unix.SockFilter{{Code: load, K: numberOffset}}
	for i, call := range calls {
		filter = append(filter, unix.SockFilter{Code: ifEqual, K: call, Jt: uint8(len(calls) - i + 2)})
	}
	filter = append(filter,
		unix.SockFilter{Code: ifEqual, K: unix.SYS_OPENAT, Jf: 3},
		unix.SockFilter{Code: load, K: thirdArgumentOffset},
		unix.SockFilter{Code: ifAnyBit, K: unix.O_CREAT | unix.O_TRUNC, Jf: 1},
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_TRACE},
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	)
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		panic(err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
		panic(errno)
	}
	panic(unix.Exec(os.Args[0], os.Args, os.Environ()))
}

// lockChildlessThread ties the caller to a thread that has no child process. The tracer waits
// for any child of its thread, so it would otherwise take the exit status of another test's.
func lockChildlessThread() (unlock func()) {
	found := make(chan struct{})
	defer close(found)
	for {
		runtime.LockOSThread()
		err := unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL|unix.WNOTHREAD, nil)
		if errors.Is(err, unix.ECHILD) {
			return runtime.UnlockOSThread
		}
		runtime.UnlockOSThread()
		// Each round keeps one more thread busy, as a rule this one, until the caller is given a fit one.
		taken := make(chan struct{})
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			close(taken)
			<-found
		}()
		<-taken
	}
}

// trace runs the real binary, and holds it before each system call that would
// alter a file or wait for the disk, until decide has answered. It returns the
// exit status, which is -1 after a kill.
func trace(t *testing.T, command *exec.Cmd, decide func(point int, waits bool) fate) int {
	// Only the thread that started a process may trace it.
	defer lockChildlessThread()()
	command.Path, command.Env = "/proc/self/exe", append(command.Env, launcherVariable+"=1")
	command.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := command.Start(); err != nil {
		testbed.Missing(t, "processes cannot be traced here: "+err.Error())
	}
	pid := command.Process.Pid
	defer func() { _ = command.Process.Release() }()
	points, exit, started, killed := 0, 0, false, false
	// The programs that it starts inherit the filter, so they are traced too, and never held.
	own := func(thread int) bool {
		return unix.Access(fmt.Sprintf("/proc/%d/task/%d", pid, thread), unix.F_OK) == nil
	}
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return exit
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			t.Fatal(err)
		case !status.Stopped() && thread == pid:
			exit = status.ExitStatus()
			continue
		case !status.Stopped() || killed && own(thread):
			continue
		case !started:
			started = true
			options := unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_EXITKILL |
				unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
			if err := unix.PtraceSetOptions(pid, options); err != nil {
				t.Fatal(err)
			}
		}
		var call unix.PtraceRegs
		if status.TrapCause() == unix.PTRACE_EVENT_SECCOMP && own(thread) && unix.PtraceGetRegs(thread, &call) == nil && touchesFile(thread, &call) {
			points++
			switch decide(points, call.Orig_rax == unix.SYS_FSYNC) {
			case kill:
				killed = true
				_ = unix.Kill(pid, unix.SIGKILL)
				continue
			case fail:
				// A call whose number is -1 is skipped, and returns what it is given.
				call.Orig_rax, call.Rax = ^uint64(0), ^uint64(unix.ENOSPC)+1
				_ = unix.PtraceSetRegs(thread, &call)
			}
		}
		signal := status.StopSignal()
		if signal == unix.SIGTRAP || signal == unix.SIGSTOP {
			signal = 0
		}
		// A thread may have ended with its process meanwhile.
		_ = unix.PtraceCont(thread, int(signal))
	}
}

// touchesFile leaves out printing, and the runtime's writes to wake itself.
func touchesFile(thread int, call *unix.PtraceRegs) bool {
	if call.Orig_rax != unix.SYS_WRITE {
		return true
	}
	name, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.Rdi))
	return call.Rdi > 2 && strings.HasPrefix(name, "/")
}

func TestTheTracerLeavesOtherProcessesAlone(t *testing.T) {
	for range 5 {
		other := exec.Command(binary, "--version")
		if err := other.Start(); err != nil {
			t.Fatal(err)
		}
		trace(t, exec.Command(binary, "--version"), func(int, bool) fate { return proceed })
		if err := other.Wait(); err != nil {
			t.Fatal(err)
		}
	}
}
