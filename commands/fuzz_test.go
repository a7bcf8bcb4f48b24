package commands

import (
	"slices"
	"strings"
	"testing"

	"localagent/commands/internal/cmd"
)

func FuzzWhereAFlagStandsMakesNoDifference(f *testing.F) {
	f.Add("a task", "m", "--json\x00-C\x00x\x00stop\x00--reason\x00why")
	f.Add("--yes", "--yes", "change\x00apply\x00--\x00-y")
	f.Add("-1", "", "--model\x00run\x00help\x00--json=false")
	root, registry := cmd.Command{Members: catalogue()}, operations(&cmd.Call{})
	f.Fuzz(func(t *testing.T, argument, value, anything string) {
		words := strings.Split(anything, "\x00")
		before, _, _ := strings.Cut("\x00"+anything+"\x00", "\x00--\x00")
		if l := cmd.Parse(root, registry, words); l.Yes && !strings.Contains(before, "-y") && !slices.Contains(words, "-C") && len(l.Flags) == 0 {
			t.Errorf("%q confirms", words)
		}
		lines := [][]string{
			{"--json", "-C", value, "run", "--model", value, "--", argument},
			{"--model=" + value, "-C=" + value, "RUN", "--json", "--", argument},
		}
		if !cmd.IsFlag(argument) {
			lines = append(lines, []string{"run", argument, "--model", value, "-C", value, "--json"}, []string{"run", "--model", value, argument, "--json", "-C", value})
		}
		if _, isCommand := root.Member(strings.ToLower(value)); !isCommand && !cmd.IsFlag(value) {
			lines = append(lines, []string{"--model", value, "run", "-C", value, "--json", "--", argument})
		}
		for _, words := range lines {
			l := cmd.Parse(root, registry, words)
			if l.Err != nil || l.Yes || l.Help || !l.JSON || l.Dir != value ||
				!slices.Equal(l.Args, []string{argument}) || !slices.Equal(l.Flags, []string{"--model=" + value}) {
				t.Errorf("%q gives the flags %q and the arguments %q: %v", words, l.Flags, l.Args, l.Err)
			}
		}
	})
}
