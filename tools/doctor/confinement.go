package doctor

import (
	"context"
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
		if breakage := f.Report.Breakage(); breakage != "" {
			lines = append(lines, breakage+" It is used all the same, since write_fence is set.")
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
		found = warning(found.Detail, confinementFix(ctx, f))
	}
	if refusal != nil {
		found.Status = statusFail
		found.Fix = strings.TrimSpace(found.Fix +
			"\nNo command runs while confinement is \"required\". To use what holds: localagent config set confinement auto")
	}
	return found
}

// confinementFix recommends write_fence only once the canary has passed with it.
func confinementFix(ctx context.Context, f *fence.Fence) string {
	lines := f.Remedy()
	if f.WriteFenceWouldHold(ctx) {
		lines = append(lines, "Meanwhile, the canary has passed here with this, which stops writes outside the project:",
			"  localagent config set write_fence true")
	}
	return strings.Join(lines, "\n")
}
