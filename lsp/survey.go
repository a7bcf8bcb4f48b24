package lsp

import (
	"slices"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/policy"
)

// The most changes that are listed for one project.
const mostPending, mostPast = 200, 50

// survey is what one refresh finds.
type survey struct {
	changes        []*change
	marks          []mark
	outlines       map[[2]string]*outline
	files, folders []string
}

func (s *server) surveyAll(found *survey) {
	seen := map[string]bool{}
	for _, f := range s.allFolders() {
		session, err := s.session(f)
		if err != nil {
			continue
		}
		if session.Watching = true; !seen[session.Project.ID] {
			seen[session.Project.ID] = true
			s.surveyProject(found, f, session)
		}
		session.Project.Close()
	}
	slices.SortStableFunc(found.changes, func(a, b *change) int { return b.Time.Compare(a.Time) })
}

func (s *server) surveyProject(found *survey, f *folder, session *core.Session) {
	files, folders := s.Watched(session)
	found.files, found.folders = append(found.files, files...), append(found.folders, folders...)
	if state := session.Authority(); !state.Approved || state.Decide(policy.Action{Kind: policy.StateRead, Target: "changes"}).Effect != policy.Allow {
		return
	}
	listing, err := core.Do[changeset.Listing](s.ctx, session, "change.list", object{})
	if err != nil {
		return
	}
	pending, past := 0, 0
	for _, listed := range listing.Changes {
		c := &change{ID: listed.ID, Status: listed.Status, Stale: listed.Stale, Run: listed.Run, Folder: f.uri, Time: listed.Created}
		s.settle(c)
		switch {
		case c.Status == "pending" && pending < mostPending:
			pending++
			s.surveyPending(found, session, c)
		case (c.Status == "applied" || c.Status == "undone") && past < mostPast && !listed.Rebuilt:
			past++
		default:
			continue
		}
		c.Files = make([]changedFile, len(listed.Files))
		for i, file := range listed.Files {
			c.Files[i] = changedFile{file, s.uriOf(pathIn(session, file.Path))}
		}
		found.changes = append(found.changes, c)
	}
}

func (s *server) surveyPending(found *survey, session *core.Session, c *change) {
	key := [2]string{session.Project.ID, c.ID}
	known := s.upkeep.outlines[key]
	if known == nil {
		var err error
		if known, err = s.readOutline(session, c.ID); err != nil {
			return
		}
	}
	found.outlines[key], found.marks = known, append(found.marks, s.marksOf(c, known)...)
	for _, file := range known.files {
		found.files = append(found.files, file.path)
	}
}
