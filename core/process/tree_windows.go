package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tree is a Job Object. Windows ends its members when the last handle closes,
// and so also when localagent is killed.
type tree struct{ job windows.Handle }

// startTree starts the program suspended, so that it is in the job before it
// can start another.
func startTree(cmd *exec.Cmd, _ bool) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		// With a hidden console of its own, a program can neither prompt on ours
		// nor answer Ctrl+C with "Terminate batch job?".
		cmd.SysProcAttr.CreationFlags = windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW
		err = cmd.Start()
	}
	if err == nil {
		err = addToJob(job, cmd.Process.Pid)
		if err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	return &tree{job}, nil
}

func addToJob(job windows.Handle, pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // nothing could be done about it
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	// os/exec has closed the thread's handle, so the process is resumed whole.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// end waits for the members to be gone, since until then their files are locked.
func (t *tree) end(<-chan struct{}) bool {
	_ = windows.TerminateJobObject(t.job, killedCode)
	for deadline := time.Now().Add(500 * time.Millisecond); t.active() && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
	ended := !t.active()
	_ = windows.CloseHandle(t.job)
	return ended
}

func (t *tree) active() bool {
	var accounting struct {
		times                                 [4]int64
		pageFaults, total, active, terminated uint32
	}
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err == nil && accounting.active > 0
}

// adapt hands a batch file to the system's own cmd.exe.
func adapt(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	// Windows ignores dots and spaces at the end of a name.
	if extension := strings.ToLower(filepath.Ext(strings.TrimRight(cmd.Path, ". "))); extension != ".cmd" && extension != ".bat" {
		return nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr.CmdLine, err = batchLine(cmd.Args)
	return err
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

func terminate(process *os.Process) { _ = process.Kill() }
