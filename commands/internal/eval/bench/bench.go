// Package bench gives a task to a model, through the real loop and pipeline,
// and judges what comes of it. It writes only inside the temporary folder that
// it creates, and starts programs only as project commands.
package bench

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"localagent/commands/internal/eval/suite"
	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/tools/command"
)

// Bench is a temporary data folder, beside which each attempt gets a project.
type Bench struct {
	// user is the person's own session. It decides on model hosts, and its stop ends everything.
	user   *core.Session
	top    string
	data   *store.Folder
	stages int
	// project is the person's own, once a task is made from it.
	project *project.Project
	// engine opens no model and makes no grant, since each attempt brings its agent and asks for none.
	engine engine.Engine
	// programs maps a name in a task to the name that works here, or to "".
	programs map[string]string
	// solvable holds whether a task's right script has passed on this machine.
	solvable map[*suite.Task]bool
}

// Open makes a bench that confines commands as the user's settings say.
func Open(user *core.Session) (*Bench, error) {
	configured, err := settings.Load(user.Data)
	if err != nil {
		return nil, err
	}
	top, err := os.MkdirTemp("", "localagent-eval-")
	if err != nil {
		return nil, fault.New(fault.Failed, "Cannot make a temporary folder: %w.", err).
			WithHint("Point TMPDIR or TEMP at a folder that you can write to.")
	}
	b := &Bench{user: user, top: top, programs: map[string]string{}, solvable: map[*suite.Task]bool{}}
	b.engine.Commands = command.Actions
	kept, err := store.EncodeTOML(struct {
		Confinement string `toml:"confinement,omitempty"`
		WriteFence  bool   `toml:"write_fence"`
	}{configured.Confinement, configured.WriteFence})
	if err == nil {
		b.data, err = store.At(filepath.Join(top, "data"))
	}
	if err == nil {
		err = b.data.WriteUnsynced(settings.File, []byte(kept))
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close deletes all that the bench made.
func (b *Bench) Close() {
	if b.project != nil {
		b.project.Close()
	}
	store.RemoveTree(b.top)
}

func (b *Bench) nextFolder() string {
	b.stages++
	return filepath.Join(b.top, strconv.Itoa(b.stages))
}

// Confinement says what would hold a command that a model has had a hand in.
func (b *Bench) Confinement(ctx context.Context) (fence.Report, error) {
	s, err := b.stage(ctx, &suite.Task{})
	if err != nil {
		return fence.Report{}, err
	}
	defer s.remove()
	f, err := fence.Around(ctx, b.data, s.session.Project, fence.Needs{})
	if err != nil {
		return fence.Report{}, err
	}
	return f.Report, nil
}

// missingProgram says why a task cannot be tried on this machine, or "".
func (b *Bench) missingProgram(ctx context.Context, task *suite.Task) string {
	if task.Exercise != nil && task.Exercise.Unfit != "" {
		return task.Exercise.Unfit
	}
	for _, argv := range [][]string{task.Test, task.Check} {
		if len(argv) > 0 && b.program(ctx, argv[0]) == "" {
			return argv[0] + " was not found on PATH"
		}
	}
	return ""
}

func (b *Bench) program(ctx context.Context, name string) string {
	if found, known := b.programs[name]; known {
		return found
	}
	candidates := []string{name}
	switch {
	case filepath.Base(name) != name:
		return name // one of the task's own files
	case name == "python" && runtime.GOOS == "windows":
		candidates = []string{"python3", "python", "py"}
	case name == "python":
		candidates = []string{"python3", "python"}
	}
	b.programs[name] = ""
	if at := slices.IndexFunc(candidates, func(candidate string) bool {
		_, err := process.Find(candidate, "")
		return err == nil && (name != "python" || b.isPython3(ctx, candidate))
	}); at >= 0 {
		b.programs[name] = candidates[at]
	}
	return b.programs[name]
}

// isPython3 tells an interpreter from the stubs that Windows and macOS put on PATH.
func (b *Bench) isPython3(ctx context.Context, name string) bool {
	s, err := b.stage(ctx, &suite.Task{})
	if err != nil {
		return false
	}
	defer s.remove()
	_, err = s.command(ctx, []string{name, "-c", "import sys, unittest; sys.exit(sys.version_info[0] != 3)"})
	return err == nil
}

// resolveCommand is a task's command with its program as this machine names it.
func (b *Bench) resolveCommand(ctx context.Context, argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	return slices.Concat([]string{b.program(ctx, argv[0])}, argv[1:])
}
