package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

const (
	maxMessageLength = 64 << 10
	defaultMessage   = "Checkpoint"
)

type checkpointArgs struct {
	Message string   `json:"message,omitempty" help:"the commit message"`
	Paths   []string `json:"paths,omitempty" is:"path" help:"only these files and folders"`
	Staged  bool     `json:"staged,omitempty" help:"only what is staged, as it is staged"`
	Run     string   `json:"run,omitempty" help:"only the files that the run with this id changed"`
}

// checkpoint is one commit on its way through the pipeline.
type checkpoint struct {
	session *core.Session
	// action's target is the branch.
	action  policy.Action
	message string
	within  scope
	shown   *draft
}

type checkpointResult struct {
	Commit  string          `json:"commit"`
	Branch  string          `json:"branch"`
	Message string          `json:"message"`
	Files   []committedFile `json:"files"`
	LeftOut []omission      `json:"left_out"`
}

func describeCheckpoint(_ context.Context, s *core.Session, args checkpointArgs) (*core.Plan, error) {
	if len(args.Message) > maxMessageLength {
		return nil, store.TooLarge("The commit message", maxMessageLength).WithHint("Shorten it.")
	}
	message := strings.TrimSpace(strings.ReplaceAll(args.Message, "\r\n", "\n"))
	within, err := Selection{Paths: args.Paths, Staged: args.Staged, Run: args.Run}.resolve(s)
	if err != nil {
		return nil, err
	}
	c := &checkpoint{
		session: s, within: within, action: policy.Action{Kind: policy.GitCheckpoint, Target: currentBranch(s.Project.Repository())},
		// The message is printed by every later git log, which escapes nothing.
		message: cmp.Or(s.Mask.Text(withoutControls(message)), defaultMessage),
	}
	return &core.Plan{Actions: []policy.Action{readAction(), c.action}, Prepare: c.prepare, Recheck: c.recheck, Execute: c.execute}, nil
}

func withoutControls(message string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r < 0xa0 {
			return -1
		}
		return r
	}, message)
}

func (c *checkpoint) draft(ctx context.Context, pm core.Permit) (*draft, error) {
	r, err := open(ctx, c.session, pm, readAction())
	if err != nil {
		return nil, err
	}
	return r.draft(ctx, c.action.Target, c.within)
}

func (c *checkpoint) prepare(ctx context.Context, pm core.Permit) (_ *core.Preview, err error) {
	c.shown, err = c.draft(ctx, pm)
	if err != nil {
		return nil, err
	}
	leftOut := omissionLines(c.shown.leftOut)
	if unsaved := c.session.Project.Buffers().Unsaved(pm); unsaved != nil {
		leftOut = append(leftOut, "The unsaved edits to "+strings.Join(unsaved, ", ")+" are left out.")
	}
	if len(c.shown.files) == 0 {
		said := append([]string{"There is nothing to commit."}, leftOut...)
		return nil, fault.New(fault.NoMatch, "%s", strings.Join(said, " ")).WithHint("See the work tree with: localagent git status")
	}
	preview := &core.Preview{
		Question: fmt.Sprintf("Commit %s on %s?", present.Counted(len(c.shown.files), "file"), c.action.Target),
		Warnings: leftOut,
	}
	for _, file := range c.shown.files {
		preview.Details = append(preview.Details, fmt.Sprintf("%-8s %s", file.Status, text.EscapeLine(file.Path)))
	}
	label := "Message: "
	for line := range strings.SplitSeq(c.message, "\n") {
		preview.Details, label = append(preview.Details, label+text.EscapeLine(line)), "       | "
	}
	return preview, nil
}

func (c *checkpoint) recheck(ctx context.Context, pm core.Permit) error {
	now, err := c.draft(ctx, pm)
	if err == nil && (now.parent != c.shown.parent || !slices.Equal(now.files, c.shown.files)) {
		return stale()
	}
	return err
}

func stale() error {
	return fault.New(fault.Stale, "Not committed: the files or the branch changed after the checkpoint was shown.").
		WithHint("Ask for it again.")
}

func (c *checkpoint) execute(ctx context.Context, pm core.Permit) (core.Result, error) {
	r, err := open(ctx, c.session, pm, c.action)
	if err != nil {
		return nil, err
	}
	commit, err := r.commit(ctx, c.shown, c.message)
	if commit == "" {
		return nil, err
	}
	c.session.Note(effects.Checkpoint(commit))
	return checkpointResult{commit, c.action.Target, c.message, c.shown.files, c.shown.leftOut}, err
}

func (c checkpointResult) Text() string {
	done := fmt.Sprintf("Committed %s on %s as %s.", present.Counted(len(c.Files), "file"), c.Branch, short(c.Commit))
	return strings.Join(append([]string{done}, omissionLines(c.LeftOut)...), "\n")
}
