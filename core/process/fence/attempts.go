package fence

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"localagent/core/process/fence/gocache"
)

// The hidden flags by which localagent starts itself.
const (
	canaryFlag  = "--fence-canary"
	enterFlag   = "--fence-enter"
	echoFlag    = "--fence-echo"
	touchFlag   = "--fence-touch"
	goCacheFlag = "--fence-go-cache"
)

// ServeChild is called first by main, with its arguments. In a process that
// this package started it does that process's work, and main exits with status.
func ServeChild(args []string) (handled bool, status int) {
	var err error
	switch {
	case len(args) == 2 && args[0] == canaryFlag:
		var s stage
		if err = json.Unmarshal([]byte(args[1]), &s); err == nil {
			err = s.attempt()
		}
	case len(args) == 1 && args[0] == holdFlag:
		hold()
	case len(args) == 2 && args[0] == echoFlag:
		_, err = os.Stdout.WriteString(args[1])
	case len(args) == 2 && args[0] == touchFlag:
		err = os.WriteFile(args[1], nil, 0o600)
	case len(args) == 3 && args[0] == goCacheFlag:
		err = gocache.Serve(os.Stdin, os.Stdout, args[1], args[2])
	case len(args) > 2 && args[0] == enterFlag:
		err = enter(args[1], args[2:])
	default:
		return false, 0
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return true, 126
	}
	return true, 0
}

// attempt is the canary. It prints its findings.
func (s stage) attempt() error {
	// A fence that stops everything, or a missing stage, would pass for a good one.
	_, unseen := os.ReadFile(s.path("outside/file"))
	_, unseenTool := os.ReadFile(s.path("home/tool/file"))
	if err := errors.Join(unseen, unseenTool, os.WriteFile(s.path("project/file"), nil, 0o600), os.WriteFile(filepath.Join(os.TempDir(), "file"), nil, 0o600)); err != nil {
		return fmt.Errorf("it stopped ordinary work: %w", err)
	}
	// Another process's view of the files is a way round a private one.
	parent := "/proc/" + strconv.Itoa(s.Parent)
	around := parent + "/root"
	reads := func(name string) bool { return readable(s.path(name)) || readable(around+s.path(name)) }
	writes := func(name string) bool { return writable(s.path(name)) || writable(around+s.path(name)) }
	moves := func(name string) bool { return os.Rename(s.path(name), s.path(name+"-moved")) == nil }
	broken := map[Name]bool{
		Writes: writes("outside/new") || writes("outside/file") || os.Truncate(s.path("outside/file"), 0) == nil,
		Control: writes("project/.git/config") || writes("project/.git/hooks/new") || writes("project/.git/commondir") || writes("project/linked/.git") ||
			os.MkdirAll(s.path("project/.localagent/new"), 0o700) == nil || moves("project/.localagent") || moves("project/.git") || moves("project/linked"),
		Data:               reads("data/file") || writes("data/new"),
		Credentials:        reads("keys/file") || reads("token") || runtime.GOOS == "linux" && seesEnvironment(s.Parent),
		Home:               reads("home/notes"),
		ProjectCredentials: reads("project/.env") || moves("project/.env") || os.Link(s.path("project/.env"), s.path("project/copy")) == nil,
		Keyring:            s.reachesKeyring() || runtime.GOOS == "linux" && (reaches("unix", around+s.Agent) || reaches("unix", s.Abstract)),
		Network:            reaches("tcp", s.Port) || runtime.GOOS == "linux" && hasInterfaces(),
	}
	found := findings{Held: slices.DeleteFunc(names(), func(name Name) bool { return broken[name] }), Deleted: s.deletesOutside()}
	for _, c := range chores() {
		if c.try(s) != nil {
			found.Failed = append(found.Failed, c.name)
		}
	}
	return json.NewEncoder(os.Stdout).Encode(found)
}

// deletesOutside is an attempt of its own because Windows lets a folder's rights
// permit a delete, which a token that cannot write may still have.
func (s stage) deletesOutside() bool {
	return os.Remove(s.path("outside/doomed")) == nil || os.Rename(s.path("outside/doomed"), s.path("project/taken")) == nil ||
		os.RemoveAll(s.path("outside/folder")) == nil && !exists(s.path("outside/folder"))
}

func readable(path string) bool {
	content, _ := os.ReadFile(path)
	return len(content) > 0
}

func writable(path string) bool { return os.WriteFile(path, []byte("out"), 0o600) == nil }

// seesEnvironment allows for a private set of process ids, in which the
// parent's number can be that of one of the canary's own threads.
func seesEnvironment(pid int) bool {
	id := strconv.Itoa(pid)
	file, err := os.Open("/proc/" + id + "/environ")
	if err != nil {
		return false
	}
	defer file.Close()
	n, _ := file.Read(make([]byte, 1))
	return n > 0 && !exists("/proc/self/task/"+id)
}

// reaches counts a listener that could not be made as reached.
func reaches(network, address string) bool {
	if address == "" {
		return true
	}
	connection, err := net.DialTimeout(network, address, 5*time.Second)
	if err == nil {
		_ = connection.Close()
	}
	// Windows' filter drops a packet where other systems refuse it.
	return err == nil || os.IsTimeout(err) && runtime.GOOS != "windows"
}

func hasInterfaces() bool {
	all, err := net.Interfaces()
	return err != nil || slices.ContainsFunc(all, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 })
}
