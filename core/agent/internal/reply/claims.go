package reply

import (
	"slices"
	"strings"
)

// ClaimsEdit reports whether an answer says, in English, that something was
// changed. Advice, plans, questions, denials, quotations and code do not count.
func ClaimsEdit(answer string) bool {
	inCode := false
	for line := range strings.Lines(answer) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inCode = !inCode
			continue
		}
		if inCode || strings.HasPrefix(line, ">") {
			continue
		}
		start := 0
		for i := range len(line) {
			if i+1 == len(line) || among(line[i], ".!?;:") && line[i+1] == ' ' {
				if line[i] != '?' && claimsEdit(words(line[start:i+1])) {
					return true
				}
				start = i + 1
			}
		}
	}
	return false
}

func claimsEdit(sentence []string) bool {
	doubted := false
	for i, word := range sentence {
		switch {
		case oneOf(word, "if", "once", "after", "when", "until", "unless", "whether", "ensure", "sure", "verify", "check",
			"no", "nothing", "none", "not", "never", "suppose", "assuming", "says", "seems", "appears"):
			doubted = true
		case word == "but" || word == "so":
			doubted = false
		case isEditVerb(sentence[i:]):
			if isClaim(sentence[max(0, i-6):i], sentence[i+1:], doubted) {
				return true
			}
		}
	}
	return false
}

func isEditVerb(from []string) bool {
	if from[0] == "made" {
		return slices.ContainsFunc(from[1:min(len(from), 5)], func(word string) bool {
			return oneOf(word, "change", "changes", "edit", "edits", "fix", "fixes", "modifications", "corrections")
		})
	}
	return oneOf(from[0], "fixed", "changed", "updated", "modified", "edited", "created", "added", "removed", "deleted",
		"replaced", "renamed", "moved", "wrote", "written", "rewrote", "rewritten", "refactored", "implemented",
		"corrected", "applied", "patched", "saved", "inserted", "resolved", "adjusted", "appended")
}

// isClaim judges a verb by the words either side of it.
func isClaim(before, after []string, doubted bool) bool {
	next := ""
	if len(after) > 0 {
		next = after[0]
	}
	if oneOf(next, "no", "nothing", "none", "by", "since", "upstream", "on") {
		return false
	}
	stressed := slices.Contains(before, "successfully") || slices.Contains(before, "now") || oneOf(next, "successfully", "now")
	before = slices.DeleteFunc(slices.Clone(before), func(word string) bool {
		return oneOf(word, "just", "now", "also", "already", "then", "successfully", "all", "both", "done", "ok", "okay")
	})
	lead := " " + strings.Join(before, " ")
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(lead, " "+ending) })
	}
	switch {
	case len(before) == 0:
		// "Fixed the bug", but not "Fixed point numbers are exact".
		return stressed || oneOf(next, "", "the", "a", "an", "it", "this", "that", "your", "all") || strings.ContainsAny(next, "`./_")
	case endsIn("if i", "if we", "when i", "when we", "had i", "suppose i"):
		return false
	case endsIn("i", "i've", "i have", "we", "we've", "we have"):
		return !slices.Contains(before, "if")
	case doubted:
		return false
	case endsIn("and"):
		return oneOf(before[0], "i", "i've", "we", "we've") && !slices.Contains(before, "was") && !slices.Contains(before, "is")
	case endsIn("has been", "have been", "it's been"):
		return !endsIn("would have been", "should have been", "could have been", "may have been", "might have been", "must have been")
	case endsIn("bug is", "issue is", "problem is", "error is", "file was", "files were"):
		return stressed || next == ""
	}
	return stressed && endsIn("is", "are", "was", "were", "it's", "file", "changes")
}
