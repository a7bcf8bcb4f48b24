package doctor

import (
	"context"
	"runtime"
	"strings"

	"localagent/core"
	"localagent/core/process/fence"
)

// checkConfinement sends the canary again, and lists each protection.
func checkConfinement(ctx context.Context, s *core.Session) finding {
	fence.Forget(s.Data)
	f, refusal := fence.Around(ctx, s.Data, s.Project, fence.Needs{})
	if f == nil {
		return warning("Not checked, since the settings cannot be read.", "")
	}
	lines := []string{f.Report.Gaps()}
	if f.Report.Closed() != "" {
		lines[0] = "Commands run under " + f.Report.Mechanism + "."
		if f.Report.Reason != "" {
			lines = append(lines, "That is because "+f.Report.Reason+".")
		}
		for _, p := range f.Report.Protections {
			line := "open:   " + p.Name.Words()
			if p.Holds {
				line = "closed: " + p.Name.Words()
			}
			if p.Note != "" {
				line += " (" + p.Note + ")"
			}
			lines = append(lines, line)
		}
	}
	found := passed("%s", strings.Join(lines, "\n"))
	if !f.Report.Whole() {
		found = warning(found.Detail, confinementFix(f.Report))
	}
	if refusal != nil {
		found.Status = statusFail
		found.Fix = strings.TrimSpace(found.Fix +
			"\nNo command runs while confinement is \"required\". To use what holds: localagent config set confinement auto")
	}
	return found
}

func confinementFix(report fence.Report) string {
	switch {
	case strings.Contains(report.Reason, `"off"`):
		return "Turn it on with: localagent config set confinement auto"
	case strings.Contains(report.Reason, "write_fence"):
		return "To stop writes outside the project: localagent config set write_fence true"
	case runtime.GOOS == "linux" && report.Mechanism != "bubblewrap":
		return "For every protection, install bubblewrap and let it make user namespaces."
	}
	return ""
}
