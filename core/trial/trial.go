// Package trial is the vocabulary of trying changes against a project command, shared by
// the agent that proposes them and the tools that run the command.
package trial

// Begin is the internal operation that runs a command as run_command does. If that fails, the
// session is in a sandbox afterwards, where the same command runs again with no further question.
const Begin = "trial.begin"

// Start is the argument of Begin.
type Start struct {
	Command string
	// Attempts is how many changes may be tried. The question says so.
	Attempts int
}

// Reporter is the result of Begin and of run_command.
type Reporter interface{ Report() Report }

// Report is how one run of a command went.
type Report struct {
	Passed, TimedOut bool
	Seconds          float64
	// Ran is how many tests ran, or 0 where the output does not say.
	Ran int
	// Truncated is set if the output was too long to keep, so that Ran and Failing may be short.
	Truncated bool
	// Failing is empty where the output names no test, as when the code does not compile.
	Failing []Test
	// Failure is the output without what passed. Gist is the few lines of it that say what is wrong.
	Failure, Gist string
	// Broken is set if the code did not compile.
	Broken bool
	// Misleading is set if the command may have run other code than the sandbox's.
	Misleading bool
}

// Test is a test that failed.
type Test struct {
	// ID tells it from the others, and is the same in every run.
	ID string
	// Name is what a filter takes, and the code defines. File is empty where the runner does not give it.
	Name, File string
}

// Filter picks the test out for run_command.
func (t Test) Filter() string {
	if t.File == "" {
		return t.Name
	}
	return t.File + "::" + t.Name
}
