package history

import (
	"slices"
	"time"

	"localagent/core"
	"localagent/core/checklist"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/core/workspace"
)

// Mark is how a conversation stood when a turn began.
type Mark struct {
	// Turns and Messages count those before it.
	Turns    int            `json:"turns"`
	Messages int            `json:"messages"`
	At       time.Time      `json:"at"`
	Todo     checklist.List `json:"todo,omitempty"`
	// Work is the change that last held the work of the conversation's sandbox.
	Work string `json:"work,omitempty"`
}

// BeginTurn ends the last turn if the model did not, and marks the place for Rewind.
func (c *Conversation) BeginTurn(s *core.Session) {
	c.CloseTurn()
	mark := Mark{Turns: len(c.Turns), Messages: len(c.Messages), At: s.Now().UTC(), Todo: slices.Clone(c.Todo)}
	if len(c.Runs) > 0 {
		mark.Work = workspace.NewSandbox(s.Data, s.Project.Original(), c.ID).KeptChange()
	}
	c.Marks = append(c.Marks, mark)
}

// MarkOf finds where a turn began. Turns count from 1.
func (c *Conversation) MarkOf(turn int) (Mark, error) {
	if turn < 1 || turn > len(c.Turns) {
		return Mark{}, fault.New(fault.Usage, "There is no turn %d: the conversation has %s.", turn, present.Counted(len(c.Turns), "turn")).
			WithHint("See them with: localagent history show %s", c.ID)
	}
	// A turn that was killed left a mark with the same count before this one.
	for _, mark := range slices.Backward(c.Marks) {
		if mark.Turns == turn-1 && mark.Messages >= 0 && mark.Messages <= len(c.Messages) {
			return mark, nil
		}
	}
	if turn == 1 {
		return Mark{}, nil
	}
	return Mark{}, fault.New(fault.NotFound, "Turn %d was stored without the place where it began.", turn).
		WithHint("Rewind to turn 1 or to a later one, or take back its files with: localagent change undo --run %s", c.Turns[turn-1].Run)
}

// SplitRuns parts the conversation's runs into those before a mark of one of its turns, and the rest.
func (c *Conversation) SplitRuns(mark Mark) (before, since []string) {
	first := slices.Index(c.Runs, c.Turns[mark.Turns].Run)
	if first < 0 {
		first = len(c.Runs)
	}
	return c.Runs[:first:first], c.Runs[first:]
}

// Rewind drops everything from a mark on, and stores the rest. Taint stays, which is the safe side.
func (c *Conversation) Rewind(s *core.Session, mark Mark) error {
	dropped := c.Messages[mark.Messages:]
	kept := len(c.Working) - len(dropped)
	same := func(a, b model.Message) bool { return a.Role == b.Role && a.Content == b.Content }
	// A compaction since the mark has summarised what is now dropped, so the model gets the messages themselves again.
	if kept > 0 && slices.EqualFunc(c.Working[kept:], dropped, same) {
		c.Working = c.Working[:kept]
	} else {
		c.Working = nil
	}
	c.Runs, _ = c.SplitRuns(mark)
	c.Messages, c.Turns, c.Todo, c.Seen = c.Messages[:mark.Messages], c.Turns[:mark.Turns], mark.Todo, nil
	c.Marks = slices.DeleteFunc(c.Marks, func(m Mark) bool { return m.Turns >= mark.Turns })
	c.Edited = slices.ContainsFunc(c.Turns, func(t Turn) bool { return t.Changed })
	if len(c.Messages) == 0 {
		c.Title = ""
	}
	return c.Save(s)
}
