package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/text"
	"localagent/policy"
)

type statusResult struct {
	Branch   string `json:"branch"`
	Detached bool   `json:"detached"`
	// Head is "" before the first commit.
	Head       string       `json:"head"`
	Upstream   string       `json:"upstream,omitempty"`
	Ahead      int          `json:"ahead"`
	Behind     int          `json:"behind"`
	InProgress string       `json:"in_progress,omitempty"`
	Clean      bool         `json:"clean"`
	Files      []statusFile `json:"files"`
	Truncated  bool         `json:"truncated"`
}

type statusFile struct {
	Path     string `json:"path"`
	OldPath  string `json:"old_path,omitempty"`
	Staged   string `json:"staged,omitempty"`
	Unstaged string `json:"unstaged,omitempty"`
	// LeftOut is why a diff or a checkpoint would pass the file over.
	LeftOut string `json:"left_out,omitempty"`
}

func describeStatus(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return &core.Plan{
		Actions: []policy.Action{readAction()},
		Execute: func(ctx context.Context, pm core.Permit) (core.Result, error) { return readStatus(ctx, s, pm) },
	}, nil
}

func readStatus(ctx context.Context, s *core.Session, pm core.Permit) (core.Result, error) {
	r, err := open(ctx, s, pm, readAction())
	if err != nil {
		return nil, err
	}
	found, err := r.status(ctx, ".", "--renames")
	if err != nil {
		return nil, err
	}
	nested, err := r.inSubmodules(ctx, ".")
	if err != nil {
		return nil, err
	}
	found.entries = append(found.entries, nested...)
	result := statusResult{
		Branch: found.branch, Detached: found.branch == "", Head: found.head, Upstream: found.upstream, Ahead: found.ahead, Behind: found.behind,
		InProgress: r.inProgress(), Files: []statusFile{}, Truncated: len(found.entries) > maxFiles,
	}
	found.entries = found.entries[:min(len(found.entries), maxFiles)]
	for _, e := range found.entries {
		e.leftOut = cmp.Or(r.readRefusal(e), e.leftOut)
		if e.movedFrom != "" && r.unreadable(e.movedFrom) != "" {
			e.leftOut = "it was moved from " + r.unreadable(e.movedFrom)
		}
	}
	if err := r.readFilters(ctx, found); err != nil {
		return nil, err
	}
	for _, e := range found.entries {
		file := statusFile{Path: e.target, Staged: word(e.staged), Unstaged: word(e.unstaged), LeftOut: e.leftOut}
		file.OldPath, _ = r.target(e.movedFrom)
		if e.conflicted {
			file.Staged, file.Unstaged = "", "conflicted"
		} else if e.untracked {
			file.Unstaged = "untracked"
		}
		result.Files = append(result.Files, file)
	}
	slices.SortFunc(result.Files, func(a, b statusFile) int { return strings.Compare(a.Path, b.Path) })
	result.Clean = len(result.Files) == 0
	return result, nil
}

func word(letter byte) string {
	switch letter {
	case '.':
		return ""
	case 'A', 'C':
		return "added"
	case 'D':
		return "deleted"
	case 'R':
		return "moved"
	}
	return "modified"
}

func (s statusResult) Text() string {
	lines := []string{s.heading()}
	if s.InProgress != "" {
		lines = append(lines, "git "+s.InProgress+" is in progress.")
	}
	if s.Clean {
		lines = append(lines, "Nothing has changed.")
	}
	for _, file := range s.Files {
		state, name := file.Unstaged, file.Path
		if file.Staged != "" {
			state = strings.TrimSuffix(file.Staged+" (staged), "+file.Unstaged, ", ")
		}
		if file.OldPath != "" {
			name = file.OldPath + " -> " + name
		}
		if file.LeftOut != "" {
			name += "  (left out: " + file.LeftOut + ")"
		}
		lines = append(lines, fmt.Sprintf("  %-18s %s", state, text.EscapeLine(name)))
	}
	if s.Truncated {
		lines = append(lines, fmt.Sprintf("Only the first %d files are listed.", maxFiles))
	}
	return strings.Join(lines, "\n")
}

func (s statusResult) heading() string {
	switch {
	case s.Detached:
		return fmt.Sprintf("On no branch, at %s.", short(s.Head))
	case s.Head == "":
		return fmt.Sprintf("On %s, which has no commits yet.", s.Branch)
	case s.Ahead+s.Behind > 0:
		return fmt.Sprintf("On %s, %d ahead of and %d behind %s.", s.Branch, s.Ahead, s.Behind, s.Upstream)
	}
	return fmt.Sprintf("On %s.", s.Branch)
}

func short(hash string) string { return hash[:min(len(hash), 10)] }
