package index

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"localagent/core"
	"localagent/core/agent/retrieval"
	"localagent/core/fault"
	"localagent/core/outline"
	"localagent/core/text"
	"localagent/policy"
)

type outlineArgs struct {
	Path string `json:"path,omitempty" is:"path" help:"a file or a folder; the whole project by default"`
}

type outlineResult struct {
	Files []outlinedFile `json:"files"`
	// Truncated is set when a folder has more files than were outlined.
	Truncated bool `json:"truncated"`
	leftOut
	ofFolder bool
}

type outlinedFile struct {
	Path        string   `json:"path"`
	Definitions []nested `json:"definitions"`
}

type nested struct {
	retrieval.Definition
	// Depth is how many definitions it lies in.
	Depth int `json:"depth"`
}

// Text has a line for each definition of a file, or for each file of a folder.
func (r outlineResult) Text() string {
	var list strings.Builder
	for _, f := range r.Files {
		var outermost []string
		for _, d := range f.Definitions {
			if !r.ofFolder {
				fmt.Fprintf(&list, "%-11s %s%s %s\n", fmt.Sprintf("%d-%d", d.Start, d.End), strings.Repeat("  ", d.Depth), d.Kind, d.Name)
			} else if d.Depth == 0 {
				outermost = append(outermost, d.Name)
			}
		}
		if r.ofFolder {
			fmt.Fprintf(&list, "%s: %s\n", text.EscapeLine(f.Path), strings.Join(outermost, ", "))
		}
	}
	if r.Truncated {
		fmt.Fprintf(&list, "[Cut after %d files. Name a folder to see more.]\n", maxOutlined)
	}
	return cmp.Or(list.String(), "No definitions were found.\n") + r.notes()
}

func outlineOf(_ context.Context, s *core.Session, args outlineArgs) (*core.Plan, error) {
	action := s.Project.Named(policy.Read, cmp.Or(args.Path, "."))
	return &core.Plan{Actions: []policy.Action{action}, Execute: func(ctx context.Context, p core.Permit) (core.Result, error) {
		r, result := newReader(s, p), outlineResult{Files: []outlinedFile{}}
		if info, err := s.Project.Stat(p, action.Target); err == nil && info.IsDir() {
			return r.outlineFolder(ctx, action.Target)
		}
		if err := result.add(r, action.Target); err != nil {
			return nil, err
		}
		if len(result.Files) == 0 && !outline.Reads(action.Target) {
			return nil, fault.New(fault.Invalid, "%s is in no language that can be outlined.", action.Target).
				WithHint("Read it with: localagent file read PATH")
		}
		return result, nil
	}}, nil
}

func (r *reader) outlineFolder(ctx context.Context, folder string) (core.Result, error) {
	result := outlineResult{Files: []outlinedFile{}, ofFolder: true}
	withheld, err := r.walk(ctx, folder, func(target string, _ fs.DirEntry) error {
		if !outline.IsCode(target) {
			return nil
		}
		if len(result.Files) == maxOutlined {
			result.Truncated = true
			return fs.SkipAll
		}
		if err := result.add(r, target); fault.Is(err, fault.TooLarge) {
			result.TooLarge++
		} else if err != nil {
			result.Withheld++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	result.Withheld += withheld
	return result, nil
}

func (r *outlineResult) add(from *reader, target string) error {
	content, err := from.text(target)
	f := outlinedFile{Path: target}
	for _, d := range outline.Of(target, content).Definitions {
		f.Definitions = append(f.Definitions, nested{described(d), d.Depth})
	}
	if f.Definitions != nil {
		r.Files = append(r.Files, f)
	}
	return err
}
