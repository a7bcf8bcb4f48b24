package command

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	// modelBudget is how much of a failure a model gets, in bytes.
	modelBudget = 2900
	longestLine = 300
	// A failure's text mostly follows the line that announces it.
	linesBefore, linesAfter = 1, 24
	closingLines            = 4
)

// failureStart matches a line that announces a failure or an error.
func failureStart() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`^\s*--- FAIL|^panic: |^fatal error: |^WARNING: DATA RACE|^\s+\S+_test\.go:\d+: `,        // go test
		`^_+ .+ _+$|^E   |^(FAIL|ERROR): |^Traceback `,                                           // pytest, unittest
		`^\s*(● |✖ |not ok |FAIL +\S|\d+\) \S)|^\s*\w*Error\b.*: `,                               // jest, vitest, node:test, mocha
		`^---- .+ ----$|^thread .+ panicked|^error(\[\w+\])?: `,                                  // cargo
		`^\s+Failed \S+.* \[|\berror [A-Z]+\d+:`,                                                 // dotnet, tsc
		`^\[ERROR\] |^\S+ > .* FAILED$|^\s*\[-\] |^failed \S.* \(|\*\*\*Failed|^\[  FAILED  \] `, // Maven, Gradle, Pester, .NET, CTest
		`^\S+\.go:\d+:\d+: |^\S+:\d+(:\d+)?: (fatal )?error\b|^\s+\d+:\d+\s+error\s`,             // compilers, eslint
	}, "|"))
}

// failures cuts a command's output down to what went wrong.
func failures(output string) string {
	lines := withoutNoise(output)
	for i, line := range lines {
		if len(line) > longestLine {
			lines[i] = strings.ToValidUTF8(line[:longestLine*2/3]+" [...] "+line[len(line)-longestLine/3:], "")
		}
	}
	e := excerpt{lines: lines, kept: make([]bool, len(lines)), room: modelBudget}
	if size(lines) <= modelBudget {
		return strings.Join(lines, "\n")
	}
	e.keepBackwards(len(lines)-closingLines, modelBudget/5)
	announces, found := failureStart(), false
	for i := 0; i < len(lines) && e.room > 0; i++ {
		if announces.MatchString(lines[i]) {
			found = true
			// The announcement first, so that a long line before it cannot crowd it out.
			e.keep(i, i+1, modelBudget)
			e.keep(i-linesBefore, i+linesAfter, modelBudget/3)
		}
	}
	if !found {
		e.keep(0, len(lines), modelBudget/3)
		e.keepBackwards(0, modelBudget)
	}
	return e.String()
}

func size(lines []string) (bytes int) {
	for _, line := range lines {
		bytes += len(line) + 1
	}
	return bytes
}

// excerpt is a choice of lines within a budget.
type excerpt struct {
	lines []string
	kept  []bool
	room  int
}

// gapCost pays for the line that says what was left out.
const gapCost = 26

// take reports whether the line is now part of the excerpt.
func (e *excerpt) take(i int, allowance *int) bool {
	cost := len(e.lines[i]) + 1
	*allowance -= cost
	if e.kept[i] {
		return true
	}
	if (i == 0 || !e.kept[i-1]) && (i+1 == len(e.lines) || !e.kept[i+1]) {
		cost += gapCost
	}
	if *allowance < 0 {
		return false
	}
	e.room -= cost
	if e.room >= 0 {
		e.kept[i] = true
	}
	return e.kept[i]
}

func (e *excerpt) keep(from, to, allowance int) {
	for i := max(from, 0); i < min(to, len(e.lines)); i++ {
		if !e.take(i, &allowance) {
			return
		}
	}
}

func (e *excerpt) keepBackwards(until, allowance int) {
	for i := len(e.lines) - 1; i >= max(until, 0); i-- {
		if !e.take(i, &allowance) {
			return
		}
	}
}

func (e *excerpt) String() string {
	var out strings.Builder
	skipped := 0
	for i, line := range e.lines {
		if !e.kept[i] {
			skipped++
			continue
		}
		if skipped > 0 {
			fmt.Fprintf(&out, "[%d lines left out]\n", skipped)
		}
		skipped = 0
		out.WriteString(line + "\n")
	}
	return out.String()
}
