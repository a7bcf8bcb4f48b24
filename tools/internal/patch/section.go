package patch

import (
	"io/fs"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// A section is one file's part of a patch, with its names as they were written.
type section struct {
	oldName, newName          string
	created, deleted, renamed bool
	mode                      fs.FileMode
	hunks                     []*gitdiff.TextFragment
}

// readSection reads from lines[start], and returns the line after the section.
func readSection(lines []string, start int) (s section, at int, err error) {
	at = start
	if names, isGit := strings.CutPrefix(strings.TrimRight(lines[at], "\r\n"), "diff --git "); isGit {
		s.oldName, s.newName = splitGitNames(names)
		at, err = s.readGitHeader(lines, at+1)
		if err != nil {
			return s, 0, err
		}
	}
	var oldStamp, newStamp string
	if startsNames(lines[at:]) {
		oldStamp, newStamp = s.readName(lines[at], &s.oldName, &s.created), s.readName(lines[at+1], &s.newName, &s.deleted)
		for at += 2; at < len(lines) && strings.HasPrefix(lines[at], "@@ -"); {
			var hunk *gitdiff.TextFragment
			hunk, at, err = readHunk(lines, at)
			if err != nil {
				return s, 0, err
			}
			s.hunks = append(s.hunks, hunk)
		}
		first := s.hunks[0]
		s.created = s.created || (isEpoch(oldStamp) && first.OldPosition == 0)
		s.deleted = s.deleted || (isEpoch(newStamp) && first.NewPosition == 0 && len(s.hunks) == 1)
	}
	switch {
	case (s.oldName == "" && !s.created) || (s.newName == "" && !s.deleted) || (s.created && s.deleted):
		err = invalid(start, "starts a change that names no file").WithHint("Make the patch again with `git diff` or `diff -u`.")
	case len(s.hunks) == 0 && !s.created && !s.deleted && !s.renamed && s.mode == 0:
		err = invalid(start, "names a file, but no change to it follows").WithHint("The patch was cut short. Make it again.")
	}
	return s, at, err
}

// readName takes a name from a --- or +++ line, and returns its timestamp.
func (s *section) readName(line string, name *string, absent *bool) string {
	written, stamp := cutTimestamp(strings.TrimRight(line[len("--- "):], "\r\n"))
	written = unquote(written)
	if written == "/dev/null" || strings.EqualFold(written, "nul") {
		*absent = true
	} else if !s.renamed {
		*name = written
	}
	return stamp
}

func (s *section) readGitHeader(lines []string, at int) (int, error) {
	for ; at < len(lines); at++ {
		line := strings.TrimRight(lines[at], "\r\n")
		var value string
		is := func(key string) (found bool) {
			value, found = strings.CutPrefix(line, key+" ")
			return found
		}
		switch {
		case is("rename from"):
			s.oldName, s.renamed = unquote(value), true
			continue
		case is("rename to"):
			s.newName, s.renamed = unquote(value), true
			continue
		case is("copy from"):
			return 0, invalid(at, "copies a file").WithHint("Make the patch with `git diff --no-renames`, which writes the copy out.")
		case isBinaryNotice(line):
			return 0, binaryPatch(at)
		case is("new file mode"):
			s.created, s.mode = true, permissions(value)
		case is("new mode"):
			s.mode = permissions(value)
		case is("deleted file mode"):
			s.deleted = true
		case is("old mode"), is("index"), is("similarity index"), is("dissimilarity index"):
		default:
			return at, nil
		}
		if strings.HasSuffix(line, " 120000") || strings.HasSuffix(line, " 160000") {
			return 0, invalid(at, "changes a symbolic link or a submodule, and only files can be patched").
				WithHint("Leave it out of the patch, or use `git apply`.")
		}
	}
	return at, nil
}

// permissions follows Git in knowing only whether a file is executable.
func permissions(mode string) fs.FileMode {
	if strings.HasSuffix(mode, "755") {
		return 0o755
	}
	return 0o644
}

// isEpoch recognises the date that `diff -N` gives a missing file, in any zone.
func isEpoch(stamp string) bool {
	return strings.HasPrefix(stamp, "1970-01-01") || strings.HasPrefix(stamp, "1969-12-31") ||
		strings.HasSuffix(stamp, " 1970") || strings.HasSuffix(stamp, " 1969")
}
