package lsp

import (
	"slices"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/effects"
	"localagent/policy"
)

// The most changes that are listed for one project.
const maxPending, maxPast = 200, 50

// maxCheckedFiles bounds the files that a refresh reads to find lost changes.
const maxCheckedFiles = 50

// refreshResult is what one refresh finds.
type refreshResult struct {
	server         *server
	changes        []*change
	marks          []mark
	pending        map[[2]string]*pendingChange
	files, folders []string
}

func (found *refreshResult) addAll() {
	s := found.server
	seen := map[string]bool{}
	for _, f := range s.allFolders() {
		session, err := s.session(f)
		if err != nil {
			continue
		}
		session.Watching = true
		if !seen[session.Project.ID] {
			seen[session.Project.ID] = true
			found.addProject(f, session)
		}
		session.Project.Close()
	}
	slices.SortStableFunc(found.changes, func(a, b *change) int { return b.Time.Compare(a.Time) })
}

func (found *refreshResult) addProject(f *folder, session *core.Session) {
	s := found.server
	files, folders := s.Watched(session)
	found.files, found.folders = append(found.files, files...), append(found.folders, folders...)
	state, listChanges := session.Authority(), policy.Action{Kind: policy.StateRead, Target: "changes"}
	if !state.Approved || state.Decide(listChanges).Effect != policy.Allow {
		return
	}
	listing, err := core.Do[changeset.Listing](s.ctx, session, "change.list", object{})
	if err != nil {
		return
	}
	pending, past := 0, 0
	lost := found.lostChanges(session, listing.Changes)
	for _, listed := range listing.Changes {
		c := &change{ID: listed.ID, Status: listed.Status, Stale: listed.Stale, Run: listed.Run, Folder: f.uri, Time: listed.Created}
		c.Lost = lost[c.ID]
		s.withdrawQuestion(c)
		switch {
		case c.Status == "pending" && pending < maxPending:
			pending++
			found.addPending(session, c)
		case (c.Status == "applied" || c.Status == "undone") && past < maxPast && !listed.Rebuilt:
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

// lostChanges looks at the latest changes that an editor may have made in its documents.
// One whose file a later change has altered too cannot be judged.
func (found *refreshResult) lostChanges(session *core.Session, listed []changeset.Summary) map[string]bool {
	if !found.server.client.rich {
		return nil
	}
	var ids []string
	altered, files := map[string]bool{}, 0
	for _, c := range listed {
		if c.Status != "applied" && c.Status != "undone" {
			continue
		}
		isLatest := !slices.ContainsFunc(c.Files, func(f effects.FileNote) bool { return altered[f.Path] })
		if isLatest && c.Command == "" && files+len(c.Files) <= maxCheckedFiles {
			ids, files = append(ids, c.ID), files+len(c.Files)
		}
		for _, f := range c.Files {
			altered[f.Path] = true
		}
	}
	if ids == nil {
		return nil
	}
	lost, _ := core.Do[changeset.Lost](found.server.ctx, session, changeset.FindLost, ids)
	return lost
}

func (found *refreshResult) addPending(session *core.Session, c *change) {
	s := found.server
	key := [2]string{session.Project.ID, c.ID}
	known := s.refresher.pending[key]
	if known == nil {
		var err error
		known, err = readPendingChange(s.ctx, session, c.ID)
		if err != nil {
			return
		}
	}
	found.pending[key], found.marks = known, append(found.marks, marksOf(s.documents, c, known)...)
	for _, file := range known.files {
		found.files = append(found.files, file.path)
	}
}
