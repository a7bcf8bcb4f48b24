package changes

import (
	"context"
	"fmt"
	"path/filepath"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/workspace"
	"localagent/policy"
)

// Command is a program whose writes to the project become a change.
type Command struct {
	Name   string
	Action policy.Action
	Fence  *fence.Fence
	// Repeatable is set when the program can affect nothing but the project.
	Repeatable bool
	// Run runs the program in a fence, and returns its output if it failed.
	Run func(*fence.Fence) (failure string)
}

// Recorder runs one command in the best workspace that it can have.
type Recorder struct {
	session *core.Session
	plan    *workspace.Plan
}

// NewRecorder chooses the workspace, and reads no file.
func NewRecorder(ctx context.Context, s *core.Session, f *fence.Fence) (*Recorder, error) {
	plan, err := workspace.Choose(ctx, s.Data, s.Project, f)
	return &Recorder{s, plan}, err
}

// Risk is a sentence for the prompt if the command could destroy something for
// good. Until a person has agreed to that once, no grant may answer for them.
func (r *Recorder) Risk() (warning string, mustAsk bool) {
	if len(r.plan.Unkept) == 0 {
		return "", false
	}
	return fmt.Sprintf("The project is too large to copy whole. If the command overwrites or deletes %s, that cannot be undone.",
		some(r.plan.Unkept)), !r.plan.Accepted()
}

// Record runs the command and stores what it changed, however it ended. After an
// error, the command has not run.
func (r *Recorder) Record(ctx context.Context, pm core.Permit, command Command) (effects.Writes, error) {
	s := r.session
	if err := r.plan.Accept(); err != nil {
		return effects.Writes{}, err
	}
	job := workspace.Job{Name: command.Name, Origin: string(s.Origin), Action: command.Action, Credentials: s.Project.KnownCredentials()}
	for _, path := range command.Fence.Mountpoints() {
		if relative, err := filepath.Rel(s.Project.Root, path); err == nil && r.plan.Kind != workspace.InPlace {
			job.Mountpoints = append(job.Mountpoints, filepath.ToSlash(relative))
		}
	}
	w, err := workspace.Open(ctx, pm, r.plan, job)
	if err != nil {
		return effects.Writes{}, err
	}
	failure := command.Run(showFork(command.Fence, w))
	if w.Kind == workspace.Overlay && ctx.Err() == nil && workspace.OverlayFailed(failure) && r.switchToCopy(ctx, command) {
		w.Close()
		return r.Record(ctx, pm, command)
	}
	// A command that was cut short is the one most worth undoing.
	h := newHarvest(s, pm, w)
	if err := h.take(context.WithoutCancel(ctx)); err != nil {
		w.Leave()
		h.writes.Unchecked = fault.From(err).Message
		s.Notice("What the %s command changed was not checked. %v The next command tries again.", command.Name, err)
		return h.writes, nil
	}
	w.Close()
	r.offer(ctx, h.guarded)
	return h.writes, nil
}

func showFork(f *fence.Fence, w *workspace.Workspace) *fence.Fence {
	switch w.Kind {
	case workspace.Overlay:
		return f.WithView(fence.View{Upper: w.Dir(), Work: w.Work()})
	case workspace.Copy:
		return f.WithView(fence.View{Copy: w.Dir()})
	}
	return f
}

// switchToCopy gives up overlays for the project, and reports whether the command can simply run again.
func (r *Recorder) switchToCopy(ctx context.Context, command Command) bool {
	s := r.session
	if workspace.AvoidOverlay(s.Data, s.Project) != nil {
		return false
	}
	const cause = "The %s command did what an overlay of the project does not allow: renaming a folder, or changing another group's file. "
	next, err := NewRecorder(ctx, s, command.Fence)
	if err != nil || !command.Repeatable || !next.plan.Accepted() {
		s.Notice(cause+"Run it again: it will then use no overlay.", command.Name)
		return false
	}
	s.Notice(cause+"It is run again without one.", command.Name)
	r.plan = next.plan
	return true
}

// offer asks the person who ran a command about what was held back from it. In a
// run, or with nobody to ask, that stays pending.
func (r *Recorder) offer(ctx context.Context, id string) {
	s := r.session
	if _, unattended := s.Confirmer.(core.Unattended); id == "" || unattended || !s.Origin.Person() || ctx.Err() != nil {
		return
	}
	if result, err := s.Do(ctx, "change.apply", applyArgs{ID: id}); err == nil {
		s.Notice("%s", result.Text())
	} else if !fault.Is(err, fault.Declined, fault.NeedsConfirmation) {
		s.Notice("%v", err)
	}
}
