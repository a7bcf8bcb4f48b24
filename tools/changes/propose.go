package changes

import (
	"cmp"
	"context"
	"slices"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/internal/patch"
)

// Proposal is the argument of change.propose: a path with Old and New, a path
// with Content, or a Patch.
type Proposal struct {
	Path    string  `json:"path,omitempty" is:"path" help:"the file to change"`
	Old     *string `json:"old,omitempty" help:"the text to replace, which must occur once"`
	New     *string `json:"new,omitempty" help:"the text to put in its place"`
	Content *string `json:"content,omitempty" help:"the file's whole new text"`
	// Patch may be in any encoding when the Proposal is passed as it is.
	Patch *string `json:"patch,omitempty" help:"the output of git diff or diff -u"`
}

// Check refuses any other mix of arguments.
func (p Proposal) Check() error {
	replaces, rewrites := p.Old != nil, p.Content != nil
	whole := p.Path != "" && replaces != rewrites && p.Patch == nil || p.Path == "" && !replaces && !rewrites && p.Patch != nil
	if !whole || replaces != (p.New != nil) {
		return fault.New(fault.Usage, "A proposal is a path with old and new text, a path with its whole content, or a patch.").
			WithHint("For example: localagent change propose a.txt --old TEXT --new TEXT")
	}
	return nil
}

func (p Proposal) askers() ([]asker, error) {
	switch err := p.Check(); {
	case err != nil:
		return nil, err
	case p.Old != nil:
		return []asker{editArgs{Path: p.Path, Old: *p.Old, New: *p.New}}, nil
	case p.Content != nil:
		return []asker{writeArgs{p.Path, *p.Content}}, nil
	case len(*p.Patch) > MaxPatch:
		return nil, store.TooLarge("The patch", MaxPatch)
	}
	files, err := patch.Parse([]byte(*p.Patch))
	if err != nil {
		return nil, err
	}
	askers := make([]asker, len(files))
	for i, file := range files {
		askers[i] = patched{file}
	}
	return askers, checkCount(len(files))
}

func describePropose(_ context.Context, s *core.Session, proposal Proposal) (*core.Plan, error) {
	askers, err := proposal.askers()
	if err != nil {
		return nil, err
	}
	requests := make([]request, len(askers))
	for i, args := range askers {
		if requests[i], err = args.request(s); err != nil {
			return nil, err
		}
	}
	plan, err := planChange(s, requests)
	if err == nil {
		plan.Proposes = true
	}
	return plan, err
}

// planChange describes making a change of the requests and applying it.
func planChange(s *core.Session, requests []request) (*core.Plan, error) {
	var actions []policy.Action
	for _, asked := range requests {
		actions = append(actions, asked.actions...)
	}
	if s.Sandbox.IsOpen() {
		return planInSandbox(s, requests, actions), nil
	}
	a := &application{session: s, leftOver: archive.Rejected}
	plan := a.plan(actions)
	plan.Prepare = func(ctx context.Context, permit core.Permit) (*core.Preview, error) {
		preview, err := locked(ctx, s, func() (*core.Preview, error) { return a.propose(ctx, newDraft(s, permit, actions), requests) })
		return preview, maskedFailure(s, err)
	}
	plan.Declined = func(ctx context.Context, _ core.Answer) error {
		// The no may have been to a read, before there was a change.
		if a.change == nil {
			return nil
		}
		_, err := reject(context.WithoutCancel(ctx), s, a.change)
		return err
	}
	return plan, nil
}

// maskedFailure is for a failed edit, which quotes the file.
func maskedFailure(s *core.Session, err error) error {
	if err == nil || s.Origin.Person() {
		return err
	}
	cause := fault.From(err)
	return fault.New(cause.Code, "%s", s.Mask.Text(cause.Message)).WithHint("%s", s.Mask.Text(cause.Hint))
}

// workOut makes the requests in a draft, and returns their diffs. A model's edit that does
// not fit its file is left out, so that the model need not write the others again.
func (a *application) workOut(ctx context.Context, d *draft, requests []request) ([]diff.File, error) {
	// What a deletion removes may be what a failed edit was to put elsewhere.
	deletes := slices.ContainsFunc(requests, func(r request) bool { return len(r.actions) == 1 && r.actions[0].Kind == policy.Delete })
	var first error
	for i, asked := range requests {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		err := asked.make(d)
		switch {
		case err == nil:
		case deletes || !asked.replacesText || !a.session.Origin.Model():
			return nil, failedEdit(i, len(requests), err)
		default:
			first = cmp.Or(first, failedEdit(i, len(requests), err))
			a.failed = append(a.failed, fault.Within(maskedFailure(a.session, err), "Edit %d of %d failed.", i+1, len(requests)))
		}
		d.forgetSuperseded()
	}
	a.change, a.notes = &archive.Change{Status: archive.Pending, Files: d.altered()}, d.notes
	if len(a.change.Files) == 0 && first != nil {
		return nil, first
	} else if len(a.change.Files) == 0 {
		return nil, fault.New(fault.Invalid, "Nothing would change: the result is the same as what is there now.").
			WithHint("Read the file to see whether an edit is still needed.")
	}
	if d.size > maxChangeBytes {
		return nil, store.TooLarge("This change", maxChangeBytes)
	}
	if _, err := d.plan(); err != nil {
		return nil, err
	}
	a.taken = a.change.Files
	return a.compare(ctx, d)
}

// propose works the requests out, and stores them as a pending change.
func (a *application) propose(ctx context.Context, d *draft, requests []request) (*core.Preview, error) {
	shown, err := a.workOut(ctx, d, requests)
	if err != nil {
		return nil, err
	}
	begin(a.session, a.change)
	if err := archiveOf(a.session).Back(ctx, a.change, a.change.Hashes(), d.content); err != nil {
		return nil, err
	}
	if err := save(a.session, a.change); err != nil {
		return nil, err
	}
	return a.preview(shown), nil
}
