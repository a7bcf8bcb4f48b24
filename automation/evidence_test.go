package automation

import (
	"strings"
	"testing"
	"time"
)

func TestOnlyRealEvidenceVerifiesALaunch(t *testing.T) {
	type programs = map[int]program
	type windows = map[uintptr]int
	const launched = 50
	editor, browser := launch{names: []string{"notepad.exe", "gnome-text-editor"}}, launch{names: []string{"firefox"}, opener: true}
	for name, c := range map[string]struct {
		launch      launch
		before, now desktopSnapshot
		want        string
	}{
		"a window after a hand-over": {editor, desktopSnapshot{}, desktopSnapshot{programs: programs{7: {"Notepad.exe", 1}}, windows: windows{1: 7}}, "Notepad.exe opened a window"},
		"a tab in an open window": {editor, desktopSnapshot{programs: programs{7: {"Notepad.exe", 1}}, windows: windows{1: 7}, front: 2},
			desktopSnapshot{programs: programs{7: {"Notepad.exe", 1}}, windows: windows{1: 7}, front: 1}, "came to the front"},
		"a window that was there": {editor, desktopSnapshot{programs: programs{7: {"Notepad.exe", 1}}, windows: windows{1: 7}, front: 1},
			desktopSnapshot{programs: programs{7: {"Notepad.exe", 1}}, windows: windows{1: 7}, front: 1}, ""},
		"another program's window":  {editor, desktopSnapshot{}, desktopSnapshot{programs: programs{7: {"mail.exe", 1}}, windows: windows{1: 7}}, ""},
		"a name that was cut short": {editor, desktopSnapshot{}, desktopSnapshot{programs: programs{7: {"gnome-text-edit", 1}}}, "new process 7"},
		"an opener that only waits": {browser, desktopSnapshot{}, desktopSnapshot{programs: programs{launched: {"xdg-open", launched}, 51: {"xdg-open", launched}}}, ""},
		"what an opener started":    {browser, desktopSnapshot{}, desktopSnapshot{programs: programs{51: {"falkon", launched}}}, "falkon is running"},
		"a busy browser":            {browser, desktopSnapshot{programs: programs{7: {"firefox", 1}}}, desktopSnapshot{programs: programs{7: {"firefox", 1}, 8: {"firefox", 1}}}, ""},
	} {
		w, start := launchWatcher{launch: c.launch, before: c.before, pid: launched}, time.Now()
		if _, found := w.evidence(c.now, start, false); found && c.now.windows == nil {
			t.Errorf("%s: a process counted before it had settled", name)
		}
		if seen, found := w.evidence(c.now, start.Add(minProcessAge), true); found != (c.want != "") || !strings.Contains(seen.Evidence, c.want) {
			t.Errorf("%s: %+v", name, seen)
		}
	}
}
