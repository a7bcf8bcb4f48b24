package guard

import (
	"fmt"
	"testing"

	"localagent/core/effects"
	"localagent/core/model"
)

func TestACommandsTimingsAreNoProgress(t *testing.T) {
	var p Progress
	calls, ran := []model.Call{{Name: "run_command"}}, effects.Effects{Commands: make([]effects.CommandNote, 1)}
	steps := 0
	for ; steps < 100 && p.Step() == nil; steps++ {
		p.Note(calls, fmt.Sprintf("FAIL (0.%ds)", steps), nil, effects.Effects{}, ran)
	}
	if steps != 1+maxIdleSteps {
		t.Errorf("%d steps", steps)
	}
}
