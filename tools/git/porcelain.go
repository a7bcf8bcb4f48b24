package git

import (
	"context"
	"fmt"
	"strings"
)

const (
	absent    = "000000"
	plainFile = "100644"
	symlink   = "120000"
	gitlink   = "160000"
)

// version is a file as a tree or an index holds it.
type version struct{ mode, object string }

func (v version) exists() bool { return v.mode != "" && v.mode != absent }

// entry is a path that differs between HEAD, the index and the work tree.
type entry struct {
	// path is relative to the work tree, and target to the project.
	path, target string
	// staged and unstaged are Git's letters, with a dot for no difference.
	staged, unstaged byte
	head, index      version
	workMode         string
	untracked        bool
	conflicted       bool
	// movedFrom is the path that the file had in HEAD.
	movedFrom string

	// leftOut is why the file is neither diffed nor committed.
	leftOut string
	filter  string
	binary  bool
	// fromIndex is set when the staged version counts, and not the file in the work tree.
	fromIndex bool
}

func (e *entry) present() bool { return e.untracked || e.workMode != absent }

// state is the work tree as git status reports it.
type state struct {
	// branch is "" on a detached head, and head is "" before the first commit.
	branch, head, upstream string
	ahead, behind          int
	entries                []*entry
	// conflicts is set when any file is unmerged, selected or not.
	conflicts bool
}

// status reads what differs at or below a target in the project.
func (r *repository) status(ctx context.Context, target string, options ...string) (*state, error) {
	args := append([]string{"status", "--porcelain=v2", "-z", "--branch", "--untracked-files=all", "--ignore-submodules=dirty"}, options...)
	out, err := r.git(ctx, "", append(args, "--", r.pathspec(target))...)
	if err != nil {
		return nil, err
	}
	return r.parseStatus(out), nil
}

func (r *repository) parseStatus(out string) *state {
	found := &state{}
	byPath := map[string]*entry{}
	for lines := splitNUL(out); len(lines) > 0; lines = lines[1:] {
		if header, ok := strings.CutPrefix(lines[0], "# branch."); ok {
			found.readHeader(header)
			continue
		}
		e := parseEntry(lines[0])
		if e == nil {
			continue
		}
		if lines[0][0] == '2' && len(lines) > 1 {
			e.movedFrom, lines = lines[1], lines[1:]
		}
		var inside bool
		e.target, inside = r.target(e.path)
		if !inside {
			continue
		}
		// After git rm --cached, one file is both deleted and untracked.
		if earlier := byPath[e.path]; earlier != nil {
			earlier.untracked = true
			continue
		}
		byPath[e.path], found.entries = e, append(found.entries, e)
	}
	return found
}

func (s *state) readHeader(header string) {
	switch name, value, _ := strings.Cut(header, " "); {
	case name == "oid" && value != "(initial)":
		s.head = value
	case name == "head" && value != "(detached)":
		s.branch = value
	case name == "upstream":
		s.upstream = value
	case name == "ab":
		_, _ = fmt.Sscanf(value, "+%d -%d", &s.ahead, &s.behind)
	}
}

func parseEntry(line string) *entry {
	kind, rest, _ := strings.Cut(line, " ")
	var count int
	switch kind {
	case "?":
		return &entry{path: rest, staged: '.', unstaged: '.', untracked: true}
	case "1":
		count = 8
	case "2":
		count = 9
	case "u":
		count = 10
	}
	f := strings.SplitN(rest, " ", count)
	if count == 0 || len(f) != count || len(f[0]) != 2 {
		return nil
	}
	e := &entry{path: f[count-1], staged: f[0][0], unstaged: f[0][1], conflicted: kind == "u"}
	if e.conflicted {
		e.head, e.workMode = version{f[3], f[7]}, f[5]
	} else {
		e.head, e.index, e.workMode = version{f[2], f[5]}, version{f[3], f[6]}, f[4]
	}
	return e
}

// paths is the input of a command that was given --stdin and -z.
func paths(entries []*entry) string {
	var input strings.Builder
	for _, e := range entries {
		input.WriteString(e.path + "\x00")
	}
	return input.String()
}

// indexLine is one entry of the input of update-index --index-info.
func indexLine(v version, path string) string { return v.mode + " " + v.object + "\t" + path + "\x00" }

func (r *repository) setEntries(ctx context.Context, lines string) error {
	_, err := r.git(ctx, lines, "update-index", "-z", "--index-info")
	return err
}
