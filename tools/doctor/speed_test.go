package doctor

import (
	"strings"
	"testing"

	"localagent/core/agent"
)

func TestAdviceFollowsTheMeasurement(t *testing.T) {
	for speed, want := range map[agent.Speed]string{
		{Reads: 30, Writes: 8, CouldDraft: true}:     "ngram-simple",
		{Reads: 30, Writes: 8, Rereads: true}:        "prompt cache",
		{Reads: 30, Writes: 8}:                       "",
		{Reads: 3000, Writes: 120, CouldDraft: true}: "",
	} {
		if got := adviseOn(speed); !strings.Contains(got.Fix, want) || (got.Status == statusWarn) != (want != "") {
			t.Errorf("for %+v the finding is %+v", speed, got)
		}
	}
}
