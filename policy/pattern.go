package policy

import (
	"errors"
	"path"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// Place is what path rules need to know about the project's file system.
type Place struct {
	// Root is the project's absolute path, with forward slashes.
	Root string
	// Windows turns on its reserved names, and makes every pattern case-blind.
	Windows bool
}

// CheckPattern says why a target pattern could never match as intended.
func CheckPattern(pattern string) error {
	if strings.ContainsFunc(pattern, unicode.IsControl) {
		return errors.New(`it holds a control character; between double quotes \t and \n are escapes, so write / between folders`)
	}
	if !doublestar.ValidatePattern(slashed(pattern)) {
		return errors.New("a bracket or brace in it is not closed")
	}
	return nil
}

// literal returns a pattern that matches only the given target.
func literal(target string) string {
	var pattern strings.Builder
	for _, r := range target {
		if strings.ContainsRune("*?[{}", r) {
			pattern.WriteString("[" + string(r) + "]")
		} else {
			pattern.WriteRune(r)
		}
	}
	return pattern.String()
}

func slashed(pattern string) string { return strings.ReplaceAll(pattern, `\`, "/") }

// matches errs on the safe side. A pattern that restricts matches every spelling of a name, at any
// depth. A pattern that permits matches only as written.
func matches(pattern string, a Action, place Place, restricts bool) bool {
	if pattern == "" || pattern == "*" || pattern == "**" {
		return true
	}
	if a.Kind == Web || a.Kind == Peer || a.Kind == Channel {
		pattern, a.Target = hostPattern(pattern), hostPattern(a.Target)
	}
	if !a.Kind.OnPath() {
		return doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(a.Target))
	}
	// Brackets are also part of real names, such as a web app's app/[id].
	if restricts && strings.Contains(pattern, "[") && matchesPath(strings.ReplaceAll(pattern, "[", "[[]"), a, place, true) {
		return true
	}
	return matchesPath(pattern, a, place, restricts)
}

func matchesPath(pattern string, a Action, place Place, restricts bool) bool {
	pattern = slashed(pattern)
	if restricts && !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && pattern != "." {
		pattern = "**/" + pattern
	}
	pattern = path.Clean(pattern)
	target, root := a.Target, place.Root
	if restricts || place.Windows {
		pattern, target, root = fold(pattern), fold(target), fold(root)
	}
	relative := strings.TrimPrefix(pattern, "/")
	if relative == "." || relative == "" || covers(relative, target) {
		return true
	}
	if restricts && a.Via != "" && covers(relative, fold(a.Via)) {
		return true
	}
	return absolute(pattern) && covers(pattern, root+"/"+target)
}

// covers matches a path itself and, as a folder, everything below it.
func covers(pattern, name string) bool {
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// fold normalises names that some file system treats as equal. It converts to upper case first,
// because that is how NTFS compares the long s with s.
func fold(name string) string {
	for i := range len(name) {
		if name[i] >= 0x80 {
			// Decompose first: a composed letter may change case differently from its parts.
			upper := strings.ToUpper(norm.NFD.String(strings.Map(dropInvisible, name)))
			return norm.NFC.String(strings.ToLower(norm.NFC.String(upper)))
		}
	}
	return strings.ToLower(name)
}

// HFS+ skips format characters when it compares names.
func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}
