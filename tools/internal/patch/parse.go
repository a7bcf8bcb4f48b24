// Package patch reads the output of `git diff` and `diff -u`, and applies it to
// bytes. It does no I/O, and does not judge whether a path may be written.
package patch

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"localagent/core/diff"
	"localagent/core/fault"
)

// A File is what a patch does to one file.
type File struct {
	// OldPath is empty for a new file, and NewPath for a deleted one. They
	// differ for a rename. Both use forward slashes.
	OldPath, NewPath string
	// Mode is the new permission bits, or 0 to keep them.
	Mode fs.FileMode

	// rounds holds the hunks of each commit that touches the file.
	rounds [][]*gitdiff.TextFragment
}

// Parse lists the files of a patch. Text around them, such as a mail, is skipped.
// Later edits to a file, as in a series of commits, join its first entry.
func Parse(raw []byte) ([]File, error) {
	lines := diff.Lines(undoShellEncoding(raw))
	var sections []section
	for at := 0; at < len(lines); {
		line := strings.TrimRight(lines[at], "\r\n")
		switch {
		case strings.HasPrefix(line, "diff --git ") || startsNames(lines[at:]):
			s, next, err := readSection(lines, at)
			if err != nil {
				return nil, err
			}
			sections, at = append(sections, s), next
			continue
		case strings.HasPrefix(line, "diff --cc ") || strings.HasPrefix(line, "diff --combined "):
			return nil, invalid(at, "is from an unfinished or a combined merge").WithHint("Compare with one commit instead: git diff HEAD")
		case isBinaryNotice(line):
			return nil, binaryPatch(at)
		case strings.HasPrefix(line, "@@ -"):
			return nil, invalid(at, "starts a hunk that belongs to no file").WithHint("Put the file's --- and +++ lines straight before its hunks.")
		}
		at++
	}
	if len(sections) == 0 {
		return nil, fault.New(fault.Invalid, "There is no patch in this input.").
			WithHint("Give the output of `git diff --no-color` or `diff -u`.")
	}
	return joinRounds(resolveNames(sections)), nil
}

func joinRounds(all []File) (files []File) {
	latest := map[string]int{}
	for _, file := range all {
		if i, seen := latest[file.OldPath]; seen && file.OldPath == file.NewPath {
			files[i].rounds = append(files[i].rounds, file.rounds...)
			if file.Mode != 0 {
				files[i].Mode = file.Mode
			}
			continue
		}
		latest[file.NewPath] = len(files)
		files = append(files, file)
	}
	return files
}

func startsNames(lines []string) bool {
	return len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") && strings.HasPrefix(lines[2], "@@ -")
}

// readHunk parses the hunk at lines[start], and returns the line after it. The library gets one hunk
// at a time with dummy file names, because it drops the prefixes and spellings that resolveNames
// needs.
func readHunk(lines []string, start int) (*gitdiff.TextFragment, int, error) {
	// A hunk header never ends in CR, so one here was added when the patch was saved or sent.
	addedCR := strings.HasSuffix(lines[start], "\r\n")
	body := bytes.NewBufferString("--- f\n+++ f\n")
	end := start
	for ; end < len(lines) && (end == start || strings.ContainsAny(lines[end][:1], " +-\\\r\n")) && !startsNames(lines[end:]); end++ {
		line := strings.TrimSuffix(lines[end], "\n")
		if addedCR || line == "\r" {
			line = strings.TrimSuffix(line, "\r")
		}
		body.WriteString(line + "\n")
	}
	files, _, err := gitdiff.Parse(body)
	if err != nil || len(files) != 1 || len(files[0].TextFragments) != 1 {
		return nil, 0, miscounted(start)
	}
	hunk := files[0].TextFragments[0]
	used := start + 1
	for counted := 0; used < end && (counted < len(hunk.Lines) || lines[used][0] == '\\'); used++ {
		if lines[used][0] != '\\' {
			counted++
		}
	}
	// Changes past the counted lines would otherwise be lost without a word.
	rest := lines[used:end]
	isSignature := func(line string) bool { return strings.Trim(line, "- \r\n") == "" && strings.HasPrefix(line, "--") }
	if signature := slices.IndexFunc(rest, isSignature); signature >= 0 {
		rest = rest[:signature]
	}
	if slices.ContainsFunc(rest, func(line string) bool { return line[0] == '+' || line[0] == '-' }) {
		return nil, 0, miscounted(start)
	}
	return hunk, end, nil
}

func invalid(index int, problem string) *fault.Error {
	return fault.New(fault.Invalid, "Line %d of the patch %s.", index+1, problem)
}

func miscounted(index int) error {
	return invalid(index, "starts a hunk whose lines do not agree with its @@ header").
		WithHint("The patch was cut short or edited. Make it again with `git diff` or `diff -u`.")
}

func isBinaryNotice(line string) bool {
	return line == "GIT binary patch" || (strings.HasPrefix(line, "Binary files ") && strings.HasSuffix(line, " differ"))
}

func binaryPatch(index int) error {
	return invalid(index, "changes a binary file, and only text can be patched").
		WithHint("Leave that file out of the patch, and copy it yourself.")
}
