package bench

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"localagent/commands/internal/eval/suite"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

const (
	commandsFile = ".localagent/commands.toml"
	// commandLimit ends a test that a wrong edit has sent into a loop.
	commandLimit = 3 * time.Minute
	// maxFileSize bounds what is read back to be judged.
	maxFileSize = 16 << 20
)

// stage is one task's project, with a session in it.
type stage struct {
	task    *suite.Task
	session *core.Session
	folder  string
	// root stops a symbolic link made by a model's code from redirecting a write.
	root *os.Root
}

func (b *Bench) stage(ctx context.Context, task *suite.Task) (*stage, error) {
	s := &stage{task: task, folder: b.nextFolder()}
	if err := s.build(ctx, b); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *stage) build(ctx context.Context, b *Bench) (err error) {
	exercise := cmp.Or(s.task.Exercise, &suite.Exercise{Folder: "project"})
	dir := filepath.Join(s.folder, exercise.Folder)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	s.root, err = os.OpenRoot(dir)
	if err != nil {
		return err
	}
	for name, content := range s.task.Files {
		raw, err := s.task.Encode(name, content)
		if err = errors.Join(err, s.write(name, raw)); err != nil {
			return fault.New(fault.Config, "The task %s cannot be set up: %w.", s.task.Name, err).
				WithHint("Check the names under [files], and the disk's free space.")
		}
	}
	if exercise.Modules != "" {
		if err := os.Symlink(exercise.Modules, filepath.Join(dir, "node_modules")); err != nil {
			return fault.New(fault.Config, "node_modules cannot be linked into the exercise: %w.", err).
				WithHint("On Windows that takes Developer Mode. Leave JavaScript out with --kind.")
		}
	}
	// The temporary folder may lie inside some repository, which is not ours to touch.
	here, err := project.At(b.data, dir)
	if err != nil {
		return err
	}
	s.session = &core.Session{
		Data: b.data, Project: here, Registry: b.user.Registry, Origin: core.FromCLI, Confirmer: scriptedUser{s.task}, Mask: b.user.Mask,
	}
	if _, err := s.session.Do(ctx, "project.approve", nil); err != nil {
		return err
	}
	var rules []policy.Rule
	for _, name := range exercise.Protected {
		rules = append(rules, policy.Rule{
			ID: "exercise", Kind: policy.Write, Target: name, Effect: policy.Deny, Reason: "Only the solution may be edited.",
		})
	}
	if len(s.task.Test) == 0 {
		// Whether some program happens to be installed must not change what a model is offered.
		rules = append(rules, policy.Rule{ID: "no-commands", Kind: policy.Command, Effect: policy.Deny, Reason: "This project has no commands."})
	} else {
		err = s.define(b.resolveCommand(ctx, s.task.Test))
	}
	s.session.Narrowing = []policy.Layer{{Name: "this task", Rules: rules}}
	return err
}

func (s *stage) remove() {
	if s.session != nil {
		s.session.Project.Close()
	}
	if s.root != nil {
		_ = s.root.Close()
	}
	store.RemoveTree(s.folder)
}

func (s *stage) write(name string, content []byte) error {
	mode := os.FileMode(0o600)
	if strings.HasPrefix(string(content), "#!") {
		mode = 0o700
	}
	return errors.Join(s.root.MkdirAll(path.Dir(name), 0o700), s.root.WriteFile(name, content, mode))
}

// read returns a file as it is now, or nil when there is none to judge.
func (s *stage) read(name string) []byte {
	if info, err := s.root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	raw, _ := s.root.ReadFile(name)
	return raw
}

func (s *stage) define(argv []string) error {
	definition, err := store.EncodeTOML(map[string]map[string]any{"test": {"run": argv, "timeout": commandLimit.String()}})
	return errors.Join(err, s.root.RemoveAll(commandsFile), s.write(commandsFile, []byte(definition)))
}

// command runs a program as the project's test, and so inside the same fence.
func (s *stage) command(ctx context.Context, argv []string) (output string, err error) {
	if err := s.define(argv); err != nil {
		return "", err
	}
	judge := *s.session
	judge.Narrowing, judge.Run, judge.Observe = nil, nil, nil
	result, err := judge.Do(ctx, "run_command", map[string]any{"name": "test"})
	if worded, ok := result.(core.ModelResult); ok {
		output = worded.ForModel()
	}
	return output, err
}

// scriptedUser plays the project's owner. It confirms everything except the edits that the task says to
// decline. The real policy decides on the model's host, in relay.
type scriptedUser struct{ task *suite.Task }

func (o scriptedUser) Confirm(_ context.Context, request core.Request) (core.Answer, error) {
	for _, asked := range request.Asked {
		if reason, declined := o.task.Declines[asked.Target]; declined && asked.Kind.OnPath() {
			return core.Answer{Choice: core.No, Reason: reason}, nil
		}
	}
	return core.Answer{Choice: core.Once}, nil
}
