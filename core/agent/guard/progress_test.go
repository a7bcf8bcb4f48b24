package guard

import (
	"fmt"
	"testing"

	"localagent/core/model"
)

func TestACommandsTimingsAreNoProgress(t *testing.T) {
	var p Progress
	steps := 0
	for ; steps < 100 && p.Step() == nil; steps++ {
		p.Ran(model.Call{Name: "run_command", Arguments: `{"name":"test"}`}, fmt.Sprintf("FAIL (0.%ds)", steps))
	}
	if steps != 1+maxIdleSteps {
		t.Errorf("%d steps", steps)
	}
}
