package changes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/diff"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/core/workspace"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/internal/edit"
)

func describeOpenSandbox(_ context.Context, s *core.Session, args changeset.Open) (*core.Plan, error) {
	plan := core.Simple(policy.Sandbox, workspace.OpenTarget, func(ctx context.Context, pm core.Permit) (core.Result, error) {
		return openSandbox(ctx, s, pm, args)
	})
	plan.NamesOnly, plan.Lasting, plan.Continues = true, true, s.Sandbox.IsOpen()
	return plan.Asking("Work in a sandbox?",
		"In a private copy of the project the model edits without asking. Where the whole fence holds, it also runs any program there.",
		"The project changes only when you apply the result."), nil
}

func openSandbox(ctx context.Context, s *core.Session, pm core.Permit, args changeset.Open) (_ core.Result, err error) {
	box, resumed := s.Sandbox, true
	if !box.IsOpen() {
		resumed, err = enter(ctx, s, pm)
		if err != nil {
			return nil, err
		}
		box.Trial = args.Trial
	}
	box.Run, box.Narrowing, box.Verify = s.RunID(), s.Narrowing, args.Verify
	if resumed {
		// A command may have been cut short by a crash.
		if _, _, err := takeStock(ctx, s); err != nil {
			return nil, err
		}
	}
	update, dropped := workspace.Update{Unsaved: unsavedBuffers(s.OutsideSandbox(), pm), Merge: mergeCleanly}, false
	update.Settled, dropped = settledFiles(s, box.Proposed)
	updated, clashes, err := box.Follow(ctx, update, !resumed)
	if err != nil || !resumed {
		return changeset.Opened{}, err
	}
	if len(update.Settled) > 0 && len(box.Changes()) == 0 {
		box.Proposed, box.Commands = "", nil
	}
	return changeset.Opened{News: s.Mask.Text(newsOf(s, updated, clashes, dropped))}, box.Save()
}

// OpenForTrials gives a session a sandbox in which to try changes, unless it works in one already.
func OpenForTrials(ctx context.Context, s *core.Session, pm core.Permit, command string) error {
	if s.Sandbox.IsOpen() {
		s.Sandbox.Verify = command
		return nil
	}
	_, err := openSandbox(ctx, s, pm, changeset.Open{Verify: command, Trial: true})
	return err
}

// enter opens the session's sandbox in the best fence that holds here.
func enter(ctx context.Context, s *core.Session, pm core.Permit) (resumed bool, err error) {
	p := s.Project.Original()
	f, err := fence.Around(ctx, s.Data, p, fence.Needs{Hide: p})
	if f == nil {
		return false, err // under confinement = "required", only commands are refused
	}
	return s.Sandbox.Open(ctx, pm, f, withholder(s.OutsideSandbox()))
}

// withholder returns a function that reports whether a file is kept from whatever runs in a sandbox.
func withholder(s *core.Session) func(name string) bool {
	state := s.As(core.FromModel).Authority()
	limited := state.LimitsReading()
	// A link such as .env makes a credential of the file that it leads to.
	credentials := sync.OnceValue(func() []string { return s.Project.Inventory().Credentials })
	return func(name string) bool {
		_, linked := slices.BinarySearch(credentials(), name)
		if !limited && !policy.Credential(name) {
			return linked // most files, so the rules are not asked about each
		}
		decision := state.Decide(policy.Action{Kind: policy.Read, Target: name})
		if decision.Rule == policy.RuleCredential {
			return !fence.HoldsNoSecret(s.Project, name)
		}
		return decision.Effect != policy.Allow || linked && !policy.Credential(name)
	}
}

func unsavedBuffers(s *core.Session, pm core.Permit) map[string][]byte {
	buffers := map[string][]byte{}
	for _, name := range s.Project.Buffers().Unsaved(pm) {
		if content, _, err := s.Project.ReadCurrent(pm, name, MaxFile); err == nil {
			buffers[name] = content
		} else {
			s.Notice("The sandbox has %s as it was saved: %v", name, err)
		}
	}
	return buffers
}

func mergeCleanly(base, theirs, ours []byte) ([]byte, bool) {
	merged, _, clean := merge(base, theirs, ours)
	return merged, clean
}

// parts are a change and those that hold what was left out of it.
func parts(s *core.Session, id string) (all []*archive.Change) {
	for id != "" && !slices.ContainsFunc(all, func(c *archive.Change) bool { return c.ID == id }) {
		c, err := archiveOf(s).Find(id)
		if err != nil {
			break // pruned, so nothing is known to be settled
		}
		all, id = append(all, c), c.Rest
	}
	return all
}

