package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Scope confines some kinds of action to the paths that its patterns match.
type Scope struct {
	Kinds    []Kind   `json:"kinds"`
	Patterns []string `json:"patterns"`
	// IsFolder, when set, lets the folders on the way to the patterns through,
	// so that the project can still be listed and searched from its root.
	IsFolder func(target string) bool `json:"-"`
}

func (s Scope) admits(a Action, place Place) bool {
	if !slices.Contains(s.Kinds, a.Kind) || slices.ContainsFunc(s.Patterns, func(p string) bool { return matches(p, a, place, false) }) {
		return true
	}
	return s.IsFolder != nil && slices.ContainsFunc(s.Patterns, func(p string) bool {
		return leadsTo(a.Target, p, place)
	}) && s.IsFolder(a.Target)
}

// leadsTo reports whether a pattern could match something below a folder.
func leadsTo(folder, pattern string, place Place) bool {
	pattern = strings.TrimPrefix(path.Clean(slashed(pattern)), "/")
	if place.Windows {
		folder, pattern = fold(folder), fold(pattern)
	}
	if folder == "." {
		return true
	}
	parts := strings.Split(pattern, "/")
	for i, name := range strings.Split(folder, "/") {
		if i == len(parts) {
			return false
		}
		// Alternatives may span folders, so all that follows them is open.
		if parts[i] == "**" || strings.Count(parts[i], "{") != strings.Count(parts[i], "}") {
			return true
		}
		if i == len(parts)-1 || !doublestar.MatchUnvalidated(parts[i], name) {
			return false
		}
	}
	return true
}

// narrowest is the layer's strictest rule, or its denial of what is out of scope.
func (l Layer) narrowest(a Action, place Place) (Rule, bool) {
	if l.ReadOnly && a.Kind == MCP && !a.ReadOnly {
		return Rule{ID: "read-only", Effect: Deny, Reason: "This run is read-only, and the tool is not approved as read-only."}, true
	}
	if l.ReadOnly && a.ByProgram {
		return Rule{ID: "read-only", Effect: Deny, Reason: "This run is read-only."}, true
	}
	for _, scope := range l.Scopes {
		if !scope.admits(a, place) {
			return Rule{
				ID: "scope", Effect: Deny, Reason: fmt.Sprintf("The %s keeps this to: %s.", l.Name, strings.Join(scope.Patterns, ", ")),
			}, true
		}
	}
	return l.strictest(a, place)
}

// ignoresStoredGrants reports whether some layer says that stored grants do not confirm the action.
func (s *State) ignoresStoredGrants(a Action) bool {
	return slices.ContainsFunc(s.Narrowing, func(l Layer) bool {
		_, found := Layer{Rules: l.Ungranted}.strictest(a, s.Place)
		return found
	})
}

// Lists reports whether the layer's list of tools has an operation.
func (l Layer) Lists(operation string) bool {
	return slices.ContainsFunc(l.Tools, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, operation) })
}

// Lists reports whether some layer names a tool, which turns an optional one on.
func (s *State) Lists(tool string) bool {
	return slices.ContainsFunc(s.Narrowing, func(l Layer) bool { return l.Lists(tool) })
}

// Withholds returns the denial of an operation that a layer's tool list leaves out.
func (s *State) Withholds(operation string) (Decision, bool) {
	for _, layer := range s.Narrowing {
		if layer.Tools != nil && !layer.Lists(operation) || slices.Contains(layer.Withheld, operation) {
			return Decision{Effect: Deny, Rule: "tool-list", Reason: fmt.Sprintf("The %s does not list %s.", layer.Name, operation)}, true
		}
	}
	return Decision{}, false
}
