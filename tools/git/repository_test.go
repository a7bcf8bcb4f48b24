package git

import (
	"strings"
	"testing"

	"localagent/core/mask"
)

func TestTheCutOfALongComplaintLeavesNoHalfOfAKey(t *testing.T) {
	const key = "correct-horse-battery-staple"
	f := newRepository(t, files{"a.txt": "a\n"})
	f.session.Mask = mask.New(key)
	// Git quotes the value, and the last thousand bytes of that begin within the key.
	f.git("config", "core.bare", key+strings.Repeat(".", 965))
	if _, err := f.session.Do(t.Context(), "git.status", nil); err == nil || strings.Contains(err.Error(), "staple") {
		t.Errorf("got %v", err)
	}
}
