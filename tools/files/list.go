package files

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/document"
	"localagent/core/project"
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

	// cut is set when even the folder's own entries did not fit.
	cut bool
}

func (l Listing) Text() string {
	var page strings.Builder
	for _, file := range l.Files {
		page.WriteString(shownPath(file) + "\n")
	}
	if len(l.Files) == 0 {
		page.WriteString("No files.\n")
	}
	if l.cut {
		fmt.Fprintf(&page, "[Cut at %d entries. List a folder, or search, to see more.]\n", len(l.Files))
	} else if l.Truncated {
		page.WriteString("[A name that ends in / is a folder. List one, or search, to see more.]\n")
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
		if len(l.Files) == maxEntries {
			l.Truncated, l.cut = true, true
			return fs.SkipAll
		}
		l.add(s, p, target)
		return nil
	})
	l.Withheld += withheld
	return err
}

// fill lists the folder's own entries, and then as many whole levels below as fit. So a large
// project shows its shape, and not the depths of its first folder.
func (l *Listing) fill(ctx context.Context, s *core.Session, p core.Permit) error {
	folders, lister := []string{l.Path}, s.Project.Lister(p)
	for depth := 0; len(folders) > 0 && !l.Truncated; depth++ {
		room := maxTreeEntries - len(l.Files)
		if depth == 0 {
			room = maxEntries
		}
		next, err := readLevel(ctx, lister, folders, room)
		if err != nil && (depth == 0 || ctx.Err() != nil) {
			return err
		}
		l.Truncated, l.cut = next.overflows, next.overflows && depth == 0
		if next.overflows && depth > 0 {
			break
		}
		for _, file := range next.files {
			l.add(s, p, file)
		}
		folders, l.Withheld = next.folders, l.Withheld+next.withheld
	}
	for _, folder := range folders {
		l.Files = append(l.Files, folder+"/")
	}
	slices.Sort(l.Files)
	return nil
}

// level is the entries of some folders.
type level struct {
	files, folders []string
	withheld       int
	overflows      bool
}

// readLevel counts a folder that cannot be read as withheld, and returns the last such error.
func readLevel(ctx context.Context, lister *project.Lister, folders []string, room int) (found level, failure error) {
	for _, folder := range folders {
		withheld, err := lister.List(ctx, folder, func(target string, entry fs.DirEntry) error {
			switch {
			case len(found.files)+len(found.folders) >= room:
				found.overflows = true
				return fs.SkipAll
			case entry.IsDir():
				found.folders = append(found.folders, target)
			default:
				found.files = append(found.files, target)
			}
			return nil
		})
		found.withheld += withheld
		if err != nil {
			found.withheld, failure = found.withheld+1, err
		}
		if found.overflows || ctx.Err() != nil {
			break
		}
	}
	return found, failure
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
