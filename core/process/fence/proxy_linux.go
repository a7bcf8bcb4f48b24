package fence

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"localagent/core/project"
)

// handover tells the entrance to listen in the program's network namespace, and to send the listeners
// out. A socket stays in the namespace where it was made, so localagent can then accept the
// program's connections itself, and no helper has to keep running beside the program.
type handover struct {
	// FD is the entrance's end of a socket pair.
	FD        int
	Forwarded []netip.AddrPort
}

// expectListeners gives the proxy each listener that the entrance sends. The function
// that it returns closes them, and then calls next, which may be nil.
func expectListeners(cmd *exec.Cmd, proxy Proxy, next func()) (_ *handover, release func(), err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, next, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "handover")
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	h := &handover{FD: 2 + len(cmd.ExtraFiles), Forwarded: proxy.Forwarded()}
	received := make(chan []net.Listener)
	go func() {
		var listeners []net.Listener
		for listener := receiveListener(pair[0]); listener != nil; listener = receiveListener(pair[0]) {
			if listeners == nil {
				go proxy.Serve(listener)
			} else {
				go proxy.Forward(listener)
			}
			listeners = append(listeners, listener)
		}
		received <- listeners
	}()
	return h, func() {
		_ = unix.Shutdown(pair[0], unix.SHUT_RDWR)
		for _, listener := range <-received {
			_ = listener.Close()
		}
		_, _ = unix.Close(pair[0]), theirs.Close()
		if next != nil {
			next()
		}
	}, nil
}

// receiveListener returns nil when there are no more.
func receiveListener(socket int) net.Listener {
	control := make([]byte, unix.CmsgSpace(4))
	size, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		_, size, _, _, err = unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return nil
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size])
	if len(messages) == 0 {
		return nil
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	if len(fds) == 0 {
		return nil
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	listener, _ := net.FileListener(file)
	return listener
}

// send runs in the entrance. The proxy's own listener goes first.
func (h *handover) send() error {
	defer func() { _, _ = unix.Shutdown(h.FD, unix.SHUT_RDWR), unix.Close(h.FD) }()
	if err := h.sendListener(proxyAddress()); err != nil {
		return err
	}
	for _, address := range h.Forwarded {
		// Ports below 1024 cannot be had, and the program must start all the same.
		_ = h.sendListener(address)
	}
	return nil
}

func (h *handover) sendListener(address netip.AddrPort) error {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return err
	}
	defer listener.Close()
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	if err := raw.Control(func(fd uintptr) { sendErr = unix.Sendmsg(h.FD, []byte{0}, unix.UnixRights(int(fd)), nil, 0) }); err != nil {
		return err
	}
	return sendErr
}

// standInMounts must follow all other mounts, so that they cover whatever those show.
func (l layout) standInMounts() (mounts []mount, err error) {
	for i, s := range l.standIns {
		file := filepath.Join(filepath.Dir(l.Temp), "settings-"+strconv.Itoa(i))
		if err := os.WriteFile(file, []byte(s.content), 0o400); err != nil {
			return nil, err
		}
		mounts = append(mounts, mount{s.path, []string{"--ro-bind", file, s.path}})
	}
	return mounts, nil
}

// scratchCaches are for a program that was installed through the proxy, such as pnpm or uv. It has no cache
// that the fence knows of, and would fail in the read-only home folder. They last for one command.
func (l layout) scratchCaches() (replaced []Replacement) {
	if l.proxy == nil {
		return nil
	}
	home, _ := os.UserHomeDir()
	rules := l.rules()
	folders := map[string]string{"XDG_CACHE_HOME": ".cache", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
	for name, usual := range folders {
		at, scratch := project.Real(variableOr(name, home, usual)), filepath.Join(filepath.Dir(l.Temp), name)
		above := rules.at(at)
		if above.Access == private && above.Path != at && os.Mkdir(scratch, 0o700) == nil {
			replaced = append(replaced, Replacement{At: at, From: scratch, Writable: true})
		}
	}
	return replaced
}
