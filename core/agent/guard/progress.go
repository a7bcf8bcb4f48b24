package guard

import (
	"crypto/sha256"
	"strings"
	"unicode"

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

// Changed notes calls that changed something. Making the same change again, as after taking it back, does not count.
func (p *Progress) Changed(calls []model.Call) {
	var fact strings.Builder
	for _, call := range calls {
		fact.WriteString(key(call))
	}
	p.Learnt(fact.String())
}

// Ran notes a command, or an MCP tool that acts. Its output is compared without digits, since timings differ each time.
func (p *Progress) Ran(call model.Call, output string) {
	p.Learnt(key(call) + strings.Join(strings.FieldsFunc(output, unicode.IsDigit), ""))
}

// Learnt notes a result that the model was given.
func (p *Progress) Learnt(result string) {
	digest := sha256.Sum256([]byte(result))
	if p.known[digest] {
		return
	}
	if p.known == nil {
		p.known = map[[sha256.Size]byte]bool{}
	}
	p.known[digest], p.idle = true, 0
}
