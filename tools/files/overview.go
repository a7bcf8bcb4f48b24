package files

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"localagent/core"
	"localagent/policy"
)

// overviewBytes keeps the overview within the first request's budget.
const overviewBytes = 500

type overview struct {
	Names    []string `json:"names"`
	Complete bool     `json:"complete"`
}

func (o overview) Text() string {
	if !o.Complete {
		return strings.Join(append(o.Names, "..."), ", ")
	}
	return strings.Join(o.Names, ", ")
}

// All lists the files, if the overview has every one.
func (o overview) All() []string {
	if !o.Complete {
		return nil
	}
	return o.Names
}

// projectOverview names files level by level until its budget is spent. It opens none,
// so its cost does not grow with the project.
func projectOverview(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	plan := core.Simple(policy.Read, ".", func(ctx context.Context, p core.Permit) (core.Result, error) {
		result, size := overview{Names: []string{}, Complete: true}, 0
		folders, lister := []string{"."}, s.Project.Lister(p)
		for ; len(folders) > 0 && result.Complete; folders = folders[1:] {
			err := lister.Sample(ctx, folders[0], func(target string, entry fs.DirEntry) error {
				if strings.HasPrefix(path.Base(target), ".") {
					return nil
				}
				size += len(shownPath(target)) + len("/, ")
				if size > overviewBytes {
					result.Complete = false
					return fs.SkipAll
				}
				if entry.IsDir() {
					folders = append(folders, target)
				} else {
					result.Names = append(result.Names, shownPath(target))
				}
				return nil
			})
			if err != nil && folders[0] == "." {
				return nil, err
			}
		}
		for _, folder := range folders {
			result.Names = append(result.Names, shownPath(folder)+"/")
		}
		return result, nil
	})
	plan.NamesOnly = true
	return plan, nil
}
