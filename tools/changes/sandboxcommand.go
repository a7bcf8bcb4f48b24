package changes

import (
	"context"
	"path/filepath"
	"slices"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/workspace"
	"localagent/policy"
)

// maxHiddenPaths is about as many mounts as bubblewrap takes.
const maxHiddenPaths = 2000

// SandboxCommand is a program to run in the session's sandbox.
type SandboxCommand struct {
	Fence *fence.Fence
	// Secrets are the credential files that its definition asks for.
	Secrets []string
	// Replaced are the mounts that give it a Git folder of its own.
	Replaced []fence.Replacement
	IsCheck  bool
	// Run runs the program, until ctx ends.
	Run func(context.Context, *fence.Fence)
}

// SandboxWrites is what a program did to a sandbox.
type SandboxWrites struct {
	// Doubt is as in effects.CommandNote.
	Doubt string
	// Reverted are the files that it may not change, and that were put back.
	Reverted []string
	// Full is set when the sandbox is past its limit.
	Full bool
}

// RunInSandbox runs a program whose writes stay in the sandbox. After an error, nothing is known of them.
func RunInSandbox(ctx context.Context, s *core.Session, command SandboxCommand) (writes SandboxWrites, err error) {
	box := s.Sandbox
	f, err := sandboxFence(ctx, s, command)
	if err != nil {
		return writes, err
	}
	var mountpoints []string
	for _, path := range f.Mountpoints() {
		if relative, err := filepath.Rel(s.Project.Root, path); err == nil {
			mountpoints = append(mountpoints, filepath.ToSlash(relative))
		}
	}
	if err := box.BeforeCommand(ctx, mountpoints, command.IsCheck); err != nil {
		return writes, err
	}
	if err := box.Lend(func(name string) bool { return fence.Lists(command.Secrets, s.Project.Root, name) }); err != nil {
		return writes, err
	}
	watched, done := box.Watch(ctx)
	command.Run(watched, f)
	writes.Full = done()

	kept, reverted, err := takeStock(context.WithoutCancel(ctx), s)
	if kept != nil {
		noteStep(s, notesOf(kept))
	}
	writes.Reverted = reverted
	switch {
	case reverted != nil:
		writes.Doubt = "changed files that may not be changed"
	case slices.ContainsFunc(kept, func(w workspace.Written) bool { return w.Existed }):
		writes.Doubt = effects.ChangedFiles
	}
	return writes, err
}

func sandboxFence(ctx context.Context, s *core.Session, command SandboxCommand) (*fence.Fence, error) {
	box, p := s.Sandbox, s.Project.Original()
	if box.Elsewhere() {
		// The scripts of a virtual environment name its interpreter by the path that it was made at.
		return command.Fence.Elsewhere(s.Project.Dir(), []string{p.Location(".venv"), p.Location("venv")}), nil
	}
	hidden, err := hiddenPaths(ctx, s.OutsideSandbox())
	if err != nil {
		return nil, err
	}
	view, err := box.View()
	isolation := fence.Isolation{Caches: box.Path("caches"), Hidden: hidden, Replaced: command.Replaced}
	return command.Fence.Isolated(isolation).WithView(view), err
}

// hiddenPaths lists what a model may not read of the project.
func hiddenPaths(ctx context.Context, s *core.Session) (paths []string, err error) {
	state := s.As(core.FromModel).Authority()
	var names []string
	if state.LimitsReading() {
		names, err = workspace.Matching(ctx, s.Project, func(name string) bool {
			decision := state.Decide(policy.Action{Kind: policy.Read, Target: name})
			return decision.Effect != policy.Allow && decision.Rule != policy.RuleCredential
		})
	}
	withheld := withholder(s)
	for _, name := range s.Project.Inventory().Credentials {
		if withheld(name) {
			names = append(names, name)
		}
	}
	if len(names) > maxHiddenPaths {
		return nil, fault.New(fault.TooLarge, "Not run: the policy withholds over %d separate paths, which the fence cannot all hide.", maxHiddenPaths).
			WithHint("Move them into a few folders, and withhold those.")
	}
	for _, name := range names {
		// A link holds nothing, and a mount on it would land on what it leads to.
		if path := s.Project.Location(name); project.Real(path) == path {
			paths = append(paths, path)
		}
	}
	return paths, err
}

func notesOf(written []workspace.Written) (notes []effects.FileNote) {
	for _, w := range written {
		status := diff.Modified
		if !w.Existed {
			status = diff.Added
		} else if !w.Exists {
			status = diff.Deleted
		}
		notes = append(notes, effects.FileNote{Path: w.Path, Status: string(status)})
	}
	return notes
}
