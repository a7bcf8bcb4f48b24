package fence

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

func landlockAlone() *mechanism {
	return &mechanism{
		name: "Landlock", notes: landlockNotes,
		wrap: func(cmd *exec.Cmd, l layout) (func(), error) {
			inside := entrance{Open: append([]string{l.Temp}, l.Writable...)}
			// A disk's device would give root every file on it.
			l.Private = append(slices.Clone(l.Private), "/dev")
			inside.Rules = l.rules()
			// Unlike the program's path, this cannot have been given to another file.
			cmd.Path, cmd.Args = "/proc/self/exe", append([]string{"localagent"}, inside.args(cmd)...)
			return nil, nil
		},
	}
}

func landlockNotes(name Name, holds bool) string {
	switch {
	case name == Writes:
		return "modes and times of files outside can still be changed"
	case name == Control, name == ProjectCredentials:
		return "Landlock cannot close a folder inside an open one"
	case holds && (name == Data || name == Credentials || name == Home):
		return "names of files can still be listed"
	case name == Keyring && !holds:
		return "this kernel's Landlock cannot close sockets, and the session bus can start programs outside the fence"
	case name == Network:
		return "Landlock knows ports but not addresses, so it cannot leave only loopback open"
	}
	return ""
}

// entrance is what a child of localagent does to itself before it becomes the program.
type entrance struct {
	// Open may be written to.
	Open []string
	// Rules say what may be read.
	Rules rules
	// SocketsOnly is for inside bubblewrap, whose mounts do not stop a
	// connection to a socket that is in view.
	SocketsOnly bool
	// Handover is nil unless the program has a proxy.
	Handover *handover
}

func (e entrance) args(cmd *exec.Cmd) []string {
	encoded, _ := json.Marshal(e)
	return append([]string{enterFlag, string(encoded), cmd.Path}, cmd.Args[1:]...)
}

// enter returns only when it fails.
func enter(encoded string, argv []string) error {
	var e entrance
	if err := json.Unmarshal([]byte(encoded), &e); err != nil {
		return err
	}
	if e.Handover != nil {
		if err := e.Handover.send(); err != nil {
			return fmt.Errorf("Cannot open the way to the proxy: %w.", err)
		}
	}
	// Capabilities and the death signal belong to the thread that goes on.
	runtime.LockOSThread()
	if err := e.restrict(); err != nil {
		return err
	}
	err := syscall.Exec(argv[0], argv, os.Environ())
	return fmt.Errorf("Cannot start %s: %w. A script needs its interpreter: name that first, or on a #! line with an LF ending.", argv[0], err)
}

func (e entrance) restrict() error {
	const (
		onFiles = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
		all     = ll.AccessFSResolveUnix<<1 - 1
		reading = ll.AccessFSExecute | ll.AccessFSReadFile
	)
	version, err := ll.LandlockGetABIVersion()
	config := landlock.Config{HandledAccessFS: all, Scoped: ll.ScopeAbstractUnixSocket | ll.ScopeSignal}
	open := append([]string{"/dev/shm"}, e.Open...)
	var rules []landlock.Rule
	switch {
	case e.SocketsOnly && (err != nil || version < 6):
		return nil
	case e.SocketsOnly && version < 9:
		return landlock.Config{Scoped: ll.ScopeAbstractUnixSocket}.RestrictScoped()
	case e.SocketsOnly:
		config.HandledAccessFS = ll.AccessFSResolveUnix | ll.AccessFSRefer
		rules = append(rules, landlock.PathAccess(ll.AccessFSRefer, "/"))
	case err != nil:
		return fmt.Errorf("this kernel has no Landlock: %w", err)
	case version < 3:
		return fmt.Errorf("this kernel's Landlock, version %d, cannot stop a file from being emptied", version)
	default:
		if err := dropPrivileges(); err != nil {
			return err
		}
		rules = append(rules, landlock.PathAccess(ll.AccessFSReadDir, "/"), landlock.PathAccess(reading, e.Rules.readable()...).IgnoreIfMissing())
		open = append(open, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
	}
	for _, path := range open {
		access := config.HandledAccessFS &^ (ll.AccessFSMakeBlock | ll.AccessFSMakeChar)
		info, err := os.Stat(path)
		if err != nil {
			continue
		} else if !info.IsDir() {
			access &= onFiles
		}
		rules = append(rules, landlock.PathAccess(access, path))
	}
	return config.BestEffort().Restrict(rules...)
}

// readable lists paths that cover what may be read, and nothing else.
func (rs rules) readable() (paths []string) {
	for _, r := range append(rules{{"/", readOnly}}, rs...) {
		if r.Access.hides() || r.Access == readWrite {
			continue
		}
		var closed []string
		for _, other := range rs {
			if other.Access.hides() && r.holds(other) {
				closed = append(closed, other.Path)
			}
		}
		if closed == nil {
			paths = append(paths, r.Path)
		} else {
			paths = append(paths, allBut(r.Path, closed)...)
		}
	}
	return paths
}

// allBut covers a folder without the closed paths in it, since Landlock can only
// allow: it lists everything beside the way to each.
func allBut(folder string, closed []string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case entry.Type()&os.ModeSymlink != 0, slices.Contains(closed, path):
		case entry.IsDir() && slices.ContainsFunc(closed, func(c string) bool { return within(c, path) }):
			paths = append(paths, allBut(path, closed)...)
		default:
			if _, err := os.Lstat(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// dropPrivileges leaves root only its rights over files, which Landlock bounds.
// Landlock's no_new_privs keeps the next program from getting the rest back.
func dropPrivileges() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & (1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER)
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
}
