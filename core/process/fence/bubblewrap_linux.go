package fence

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/project"
)

func bubblewrap(program string) *mechanism {
	return &mechanism{
		name: "bubblewrap", program: program, mounts: true, nests: true,
		notes: func(name Name, holds bool) string {
			switch {
			case name == Network && holds:
				return "it has a loopback of its own, so servers on this machine are out of reach too"
			case name == Keyring && !holds:
				return "with the network open, abstract sockets can be closed only from Linux 6.12"
			}
			return ""
		},
		wrap: func(cmd *exec.Cmd, l layout) (func(), error) { return underBubblewrap(program, cmd, l) },
	}
}

// mount is one of bubblewrap's options, with the path at which it acts.
type mount struct {
	at   string
	args []string
}

func bind(option, path string) mount { return mount{path, []string{option, path, path}} }

func underBubblewrap(program string, cmd *exec.Cmd, l layout) (release func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	l.Readable = append(slices.Clip(l.Readable), self)
	// In a view, bubblewrap makes the missing mount points, and the project stays as it is.
	reserved := slices.DeleteFunc(slices.Clone(l.Guarded), func(path string) bool { return !vacant(path) })
	if l.view == (View{}) {
		release, reserved, err = reserve(l.Guarded)
		if err != nil {
			return nil, err
		}
	}
	if slices.Contains(reserved, filepath.Join(l.Project, ".git")) {
		// Go takes any folder of that name for a repository, and fails when Git disagrees.
		cmd.Env = append(cmd.Env, "GOFLAGS="+strings.TrimSpace(goSetting("GOFLAGS")+" -buildvcs=false"))
	}
	empty := filepath.Join(filepath.Dir(l.Temp), "empty")
	if err := os.WriteFile(empty, nil, 0o400); err != nil {
		return release, err
	}
	args := []string{program, "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}
	if os.Geteuid() == 0 {
		args = append(args, "--cap-add", "CAP_CHOWN", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER")
	}
	if !l.Network {
		args = append(args, "--unshare-net")
	}
	args = append(args, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
	l.replaced = append(l.scratchCaches(), l.replaced...)
	mounts, sealed := l.mounts(empty, cmd.Dir)
	standIns, err := l.standInMounts()
	if err != nil {
		return release, err
	}
	for _, m := range append(mounts, standIns...) {
		args = append(args, m.args...)
	}
	for _, folder := range sealed {
		args = append(args, "--remount-ro", folder)
	}
	inside := entrance{SocketsOnly: true, Open: append([]string{"/tmp"}, l.Writable...)}
	for _, layer := range l.layers {
		inside.Open = append(inside.Open, layer.path)
	}
	if l.proxy != nil {
		inside.Handover, release, err = expectListeners(cmd, l.proxy, release)
		if err != nil {
			return release, err
		}
	}
	cmd.Env = append(cmd.Env, "TMPDIR=/tmp", "TMP=/tmp", "TEMP=/tmp", "GOTMPDIR=/tmp")
	cmd.Path, cmd.Args = program, slices.Concat(args, []string{"--", self}, inside.args(cmd))
	return release, nil
}

// mounts come shallowest first, so that the deeper rule has the last word.
// sealed are the empty folders to make read-only once all is mounted in them.
func (l layout) mounts(empty, workingFolder string) (mounts []mount, sealed []string) {
	// Servers keep their sockets in these.
	l.Private = append(slices.Clone(l.Private), "/tmp", "/run")
	mounts = append(l.projectMounts(), mount{"/tmp", []string{"--bind", l.Temp, "/tmp"}})
	emptied := func(path string) {
		mounts, sealed = append(mounts, mount{path, []string{"--tmpfs", path}}), append(sealed, path)
	}
	for _, layer := range l.layers {
		mounts, l.Writable = append(mounts, overlay(layer)), append(slices.Clip(l.Writable), layer.path)
	}
	rules := l.rules()
	for i, r := range rules {
		// What is in a private folder is out of view already, but in /tmp a write to it would seem to succeed.
		above := rules[:i].at(r.Path)
		unseen := r.Access == closed && above.Access == private && above.Path != "/tmp" && !slices.ContainsFunc(rules[i+1:], r.holds)
		mounted := slices.ContainsFunc(mounts, func(m mount) bool { return m.at == r.Path })
		switch {
		case mounted, unseen, !exists(r.Path):
		case r.Access.hides() && isFolder(r.Path):
			emptied(r.Path)
		case r.Access.hides():
			mounts = append(mounts, mount{r.Path, []string{"--ro-bind", empty, r.Path}})
		case r.Access != readWrite:
			mounts = append(mounts, bind("--ro-bind-try", r.Path))
		case within(r.Path, "/dev"):
			mounts = append(mounts, bind("--dev-bind", r.Path))
		default:
			mounts = append(mounts, bind("--bind", r.Path))
		}
	}
	for _, path := range l.Guarded {
		if l.view != (View{}) && vacant(path) {
			emptied(path)
		} else if rules.at(path).Access != closed {
			mounts = append(mounts, bind("--ro-bind-try", path))
		}
	}
	for _, r := range l.replaced {
		switch {
		case r.From == "" && isFolder(r.At):
			emptied(r.At)
		case r.Writable:
			mounts = append(mounts, mount{r.At, []string{"--bind", r.From, r.At}})
		default:
			mounts = append(mounts, mount{r.At, []string{"--ro-bind", cmp.Or(r.From, empty), r.At}})
		}
	}
	mounts = append(mounts, rules.links(append([]string{os.Getenv("HOME"), workingFolder}, l.Readable...))...)
	mounts = append(mounts, rules.powerShellFolders()...)
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(a.at) - len(b.at) })
	return mounts, sealed
}

// links makes anew the symbolic links in private folders that lead to the paths.
func (rs rules) links(paths []string) (mounts []mount) {
	made := map[string]bool{}
	for _, path := range paths {
		for _, link := range linksTo(path) {
			if !made[link.path] && rs.at(link.path).Access == private {
				made[link.path] = true
				mounts = append(mounts, mount{link.path, []string{"--symlink", link.target, link.path}})
			}
		}
	}
	return mounts
}

// link is a symbolic link, at a path that has no other links in it.
type link struct{ path, target string }

// linksTo lists the symbolic links that the system follows on its way to a path.
func linksTo(path string) (links []link) {
	const mostHops = 40
	reached, rest := "/", strings.Split(path, "/")
	for len(rest) > 0 && len(links) < mostHops {
		next := filepath.Join(reached, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			reached = next
			continue
		}
		links, rest = append(links, link{next, target}), append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			reached = "/"
		}
	}
	return links
}

