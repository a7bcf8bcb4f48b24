package fence

import (
	"strings"
	"testing"
)

func TestTheRemedyFitsWhatStopsBubblewrap(t *testing.T) {
	for _, c := range []struct {
		inUse                                     string
		installed, restricted, install, appArmour bool
	}{
		{inUse: "Landlock", install: true},
		{inUse: "Landlock", installed: true},
		{inUse: "Landlock", installed: true, restricted: true, appArmour: true},
		{inUse: none, restricted: true, install: true, appArmour: true},
		{inUse: "bubblewrap", installed: true, restricted: true},
	} {
		said := strings.Join(linuxRemedy(c.inUse, c.installed, c.restricted), "\n")
		if strings.Contains(said, "install bubblewrap") != c.install || strings.Contains(said, "bwrap-userns-restrict") != c.appArmour {
			t.Errorf("%+v: %s", c, said)
		}
	}
}
