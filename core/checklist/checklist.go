// Package checklist is a model's to-do list, as events, receipts and conversations carry it.
package checklist

import (
	"fmt"
	"slices"
	"strings"
)

// List is the steps of a long task, in a model's own words.
type List []Step

// Step is one line of a List. Done is what the model says, and proves nothing.
type Step struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// Next is the number of the first open step, from 1, or 0 when there is none.
func (l List) Next() int {
	return 1 + slices.IndexFunc(l, func(step Step) bool { return !step.Done })
}

// Finished counts the steps that are done.
func (l List) Finished() (count int) {
	for _, step := range l {
		if step.Done {
			count++
		}
	}
	return count
}

// Text is the list, a step to a line.
func (l List) Text() string {
	lines := make([]string, len(l))
	for i, step := range l {
		mark := ' '
		if step.Done {
			mark = 'x'
		}
		lines[i] = fmt.Sprintf("[%c] %d. %s", mark, i+1, step.Text)
	}
	return strings.Join(lines, "\n")
}
