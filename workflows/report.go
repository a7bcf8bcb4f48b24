package workflows

import (
	"fmt"
	"slices"
	"strings"

	"localagent/core/effects"
	"localagent/core/present"
	"localagent/core/text"
)

// phrase is the status as it follows "it".
func (s status) phrase() string {
	switch s {
	case succeeded, failed:
		return string(s)
	case running, waiting, pending:
		return "is " + string(s)
	}
	return "was " + string(s)
}

// Text is the last step's answer, if it has one to read, and then the summary.
func (r *record) Text() string {
	for _, step := range slices.Backward(r.Steps) {
		if step.Status == skipped {
			continue
		}
		// A command's output has been streamed, and an edit's is in the summary.
		if r.Status == succeeded && step.Output != "" &&
			(step.Kind == "agent" || step.Kind == "tool" && len(step.Commands)+len(step.Changes) == 0) {
			return strings.TrimRight(step.Output, "\n") + "\n\n" + r.summary()
		}
		break
	}
	return r.summary()
}

func (r *record) summary() string {
	var rows [][]string
	applied := false
	for _, step := range r.Steps {
		row := []string{"", step.ID, string(step.Status), step.remarks()}
		applied = applied || slices.ContainsFunc(step.Changes, func(c effects.ChangeNote) bool {
			return c.Status == "applied" && !c.Unattributed
		})
		rows = append(rows, row)
	}
	page := fmt.Sprintf("Run %s of %s %s.\n%s", r.ID, text.EscapeLine(r.Name), r.Status.phrase(), present.Table(rows))
	switch {
	case r.Rollback != nil && r.Rollback.Message != "":
		page += r.Rollback.Message + "\n"
	case r.Rollback.owed():
		page += "Its rollback is not done. Finish it with: localagent workflow cancel " + r.ID + "\n"
	case !r.Status.final() && r.Status != running && r.Rollback != nil:
		page += "Nothing was rolled back. To end it and roll it back: localagent workflow cancel " + r.ID + "\n"
	case applied && r.Status != running:
		page += "Undo its changes with: localagent change undo --run " + r.ID + "\n"
	}
	for _, step := range r.Steps {
		for _, change := range step.Changes {
			if change.Unattributed && change.Status == "applied" {
				page += fmt.Sprintf("Files changed while the %s command ran, and were left so. If that was not you: localagent change undo %s\n",
					change.Command, change.ID)
			}
		}
		for _, what := range step.Unrecorded() {
			page += "Changed in " + text.EscapeLine(step.ID+": "+what) + ".\n"
		}
	}
	return page
}

func (s stepRecord) remarks() string {
	const mostNamed = 4
	var remarks, files []string
	if s.Tries > 0 {
		remarks = append(remarks, fmt.Sprintf("%.1fs", s.Seconds))
	}
	if s.Tries > 1 {
		remarks = append(remarks, fmt.Sprintf("%d tries", s.Tries))
	}
	for _, change := range s.Changes {
		for i := 0; i < len(change.Files) && len(files) <= mostNamed && change.Status != "rejected"; i++ {
			if file := fmt.Sprintf("%s (%s)", change.Files[i].Path, change.Status); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	if len(files) > mostNamed {
		files[mostNamed] = "and more"
	}
	for _, hash := range s.Checkpoints {
		remarks = append(remarks, fmt.Sprintf("checkpoint %.12s", hash))
	}
	remarks = append(remarks, files...)
	if s.Error != nil {
		first, _, _ := strings.Cut(s.Error.Message, "\n")
		remarks = append(remarks, fmt.Sprintf("%.120s", first))
	}
	return strings.Join(remarks, ", ")
}

// RunDetail is a run with every step's output.
type RunDetail struct{ *record }

func (d RunDetail) Text() string {
	var page strings.Builder
	for _, step := range d.Steps {
		if step.Output != "" {
			fmt.Fprintf(&page, "%s:\n", text.EscapeLine(step.ID))
			for line := range strings.Lines(strings.TrimRight(step.Output, "\n") + "\n") {
				page.WriteString("  " + line)
			}
		}
	}
	page.WriteString(d.summary())
	if d.Error != nil {
		page.WriteString(d.Error.Message + "\n" + d.Error.Hint)
	}
	return page.String()
}
