package editor

import (
	"os"
	"path/filepath"
	"testing"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/testbed"
)

// TestMain lets the test binary play an editor that saves as Notepad can.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "play-editor" {
		raw, _ := os.ReadFile(os.Args[3])
		if os.Args[2] == "fail" || os.WriteFile(os.Args[3], []byte("\ufeff"+string(raw)+os.Args[2]+filepath.Ext(os.Args[3])+"\r\n"), 0o600) != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func TestTheEditorGetsATemporaryFileAndOnlyFromTheCommandLine(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s, _ := testbed.Session(t, Operations(), nil)
	edit := func(s *core.Session) (string, error) { return Edit(t.Context(), s, "../src/100%.go", "first\n") }

	t.Setenv("VISUAL", `"`+program+`" play-editor "two words"`)
	result, err := edit(s)
	if err != nil || result != "first\ntwo words.go\n" {
		t.Errorf("got %q, %v", result, err)
	}
	for _, origin := range []core.Origin{core.FromEditor, core.FromWorkflow, core.FromModel} {
		if _, err := edit(s.As(origin)); !fault.Is(err, fault.Denied) {
			t.Errorf("from %s: %v", origin, err)
		}
	}
	t.Setenv("VISUAL", `"`+program+`" play-editor fail`)
	if _, err := edit(s); !fault.Is(err, fault.Failed) {
		t.Errorf("a failed editor gave %v", err)
	}
	if left, _ := s.Data.List("editing"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
