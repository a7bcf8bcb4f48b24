package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/model"
)

// Speed is how fast a server is, in tokens a second. Zero means that it gave no count.
type Speed struct {
	Reads, Writes float64
	// Rereads is set if it read the same prompt again, and that took a noticeable time.
	Rereads bool
	// CouldDraft is set for llama.cpp if it does not guess ahead when the model copies text.
	CouldDraft bool
}

// MeasureSpeed has the model copy a few made-up lines, as it does in an edit, and then starts the same request again.
func (a *Agent) MeasureSpeed(ctx context.Context, s *core.Session) (speed Speed, err error) {
	const lines, replyTokens, noticeable = 8, 32, time.Second
	// The time comes first, so that nothing of an earlier measurement is in the cache.
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "total_%d = price * count + shipping\n", i)
	}
	request := a.Brief(fmt.Sprint(time.Now().Unix(), ". Repeat the user's lines, and say nothing else."), text.String(), replyTokens)
	request.Temperature, request.Copies, request.Think = new(0.0), true, new(false)
	var waits [2]time.Duration
	var usages [2]model.Usage
	for i := range waits {
		began := time.Now()
		got, err := a.Client.Chat(ctx, s, request, func(model.Delta) { waits[i] = cmp.Or(waits[i], time.Since(began)) })
		if err != nil {
			return speed, err
		}
		usages[i], request.MaxTokens = got.Usage, 1
	}
	first := usages[0]
	if waits[0] > 0 && first.Generating > 0 {
		speed.Reads = float64(first.PromptTokens-first.CachedTokens) / waits[0].Seconds()
		speed.Writes = float64(first.ReplyTokens) / first.Generating.Seconds()
	}
	speed.Rereads = usages[1].CachedTokens == 0 && waits[1] > max(waits[0]/2, noticeable)
	speed.CouldDraft = a.HasSlots() && first.Drafted == 0
	return speed, nil
}
