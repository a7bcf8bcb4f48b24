package git

import (
	"cmp"
	"fmt"
	"strings"

	"localagent/core/diff"
	"localagent/core/present"
	"localagent/core/text"
)

const (
	// modelBudget is how much of a diff a model gets, in bytes.
	modelBudget  = 12_000
	maxOmissions = 20
)

type diffResult struct {
	// Base is the commit that the files are compared with, or "" before the first.
	Base      string      `json:"base"`
	Files     []diff.File `json:"files"`
	LeftOut   []omission  `json:"left_out"`
	Truncated bool        `json:"truncated"`

	// since is the base as it was named, if it was. texts are the compared files as they now are.
	since string
	texts map[string]string
}

func (d diffResult) Diffs() []diff.File { return d.Files }

func (d diffResult) Text() string {
	added, removed := 0, 0
	for _, file := range d.Files {
		added, removed = added+file.Added, removed+file.Removed
	}
	since := cmp.Or(d.since, "the last commit")
	lines := []string{fmt.Sprintf("%s changed since %s: +%d -%d.", present.Counted(len(d.Files), "file"), since, added, removed)}
	if len(d.Files) == 0 && len(d.LeftOut) == 0 {
		lines[0] = "Nothing has changed since " + since + "."
	} else if len(d.Files) == 0 {
		lines[0] = "There is nothing to show."
	}
	if d.Truncated {
		lines = append(lines, "The diff is cut. Name a path to see more of it.")
	}
	return strings.Join(append(lines, omissionLines(d.LeftOut)...), "\n")
}

func (d diffResult) ForModel() string {
	var out strings.Builder
	out.WriteString(d.Text() + "\n")
	for i, file := range d.Files {
		patch := diff.Unified([]diff.File{file})
		if file.Note != "" {
			patch += file.Path + ": " + file.Note + "\n"
		}
		if room := max(0, modelBudget-out.Len()); len(patch) > room {
			out.WriteString(patch[:strings.LastIndexByte(patch[:room], '\n')+1])
			var rest []string
			for _, file := range d.Files[i:min(len(d.Files), i+maxOmissions)] {
				rest = append(rest, file.Path)
			}
			fmt.Fprintf(&out, "[Cut, with %s to go. Ask for one by its path: %s]", present.Counted(len(d.Files)-i, "file"), strings.Join(rest, ", "))
			break
		}
		out.WriteString(patch)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func omissionLines(omitted []omission) (lines []string) {
	for _, o := range omitted[:min(len(omitted), maxOmissions)] {
		lines = append(lines, text.EscapeLine(o.String()))
	}
	if more := len(omitted) - maxOmissions; more > 0 {
		lines = append(lines, fmt.Sprintf("Left out %d more; see them with: localagent git status", more))
	}
	return lines
}
