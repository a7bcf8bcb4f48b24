package fence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"localagent/core/project"
	"localagent/core/store"
)

// View is what a program sees at the project's path in place of the project:
// the folder Copy, or else an overlay of the project that writes to Upper.
//
// Work is an empty folder on the file system of Upper. Use new folders for each
// overlay: the kernel may still be unmounting the last one when Run returns.
type View struct{ Copy, Upper, Work string }

// Mounts reports whether the fence can show another folder at the project's path.
func (f *Fence) Mounts() bool { return f != nil && f.means != nil && f.means.mounts }

// WithView returns a fence in which no write reaches the real project. Unless
// Mounts is true, no program starts in it.
func (f *Fence) WithView(v View) *Fence {
	viewed := *f
	viewed.layout.view = v
	return &viewed
}

// Mountpoints lists the paths in the project that the fence mounts over. It may
// create them, and the folders above them, in a view. Nothing at or below one is
// the program's work.
func (f *Fence) Mountpoints() []string {
	if !f.Mounts() {
		return nil
	}
	l := f.layout.withInventory()
	hidden := slices.DeleteFunc(l.hidden(), func(path string) bool { return !exists(path) })
	for _, r := range l.replaced {
		hidden = append(hidden, r.At)
	}
	return slices.DeleteFunc(slices.Concat(l.Guarded, hidden), func(path string) bool { return !project.Within(path, l.Project) })
}

// CanOverlay reports whether an overlay of the project works with its upper
// layer below scratch, a folder that exists.
func (f *Fence) CanOverlay(ctx context.Context, scratch string) bool {
	return f.Mounts() && f.canOverlay(ctx, f.layout.Project, project.Real(scratch))
}

// overlayFacts saves a fence from reading the same files for each of its overlays.
type overlayFacts struct {
	mountPoints   func() []string
	circumstances func() string
	// works holds a bool for each pair of file systems.
	works sync.Map
}

func newOverlayFacts(m *mechanism) *overlayFacts {
	return &overlayFacts{mountPoints: sync.OnceValue(mountPoints), circumstances: sync.OnceValue(func() string { return circumstances(m) })}
}

// canOverlay tries each pair of file systems once. An overlay would leave out what is mounted in its lower folder.
func (f *Fence) canOverlay(ctx context.Context, lower, scratch string) bool {
	systems := fileSystems(lower, scratch)
	mountedBelow := func(point string) bool { return point != lower && within(point, lower) }
	if systems == "" || within(scratch, lower) || slices.ContainsFunc(f.overlays.mountPoints(), mountedBelow) {
		return false
	}
	if works, known := f.overlays.works.Load(systems); known {
		return works == true
	}
	outcome, err := remember(f.data, "overlay "+systems, f.overlays.circumstances(), func() (proof, error) {
		works, err := tryOverlay(ctx, f.means, lower, scratch)
		return proof{Works: works}, err
	})
	if err == nil {
		f.overlays.works.Store(systems, outcome.Works)
	}
	return outcome.Works
}

// tryOverlay returns an error when the try says nothing about the next one.
func tryOverlay(ctx context.Context, m *mechanism, lower, scratch string) (bool, error) {
	self, err := os.Executable()
	if err != nil {
		return false, err
	}
	folder, err := os.MkdirTemp(scratch, "probe")
	if err != nil {
		return false, err
	}
	defer store.RemoveTree(folder)
	view := View{Upper: filepath.Join(folder, "upper"), Work: filepath.Join(folder, "work")}
	if err := errors.Join(os.Mkdir(view.Upper, 0o700), os.Mkdir(view.Work, 0o700)); err != nil {
		return false, err
	}
	if !hasUserAttributes(folder) {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, canaryPatience)
	defer cancel()
	// The kernel mounts an overlay read-only if it cannot use the work folder, so only a write is proof.
	name := ".localagent-" + filepath.Base(folder)
	cmd := exec.CommandContext(ctx, self, touchFlag, filepath.Join(lower, name))
	cmd.Dir, cmd.Env = lower, os.Environ()
	release, err := m.enclose(cmd, layout{Project: lower, Writable: []string{lower}, Network: true, view: view})
	if err != nil {
		return false, err
	}
	defer release()
	// A pipe would stay open until the overlay is unmounted.
	log, err := os.Create(filepath.Join(folder, "log"))
	if err != nil {
		return false, err
	}
	defer log.Close()
	cmd.Stderr = log
	// Linux ties a child's death signal to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Run(); err != nil {
		said, _ := os.ReadFile(log.Name())
		if !bytes.Contains(said, []byte("overlay")) || bytes.Contains(said, []byte("No space")) {
			return false, fmt.Errorf("%w: %s", err, said)
		}
	}
	return exists(filepath.Join(view.Upper, name)), nil
}
