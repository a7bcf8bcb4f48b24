package fence

import (
	"cmp"
	"slices"
	"strings"

	"localagent/core/project"
)

// access is what a program may do at and below a path. Of two rules for the
// same path, the one with the higher access in this order wins.
type access int

const (
	// private is out of view, but for what toolchains need.
	private access = iota
	readOnly
	readWrite
	// closed is out of view even if a toolchain lies in it.
	closed
	// granted is a credential that the program's definition asks to read.
	granted
)

func (a access) hides() bool { return a == private || a == closed }

type rule struct {
	Path   string
	Access access
}

func (r rule) holds(other rule) bool { return within(other.Path, r.Path) }

// rules come shallowest first, and the deepest one above a path decides.
type rules []rule

// at returns the rule that decides for a path. Where none does, it is read-only.
func (rs rules) at(path string) rule {
	for _, r := range slices.Backward(rs) {
		if within(path, r.Path) {
			return r
		}
	}
	return rule{Access: readOnly}
}

// rules joins the layout's lists, and leaves out what would change nothing.
func (l layout) rules() (kept rules) {
	var all rules
	add := func(a access, paths ...string) {
		for _, path := range paths {
			all = append(all, rule{path, a})
		}
	}
	add(private, l.Private...)
	add(readOnly, realPaths(l.Readable)...)
	add(readWrite, l.Writable...)
	add(closed, l.hidden()...)
	add(granted, l.Granted...)
	slices.SortStableFunc(all, func(a, b rule) int {
		return cmp.Or(len(a.Path)-len(b.Path), strings.Compare(a.Path, b.Path), int(b.Access-a.Access))
	})
	for _, r := range slices.CompactFunc(all, func(a, b rule) bool { return a.Path == b.Path }) {
		above := kept.at(r.Path).Access
		needed := map[access]bool{
			private:   above == readOnly || above == private,
			readOnly:  above == private,
			readWrite: true,
			closed:    above != closed,
			granted:   above.hides(),
		}
		if needed[r.Access] {
			kept = append(kept, r)
		}
	}
	return kept
}

// within is project.Within for clean absolute paths, and fast where they differ.
func within(path, folder string) bool {
	return len(path) >= len(folder) && strings.EqualFold(path[:len(folder)], folder) && project.Within(path, folder)
}
