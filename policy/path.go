package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Outside reports whether a resolved target lies outside the project.
func Outside(target string) bool {
	return strings.HasPrefix(target, "/") || target == ".." || strings.HasPrefix(target, "../") ||
		len(target) > 2 && target[1] == ':' && target[2] == '/'
}

func absolute(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 1 && name[1] == ':'
}

// windowsNames splits a path into names as Windows would open them: in one letter
// case, with no stream suffix and no trailing dots or spaces.
func windowsNames(name string) []string {
	names := strings.Split(fold(slashed(name)), "/")
	for i, part := range names {
		part, _, _ = strings.Cut(part, ":")
		names[i] = strings.TrimRight(part, ". ")
	}
	return names
}

// inFolder reports whether any part of the path has one of the names.
func inFolder(name string, folders ...string) bool {
	for _, part := range windowsNames(name) {
		for _, folder := range folders {
			if part == folder {
				return true
			}
		}
	}
	return false
}

// Protected reports whether a path is in .git, whose hooks Git runs, or in .localagent, which defines
// commands and policy.
func Protected(name string) bool {
	return inFolder(name, ".git", "git~1", ".localagent", "locala~1")
}

// DeniesUnresolved reports whether a path must be denied by its spelling alone, before it is resolved. On
// Windows, resolving it could open a device, select another file, or send a password hash to a server.
func (p Place) DeniesUnresolved(target string) bool {
	switch {
	case !p.Windows:
		return false
	case strings.HasPrefix(target, "/"):
		// "//server/share/rest" has five parts. Only the project's own share is safe.
		asked, own := strings.SplitN(fold(target), "/", 5), strings.SplitN(fold(p.Root), "/", 5)
		if len(asked) < 5 || len(own) < 4 || !slices.Equal(asked[:4], own[:4]) {
			return true
		}
		target = asked[4]
	case len(target) > 2 && target[1:3] == ":/":
		target = target[3:]
	}
	return windowsNameProblem(target) != ""
}

// windowsNameProblem says why Windows would not open the name as an ordinary file.
func windowsNameProblem(name string) string {
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case part == ".":
		case strings.Contains(part, ":"):
			return fmt.Sprintf("On Windows the colon in %q names a drive or a hidden stream.", part)
		case strings.ContainsAny(part, `<>"|?*`) || strings.ContainsFunc(part, func(r rune) bool { return r < ' ' }):
			return fmt.Sprintf("Windows does not allow some characters of %q in a name.", part)
		case strings.HasSuffix(part, ".") || strings.HasSuffix(part, " "):
			return fmt.Sprintf("Windows drops the dot or space that ends %q, and would open another file.", part)
		case deviceName(part):
			return fmt.Sprintf("On Windows %q names a device.", part)
		}
	}
	return ""
}

func deviceName(part string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(part), ".")
	stem = strings.TrimRight(stem, " ")
	switch stem {
	case "con", "prn", "aux", "nul", "conin$", "conout$":
		return true
	}
	if !strings.HasPrefix(stem, "com") && !strings.HasPrefix(stem, "lpt") {
		return false
	}
	number := []rune(stem[3:])
	return len(number) == 1 && strings.ContainsRune("0123456789¹²³", number[0])
}
