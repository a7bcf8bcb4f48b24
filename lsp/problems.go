package lsp

import (
	"strings"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/lsp/internal/problems"
	"localagent/policy"
)

// markProblems shows where each of the job's project commands failed when it last
// ran. One that passes clears what it showed before.
func (j *job) markProblems(result core.Result) {
	// The result may be a command's own, or a workflow's.
	found := convert[struct {
		core.CommandNote
		Steps []core.Deeds
	}](result)
	latest := map[string]core.CommandNote{found.Name: found.CommandNote}
	for _, deeds := range append(found.Steps, j.session.Run.Deeds()) {
		for _, ran := range deeds.Commands {
			latest[ran.Name] = ran
		}
	}
	for name, ran := range latest {
		if ran.Argv != nil && name != "" {
			j.markCommand(ran)
		}
	}
}

func (j *job) markCommand(ran core.CommandNote) {
	var notes []note
	if ran.ExitCode != 0 {
		j.events.Lock()
		output, printed := j.outputs[ran.Name]
		j.events.Unlock()
		if !printed {
			return // as when a stored run is shown, which must not clear what that run marked
		}
		for _, problem := range problems.Find(j.session.Mask.Text(string(output)), j.projectFile) {
			severity := protocol.DiagnosticSeverityError
			if problem.Warning {
				severity = protocol.DiagnosticSeverityWarning
			}
			notes = append(notes, note{problem.Path, problem.Line - 1, problem.Line - 1, severity, ownSource, ran.Name, strings.ToValidUTF8(problem.Message, "")})
		}
	}
	j.publish("command "+j.session.Project.ID+" "+ran.Name, notes)
}

func (j *job) projectFile(name string) (string, bool) {
	p := j.session.Project
	if !p.HasFile(name) {
		return "", false
	}
	return pathIn(j.session, p.Action(policy.Read, name).Target), true
}
