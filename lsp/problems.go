package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core/effects"
	"localagent/lsp/internal/problems"
	"localagent/policy"
)

// markProblems shows where each of the job's project commands failed when it last
// ran. One that passes clears what it showed before.
func (j *job) markProblems() {
	j.events.Lock()
	defer j.events.Unlock()
	for name, ran := range j.ran {
		j.markCommand(ran, j.outputs[name])
	}
}

func (j *job) markCommand(ran effects.CommandNote, output []byte) {
	var notes []lineDiagnostic
	if ran.ExitCode != 0 {
		resolve := func(name string) (string, bool) { return j.projectFile(name, ran.Folders) }
		for _, problem := range problems.Find(j.session.Mask.Text(string(output)), resolve) {
			severity := protocol.DiagnosticSeverityError
			if problem.Warning {
				severity = protocol.DiagnosticSeverityWarning
			}
			notes = append(notes, lineDiagnostic{
				problem.Path, problem.Line - 1, problem.Line - 1, severity, ownSource, ran.Name, strings.ToValidUTF8(problem.Message, ""),
			})
		}
	}
	j.failures.set("command "+j.session.Project.ID+" "+ran.Name, notes, j.documents)
	j.followProblems()
}

// projectFile looks first in the packages that a command ran in.
func (j *job) projectFile(name string, packages []string) (string, bool) {
	p := j.session.Project
	if at := slices.IndexFunc(packages, func(folder string) bool { return p.HasFile(folder + "/" + name) }); at >= 0 {
		name = packages[at] + "/" + name
	}
	if !p.HasFile(name) {
		return "", false
	}
	return pathIn(j.session, p.Action(policy.Read, name).Target), true
}
