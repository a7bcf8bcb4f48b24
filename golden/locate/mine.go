package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// What counts as a fix. These were set before anything was measured.
const (
	mostFiles        = 2
	mostChangedLines = 40
	fewestWords      = 4
)

var (
	fixWords   = regexp.MustCompile(`(?i)\b(fix(e[sd])?|bug|bugfix)\b`)
	choreWords = regexp.MustCompile(`(?i)\b(typos?|spelling|lint\w*|docs?|javadocs?|comments?|revert|merge)\b`)
	trailer    = regexp.MustCompile(`(?im)^[a-z-]+-by:.*$`)
	notSource  = regexp.MustCompile(`(?i)(^|[/_.-])(_*tests?_*|spec|docs?|examples?|vendor|testdata)([/_.-]|$)`)
	notCode    = regexp.MustCompile(`^\s*($|//|/\*|\*|#( |$)|import\b|from \S+ import\b|use |using )`)
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? `)
)

// fix is a commit that repaired a few lines of source.
type fix struct {
	Commit, Message string
	Places          []place
}

// place is the lines that a fix replaced, or the one after which it added some, in the parent commit.
type place struct {
	Path        string
	First, Last int
}

// heldOut picks a third of all commits, and always the same.
func (f fix) heldOut() bool { return sha256.Sum256([]byte(f.Commit))[0]%3 == 0 }

func isSource(name string) bool {
	endings := strings.Fields(".go .py .js .jsx .mjs .ts .tsx .cs .java .rs .c .h .cc .cpp .hpp .ps1 .psm1")
	return slices.Contains(endings, path.Ext(name)) && !notSource.MatchString(name)
}

func git(folder string, args ...string) (string, error) {
	var complaints bytes.Buffer
	command := exec.Command("git", append([]string{"-c", "core.quotePath=false", "-c", "core.autocrlf=false"}, args...)...)
	command.Dir, command.Stderr = folder, &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, &complaints)
	}
	return string(output), nil
}

// mine returns a repository's latest fixes, newest first.
func mine(repository string, most int) (fixes []fix, err error) {
	log, err := git(repository, "log", "--no-merges", "--min-parents=1", "-z", "--format=%H %B")
	if err != nil {
		return nil, err
	}
	subjects := map[string]bool{}
	for entry := range strings.SplitSeq(log, "\x00") {
		commit, message, _ := strings.Cut(entry, " ")
		message = strings.TrimSpace(trailer.ReplaceAllString(message, ""))
		subject, _, _ := strings.Cut(message, "\n")
		describesFix := fixWords.MatchString(message) && !choreWords.MatchString(subject) && len(strings.Fields(message)) >= fewestWords
		// A fix that was applied to two branches must not be on both sides of the split.
		if !describesFix || subjects[subject] {
			continue
		}
		subjects[subject] = true
		patch, err := git(repository, "diff", "--unified=0", "--no-renames", "--no-ext-diff", "--no-color", "--no-prefix", commit+"^", commit)
		if err != nil {
			return nil, err
		}
		if places := placesIn(patch); places != nil {
			fixes = append(fixes, fix{commit, message, places})
		}
		if len(fixes) == most {
			break
		}
	}
	return fixes, nil
}

// placesIn is nil for a patch that is too large to be one fix. Changes to comments and imports are no places.
func placesIn(patch string) (places []place) {
	files, changed := 0, 0
	for section := range strings.SplitSeq(patch, "\ndiff --git ") {
		_, section, _ = strings.Cut(section, "\n--- ")
		name, hunks, _ := strings.Cut(section, "\n")
		if name = strings.TrimSuffix(name, "\t"); !isSource(name) {
			continue
		}
		files++
		var hunk place
		for _, line := range strings.Split(hunks, "\n")[1:] {
			if header := hunkHeader.FindStringSubmatch(line); header != nil {
				first, _ := strconv.Atoi(header[1])
				count, _ := strconv.Atoi(header[2])
				hunk = place{name, max(first, 1), max(first, 1) + max(count, 1) - 1}
			} else if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") {
				changed++
				if !notCode.MatchString(line[1:]) && !slices.Contains(places, hunk) {
					places = append(places, hunk)
				}
			}
		}
	}
	if files > mostFiles || changed > mostChangedLines {
		return nil
	}
	return places
}
