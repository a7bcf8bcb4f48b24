package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"localagent/commands/internal/eval/faults"
	"localagent/commands/internal/eval/suite"
	"localagent/core"
	"localagent/core/agent/repair"
	"localagent/core/agent/retrieval"
	"localagent/core/fault"
	"localagent/core/notable"
	"localagent/core/stop"
	"localagent/tools/git"
)

// triesForEach is how many faults may be tried for each task that is wanted, since tests miss many.
const triesForEach = 8

// Seed is a fault that the project's tests catch.
type Seed struct {
	Kind string `json:"kind"`
	// Subject is the first line of a past fix's message.
	Subject string      `json:"subject,omitempty"`
	Fault   suite.Fault `json:"fault"`
	// Hash is that of the file without the fault.
	Hash string `json:"hash"`
}

func hashOf(source *retrieval.Source) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(source.Text())))
}

// StillFit reports whether the files of some seeds are as they were.
func (b *Bench) StillFit(ctx context.Context, seeds []Seed) bool {
	s := seeder{reader: b.user}
	return !slices.ContainsFunc(seeds, func(seed Seed) bool {
		source, err := s.source(ctx, seed.Fault.Path)
		return err != nil || hashOf(source) != seed.Hash
	})
}

// seeder finds faults that a project's tests catch.
type seeder struct {
	*Bench
	// reader is outside any sandbox.
	reader *core.Session
	limit  time.Duration
	tasks  []Seed
	found  func(number int, seed Seed)
}

// Seed makes up to count tasks from the person's project: a third from past fixes, as far as there are
// any, and the others from mutations. The same files and history give the same tasks.
func (b *Bench) Seed(ctx context.Context, count int, found func(number int, seed Seed)) ([]Seed, error) {
	if stop.Read(b.user.Data).Engaged {
		return nil, stop.Err()
	}
	ctx, release := stop.Watch(ctx, b.user.Data)
	defer release()
	seeds, err := (&seeder{Bench: b, found: found}).find(ctx, count)
	return seeds, cmp.Or(stop.Ended(ctx), err)
}

func (s *seeder) find(ctx context.Context, count int) (_ []Seed, err error) {
	s.reader, err = s.projectSession(ctx)
	if err != nil {
		return nil, err
	}
	s.reader.Confirmer = core.Unattended{}
	code, err := core.Do[retrieval.Found](ctx, s.reader, retrieval.CodeOperation, struct{}{})
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(code.Files, notable.DecidesTests)
	if len(files) == 0 {
		return nil, fault.New(fault.Usage, "%s has no code to make tasks from.", s.user.Project.Root).
			WithHint("Run this in a project with source files and tests.")
	}
	if err := s.checkPasses(ctx); err != nil {
		return nil, err
	}
	if err := s.addFixes(ctx, files, count/3); err != nil {
		return nil, err
	}
	if err := s.addMutations(ctx, files, count); err != nil {
		return nil, err
	}
	if len(s.tasks) == 0 {
		return nil, fault.New(fault.Failed, "The tests caught none of the faults that were tried.").
			WithHint("Check that the test command runs this folder's code: localagent command list")
	}
	return s.tasks, nil
}

func (s *seeder) checkPasses(ctx context.Context) error {
	stage, err := s.stageProject(ctx, nil)
	if err != nil {
		return err
	}
	defer stage.remove()
	report, err := stage.test(ctx, 0)
	switch {
	case err != nil:
		return err
	case !report.Passed:
		return fault.New(fault.CommandFailed, "The project's tests fail already, so they cannot judge a fix.\n%s", report.Gist).
			WithHint("Mend them, or define a test command that passes in .localagent/commands.toml.")
	case report.Misleading:
		return fault.New(fault.Failed, "The tests name the project by its full path, so they may not run a sandbox's copy of it.").
			WithHint("Use relative paths in the test command and in the project's build files.")
	}
	s.limit = repair.LimitAfter(report)
	return nil
}

func (s *seeder) addFixes(ctx context.Context, files []string, count int) error {
	fixes, err := git.Fixes(ctx, s.reader, files)
	if err != nil && ctx.Err() == nil {
		s.user.Notice("No task is made from the history. %v", err)
	}
	for i, tries := 0, 0; i < len(fixes) && len(s.tasks) < count && tries < count*triesForEach; i++ {
		source, err := s.source(ctx, fixes[i].Path)
		if err != nil {
			return err
		}
		if bug, fits := faults.Revert(source, fixes[i].Before, fixes[i].After); fits {
			tries++
			if err := s.try(ctx, source, suite.PastFix, fixes[i].Subject, bug); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *seeder) addMutations(ctx context.Context, files []string, count int) error {
	random, tried := rand.New(rand.NewPCG(1, 1)), map[suite.Fault]bool{}
	// Many files have no function, and drawing one of those runs nothing.
	const drawsForEach = 10 * triesForEach
	for draws := 0; len(s.tasks) < count && len(tried) < count*triesForEach && draws < count*drawsForEach; draws++ {
		source, err := s.source(ctx, files[random.IntN(len(files))])
		if err != nil {
			return err
		}
		if bug, found := faults.Mutate(source, random); found && !tried[bug] {
			tried[bug] = true
			if err := s.try(ctx, source, suite.Mutation, "", bug); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *seeder) source(ctx context.Context, path string) (*retrieval.Source, error) {
	return core.Do[*retrieval.Source](ctx, s.reader, retrieval.SourceOperation, retrieval.SourceQuery{Path: path})
}

// try keeps a fault that makes the tests fail, other than by never ending.
func (s *seeder) try(ctx context.Context, source *retrieval.Source, kind, subject string, bug suite.Fault) error {
	stage, err := s.stageProject(ctx, &bug)
	if fault.Is(err, fault.Denied, fault.Declined, fault.Invalid, fault.NoMatch) {
		return nil // a file that no model may edit makes no task
	} else if err != nil {
		return err
	}
	defer stage.remove()
	report, err := stage.test(ctx, s.limit)
	// A mutation that the compiler refuses is too easy to find.
	caught := !report.Passed && !report.TimedOut && (kind == suite.PastFix || !report.Broken)
	if err == nil && caught {
		s.tasks = append(s.tasks, Seed{kind, subject, bug, hashOf(source)})
		s.found(len(s.tasks), s.tasks[len(s.tasks)-1])
	}
	return err
}
