package fence

import (
	"cmp"
	"errors"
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
	if err := errors.Join(os.WriteFile(empty, nil, 0o400), os.MkdirAll(l.Data, 0o700)); err != nil {
		return release, err
	}
	args := []string{program, "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}
	if os.Geteuid() == 0 {
		args = append(args, "--cap-add", "CAP_CHOWN", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER")
	}
	if !l.Network {
		args = append(args, "--unshare-net")
	}
	args = append(args, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", l.Temp, "/tmp")
	mounts, sealed := l.mounts(empty, inView(cmd, self, l))
	for _, m := range mounts {
		args = append(args, m.args...)
	}
	for _, folder := range sealed {
		args = append(args, "--remount-ro", folder)
	}
	l.Temp = "/tmp"
	cmd.Env = append(cmd.Env, "TMPDIR=/tmp", "TMP=/tmp", "TEMP=/tmp", "GOTMPDIR=/tmp")
	cmd.Path, cmd.Args = program, slices.Concat(args, []string{"--", self}, entrance{layout: l, SocketsOnly: true}.args(cmd))
	return release, nil
}

// replaced reports whether a path lies in a folder that the program gets a
// private one of. Those are where servers keep their sockets.
func replaced(path string) bool {
	return path != "/tmp" && path != "/run" && (project.Within(path, "/tmp") || project.Within(path, "/run"))
}

// inView lists what the program needs from the replaced folders.
func inView(cmd *exec.Cmd, self string, l layout) []string {
	paths := append([]string{self, "/etc/resolv.conf", "/run/current-system", "/run/opengl-driver", cmd.Dir}, l.shown...)
	for _, arg := range cmd.Args {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			paths = append(paths, arg)
		}
	}
	for _, entry := range cmd.Env {
		switch name, value, _ := strings.Cut(entry, "="); {
		case name == "PATH":
			for _, folder := range filepath.SplitList(value) {
				// A toolchain keeps its libraries beside its bin.
				if paths = append(paths, folder); filepath.Base(folder) == "bin" && project.Within(folder, "/tmp") {
					paths = append(paths, filepath.Dir(folder))
				}
			}
		case strings.HasSuffix(name, "HOME"), strings.HasSuffix(name, "ROOT"), strings.HasSuffix(name, "PATH"), strings.HasSuffix(name, "CACHE"):
			paths = append(paths, filepath.SplitList(value)...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !exists(path) })
}

// mounts come shallowest first, so that the deeper rule has the last word.
func (l layout) mounts(empty string, needed []string) (mounts []mount, sealed []string) {
	if exists("/run") {
		mounts, sealed = []mount{{"/run", []string{"--tmpfs", "/run"}}}, []string{"/run"}
	}
	slices.SortFunc(needed, func(a, b string) int { return len(a) - len(b) })
	covered := slices.Concat(l.Writable, l.hidden())
	for _, path := range realPaths(needed) {
		if replaced(path) && !withinAny(path, covered) {
			mounts, covered = append(mounts, bind("--ro-bind", path)), append(covered, path)
		}
	}
	for _, path := range needed {
		path = filepath.Clean(path)
		if resolved := project.Real(path); resolved != path && replaced(path) && !withinAny(path, covered) {
			mounts, covered = append(mounts, mount{path, []string{"--symlink", resolved, path}}), append(covered, path)
		}
	}
	mounts = append(mounts, l.projectMounts()...)
	for _, path := range l.Writable[1:] {
		if project.Within(path, "/dev") {
			mounts = append(mounts, bind("--dev-bind", path))
		} else {
			mounts = append(mounts, bind("--bind", path))
		}
	}
	for _, path := range l.Guarded {
		if l.view != (View{}) && vacant(path) {
			mounts, sealed = append(mounts, mount{path, []string{"--tmpfs", path}}), append(sealed, path)
		} else {
			mounts = append(mounts, bind("--ro-bind-try", path))
		}
	}
	for _, path := range l.hidden() {
		info, err := os.Stat(path)
		switch {
		case err != nil, slices.ContainsFunc(l.hidden(), func(other string) bool { return other != path && project.Within(path, other) }):
		case info.IsDir():
			mounts, sealed = append(mounts, mount{path, []string{"--tmpfs", path}}), append(sealed, path)
		default:
			mounts = append(mounts, mount{path, []string{"--ro-bind", empty, path}})
		}
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(a.at) - len(b.at) })
	return mounts, sealed
}

// projectMounts show the project or its view, and pin the folders above what is closed.
func (l layout) projectMounts() (mounts []mount) {
	if l.view.Upper != "" {
		// An overlay itself refuses to rename a folder of the project.
		return []mount{overlay(l.Project, l.view)}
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

func overlay(path string, v View) mount {
	return mount{path, []string{"--overlay-src", path, "--overlay", v.Upper, v.Work, path}}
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
