// Package budget holds a run to its limits of steps, tokens and time.
package budget

import (
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/profile"
)

// Budget is a run's limits, and what it has spent.
type Budget struct {
	Limits profile.Limits
	Spent
}

// Spent is what a run has cost.
type Spent struct {
	Steps int
	// Usage is what servers counted, and Estimated the tokens of exchanges that they did not.
	model.Usage
	Estimated int
}

// Tokens is what counts against a limit.
func (s Spent) Tokens() int { return s.PromptTokens + s.ReplyTokens + s.Estimated }

// Charge adds a cost.
func (b *Budget) Charge(cost Spent) {
	b.Steps += cost.Steps
	b.PromptTokens += cost.PromptTokens
	b.ReplyTokens += cost.ReplyTokens
	b.CachedTokens += cost.CachedTokens
	b.Generating += cost.Generating
	b.Estimated += cost.Estimated
}

// Step takes one step, or says which limit has been reached.
func (b *Budget) Step() error {
	if b.Limits.Steps > 0 && b.Steps >= b.Limits.Steps {
		return fault.Reached(fault.StepBound, "The run reached its limit of %d steps.", b.Steps).
			WithHint("Go on with --continue, or raise --max-steps.")
	}
	if err := b.Afford(); err != nil {
		return err
	}
	b.Steps++
	return nil
}

// Afford says whether the tokens allow another request.
func (b *Budget) Afford() error {
	if b.Limits.Tokens > 0 && b.Tokens() >= b.Limits.Tokens {
		return fault.Reached(fault.TokenBound, "The run reached its limit of %d tokens.", b.Limits.Tokens).
			WithHint("Go on with --continue, or raise limits.tokens in the profile or the workflow.")
	}
	return nil
}

// Spare is what can be given to a sub-agent. One step is kept, to answer in.
func (b *Budget) Spare() (profile.Limits, error) {
	left := b.Limits
	if left.Steps > 0 {
		left.Steps -= b.Steps + 1
	}
	if left.Tokens > 0 {
		left.Tokens -= b.Tokens()
	}
	if b.Limits.Steps > 0 && left.Steps < 1 || b.Limits.Tokens > 0 && left.Tokens < 1 {
		return left, fault.New(fault.Failed, "Too little of the run's budget is left for a sub-agent.").WithHint("Give your answer now.")
	}
	return left, nil
}
