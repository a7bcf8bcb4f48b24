package command

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/present"
	"localagent/core/text"
)

// maxScriptLines keeps the argument list on the screen beside its scripts.
const maxScriptLines = 40

func (v *invocation) preview() *core.Preview {
	if v.name == execName {
		const scope = "A yes for more than this once covers the program with any arguments."
		return &core.Preview{Question: "Run this program?", Details: []string{formatArgv(v.argv), scope}}
	}
	var details, sources []string
	for _, d := range v.each {
		line := formatArgv(d.argv)
		if d.dir != "" {
			line = "In " + text.EscapeLine(d.dir) + ": " + line
		}
		details, sources = append(details, line), append(sources, d.source)
	}
	if v.each == nil {
		details, sources = []string{formatArgv(v.argv)}, []string{v.source}
	}
	details = append(details, fmt.Sprintf("From %s, with a time limit of %s.", someOf(sources), formatDuration(v.timeout)))
	if v.alsoCovers > 0 {
		details = append(details, fmt.Sprintf("A yes for more than this once also covers %s in %s.",
			v.name, present.Counted(v.alsoCovers, "other folder")))
	}
	for _, s := range v.scripts {
		lines := strings.Split(strings.TrimRight(s.shown, "\n"), "\n")
		switch {
		case s.shown == "":
		case len(lines) == 1:
			details = append(details, s.title+": "+lines[0])
		default:
			details = append(details, s.title+":")
			for _, line := range lines[:min(len(lines), maxScriptLines)] {
				details = append(details, "  "+line)
			}
			if more := len(lines) - maxScriptLines; more > 0 {
				details = append(details, fmt.Sprintf("  [%d more lines are not shown]", more))
			}
		}
	}
	return &core.Preview{Question: "Run the " + v.name + " command?", Details: details}
}

// formatArgv writes an argument list so that each argument's ends can be seen.
func formatArgv(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = arg
		if arg == "" || strings.ContainsFunc(arg, func(r rune) bool { return r == ' ' || r == '"' || !strconv.IsPrint(r) }) {
			words[i] = strconv.Quote(arg)
		}
	}
	return strings.Join(words, " ")
}

// formatDuration writes 10m, not 10m0s.
func formatDuration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
