package changes

import (
	"localagent/core"
	"localagent/core/fault"
	"localagent/tools/changes/internal/archive"
)

// PathsOfRun lists the paths that a run's applied changes touched, with both ends of a move.
// A change that may be someone else's work is passed over.
func PathsOfRun(s *core.Session, id string) (paths []string, err error) {
	all, err := ofRun(s, id)
	if err != nil {
		return nil, err
	}
	for _, c := range all {
		switch {
		case c.Status != archive.Applied:
		case c.Unattributed:
			s.Notice("%s changed while the %s command ran, which may be your own work. Name what you want of it.", pathsOf(c), c.Command)
		default:
			for _, file := range c.Files {
				paths = append(paths, string(file.Path))
				if file.From != "" {
					paths = append(paths, string(file.From))
				}
			}
		}
	}
	if len(paths) == 0 {
		return nil, fault.New(fault.NoMatch, "Run %s has no applied change.", all[0].Run).
			WithHint("See where things stand with: localagent change list")
	}
	return paths, nil
}
