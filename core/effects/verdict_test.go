package effects

import "testing"

func TestAVerdictFollowsWhatRanOnTheFilesAsTheyAre(t *testing.T) {
	pass, fail := CommandNote{Check: "test"}, CommandNote{Check: "test", ExitCode: 1}
	onePasses, oneFails := CommandNote{Check: "test", Filter: "a"}, CommandNote{Check: "test", Filter: "a", ExitCode: 1}
	inA, inBoth := CommandNote{Check: "test", Folders: []string{"a"}}, CommandNote{Check: "test", Folders: []string{"a", "b"}}
	partPasses := CommandNote{Check: "test", Folders: []string{"b"}, Partial: true}
	partFails := CommandNote{Check: "test", Folders: []string{"b"}, Partial: true, ExitCode: 1}
	lintPasses, lintFails := CommandNote{Check: "lint"}, CommandNote{Check: "lint", ExitCode: 1}
	edit := ChangeNote{ID: "1", Status: "applied", Files: []FileNote{{Status: "modified"}}}
	addition := ChangeNote{ID: "2", Status: "applied", Files: []FileNote{{Status: "added"}}}
	writing := func(change ChangeNote) CommandNote {
		return CommandNote{Check: "test", Writes: Writes{Change: change.ID}}
	}
	for title, c := range map[string]struct {
		notes []Note
		check string
		want  Verdict
	}{
		"nothing ran":                    {[]Note{edit}, "", NotChecked},
		"a fix":                          {[]Note{fail, edit, pass}, "", Passed},
		"an edit after a pass":           {[]Note{pass, edit}, "", NotChecked},
		"an edit after a failure":        {[]Note{fail, edit}, "", NotChecked},
		"a proposal after a pass":        {[]Note{pass, ChangeNote{ID: "3", Status: "pending"}}, "", Passed},
		"another command fails":          {[]Note{lintFails, pass}, "", Failed},
		"only another command passes":    {[]Note{lintPasses}, "", NotChecked},
		"that command is the check":      {[]Note{lintPasses}, "lint", Passed},
		"a shell command":                {[]Note{CommandNote{Name: Shell}}, "", NotChecked},
		"one test passes":                {[]Note{oneFails, onePasses}, "", NotChecked},
		"one test fails after a pass":    {[]Note{pass, oneFails}, "", Failed},
		"one test passes after a fail":   {[]Note{fail, onePasses}, "", Failed},
		"all pass after one failed":      {[]Note{oneFails, pass}, "", Passed},
		"one package of several passes":  {[]Note{partFails, partPasses}, "", NotChecked},
		"all packages pass":              {[]Note{partFails, inBoth}, "", Passed},
		"another package fails":          {[]Note{partFails, inA}, "", Failed},
		"the root passes, a package not": {[]Note{partFails, pass}, "", Failed},
		"the check rewrites a file":      {[]Note{edit, writing(edit)}, "", NotChecked},
		"the check writes a report":      {[]Note{addition, writing(addition)}, "", Passed},
	} {
		var done Effects
		for _, note := range c.notes {
			done.Add(note)
		}
		if got, reason := Judge(done.Commands, c.check); got != c.want {
			t.Errorf("%s: %s, since %s; want %s", title, got, reason, c.want)
		}
	}
}
