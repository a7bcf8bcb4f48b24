package command

import (
	"cmp"
	"context"

	"localagent/core"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/workspace"
	"localagent/tools/changes"
	"localagent/tools/git"
)

// isContained reports whether a command can affect nothing but the session's sandbox.
func isContained(s *core.Session, d *definition) bool {
	return s.Sandbox.IsFree() && d != nil && !d.reachesOut()
}

// reachesOut reports whether a command asks for more than the fence gives any.
func (d *definition) reachesOut() bool {
	return d.needs.Network || len(d.needs.Writable) > 0 || len(d.secrets) > 0
}

// executeInSandbox runs the command there. Its writes stay, and its result is kept for the review.
func (v *invocation) executeInSandbox(ctx context.Context, pm core.Permit) (core.Result, error) {
	s, box := v.session, v.session.Sandbox
	replaced, err := v.privateGit(ctx)
	if err != nil {
		return nil, err
	}
	var result *outcome
	writes, unchecked := changes.RunInSandbox(ctx, s, changes.SandboxCommand{
		Fence: v.fence, Secrets: v.needs.Secrets, Replaced: replaced, IsCheck: v.check != "",
		Run: func(ctx context.Context, f *fence.Fence) { result, err = v.runWithProxy(ctx, pm, f) },
	})
	if result == nil {
		return nil, cmp.Or(unchecked, err)
	}
	result.Workspace, result.reverted = "sandbox", writes.Reverted
	if result.ExitCode != 0 && box.Kind == workspace.Overlay && workspace.OverlayFailed(result.Output) {
		result.fenced = "Here a folder of the project can be renamed only with mv, and another user's file cannot be changed."
	}
	note := v.noteOf(result)
	if v.check != "" && box.Elsewhere() {
		result.wrongCode = leadBack(s.Project, v, result.Output)
	}
	switch {
	case unchecked != nil:
		note.Doubt, err = "left files that could not be read", unchecked
	case result.wrongCode != "":
		note.Doubt = "may have run the project's own code and not the sandbox's, since " + result.wrongCode
	case result.interrupted:
		note.Doubt = "was stopped"
	default:
		note.Doubt = writes.Doubt
	}
	s.Note(note)
	note.Confinement = nil
	box.Commands = append(box.Commands[max(0, len(box.Commands)-maxReviewedCommands+1):], note)
	if writes.Full {
		err = workspace.ErrFull
	}
	return result, cmp.Or(box.Save(), err)
}

// maxReviewedCommands is how many of a sandbox's commands its review lists.
const maxReviewedCommands = 200

// privateGit gives the sandbox a Git folder of its own, without what is withheld.
func (v *invocation) privateGit(ctx context.Context) (replaced []fence.Replacement, err error) {
	box := v.session.Sandbox
	if box.Elsewhere() {
		return nil, nil
	}
	// It is no step of the model's, so a denial is no refusal for the receipt.
	quiet := v.session.OutsideSandbox()
	quiet.Run, quiet.Tracer, quiet.Confirmer = nil, nil, core.Unattended{}
	replacements, err := git.PrivateCopy(ctx, quiet, box.Stored("git"))
	for _, r := range replacements {
		if r.From != "" {
			r.From = project.Real(r.From)
		}
		replaced = append(replaced, fence.Replacement{At: r.At, From: r.From, Writable: r.From != "" && project.Within(r.From, box.Path("git"))})
	}
	return replaced, err
}

// workingFolder is the project's root as the command sees it.
func (v *invocation) workingFolder() string {
	if box := v.session.Sandbox; box.IsOpen() && box.Elsewhere() {
		return v.session.Project.Dir()
	}
	return v.session.Project.Root
}

func sandboxEnvironment(s *core.Session, dir string) []string {
	if s.Sandbox.Elsewhere() {
		return elsewhereEnvironment(s.Project, dir)
	}
	// Nobody is there to type. And the fork is a mount, above which Git would not look for the repository.
	return []string{"GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "GIT_DISCOVERY_ACROSS_FILESYSTEM=1"}
}
