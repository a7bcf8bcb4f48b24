package changes

import (
	"cmp"
	"context"
	"slices"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/core/workspace"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

const recoverSandbox = "sandbox.recover"

// maxNamedIgnored bounds the ignored paths that a review names.
const maxNamedIgnored = 100

func describeProposeSandbox(_ context.Context, s *core.Session, _ changeset.Propose) (*core.Plan, error) {
	plan := core.Simple(policy.Sandbox, "propose", func(ctx context.Context, pm core.Permit) (core.Result, error) {
		return proposeSandbox(ctx, s, pm)
	})
	plan.Actions[0].Contained = true
	return plan, nil
}

// proposeSandbox stores the sandbox's work as one pending change, in place of any earlier one.
func proposeSandbox(ctx context.Context, s *core.Session, pm core.Permit) (changeset.Proposed, error) {
	box := s.Sandbox
	if _, _, err := takeStock(ctx, s); err != nil {
		return changeset.Proposed{}, err
	}
	review := &effects.Review{Workspace: string(box.Kind), Fenced: box.Fenced, Commands: []effects.Ran{}}
	for _, command := range box.Commands {
		review.Commands = append(review.Commands, effects.Ran{Command: command.Line(), Ending: command.Ending()})
	}
	review.Ignored = box.Ignored[:min(len(box.Ignored), maxNamedIgnored)]
	review.Verdict, review.Reason = effects.Judge(box.Commands, box.Verify)

	outside := s.OutsideSandbox().As(core.FromModel)
	changes, err := permitted(outside, box.Changes(), review)
	if err != nil {
		return changeset.Proposed{}, err
	}
	h := &harvest{session: outside, permit: pm, reads: pm, contents: map[string][]byte{}, review: review}
	return locked(ctx, outside, func() (changeset.Proposed, error) {
		c, err := h.prepare(ctx, h.itemsOf(changes), archive.Pending, beforeSide|afterSide)
		if err != nil {
			return changeset.Proposed{}, err
		}
		earlier := slices.DeleteFunc(parts(outside, box.Proposed), func(c *archive.Change) bool { return c.Status != archive.Pending })
		box.Proposed = ""
		if c != nil {
			c.Files, review.Notable = pairMoves(c.Files, h.content), notableIn(c.Files)
			if len(earlier) == 1 && sameFiles(earlier[0], c) {
				// A turn that only talked leaves the change as the person knows it.
				c, earlier = earlier[0], nil
				c.Review, c.Run = review, outside.RunID()
			}
			c.Checked = box.Follows
			box.Proposed, err = c.ID, save(outside, c)
		}
		for _, superseded := range earlier {
			superseded.Status = archive.Rejected
			err = cmp.Or(err, save(outside, superseded))
		}
		s.Note(*review)
		return changeset.Proposed{ID: box.Proposed}, cmp.Or(err, box.Save())
	})
}

// permitted leaves out what the policy has come to deny since it was written.
func permitted(s *core.Session, changes []workspace.Change, review *effects.Review) ([]workspace.Change, error) {
	state, size := s.Authority(), int64(0)
	var denied []string
	changes = slices.DeleteFunc(changes, func(change workspace.Change) bool {
		if mayLeave(state, change.Path, change.After == nil) {
			return false
		}
		if !change.IsFolder() {
			denied = append(denied, change.Path)
		}
		return true
	})
	if denied != nil {
		s.Notice("The policy keeps the sandbox's changes to %s from leaving it.", some(denied))
		review.Void("the policy keeps some changes in the sandbox")
	}
	for _, change := range changes {
		if change.After != nil {
			size += change.After.Size
		}
	}
	if size > maxReplacedBytes {
		return nil, fault.New(fault.TooLarge, "The sandbox's work is over %d GiB, which is too much for one change.", maxReplacedBytes>>30).
			WithHint("Have the model delete or ignore the large files: localagent run --continue TASK")
	}
	return changes, nil
}

func sameFiles(a, b *archive.Change) bool {
	return slices.Equal(a.Dirs, b.Dirs) && slices.EqualFunc(a.Files, b.Files, func(x, y archive.File) bool {
		return x.Path == y.Path && x.From == y.From && x.Contested == y.Contested && x.Before.Same(y.Before) && x.After.Same(y.After)
	})
}

// recoverSandboxes turns the work of runs that were killed into pending changes.
// While the stop or the policy forbids that, it waits.
func recoverSandboxes(ctx context.Context, s *core.Session) {
	for _, box := range workspace.Interrupted(s.Data, s.Project) {
		there := s.As(core.FromModel)
		there.Project, there.Sandbox, there.Narrowing, there.Registry = box.Project, box, box.Narrowing, Operations()
		there.Run, there.ProposeOnly = &runstate.Run{ID: box.Run}, false
		if state := there.Authority(); state.Stopped || state.Broken != "" || !state.Approved {
			return
		}
		proposed, err := core.Do[changeset.Proposed](ctx, there, recoverSandbox, changeset.Propose{})
		switch {
		case err != nil:
			if !fault.Is(err, fault.Conflict) {
				s.Notice("The work of an interrupted run is still in its sandbox. %v", err)
			}
			box.Abandon()
		case box.Trial:
			box.Discard()
			if proposed.ID != "" {
				s.Notice("A repair was interrupted. The change that it was trying is pending, as %s.", proposed.ID)
			}
		case proposed.ID == "":
			box.Keep()
		default:
			box.Keep()
			s.Notice("A run in a sandbox was interrupted. Its work so far is the pending change %s. "+
				"To go on with it: localagent run --conversation %s TASK", proposed.ID, box.Conversation)
		}
	}
}

func describeRecoverSandbox(_ context.Context, s *core.Session, _ changeset.Propose) (*core.Plan, error) {
	plan := core.Simple(policy.Sandbox, workspace.OpenTarget, func(ctx context.Context, pm core.Permit) (core.Result, error) {
		if _, err := enter(ctx, s, pm); err != nil {
			return nil, err
		}
		return proposeSandbox(ctx, s, pm)
	})
	plan.Resumes = true
	return plan, nil
}
