package patch

import (
	"cmp"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"localagent/core/text"
)

// resolveNames turns the names of the two things that were compared into paths
// in the project. Only Git's "rename" lines make a rename.
func resolveNames(sections []section) []File {
	// roots are the folders that were compared, as in `diff -r old new`. A new
	// or deleted file may have one name only, which cannot show its root.
	roots := map[string]bool{}
	for _, s := range sections {
		before, after := withoutPrefixes(s.oldName, s.newName)
		if oldRoot, newRoot, _, ok := cutRoots(before, after); ok && !s.renamed {
			roots[oldRoot], roots[newRoot] = true, true
		}
	}
	files := make([]File, len(sections))
	for i, s := range sections {
		before, after := withoutPrefixes(s.oldName, s.newName)
		name := target(before, after)
		if root, rest, ok := strings.Cut(name, "/"); ok && roots[root] && before == after && (s.created || s.deleted) {
			name = rest
		}
		file := File{OldPath: name, NewPath: name, Mode: s.mode}
		switch {
		case s.renamed:
			file.OldPath, file.NewPath = path.Clean(s.oldName), path.Clean(s.newName)
		case s.created:
			file.OldPath = ""
		case s.deleted:
			file.NewPath = ""
		}
		if len(s.hunks) > 0 {
			file.rounds = [][]*gitdiff.TextFragment{s.hunks}
		}
		files[i] = file
	}
	return files
}

// withoutPrefixes takes off a/ and b/, and gives a missing name the other's.
func withoutPrefixes(before, after string) (string, string) {
	oldRest, oldPrefixed := strings.CutPrefix(before, "a/")
	newRest, newPrefixed := strings.CutPrefix(after, "b/")
	if (oldPrefixed || before == "") && (newPrefixed || after == "") {
		before, after = oldRest, newRest
	} else if _, _, rest, ok := cutRoots(before, after); ok && before[1] == '/' && after[1] == '/' {
		// Git can be set to use other letters.
		before, after = rest, rest
	}
	return path.Clean(cmp.Or(before, after)), path.Clean(cmp.Or(after, before))
}

// cutRoots splits two names that differ in their first folder only.
func cutRoots(before, after string) (oldRoot, newRoot, rest string, ok bool) {
	oldRoot, rest, _ = strings.Cut(before, "/")
	newRoot, newRest, _ := strings.Cut(after, "/")
	return oldRoot, newRoot, rest, rest != "" && rest == newRest && oldRoot != newRoot && oldRoot != "" && newRoot != ""
}

// target picks the file itself from a pair such as x.orig and x, or x and x.new.
func target(before, after string) string {
	if _, _, rest, ok := cutRoots(before, after); ok {
		return rest
	}
	outside := func(name string) bool {
		return strings.HasPrefix(name, "/") || strings.HasPrefix(name, "../") || strings.Contains(name, ":/")
	}
	if strings.HasPrefix(after, before) || (outside(after) && !outside(before)) {
		return before
	}
	return after
}

// splitGitNames divides the two names of a "diff --git" line. They may hold
// spaces, but are equally long unless other lines give them too.
func splitGitNames(names string) (before, after string) {
	if middle := len(names) / 2; len(names)%2 == 1 && names[middle] == ' ' {
		return unquote(names[:middle]), unquote(names[middle+1:])
	}
	before, after, _ = strings.Cut(names, " ")
	if strings.Contains(after, " ") {
		return "", ""
	}
	return unquote(before), unquote(after)
}

// cutTimestamp also copes with a tab that became spaces when the patch was pasted.
func cutTimestamp(field string) (name, stamp string) {
	if name, stamp, ok := strings.Cut(field, "\t"); ok {
		return name, stamp
	}
	for at := 1; at+len(time.DateTime) <= len(field); at++ {
		if field[at-1] != ' ' {
			continue
		}
		if _, err := time.Parse(time.DateTime, field[at:at+len(time.DateTime)]); err == nil {
			return strings.TrimRight(field[:at], " "), field[at:]
		}
	}
	// A name that really ends in a space has a tab after it, or is quoted.
	return strings.TrimRight(field, " "), ""
}

// unquote guesses the encoding of what is written plainly. Escapes are exact bytes.
func unquote(name string) string {
	name = text.Plain([]byte(name))
	if len(name) > 1 && name[0] == '"' && name[len(name)-1] == '"' {
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		} else {
			name = name[1 : len(name)-1]
		}
	}
	return strings.ReplaceAll(name, `\`, "/")
}
