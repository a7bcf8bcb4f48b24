package gitcmd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/review"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
	"localagent/tools/git"
)

// Review defines "localagent review".
func Review() cmd.Command {
	return cmd.Command{
		Name: "review", Summary: "Have the model look for faults in your changes. Nothing is changed or run.", Args: "[PATHS...]",
		Example: "review\nreview --base main --json", Run: runReview,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "base", Usage: "include what was committed since HEAD parted from `REF`"},
			&cli.BoolFlag{Name: "staged", Usage: "only what is staged, as it is staged"},
			cmd.AllowFlag(),
		}, cmd.ModelFlags()),
	}
}

// Reviewed is the result of a review.
type Reviewed struct {
	// Base is the commit that the files were compared with.
	Base     string           `json:"base"`
	Files    []string         `json:"files"`
	Findings []review.Finding `json:"findings"`
	Unplaced []review.Finding `json:"unplaced"`
	LeftOut  []unreviewed     `json:"left_out"`
	// BaseHint says how to name a base in the front end that is in use.
	BaseHint string `json:"-"`
}

type unreviewed struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func runReview(ctx context.Context, c *cmd.Call) (core.Result, error) {
	selected, err := selection(c)
	if err != nil {
		return nil, err
	}
	if selected.Staged && selected.Base != "" {
		return nil, fault.New(fault.Usage, "--staged and --base cannot be used together.").WithHint("Leave one out.")
	}
	result, err := FindFaults(ctx, c.Session, modelOf(c), Selected(selected))
	// An unfinished review with no findings must not read as a clean one.
	if err != nil && len(result.Findings) == 0 {
		return nil, err
	}
	return result, err
}

// FindFaults has a model review some changes. Beside an error, it returns the findings so far.
func FindFaults(ctx context.Context, s *core.Session, withModel Lender, read Source) (Reviewed, error) {
	// A wrong base or an empty diff is told without a model.
	changes, err := read(ctx, s)
	result := newReviewed(changes)
	if err != nil || len(result.Files) == 0 {
		return result, err
	}
	err = withModel(ctx, func(ctx context.Context, caller *backend.Caller) error {
		// The model's profile may let it read less.
		shown, err := read(ctx, caller.Session)
		if err != nil {
			return err
		}
		found, err := review.Find(ctx, caller, shown.Files, shown.Texts)
		result = newReviewed(shown)
		result.Findings, result.Unplaced = found.Placed, found.Unplaced
		return err
	})
	return result, err
}

func newReviewed(changes git.Changes) Reviewed {
	result := Reviewed{changes.Base, []string{}, []review.Finding{}, []review.Finding{}, []unreviewed{}, "add --base main"}
	for _, path := range slices.Sorted(maps.Keys(changes.LeftOut)) {
		result.LeftOut = append(result.LeftOut, unreviewed{path, changes.LeftOut[path]})
	}
	for _, file := range changes.Files {
		if len(file.Hunks) > 0 {
			result.Files = append(result.Files, file.Path)
		}
		shown := 0
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				if line[0] == '+' || line[0] == '-' {
					shown++
				}
			}
		}
		if shown == 0 || shown < file.Added+file.Removed {
			result.LeftOut = append(result.LeftOut, unreviewed{file.Path, cmp.Or(file.Note, "it has no changed lines of text")})
		}
	}
	return result
}

func (r Reviewed) Text() string {
	var out strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "%s:%d: %s: %s\n", text.EscapeLine(f.Path), f.Line, f.Severity, text.OneLine(f.Problem))
		fmt.Fprintf(&out, "    %s\n\n", text.Head(f.Code, 200))
	}
	switch {
	case len(r.Files) == 0:
		out.WriteString("There is nothing to review. For what a branch has committed, " + r.BaseHint + ".\n")
	case len(r.Findings) == 0:
		fmt.Fprintf(&out, "No findings in %s.\n", present.Counted(len(r.Files), "file"))
	default:
		fmt.Fprintf(&out, "%s in %s.\n", present.Counted(len(r.Findings), "finding"), present.Counted(len(r.Files), "changed file"))
	}
	if len(r.Unplaced) > 0 {
		fmt.Fprintf(&out, "Set aside %s that the diff has no line for. See --json.\n", present.Counted(len(r.Unplaced), "remark"))
	}
	const mostNamed = 20
	for _, left := range r.LeftOut[:min(len(r.LeftOut), mostNamed)] {
		fmt.Fprintf(&out, "Left out %s: %s.\n", text.EscapeLine(left.Path), left.Reason)
	}
	if more := len(r.LeftOut) - mostNamed; more > 0 {
		fmt.Fprintf(&out, "Left out %d more. See --json.\n", more)
	}
	return strings.TrimSuffix(out.String(), "\n")
}
