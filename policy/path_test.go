package policy

import "testing"

func TestWindowsPathsThatMustNotBeLookedAtAreShunnedAndDenied(t *testing.T) {
	for _, root := range []string{"C:/p", "//files/team/p"} {
		state := State{Place: Place{Root: root, Windows: true}, Approved: true, ByPerson: true}
		for _, target := range []string{
			"//server/share/a", "//server", "//files/other/p/a", "//files/team2/p/a", "//server@SSL@443/dav/a",
			"//?/UNC/server/share/a", "//./UNC/server/share/a", "/??/UNC/server/share/a", "/??/C:/p/a",
			"//./C:/p/a", "//./pipe/a", "//./PhysicalDrive0", "//?/GLOBALROOT/Device/Mup/server/share",
			"nul", "src/COM1", "conin$", "aux .txt", "D:/elsewhere/lpt1", "//files/team/p/com1",
			"a.", "a ", "a. .", "dir./a", "dir /a", ".../a", "a:s", "a::$DATA", "dir::$INDEX_ALLOCATION/a", "C:a", "a<", "a?",
		} {
			if !state.DeniesUnresolved(target) {
				t.Errorf("in %s, %q would be looked at", root, target)
			}
			if decision := state.Decide(Action{Kind: Read, Target: target}); decision.Effect != Deny {
				t.Errorf("in %s, %q: %+v", root, target, decision)
			}
		}
	}
}

func TestOrdinaryPathsAreFollowedToWhereTheyLead(t *testing.T) {
	for place, targets := range map[Place][]string{
		{Root: "C:/p", Windows: true}:           {".", "a", ".env", "ENV~1", "console.go", "a b/c.d", "C:/PROGRA~1/p/a", "D:/"},
		{Root: "//files/team/p", Windows: true}: {"a", "//FILES/Team/PROJEC~1/a"},
		{Root: "/p"}:                            {"nul", "a.", "a:b", "/etc/passwd"},
	} {
		for _, target := range targets {
			if place.DeniesUnresolved(target) {
				t.Errorf("in %s, %q is shunned", place.Root, target)
			}
		}
	}
}
