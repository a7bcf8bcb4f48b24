package files

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/document"
	"localagent/core/text"
	"localagent/policy"
)

type listArgs struct {
	Path string `json:"path,omitempty" is:"path" help:"default: the whole project"`
	Glob string `json:"glob,omitempty" for:"large" help:"such as *.go"`
}

// Listing is the result of list_files.
type Listing struct {
	Path string `json:"path"`
	// Files are relative to the project. A name that ends in a slash is a
	// folder whose content did not fit.
	Files     []string `json:"files"`
	Truncated bool     `json:"truncated"`
	Binary    int      `json:"binary"`
	Withheld  int      `json:"withheld"`
}

func (l Listing) Text() string {
	var page strings.Builder
	for _, file := range l.Files {
		page.WriteString(shownPath(file) + "\n")
	}
	if len(l.Files) == 0 {
		page.WriteString("No files.\n")
	}
	if l.Truncated {
		fmt.Fprintf(&page, "[Cut at %d entries. List a folder, or search, to see more.]\n", len(l.Files))
	}
	if l.Binary > 0 {
		fmt.Fprintf(&page, "[Binary files left out: %d.]\n", l.Binary)
	}
	return page.String() + withheldNote(l.Withheld)
}

func list(_ context.Context, s *core.Session, args listArgs) (*core.Plan, error) {
	action := s.Project.Named(policy.Read, args.Path)
	only, err := newGlob(args.Glob, action.Target)
	if err != nil {
		return nil, err
	}
	return &core.Plan{Actions: []policy.Action{action}, Execute: func(ctx context.Context, p core.Permit) (core.Result, error) {
		info, err := s.Project.Stat(p, action.Target)
		if err != nil {
			return nil, notFoundError(ctx, s, p, action.Target, err)
		}
		result := Listing{Path: action.Target, Files: []string{}}
		if !info.IsDir() {
			result.add(s, p, action.Target)
			return &result, nil
		}
		if only.pattern != "" {
			return &result, result.fillMatching(ctx, s, p, only)
		}
		return &result, result.fill(ctx, s, p)
	}}, nil
}

func (l *Listing) fillMatching(ctx context.Context, s *core.Session, p core.Permit, only glob) error {
	withheld, err := s.Project.Walk(ctx, p, l.Path, func(target string, entry fs.DirEntry) error {
		if entry.IsDir() || !only.matches(target) {
			return nil
		}
		l.Truncated = len(l.Files) == maxEntries
		if l.Truncated {
			return fs.SkipAll
		}
		l.add(s, p, target)
		return nil
	})
	l.Withheld += withheld
	return err
}

// fill goes level by level, so that a cut listing shows the project's shape
// and not the depths of its first folder.
func (l *Listing) fill(ctx context.Context, s *core.Session, p core.Permit) error {
	folders, lister := []string{l.Path}, s.Project.Lister(p)
	for len(folders) > 0 && !l.Truncated {
		folder := folders[0]
		folders = folders[1:]
		withheld, err := lister.List(ctx, folder, func(target string, entry fs.DirEntry) error {
			l.Truncated = len(l.Files)+len(folders) >= maxEntries
			if l.Truncated {
				return fs.SkipAll
			}
			if entry.IsDir() {
				folders = append(folders, target)
				return nil
			}
			l.add(s, p, target)
			return nil
		})
		l.Withheld += withheld
		if err != nil && (folder == l.Path || ctx.Err() != nil) {
			return err
		} else if err != nil {
			l.Withheld++
		}
	}
	for _, folder := range folders {
		l.Files = append(l.Files, folder+"/")
	}
	slices.Sort(l.Files)
	return nil
}

// add lists what could be read, which for a link is decided by where it leads.
func (l *Listing) add(s *core.Session, p core.Permit, name string) {
	target := name
	if info, err := s.Project.Stat(p, name); err == nil && !info.Mode().IsRegular() {
		target = s.Project.Action(policy.Read, name).Target
		if info, err := s.Project.Stat(p, target); err == nil && info.IsDir() {
			l.Files = append(l.Files, name+"/")
			return
		}
	}
	file, _, err := s.Project.Open(p, target)
	if err != nil {
		l.Withheld++
		return
	}
	defer file.Close()
	start := make([]byte, sniffLength)
	if n, _ := file.Read(start); text.IsBinary(start[:n]) && document.Kind(target, start[:n]) == "" {
		l.Binary++
		return
	}
	l.Files = append(l.Files, name)
}
