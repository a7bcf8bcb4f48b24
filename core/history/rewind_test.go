package history_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/testbed"
)

func TestRewindLeavesWhatTheModelSawThenOrElseTheMessagesThemselves(t *testing.T) {
	s, _ := testbed.Session(t, nil, nil)
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		c := history.New(s.Now())
		var seen, said [][]model.Message
		lastCompacted := -1
		for turn := range 6 {
			run := fmt.Sprint("r", turn)
			c.BeginTurn(s)
			seen, said = append(seen, slices.Clone(c.Context())), append(said, slices.Clone(c.Messages))
			c.Add(model.Message{Role: model.User, Content: run}, model.Message{Role: model.Assistant, Content: "done " + run})
			if random.IntN(4) == 0 {
				c.Working, lastCompacted = []model.Message{{Role: model.User, Content: "up to " + run}, {Role: model.Assistant}}, turn
			}
			c.Runs, c.Turns = append(c.Runs, run), append(c.Turns, history.Turn{Run: run})
		}
		kept := random.IntN(6)
		mark, err := c.MarkOf(kept + 1)
		if err == nil {
			err = c.Rewind(s, mark)
		}
		if err != nil {
			t.Fatal(err)
		}
		want := seen[kept]
		if lastCompacted >= kept {
			want = said[kept]
		}
		c, err = history.Load(s, c.ID)
		if difference := cmp.Diff(want, c.Context(), cmpopts.EquateEmpty()); difference != "" || err != nil || len(c.Runs) != kept {
			t.Fatalf("keeping %d turns left %v: %v\n%s", kept, c.Runs, err, difference)
		}
	}
}

func TestATurnWithoutAMarkIsRefusedUnlessItIsTheFirst(t *testing.T) {
	c := history.Conversation{Turns: make([]history.Turn, 2)}
	if _, err := c.MarkOf(1); err != nil {
		t.Error(err)
	}
	if _, err := c.MarkOf(2); !fault.Is(err, fault.NotFound) {
		t.Error(err)
	}
}
