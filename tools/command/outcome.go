package command

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/effects"
	"localagent/core/present"
	"localagent/core/process/fence"
)

// outcome is the result of a command that ran.
type outcome struct {
	Name string   `json:"name"`
	Argv []string `json:"argv"`
	// Folders are the packages that it ran in. Of several, Argv and ExitCode are those of the first that failed.
	Folders  []string `json:"folders,omitempty"`
	ExitCode int      `json:"exit_code"`
	TimedOut bool     `json:"timed_out"`
	// Reason is why a program that reported success counts as failed.
	Reason  string  `json:"reason,omitempty"`
	Seconds float64 `json:"seconds"`
	// Tests is how many ran under a filter, where the runner says.
	Tests     *int   `json:"tests,omitempty"`
	Output    string `json:"output"`
	Truncated bool   `json:"truncated"`
	effects.Writes
	Confinement fence.Report `json:"confinement"`
	// Unsaved are the open documents whose edits the command could not see.
	Unsaved []string `json:"unsaved,omitempty"`

	// root is the project's folder, and dir the folder below it that the command ran in.
	root, dir   string
	interrupted bool
	// failed are the failures, where several packages ran.
	failed []*outcome
	// fenced says how the fence may have caused a failure.
	fenced string
	// reverted are the files that it may not change in a sandbox, and wrongCode is why it may not have run that sandbox's code.
	reverted  []string
	wrongCode string
	// network says which hosts it could not reach from a sandbox, and why.
	network []string
}

// where names the packages: of several, those that failed, if any did.
func (o *outcome) where() string {
	if o.failed != nil {
		return effects.CommandNote{Folders: o.failedFolders()}.Where()
	}
	return effects.CommandNote{Folders: o.Folders}.Where()
}

func (o *outcome) verdict() string {
	if o.Tests == nil || o.Reason != "" {
		return o.ending()
	}
	return o.ending() + "; " + present.Counted(*o.Tests, "test") + " ran"
}

func (o *outcome) ending() string {
	switch {
	case o.interrupted:
		return "was stopped"
	case o.TimedOut:
		return "timed out"
	case o.Reason != "":
		return "failed: " + o.Reason
	case o.ExitCode != 0:
		return fmt.Sprintf("failed with exit status %d", o.ExitCode)
	}
	return "passed"
}

// Text leaves out the output, which has been streamed.
func (o *outcome) Text() string {
	line := fmt.Sprintf("%s %s (%.1f s).", o.Name+o.where(), o.verdict(), o.Seconds)
	switch {
	case o.Unattributed:
		line += " Files changed while it ran; if that was not you, undo it with: localagent change undo " + o.Change
	case o.Change != "":
		line += " It changed files; undo that with: localagent change undo " + o.Change
	case o.Rebuilt != "":
		line += " It rebuilt ignored files; the earlier ones come back with: localagent change undo " + o.Rebuilt
	}
	return line
}

// Printed is the command's output.
func (o *outcome) Printed() string { return o.Output }

// ForModel leaves out the time, so that the same failure reads the same twice.
func (o *outcome) ForModel() string {
	summary := o.Name + o.where() + " " + o.verdict() + "."
	if o.Unsaved != nil {
		summary += " It did not see the unsaved edits to " + strings.Join(o.Unsaved, ", ") + ": ask the person to save."
	}
	if o.Pending != "" {
		summary += " Some of what it wrote was held back for the person to decide."
	}
	if o.reverted != nil {
		summary += fmt.Sprintf(" The policy lets no model change %.500s, so that was put back. Do without it.", strings.Join(o.reverted, ", "))
	}
	if o.wrongCode != "" {
		summary += " It may have run the code as it was before your edits, since " + o.wrongCode + "."
	}
	for _, problem := range o.network {
		summary += "\nNetwork: " + problem
	}
	if o.Name == effects.Shell {
		return strings.TrimSpace(strings.TrimSpace(summary+"\n"+shellOutput(o.Output, o.ExitCode != 0)) + "\n" + o.fenced)
	}
	if o.ExitCode == 0 && o.Name != execName {
		return summary
	}
	if o.failed == nil {
		return strings.TrimSpace(summary + o.details())
	}
	// The others show once these are mended.
	const mostShown = 3
	for _, part := range o.failed[:min(len(o.failed), mostShown)] {
		summary += part.details()
	}
	return strings.TrimSpace(summary)
}

// details is what a model gets of the output, starting with a line break.
func (o *outcome) details() string {
	relative := o.relativeOutput()
	if o.ExitCode == 0 {
		return "\n" + relative // the output is what it was run for
	}
	var lines []string
	if o.dir != "" {
		lines = append(lines, "It ran in "+o.dir+", so a path below may start there:")
	}
	lines = append(lines, strings.TrimRight(failures(relative), "\n"), o.fenced)
	return "\n" + strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// relativeOutput has the project's paths as a model would spell them.
func (o *outcome) relativeOutput() string {
	slashed := filepath.ToSlash(o.root)
	return strings.NewReplacer(
		"file://"+slashed+"/", "", "file:///"+slashed+"/", "", o.root+string(filepath.Separator), "", slashed+"/", "",
	).Replace(o.Output)
}
