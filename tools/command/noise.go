package command

import (
	"regexp"
	"strings"
)

// noise matches a line that says nothing about a failure.
func noise() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		`\s*$|[-=_]{20,}$|⎯+(\[\d+/\d+\]⎯)?$|\s*[~^]+$`,
		// go test
		`ok  \t|\?   \t|(PASS|FAIL)$|=== (RUN|PAUSE|CONT|NAME) |\s*--- (PASS|SKIP)|go: downloading |exit status \d+$`,
		`(created by )?(testing|runtime)\.|panic\(\{|\t(\S*/src/)?(testing|runtime)/\w+\.go:`,
		// pytest and unittest
		`=+ test session starts|(platform \w+ -- |rootdir: |cachedir: |configfile: |plugins: |collect(ed|ing) )|\S+ PASSED\b`,
		`(\S+ )?[.sFEx]+ +\[ *\d+%\]$|[.sFEx]+$|.* \.\.\. (ok|ignored|skipped.*)$`,
		// npm, jest, vitest and node:test
		`\s*(✓|✔|√|PASS +\S)|\s*# Subtest: |TAP version|\s*1\.\.\d+$|(#|ℹ) (suites|cancelled|skipped|todo|duration_ms) `,
		`\s+(---|\.\.\.|stack: \|-|(duration_ms|failureType|type): .*)$|npm (notice|warn|WARN)|\s+.*(\(node:|at node:)\S+\)?( \{)?$`,
		`\s+(at|❯) .*node_modules[/\\]|\s+(at )?(async |new )?\S+ \(<anonymous>\)$|\s+(async )?node:\S+$`,
		// cargo and dotnet
		`\s+(Compiling|Checking|Downloading|Downloaded|Updating|Locking|Finished|Running|Doc-tests) `,
		`running \d+ tests?$|test result: ok\.|note: run with .RUST_BACKTRACE`,
		`\s+at /rustc/|\s+\d+: (__rustc|core|std|<fn)\b|note: Some details are omitted`,
		`\s+(Passed \S|Determining projects|Restored |All projects are up-to-date|at (System|Microsoft|Xunit|NUnit)\.)`,
		`make(\[\d+\])?: (Entering|Leaving) `,
	}, "|") + `)`)
}

// withoutNoise drops passing tests, with what they logged, and the test
// runner's own chatter and stack frames.
func withoutNoise(output string) []string {
	var lines []string
	isNoise := noise()
	running, loggedFrom := "", 0
	passedIndent := -1
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, " \t\n")
		trimmed := strings.TrimLeft(line, " ")
		indent := len(line) - len(trimmed)
		isSubtest := strings.HasPrefix(trimmed, "not ok ") || strings.HasPrefix(trimmed, "# Subtest")
		if passedIndent >= 0 && indent > passedIndent && !isSubtest {
			continue
		}
		passedIndent = -1
		switch {
		case strings.HasPrefix(line, "=== "):
			running, loggedFrom = line[strings.LastIndexByte(line, ' ')+1:], len(lines)
		case running != "" && strings.HasPrefix(line, "--- PASS: "+running+" "):
			lines, running = lines[:loggedFrom], ""
		case strings.HasPrefix(trimmed, "--- FAIL"):
			running = ""
		case len(trimmed) > 3 && strings.HasPrefix(trimmed, "ok ") && trimmed[3] >= '0' && trimmed[3] <= '9':
			passedIndent = indent
			continue
		}
		if len(line) > longestLine || !isNoise.MatchString(line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 && strings.TrimSpace(output) != "" {
		return strings.Split(strings.TrimSpace(output), "\n")
	}
	return lines
}
