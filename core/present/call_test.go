package present

import "testing"

func TestADesktopActionIsNamedInItsCall(t *testing.T) {
	if got := Call("run_automation", []byte(`{"id":"clipboard.read"}`)); got != "run_automation clipboard.read" {
		t.Errorf("got %q", got)
	}
}