// settledFiles lists the files of a proposal that wait for no answer any more.
func settledFiles(s *core.Session, id string) (settled map[string]bool, dropped bool) {
	settled = map[string]bool{}
	for _, c := range parts(s, id) {
		dropped = dropped || c.Status == archive.Rejected || c.Status == archive.Undone
		for _, f := range c.Files {
			for _, name := range []archive.Name{f.Path, f.Source()} {
				if c.Status == archive.Pending {
					delete(settled, string(name))
				} else {
					settled[string(name)] = true
				}
			}
		}
	}
	return settled, dropped
}

func newsOf(s *core.Session, updated []string, clashes []workspace.Clash, dropped bool) string {
	var news []string
	if dropped {
		news = append(news, "I did not keep your earlier edits.")
	}
	if updated != nil {
		news = append(news, "These files have changed since your last turn, so read them again before you edit them: "+some(updated)+".")
	}
	for _, clash := range clashes {
		s.Notice("Your edits to %s clash with the sandbox's. Yours are kept, and the model is asked to make its own again.", clash.Path)
		if clash.Contested {
			news = append(news, "I saved "+clash.Path+" while your command changed it, and it now has my version. Change it again.")
			continue
		}
		lost := diff.Compare(clash.Path, asModelSees(s, clash.Path, clash.Base), asModelSees(s, clash.Path, clash.Ours))
		news = append(news, fmt.Sprintf("I changed %s too, and it now has my version. Make these edits of yours again:\n%.8000s",
			clash.Path, diff.Unified([]diff.File{lost})))
	}
	return strings.Join(news, "\n")
}

// planInSandbox describes edits that go straight into the sandbox. They need no
// record and no backup, since the sandbox knows what each file was.
func planInSandbox(s *core.Session, requests []request, actions []policy.Action) *core.Plan {
	a := &application{session: s}
	var d *draft
	plan := &core.Plan{Actions: withReads(actions)}
	plan.Prepare = func(ctx context.Context, pm core.Permit) (*core.Preview, error) {
		d = newDraft(s, pm, actions)
		shown, err := a.workOut(ctx, d, requests)
		if err != nil {
			return nil, maskedFailure(s, err)
		}
		return &core.Preview{Question: "Edit in the sandbox?", Files: shown, Warnings: a.withFailures()}, nil
	}
	plan.Execute = func(context.Context, core.Permit) (core.Result, error) {
		var removals, writes []workspace.Edit
		for _, f := range d.order {
			switch {
			case f.was.Same(f.now):
			case f.now == nil:
				removals = append(removals, workspace.Edit{Path: f.path, Remove: true})
			default:
				writes = append(writes, workspace.Edit{Path: f.path, Content: d.held[f.now.Hash], Mode: f.now.Mode})
			}
		}
		// A removal may free a name.
		if err := s.Sandbox.Apply(append(removals, writes...)); err != nil {
			return nil, err
		}
		a.change.Status = archive.Applied
		a.noteWritten()
		noteStep(s, fileNotes(a.taken))
		outcome := a.outcome(a.change, "Changed in the sandbox.")
		outcome.Unparsable = slices.ContainsFunc(a.taken, func(f archive.File) bool {
			before, after, err := sides(f, d.content)
			return err == nil && edit.SyntaxWarning(string(f.Path), before, after) != ""
		})
		return outcome, nil
	}
	return plan
}

// noteStep tells the run that files have changed in its sandbox.
func noteStep(s *core.Session, files []effects.FileNote) {
	s.Note(effects.ChangeNote{ID: store.NewID(8), Status: string(archive.Applied), Files: files, InSandbox: true})
}

// takeStock looks at what commands have written in the sandbox, and puts back what the policy lets no model change.
func takeStock(ctx context.Context, s *core.Session) (kept []workspace.Written, reverted []string, err error) {
	written, err := s.Sandbox.AfterCommand(ctx)
	state := s.As(core.FromModel).Authority()
	state.Stopped = false // which ends the work, and says nothing of any path
	if state.Broken != "" || !state.Approved {
		return written, nil, err // nothing can leave before that is mended
	}
	for _, w := range written {
		if mayLeave(state, w.Path, !w.Exists) {
			kept = append(kept, w)
		} else if err := s.Sandbox.Revert(w.Path); err != nil {
			return nil, nil, fault.New(fault.Failed, "%s could not be put back in the sandbox: %w.", text.EscapeLine(w.Path), err).
				WithHint("Start a new conversation.")
		} else {
			reverted = append(reverted, w.Path)
		}
	}
	return kept, reverted, err
}

func mayLeave(state *policy.State, name string, isRemoval bool) bool {
	change := policy.Action{Kind: policy.Write, Target: name}
	if isRemoval {
		change.Kind = policy.Delete
	}
	return state.Decide(change).Effect != policy.Deny && state.Decide(policy.Action{Kind: policy.Read, Target: name}).Effect != policy.Deny
}
