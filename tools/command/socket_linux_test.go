package command

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/testbed"
)

func TestTheHintForAServersSocketWorks(t *testing.T) {
	t.Parallel()
	// Like /run, /tmp is hidden. The name is short, since a socket's path must be.
	folder, err := os.MkdirTemp("/tmp", "db")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(folder)
	socket := filepath.Join(project.Real(folder), ".s.PGSQL.5432")
	server, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	self, _ := os.Executable()
	definition := fmt.Sprintf("[test]\nrun = [%q, 'play', 'connect', %q]\nnetwork = true\n", self, socket)
	s, _ := testbed.Session(t, Operations(), files{overridesFile: definition})
	ran, err := runNamed(t.Context(), s, test)
	if ran != nil && ran.Confinement.Mechanism != "bubblewrap" {
		t.Skip("only bubblewrap hides a socket")
	}
	line := fmt.Sprintf("writable = [%q]", socket)
	if err == nil || !strings.Contains(fault.From(err).Hint, line) {
		t.Fatalf("got %+v, %#v", ran, err)
	}
	testbed.WriteFiles(t, s.Project.Root, files{overridesFile: definition + line})
	if ran, err := runNamed(t.Context(), s, test); err != nil {
		t.Errorf("got %+v, %v", ran, err)
	}
}
