// Package changes turns edits into stored changes, applies them as transactions
// and takes them back. It never writes a file that differs from what was shown,
// never overwrites what it has not backed up, and decides no permissions.
package changes

import (
	"context"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/changes/internal/transaction"
)

// The limits, in bytes and files. Input past one is refused before any work.
const (
	MaxFile  = archive.MaxFile
	MaxPatch = 16 << 20

	maxChangeBytes = 128 << 20
	maxChangeFiles = 2000
)

// Operations returns the model's editing tools and the change.* operations.
func Operations() []core.Operation {
	return append(tools(), documentTool(),
		core.Define(core.Spec{Name: joined, Summary: "Make one change of several edits.", Internal: true}, describeBatch),
		core.Define(core.Spec{Name: "change.propose", Summary: "Store a change without applying it."}, describePropose),
		core.Define(core.Spec{Name: "change.list", Summary: "List the project's changes."}, describeList),
		core.Define(core.Spec{Name: "change.show", Summary: "Show a change's diff."}, describeShow),
		core.Define(core.Spec{Name: "change.texts", Summary: "Give a change's files in whole, before and after.", Internal: true}, describeTexts),
		core.Define(core.Spec{Name: "change.apply", Summary: "Apply a pending change."}, describeApply),
		core.Define(core.Spec{Name: "change.reject", Summary: "Reject a pending change."}, describeReject),
		core.Define(core.Spec{Name: "change.undo", Summary: "Take back a change, or every change of a run."}, undo().describe),
		core.Define(core.Spec{Name: "change.redo", Summary: "Make an undone change, or run, again."}, redo().describe),
		core.Define(core.Spec{Name: changeset.FindLost, Summary: "Find the changes that the files lack.", Internal: true}, describeFindLost),
		core.Define(core.Spec{Name: changeset.Finish, Summary: "Bring the files in line with a change.", Internal: true}, describeFinish),
		core.Define(core.Spec{Name: "change.prune", Summary: "Remove old changes and their backups."}, describePrune),
		core.Define(core.Spec{Name: "change.rollback", Summary: "Take back the changes of the present run.", Internal: true}, describeRollback),
		core.Define(core.Spec{Name: changeset.OpenSandbox, Summary: "Go on in a sandbox.", Internal: true}, describeOpenSandbox),
		core.Define(core.Spec{Name: changeset.ProposeSandbox, Summary: "Store a sandbox's work.", Internal: true}, describeProposeSandbox),
		core.Define(core.Spec{Name: changeset.ReviewSandbox, Summary: "Ask about a sandbox's work.", Internal: true}, describeReview),
		core.Define(core.Spec{Name: recoverSandbox, Summary: "Store an interrupted sandbox's work.", Internal: true}, describeRecoverSandbox),
		core.Define(core.Spec{Name: resume, Summary: "Finish or roll back what a crash interrupted.", Internal: true}, describeResume),
		core.Define(core.Spec{Name: catchUp, Summary: "Record what a command changed before a crash.", Internal: true}, describeCatchUp),
	)
}

func archiveOf(s *core.Session) *archive.Archive { return archive.Open(s.Data, s.Project) }

// Watched names the files and folders in which a change to the project's records or
// to its approval shows, for a front end that keeps its display current.
func Watched(s *core.Session) (files, folders []string) {
	approval, projects := s.Project.Approval().Paths()
	return []string{approval}, append([]string{projects}, archiveOf(s).Folders()...)
}

func onRecords(kind policy.Kind) []policy.Action {
	return []policy.Action{{Kind: kind, Target: "changes"}}
}

// locked does work under the project's lock, with no transaction half done.
func locked[T any](ctx context.Context, s *core.Session, work func() (T, error)) (none T, err error) {
	unlock, err := archiveOf(s).Lock(ctx)
	if err != nil {
		return none, err
	}
	defer unlock()
	if unsettled(s) {
		if err := resumeProject(ctx, s, s.Project.ID); err != nil {
			return none, fault.Within(err, "An interrupted change must be settled first.")
		}
	}
	return work()
}

// unsettled reports whether a transaction is half done.
func unsettled(s *core.Session) bool { return transaction.Outstanding(s.Data, s.Project.ID) != "" }

// begin gives a new change its identity. Now and then it clears out old ones.
func begin(s *core.Session, c *archive.Change) {
	kept := archiveOf(s)
	c.ID, c.Created, c.Origin, c.Run = kept.NewID(), s.Now().UTC(), string(s.Origin), s.RunID()
	kept.Expire(c)
}

// save stores a change's status, and notes it on the run.
func save(s *core.Session, c *archive.Change) error {
	kept := archiveOf(s)
	kept.Stamp(s.Now(), c)
	if err := kept.Save(c); err != nil {
		return err
	}
	s.Note(noteOf(c))
	return nil
}
