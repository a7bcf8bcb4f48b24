package changes

import (
	"context"
	"fmt"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/changes/internal/transaction"
)

const resume = "change.recover"

// Recover finishes or rolls back whatever a crash interrupted, in any project,
// and says so in a notice. With nothing to do it costs a look at two folders. It
// leaves alone what another process is still writing.
func Recover(ctx context.Context, s *core.Session) {
	for _, id := range transaction.Projects(s.Data) {
		// The lock needs only the project's place in the data folder.
		unlock, err := archive.Open(s.Data, &project.Project{ID: id}).TryLock()
		if unlock != nil {
			err = resumeProject(ctx, s, id)
			unlock()
		}
		if err != nil {
			cause := fault.From(err)
			s.Notice("An interrupted change is waiting to be finished or rolled back. %s %s", cause.Message, cause.Hint)
		}
	}
	recordAbandoned(ctx, s)
	recoverSandboxes(ctx, s)
}

// resumeProject settles a project's journal, if it has one. The caller holds its lock.
func resumeProject(ctx context.Context, s *core.Session, id string) error {
	journal, err := transaction.Load(s.Data, id)
	if journal == nil {
		return err
	}
	p, err := project.At(s.Data, string(journal.Root))
	if err == nil {
		defer p.Close()
	}
	if err != nil || p.ID != id {
		return fault.New(fault.NotFound, "Its project is no longer at %s.", journal.Root).
			WithHint("Put the folder back. If it is gone for good, delete %s.", transaction.Outstanding(s.Data, id))
	}
	// It is judged as when it was confirmed, and is no part of the present run.
	there := s.As(core.Origin(journal.Origin))
	there.Project, there.Run, there.ProposeOnly, there.Registry = p, nil, false, Operations()
	result, err := there.Do(ctx, resume, journal)
	if err == nil {
		s.Notice("%s", result.Text())
	}
	return err
}

func describeResume(_ context.Context, s *core.Session, journal *transaction.Journal) (*core.Plan, error) {
	return &core.Plan{Actions: journal.Actions(), Resumes: true, Execute: func(_ context.Context, permit core.Permit) (core.Result, error) {
		if journal.Command != nil {
			permit = core.OverProject(permit, *journal.Command)
		}
		resumed, err := journal.Resume(s, permit)
		if err != nil {
			return nil, err
		}
		subject, verb := "change "+journal.Changes[0].ID, "Rolled back"
		if len(journal.Changes) > 1 && journal.Verb != "apply" {
			subject = "run " + journal.Changes[0].Run
		}
		if resumed.Finished {
			verb = "Finished"
		}
		message := fmt.Sprintf("%s the interrupted %s of %s in %s.", verb, journal.Verb, subject, s.Project.Root)
		if len(resumed.Edited) > 0 {
			message += fmt.Sprintf(" Edited since, and left alone: %s.", some(resumed.Edited))
		}
		return core.Done{Message: message}, nil
	}}, nil
}
