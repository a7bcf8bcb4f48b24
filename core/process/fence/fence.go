// Package fence confines the programs that localagent starts. It never reports
// a protection that a canary has not seen hold on this machine, and the canary
// touches only files and sockets of its own making.
package fence

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/settings"
	"localagent/core/store"
)

// Needs is what a program's definition asks for beyond the usual.
type Needs struct {
	Network bool
	// Writable holds paths from Resolve.
	Writable []string
	// Projects lie in Writable. What control files they have stay read-only.
	Projects []string
	// Readable holds paths from Resolve.
	Readable []string
	// Shown are readable too, but are not part of the definition: they follow from it.
	Shown []string
	// Secrets holds paths from Resolve. They are readable though they hold credentials.
	Secrets []string
	// Hide, unless nil, is a project whose credential files the program may not read, but for Secrets.
	Hide *project.Project
}

// Fence is the confinement of one program in one project.
type Fence struct {
	Report Report
	// means is nil when nothing confines.
	means  *mechanism
	layout layout
	data   *store.Folder
	// overlays remembers, for the life of the fence, what was found out about overlays.
	overlays *overlayFacts
}

// mechanism is one way in which a system confines.
type mechanism struct {
	name string
	// program is the outside program that it needs, if any.
	program string
	// mounts is set when it works by a private view of the file system.
	mounts bool
	// nests is set when it can close a path inside one that it has opened.
	nests bool
	// insisted is set when the person wants it even if it breaks some ordinary work.
	insisted bool
	// notes qualify a protection, or say why it does not hold.
	notes func(name Name, holds bool) string
	// wrap rewrites a command. What it returns, unless nil, is called afterwards.
	wrap func(*exec.Cmd, layout) (release func(), err error)
}

const turnedOff = `confinement is "off" in the settings`

// Around returns the best fence that holds here, which may be none. Under
// confinement = "required" anything less than the whole fence is an error,
// beside the fence.
func Around(ctx context.Context, data *store.Folder, p *project.Project, needs Needs) (*Fence, error) {
	configured, err := settings.Load(data)
	if err != nil {
		return nil, err
	}
	if configured.Confinement == settings.ConfinementOff {
		return &Fence{Report: unconfined(turnedOff)}, nil
	}
	l, err := survey(data, p, needs)
	if err != nil {
		return nil, err
	}
	candidates, absent := mechanisms(configured.WriteFence)
	// A command could have put there a program that only pretends to confine.
	candidates = slices.DeleteFunc(candidates, func(m *mechanism) bool {
		replaceable := runtime.GOOS == "windows" && m.program != "" && withinAny(m.program, l.Writable)
		if replaceable {
			absent = append(absent, m.program+" lies where commands can write")
		}
		return replaceable
	})
	f := choose(ctx, data, candidates, absent, l)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if configured.Confinement == settings.ConfinementRequired && !f.Report.Whole() {
		return f, fault.New(fault.Denied, `Not run, since confinement is "required". %s`, f.Report.Gaps()).
			WithHint("See why with: localagent doctor. To use what does hold: localagent config set confinement auto")
	}
	return f, nil
}

// choose takes the first mechanism that at least stops writes.
func choose(ctx context.Context, data *store.Folder, candidates []*mechanism, reasons []string, l layout) *Fence {
	for _, m := range candidates {
		outcome, err := proven(ctx, data, m, l.Network)
		if err == nil {
			// What it would find could not be closed, unless it lies outside the project.
			if !m.nests && !l.hidesSecrets {
				l.inventory = nil
			}
			f := &Fence{Report: report(m, outcome.Held, l), means: m, layout: l, data: data, overlays: newOverlayFacts(m)}
			f.Report.Reason, f.Report.Breaks = strings.Join(reasons, "; "), outcome.Breaks
			return f
		}
		reasons = append(reasons, m.name+" failed its canary: "+err.Error())
	}
	return &Fence{Report: unconfined(strings.Join(reasons, "; ")), layout: l}
}

// Remedy says, line by line, how to come by a better fence on this machine.
func (f *Fence) Remedy() []string {
	if f.Report.Reason == turnedOff {
		return []string{"Turn the fence on with: localagent config set confinement auto"}
	}
	return remedy(f.Report.Mechanism)
}

// WriteFenceWouldHold reports whether there is no fence, and the canary passes in the one that write_fence adds.
func (f *Fence) WriteFenceWouldHold(ctx context.Context) bool {
	m := writeFence()
	if m == nil || f.means != nil || f.Report.Reason == turnedOff {
		return false
	}
	_, err := sendCanary(ctx, m, false)
	return err == nil
}

// Supervised reports whether the started process is not the program, but one
// that waits for it and takes it along when it dies.
func (f *Fence) Supervised() bool { return f.Mounts() }

// Enclose rewrites a command, whose Env is set, to start inside the fence. Call
// release once all its processes have ended. A nil Fence changes nothing.
func (f *Fence) Enclose(cmd *exec.Cmd) (release func(), err error) {
	if f != nil && f.layout.view != (View{}) && !f.Mounts() {
		return nil, fault.New(fault.Failed, "Not run, since only bubblewrap can show a fork at the project's path.")
	}
	if f == nil || f.layout.Project == "" {
		return func() {}, nil
	}
	l, closeCaches, err := f.withCaches(cmp.Or(f.layout.ownCaches, f.layout.caches))
	if err != nil {
		l, closeCaches, err = f.withTemporaryCaches()
	}
	if err != nil {
		return nil, fault.New(fault.Failed, "Not run, since there is no room for its caches: %w.", err).WithHint("Check the disk's free space.")
	}
	if f.means != nil {
		l = l.withToolchains(cmd)
	}
	setUnlessChosen(cmd, l.variables...)
	if l.proxy != nil {
		l, cmd.Env = l.withRegistrySettings(), proxyEnvironment(cmd.Env)
	}
	if f.means == nil {
		return closeCaches, nil
	}
	unwrap, err := f.means.enclose(cmd, l.withInventory())
	if err != nil {
		closeCaches()
		return nil, fault.New(fault.Failed, "Not run, since %s could not confine it: %w.", f.means.name, err).
			WithHint("Look into it with: localagent doctor")
	}
	return func() {
		unwrap()
		closeCaches()
	}, nil
}

func (m *mechanism) enclose(cmd *exec.Cmd, l layout) (func(), error) {
	scratch, err := os.MkdirTemp("", "localagent-")
	if err != nil {
		return nil, err
	}
	l.Temp = filepath.Join(project.Real(scratch), "tmp")
	l.Writable = present(l.Writable, l.wanted)
	var unwrap func()
	if err = os.Mkdir(l.Temp, 0o700); err == nil {
		cmd.Env = append(cmd.Env, "TMPDIR="+l.Temp, "TMP="+l.Temp, "TEMP="+l.Temp, "GOTMPDIR="+l.Temp)
		unwrap, err = m.wrap(cmd, l)
	}
	release := func() {
		if unwrap != nil {
			unwrap()
		}
		store.RemoveTree(scratch)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}
