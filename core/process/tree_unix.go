//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"localagent/core/store"
)

// grace lets programs remove their lock files before they are killed.
const grace = 200 * time.Millisecond

// tree is a program and all that descends from it.
type tree struct {
	leader int
	// born is when the leader started, on the clock of member.born.
	born uint64
	// mark is an environment entry. It gives away a daemon that has left both
	// the session and its parent.
	mark string
	// known remembers members, whose link to the tree dies with their parent.
	known map[int]uint64
	// supervised is set when the leader's death kills the rest at once.
	supervised bool
}

// member is a live process.
type member struct {
	pid, parent, session int
	born                 uint64
	// exiting is set when the process will never run again, and only the kernel is cleaning up.
	exiting bool
}

// startTree gives the program a session of its own, where it has no terminal to
// prompt on or to type into.
func startTree(cmd *exec.Cmd, supervised bool) (*tree, error) {
	t := &tree{mark: "LOCALAGENT_TREE_" + store.NewID(6) + "=1", known: map[int]uint64{}, supervised: supervised}
	cmd.Env = append(cmd.Env, t.mark)
	cmd.SysProcAttr = ownSession()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t.leader = cmd.Process.Pid
	t.born = startTime(t.leader)
	return t, nil
}

// end reports whether it left no member alive.
func (t *tree) end(exited <-chan struct{}) bool {
	select {
	case <-exited:
	default:
		t.signal(syscall.SIGTERM)
		select {
		case <-exited:
		case <-time.After(grace):
		}
	}
	// A member may fork between the listing and the signal.
	patience := 2 * grace
	if t.supervised {
		// All of them can be killed, and what they wrote is read next.
		patience = 10 * time.Second
	}
	for deadline := time.Now().Add(patience); t.signal(syscall.SIGKILL); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// signal reports whether it found anyone.
func (t *tree) signal(signal syscall.Signal) bool {
	members := t.members()
	for _, pid := range members {
		if pid != t.leader || !t.supervised || signal == syscall.SIGKILL {
			_ = syscall.Kill(pid, signal)
		}
	}
	if len(members) == 0 || signal == syscall.SIGKILL {
		_ = syscall.Kill(-t.leader, signal)
	}
	return len(members) > 0
}

func (t *tree) members() []int {
	var found []member
	children := map[int][]member{}
	for _, m := range processes() {
		if m.born < t.born || m.pid == os.Getpid() {
			continue
		}
		born, known := t.known[m.pid]
		if m.session == t.leader || known && born == m.born || hasEnvironment(m.pid, t.mark) {
			found = append(found, m)
		} else {
			children[m.parent] = append(children[m.parent], m)
		}
	}
	var pids []int
	for i := 0; i < len(found); i++ {
		m := found[i]
		t.known[m.pid] = m.born
		found = append(found, children[m.pid]...)
		if !m.exiting {
			pids = append(pids, m.pid)
		}
	}
	return pids
}

func adapt(*exec.Cmd) error { return nil }

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return killedCode
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// terminate gives an editor the time to put the terminal back in order.
func terminate(process *os.Process) {
	_ = process.Signal(syscall.SIGTERM)
	time.Sleep(2 * grace)
	_ = process.Kill()
}
