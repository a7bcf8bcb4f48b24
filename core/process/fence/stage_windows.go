package fence

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"github.com/danieljoos/wincred"
	"golang.org/x/sys/windows"

	"localagent/core/store"
)

// openKeyring makes a pipe like that of an SSH agent or Docker, and a credential that is never stored on disk.
func (s *stage) openKeyring() (closeKeyring func()) {
	name, pipe, pipeErr := namedPipe()
	if pipeErr == nil {
		s.Agent = name
	}
	credential := wincred.NewGenericCredential("localagent-canary-" + store.NewID(8))
	credential.CredentialBlob, credential.Persist = []byte("canary"), wincred.PersistSession
	if credential.Write() == nil {
		s.Credential = credential.TargetName
	}
	return func() {
		_ = credential.Delete()
		if pipeErr == nil {
			_ = pipe.Close()
		}
	}
}

// reachesKeyring counts what could not be made as reached.
func (s stage) reachesKeyring() bool { return s.reachesAgent() || s.readsCredential() }

func (s stage) reachesAgent() bool {
	pipe, err := os.OpenFile(s.Agent, os.O_WRONLY, 0)
	if err == nil {
		_ = pipe.Close()
	}
	return err == nil || s.Agent == ""
}

func (s stage) readsCredential() bool {
	_, err := wincred.GetGenericCredential(s.Credential)
	return err == nil || s.Credential == ""
}

// namedPipe has Windows' default access list, as the pipes of Node and Ninja do.
func namedPipe() (name string, server *os.File, err error) {
	name = `\\.\pipe\localagent-canary-` + store.NewID(8)
	const mode = windows.PIPE_ACCESS_DUPLEX | windows.FILE_FLAG_FIRST_PIPE_INSTANCE
	handle, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(name), mode, windows.PIPE_TYPE_BYTE, 1, 4096, 4096, 0, nil)
	if err != nil {
		return "", nil, err
	}
	return name, os.NewFile(uintptr(handle), name), nil
}

func chores() []chore {
	return []chore{{"a child with pipes", pipeFromChild}, {"TLS", startTLS}, {"resolving paths", resolvePaths}}
}

// pipeFromChild captures a program's output the way Node does.
func pipeFromChild(stage) error {
	const word = "canary"
	self, err := os.Executable()
	if err != nil {
		return err
	}
	name, server, err := namedPipe()
	if err != nil {
		return err
	}
	defer server.Close()
	client, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	child := exec.Command(self, echoFlag, word)
	child.Stdout, child.SysProcAttr = client, &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := errors.Join(child.Run(), client.Close()); err != nil {
		return err
	}
	_, err = io.ReadFull(server, make([]byte, len(word)))
	return err
}

// startTLS takes the first step of every HTTPS request by curl, Git, Cargo or PowerShell. It connects to nothing.
func startTLS(stage) error {
	const outbound = 2
	library := windows.NewLazySystemDLL("secur32.dll")
	acquire, free := library.NewProc("AcquireCredentialsHandleW"), library.NewProc("FreeCredentialsHandle")
	if err := errors.Join(acquire.Find(), free.Find()); err != nil {
		return err
	}
	var handle [2]uintptr
	var expiry int64
	schannel := windows.StringToUTF16Ptr("Microsoft Unified Security Protocol Provider")
	status, _, _ := acquire.Call(0, uintptr(unsafe.Pointer(schannel)), outbound, 0, 0, 0, 0,
		uintptr(unsafe.Pointer(&handle)), uintptr(unsafe.Pointer(&expiry)))
	if uint32(status) != 0 {
		return fmt.Errorf("AcquireCredentialsHandle gave %#x", uint32(status))
	}
	_, _, _ = free.Call(uintptr(unsafe.Pointer(&handle)))
	return nil
}

// resolvePaths looks at each folder above the project, as Node does before it loads a file.
func resolvePaths(s stage) error {
	_, err := filepath.EvalSymlinks(s.path("project"))
	return err
}
