package retrieval

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"localagent/core/agent/internal/words"
)

// IsTest reports whether a file is named as a test.
func IsTest(name string) bool { return TestedBy(name) != nil }

// TestedBy guesses, from the usual naming, which files a test file tests.
func TestedBy(name string) []string {
	folder, file := path.Split(strings.ReplaceAll(name, `\`, "/"))
	subject := strings.NewReplacer("_test.", ".", ".test.", ".", ".spec.", ".").Replace(strings.TrimPrefix(file, "test_"))
	if subject == file {
		return nil
	}
	return []string{folder + subject, subject, "src/" + subject}
}

// LineBlamed is the last of LinesBlamed, or 0.
func LineBlamed(failure, file string) int {
	lines := append([]int{0}, LinesBlamed(failure, file)...)
	return lines[len(lines)-1]
}

// LinesBlamed are the lines of a file that a failure names, as a.go:12, a.cs(12,3), a.cs:line 12 or "a.py", line 12.
func LinesBlamed(failure, file string) (lines []int) {
	pieces := strings.Split(failure, file)
	for i, after := range pieces[1:] {
		if before := pieces[i]; before != "" && words.InName(rune(before[len(before)-1])) {
			continue
		}
		digits := strings.TrimPrefix(strings.TrimLeft(after, `:(", `), "line ")
		if number, err := strconv.Atoi(digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789"))]); err == nil {
			lines = append(lines, number)
		}
	}
	return lines
}

// SubjectsOfTests guesses what is tested from names such as TestCommas and test_ordinal.
func SubjectsOfTests(failure string) (subjects []string) {
	for word := range strings.FieldsFuncSeq(failure, func(r rune) bool { return !words.InName(r) && r != '.' }) {
		subject, isTest := strings.CutPrefix(word, "Test")
		if !isTest {
			subject, isTest = strings.CutPrefix(word, "test_")
		}
		subject = strings.ToLower(subject)
		if !isTest || subject == "ing" || len(subject) < 3 || strings.Contains(subject, ".") {
			continue
		}
		for _, form := range []string{subject, strings.TrimSuffix(subject, "s")} {
			if !slices.Contains(subjects, form) && len(subjects) < mostClues {
				subjects = append(subjects, form)
			}
		}
	}
	return subjects
}