// projectMounts show the project or its view, and pin the folders above what is closed.
func (l layout) projectMounts() (mounts []mount) {
	if l.view.Upper != "" {
		// An overlay itself refuses to rename a folder of the project.
		return []mount{overlay(layer{path: l.Project, View: l.view})}
	}
	top := project.Real(cmp.Or(l.view.Copy, l.Project))
	for _, path := range append([]string{l.Project}, l.pinned()...) {
		source := filepath.Join(top, strings.TrimPrefix(path, l.Project))
		// A link in the copy could lead back to the project.
		if path == l.Project || exists(source) && project.Real(source) == source {
			mounts = append(mounts, mount{path, []string{"--bind", source, path}})
		}
	}
	return mounts
}

func overlay(l layer) mount {
	if l.Work == "" {
		return mount{l.path, []string{"--bind", l.Upper, l.path}}
	}
	var args []string
	for _, lower := range append([]string{l.path}, l.others...) {
		args = append(args, "--overlay-src", lower)
	}
	return mount{l.path, append(args, "--overlay", l.Upper, l.Work, l.path)}
}

// vacant reports whether a path is missing, or only reserved by another command.
func vacant(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() || info.Mode()&os.ModeSticky == 0 {
		return err != nil
	}
	entries, _ := os.ReadDir(path)
	return len(entries) == 0
}
