package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// failureDespiteSuccess says why a status of 0 is no pass, or returns "".
func (v *invocation) failureDespiteSuccess(output string) string {
	if v.name == test && slices.Contains(v.argv, "unittest") && strings.Contains(output, "\nRan 0 tests in ") {
		return "it found no tests"
	}
	if v.name != formatCheck {
		return ""
	}
	lister := regexp.MustCompile(`\b(gofmt|goimports|gofumpt|golines)\b.* -[ld]\b`)
	inScript := slices.ContainsFunc(v.scripts, func(s script) bool { return lister.MatchString(s.shown) })
	if !inScript && !lister.MatchString(strings.Join(v.argv, " ")) {
		return ""
	}
	for line := range strings.Lines(output) {
		// Make and npm echo the command itself.
		if strings.HasSuffix(strings.TrimSpace(line), ".go") && !lister.MatchString(line) {
			return "it listed files that are not formatted"
		}
	}
	return ""
}

// countTests says how many tests a filter let run. A pass with none would prove nothing, so it is a failure.
func (v *invocation) countTests(result *outcome, output string) {
	if v.runner == nil || result.Truncated {
		return
	}
	count := v.runner.count(output)
	if count >= 0 {
		result.Tests = &count
	}
	// Of a failure with no test, only the output can say whether the filter or the build was at fault.
	if count == 0 && result.ExitCode == 0 {
		result.Reason = fmt.Sprintf("no test matches the filter %q", v.args.Filter)
	}
}
