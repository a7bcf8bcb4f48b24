package files

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"localagent/core/fault"
)

// A glob picks files by their paths. The empty one picks all.
type glob struct{ pattern, folder string }

// newGlob reads a pattern that is relative to a folder or to the project. With no slash it matches names at any depth.
func newGlob(pattern, folder string) (glob, error) {
	pattern = strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(pattern), `\`, "/"), "./")
	if len(pattern) > maxPattern || strings.Count(pattern, "{") > maxAlternatives || !doublestar.ValidatePattern(pattern) {
		return glob{}, fault.New(fault.Usage, "%.80q is no glob, or too complex a one.", pattern).WithHint("Write it like *.go or src/**/*.{ts,tsx}.")
	}
	if pattern != "" && !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	return glob{strings.ToLower(pattern), folder}, nil
}

// maxAlternatives bounds a glob's braces, each of which multiplies the work.
const maxAlternatives = 4

// matches ignores letter case, so that README.MD is found on every system.
func (g glob) matches(target string) bool {
	if g.pattern == "" {
		return true
	}
	below := strings.TrimPrefix(target, g.folder+"/")
	return doublestar.MatchUnvalidated(g.pattern, strings.ToLower(below)) || doublestar.MatchUnvalidated(g.pattern, strings.ToLower(target))
}
