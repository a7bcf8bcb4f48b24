package git

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/policy"
	"localagent/tools/changes"
)

const (
	changesOperation = "git.changes"
	// styleExamples is how many recent commit messages show a repository's style.
	styleExamples = 12
)

// Selection says which changes are meant. Its zero value is all that differ from the last commit.
type Selection struct {
	// Paths are files and folders, and Run is the id of a run, which stands for the files that it changed.
	Paths []string
	Run   string
	// Staged takes what is staged, as it is staged.
	Staged bool
	// Base is a revision. What was committed since HEAD parted from it is included.
	Base string
}

// scope is a Selection with its paths as targets in the project.
type scope struct {
	// folder bounds what Git is asked about. It may also be a file.
	folder string
	// named must each exist or have changed. With only set, nothing is taken that is not at or below one of its targets.
	named  []string
	only   map[string]bool
	staged bool
	base   string
}

func (selection Selection) resolve(s *core.Session) (scope, error) {
	resolved := scope{folder: ".", staged: selection.Staged, base: selection.Base}
	for _, name := range selection.Paths {
		action := s.Project.Named(policy.Read, name)
		target := action.Target
		// Git stores a link itself.
		if _, err := os.Readlink(filepath.Join(s.Project.Root, action.Via)); err == nil {
			target = action.Via
		}
		if policy.Outside(target) {
			return resolved, fault.New(fault.Usage, "%s is outside the project.", target).WithHint("Name files in %s.", s.Project.Root)
		}
		resolved.named = append(resolved.named, target)
	}
	if len(resolved.named) > 0 || selection.Run != "" {
		resolved.only = setOf(resolved.named)
	}
	if selection.Run == "" {
		return resolved, nil
	}
	targets, err := changes.PathsOfRun(s, selection.Run)
	for _, target := range targets {
		resolved.only[target] = true
	}
	return resolved, err
}

// narrow drops the entries that are not meant. It refuses a name that is neither there nor changed, which is likely a slip.
func (r *repository) narrow(found *state, within scope) error {
	matched := map[string]bool{}
	found.entries = slices.DeleteFunc(found.entries, func(e *entry) bool {
		taken := within.only == nil || within.only["."]
		for target := path.Clean(e.target); target != "." && within.only != nil; target = path.Dir(target) {
			matched[target], taken = true, taken || within.only[target]
		}
		return !taken || within.staged && e.staged == '.'
	})
	for _, target := range within.named {
		if matched[target] {
			continue
		}
		if _, err := r.session.Project.Stat(r.permit, target); err != nil {
			return err
		}
	}
	return nil
}

// Changes is what a model needs to describe or judge some changes. Its texts are masked.
type Changes struct {
	// Base is the commit that they are compared with, or "" before the first.
	Base  string
	Files []diff.File
	// Texts are the files that have hunks, as they now are, by path.
	Texts map[string]string
	// LeftOut has the reason for each file that may not be shown, by path.
	LeftOut map[string]string
	// Messages are those of recent commits, the newest first.
	Messages []string
}

func (Changes) Text() string { return "Read the changes." }

// ReadChanges reads the selected changes as a model may see them.
func ReadChanges(ctx context.Context, s *core.Session, selection Selection) (Changes, error) {
	return core.Do[Changes](ctx, s.As(core.FromModel), changesOperation, selection)
}

func describeChanges(_ context.Context, s *core.Session, selection Selection) (*core.Plan, error) {
	within, err := selection.resolve(s)
	if err != nil {
		return nil, err
	}
	return describeRead(s, "", func(ctx context.Context, r *repository, _ string) (core.Result, error) {
		compared, err := r.diff(ctx, within)
		if err != nil {
			return nil, err
		}
		read := Changes{Base: compared.Base, Files: compared.Files, Texts: compared.texts, LeftOut: map[string]string{}}
		for _, omitted := range compared.LeftOut {
			read.LeftOut[omitted.Path] = omitted.Reason
		}
		recent, err := r.history(ctx, ".", "--no-merges", fmt.Sprint("--max-count=", styleExamples))
		for _, commit := range recent {
			if commit.Subject != defaultMessage {
				read.Messages = append(read.Messages, s.Mask.Text(strings.TrimSpace(commit.Subject+"\n\n"+commit.Body)))
			}
		}
		return read, err
	}), nil
}
