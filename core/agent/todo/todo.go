// Package todo is a model's plan for a task, and the list on which it ticks off the steps.
package todo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/checklist"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/policy"
)

const (
	// Tool is the name by which a model keeps the list.
	Tool        = "todo"
	todoHeading = "To-do list:\n"
	maxSteps    = 30
	// maxStepLength is in characters.
	maxStepLength = 200
)

type todoArgs struct {
	Steps []string `json:"steps,omitempty" help:"every step, in order; replaces the list"`
	Done  int      `json:"done,omitempty" help:"the number of a finished step"`
}

// Keeper holds the list during a run.
type Keeper struct {
	Session      *core.Session
	Conversation *history.Conversation
	// Shown is set once the person has seen the list in this run.
	Shown bool
}

// Operation is the tool. Outside a run, where there is no Keeper, it refuses.
func Operation(k *Keeper) core.Operation {
	spec := core.Spec{
		Name: Tool, Tool: core.OptionalTool, Kind: policy.Todo,
		Summary: "Keep a to-do list for a long task. Give its steps once, then a step's number when it is done.",
	}
	return core.Define(spec, func(_ context.Context, s *core.Session, args todoArgs) (*core.Plan, error) {
		if k == nil {
			return nil, toolset.OutsideRun(Tool)
		}
		list, err := revised(k.Conversation.Todo, args, s.Mask.Text)
		if err != nil {
			return nil, err
		}
		return core.Simple(policy.Todo, "", func(context.Context, core.Permit) (core.Result, error) {
			k.show(list)
			return core.Done{Message: forModel(list)}, nil
		}), nil
	})
}

// revised is a list after one call. A step that is given again stays done.
func revised(before checklist.List, args todoArgs, mask func(string) string) (checklist.List, error) {
	if len(args.Steps) > maxSteps {
		return nil, fault.New(fault.TooLarge, "A to-do list has at most %d steps.", maxSteps).WithHint("Give fewer, larger steps.")
	}
	var list checklist.List
	unmatched := slices.Clone(before)
	for _, written := range args.Steps {
		step := readStep(mask(written))
		if at := slices.IndexFunc(unmatched, func(old checklist.Step) bool { return old.Text == step.Text }); at >= 0 {
			step.Done = step.Done || unmatched[at].Done
			unmatched = slices.Delete(unmatched, at, at+1)
		}
		if step.Text != "" {
			list = append(list, step)
		}
	}
	if list == nil {
		list = slices.Clone(before)
	}
	switch {
	case len(list) == 0:
		return nil, fault.New(fault.Invalid, "There is no to-do list yet.").WithHint(`Give its steps: {"steps":["first","second"]}`)
	case args.Done < 0 || args.Done > len(list):
		return nil, fault.New(fault.Invalid, "There is no step %d.", args.Done).WithHint("Use a number from 1 to %d.", len(list))
	case args.Done > 0:
		list[args.Done-1].Done = true
	}
	return list, nil
}

// readStep takes off the number and the box that a model may copy from the list.
func readStep(written string) (step checklist.Step) {
	step.Text = strings.Join(strings.Fields(written), " ")
	for range 2 {
		if item, listed := listItem(step.Text); listed {
			step.Text = item
		}
		for _, box := range []string{"[ ] ", "[x] ", "[X] "} {
			if rest, boxed := strings.CutPrefix(step.Text, box); boxed {
				step.Text, step.Done = rest, box != "[ ] "
			}
		}
	}
	step.Text = window.Shorten(step.Text, maxStepLength)
	return step
}

func forModel(list checklist.List) string {
	if next := list.Next(); next > 0 {
		return fmt.Sprintf("%s%s\nNext is step %d. When it is finished, call todo with done %[3]d.", todoHeading, list.Text(), next)
	}
	return todoHeading + list.Text() + "\nEvery step is done."
}

// Latest is the position of the newest result that holds the list, or -1.
func Latest(messages []model.Message) int {
	for i, message := range slices.Backward(messages) {
		if message.ToolName == Tool && strings.HasPrefix(message.Content, todoHeading) {
			return i
		}
	}
	return -1
}

// Reminder gives a list that has open steps, to follow a summary.
func Reminder(list checklist.List) string {
	if list.Next() == 0 {
		return ""
	}
	return "\n" + forModel(list)
}

func (k *Keeper) show(list checklist.List) {
	k.Conversation.Todo, k.Shown = list, true
	event := core.Event{Type: core.EventTodo, Todo: list, Text: "Every step is done", Done: int64(list.Finished()), Total: int64(len(list))}
	if next := list.Next(); next > 0 {
		event.Text = fmt.Sprintf("Step %d of %d: %s", next, len(list), list[next-1].Text)
	}
	k.Session.Emit(event)
}

// Resume returns the list for the task's message while it has open steps.
// Straight after a plan, and unless this is another, the plan's steps are the list.
func (k *Keeper) Resume(planning bool) []string {
	c, list := k.Conversation, k.Conversation.Todo
	last := len(c.Turns) - 1
	if !planning && last >= 0 && len(c.Messages) > 0 && c.Turns[last].Profile == "planner" && c.Turns[last].Ended == "answered" {
		steps := ParsePlan(c.Messages[len(c.Messages)-1].Content).Steps
		if len(steps) > maxSteps {
			k.Session.Notice("Only the plan's first %d steps are on the to-do list.", maxSteps)
		}
		if planned, err := revised(nil, todoArgs{Steps: steps[:min(len(steps), maxSteps)]}, k.Session.Mask.Text); err == nil {
			list = planned
		}
	}
	if list.Next() == 0 {
		return nil
	}
	k.show(list)
	return []string{forModel(list)}
}
