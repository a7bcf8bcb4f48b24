// Package window fits a conversation into a model's context.
package window

import (
	"cmp"

	"localagent/core/fault"
	"localagent/core/model"
)

const (
	// mostDense caps what a server's token counts can teach, since some are wrong.
	mostDense = 3
	// maxResultTokens keeps one read from filling even a huge window.
	maxResultTokens = 12_000
	maxReplyTokens  = 8 << 10
	// maxReasoningTokens, with a reply, makes the 32,768 that Qwen3's makers ask for.
	maxReasoningTokens = 24 << 10
	// leastRoom is what a reply must leave for the request, unless that is over half the window.
	leastRoom = 2 << 10
)

// Window is a model's context, in tokens.
type Window struct {
	Size int
	// Reply and Reasoning are the parts of Size that are kept free for the reply, and for the reasoning before it.
	Reply, Reasoning int

	// wantedReply and wantedReasoning are the person's own limits, or 0.
	wantedReply, wantedReasoning int
	reasons                      bool
	// density is how many real tokens there are to an estimated one.
	density float64
}

// New returns a window of a size. With a wantedReply of 0, a quarter is kept for the reply.
func New(size, wantedReply int) Window {
	w := Window{wantedReply: wantedReply, density: 1}
	w.resize(size)
	return w
}

// AllowReasoning keeps room for reasoning too. With a wanted of 0, that is another quarter.
func (w *Window) AllowReasoning(wanted int) {
	w.reasons, w.wantedReasoning = true, wanted
	w.resize(w.Size)
}

// Output is the most that a reply and its reasoning can take together.
func (w *Window) Output() int { return w.Size - min(w.Size/2, leastRoom) }

func (w *Window) resize(size int) {
	w.Size = size
	w.Reply = min(cmp.Or(w.wantedReply, min(size/4, maxReplyTokens)), w.Output())
	if w.reasons {
		// Unless the person asks for more, the request keeps at least half of what the reply leaves.
		usual := min(size/4, maxReasoningTokens, (size-w.Reply)/2)
		w.Reasoning = min(cmp.Or(w.wantedReasoning, usual), w.Output()-w.Reply)
	}
}

// Room is how many estimated tokens a request may have, leaving space for the reply.
func (w *Window) Room() int { return int(float64(w.Size-w.Reply-w.Reasoning) / w.density) }

// ResultRoom is what the results of one reply may take together.
func (w *Window) ResultRoom() int { return min(w.Room()*2/5, maxResultTokens) }

// IndexRoom is what the descriptions in one list of skills or profiles may take.
func (w *Window) IndexRoom() int { return w.Size / 8 }

// Calibrate learns from the server's count of a request how far the estimate is off.
func (w *Window) Calibrate(request model.Request, counted int) {
	w.density = max(w.density, min(float64(counted)/float64(RequestTokens(request)), mostDense))
}

// Overflowed makes the next request smaller than one that was refused. size is what the server says it holds, or 0.
func (w *Window) Overflowed(refused model.Request, size int) {
	if size > 0 && size < w.Size {
		w.resize(size)
	}
	if tokens := RequestTokens(refused); tokens <= w.Room() {
		w.density = float64(w.Size-w.Reply-w.Reasoning) / (float64(tokens) * 0.75)
	}
}

// TaskTooLong is the refusal of a task that cannot be made to fit.
func (w *Window) TaskTooLong() error {
	return fault.Reached(fault.ContextBound, "The task and the instructions do not fit in the model's context of %d tokens.", w.Size).
		WithHint("Shorten the task, or raise the context with --context.")
}
