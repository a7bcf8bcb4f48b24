package changes

import (
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
)

// isGuest reports whether another agent is asking. Unlike our own model it names
// changes by id, and the questions about them pass through its hands.
func isGuest(s *core.Session) bool { return s.Origin == core.FromMCP }

// foreign reports whether a change is none of a guest's business. Otherwise a
// grant to write would let it apply what a person held back, or undo their work.
func foreign(s *core.Session, c *archive.Change) bool {
	return isGuest(s) && (c.Run == "" || c.Run != s.RunID() || c.Unattributed || c.Command != "" && c.Status == archive.Pending)
}

// leftToAPerson is a plan that the pipeline denies to a guest, and records.
func leftToAPerson(c *archive.Change) *core.Plan {
	return core.Simple(policy.StateWrite, "changes/"+c.ID, func(context.Context, core.Permit) (core.Result, error) {
		return nil, fault.New(fault.Denied, "Change %s was made by someone else.", c.ID)
	})
}

// discreet gives a guest the diffs with their secrets masked. Each file is masked
// whole, since a hunk may hold too little of a key to know it by, and after the
// comparison, so that a changed line always shows as changed.
func discreet(s *core.Session, shown []diff.File, files []archive.File, content contents) []diff.File {
	if !isGuest(s) {
		return shown
	}
	masked := slices.Clone(shown)
	for i := range masked {
		before, after, err := sides(files[i], content)
		if masked[i].Hunks = nil; err != nil || len(shown[i].Hunks) == 0 {
			continue
		}
		original := text.Plain(before)
		s.Mask.Learn(string(files[i].Path), text.Plain(after))
		from, to := strings.Split(s.Mask.File(string(files[i].Path), original), "\n"), strings.Split(s.Mask.Derived(text.Plain(after), original), "\n")
		for _, hunk := range shown[i].Hunks {
			masked[i].Hunks = append(masked[i].Hunks, withLinesOf(hunk, from, to))
		}
	}
	return masked
}

// withLinesOf takes a hunk's text from other versions of its two files.
func withLinesOf(hunk diff.Hunk, from, to []string) diff.Hunk {
	hunk.Lines = slices.Clone(hunk.Lines)
	before, after := hunk.OldStart-1, hunk.NewStart-1
	for i, line := range hunk.Lines {
		switch line[0] {
		case '+':
			hunk.Lines[i], after = "+"+to[after], after+1
		case '-':
			hunk.Lines[i], before = "-"+from[before], before+1
		case ' ':
			hunk.Lines[i], before, after = " "+from[before], before+1, after+1
		}
	}
	return hunk
}
