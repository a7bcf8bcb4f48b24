package guard

import (
	"crypto/sha256"
	"slices"
	"strings"
	"unicode"

	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/model"
)

// maxIdleSteps is how many steps in a row may bring nothing new.
const maxIdleSteps = 12

// Progress tells a run that is getting somewhere from one that only keeps busy.
// A step counts if it makes a change or gets a result that the run has not had before.
type Progress struct {
	known map[[sha256.Size]byte]bool
	idle  int
}

// Step begins a step, or returns the error that ends a run which has been idle for too long.
func (p *Progress) Step() error {
	if p.idle >= maxIdleSteps {
		return fault.Reached(fault.ProgressBound,
			"The run made no progress: its last %d steps changed no file and found nothing new.", p.idle).
			WithHint("Say what to try next with --continue, or set --max-steps to let it go on regardless.")
	}
	p.idle++
	return nil
}

// Reset gives the run its full allowance again.
func (p *Progress) Reset() { p.idle = 0 }

// Note takes in calls that were made as one, with their result and the run's effects before and after them.
func (p *Progress) Note(calls []model.Call, result string, err error, before, after effects.Effects) {
	var made strings.Builder
	for _, call := range calls {
		made.WriteString(key(call))
	}
	acted := slices.ContainsFunc(after.MCP[len(before.MCP):], func(call effects.MCPNote) bool { return !call.ReadOnly && !call.Failed })
	switch {
	case acted || len(after.Commands) > len(before.Commands):
		// Output is compared without digits, since timings differ each time.
		p.learn(made.String() + strings.Join(strings.FieldsFunc(result, unicode.IsDigit), ""))
	case err == nil && len(after.Changes) > len(before.Changes):
		// Making the same change again, as after taking it back, is nothing new.
		p.learn(made.String())
	case err == nil, fault.Is(err, fault.Declined):
		// A call that failed found nothing, but a person's no may carry a reason.
		p.learn(result)
	}
}

func (p *Progress) learn(fact string) {
	digest := sha256.Sum256([]byte(fact))
	if p.known[digest] {
		return
	}
	if p.known == nil {
		p.known = map[[sha256.Size]byte]bool{}
	}
	p.known[digest], p.idle = true, 0
}
