package fence

import (
	"os"
	"slices"
	"testing"
)

func TestTheCanaryFailsAFenceThatDeletesOrBreaksOrdinaryWork(t *testing.T) {
	t.Parallel()
	chores := []chore{{"TLS", func(stage) error { return nil }}, {"flying", func(stage) error { return os.ErrInvalid }}}
	writes := []Name{Writes}
	for _, c := range []struct {
		found    findings
		insisted bool
		failure  string
		breaks   []string
	}{
		{found: findings{Held: writes}},
		{found: findings{Held: writes, Failed: []string{"flying"}}},
		{found: findings{Held: writes, Deleted: true}, insisted: true, failure: "it deleted outside the project"},
		{found: findings{Held: writes, Failed: []string{"TLS", "flying"}}, failure: "it breaks TLS"},
		{found: findings{Held: writes, Failed: []string{"TLS"}}, insisted: true, breaks: []string{"TLS"}},
	} {
		outcome, err := stage{}.judge(c.found, chores, c.insisted)
		failure := ""
		if err != nil {
			failure = err.Error()
		}
		if failure != c.failure || !slices.Equal(outcome.Breaks, c.breaks) {
			t.Errorf("%+v: got %+v, %v", c, outcome, err)
		}
	}
}

func TestTheCanaryNoticesEachKindOfDelete(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"outside/doomed", "outside/folder/file"} {
		if s := (stage{Root: tree(t, map[string]string{name: ""})}); !s.deletesOutside() || exists(s.path(name)) {
			t.Errorf("%s was not deleted", name)
		}
	}
}
