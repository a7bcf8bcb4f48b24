package lsp

import (
	"context"
	"path/filepath"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/location"
	"localagent/core/project"
)

// folder is one of the editor's workspace folders.
type folder struct {
	// uri and dir are as the editor spells them; real has its links resolved.
	uri, dir, real string
	// asking is held while the person is asked to approve it.
	asking chan struct{}
}

func newFolder(uri, dir string) *folder {
	return &folder{uri: uri, dir: dir, real: project.Real(dir), asking: make(chan struct{}, 1)}
}

// addFolders is called with mu held.
func (s *server) addFolders(added []workspaceFolder) {
	for _, named := range added {
		dir, ok := location.Here.Path(named.URI)
		known := slices.ContainsFunc(s.folders, func(f *folder) bool { return f.is(dir) })
		if ok && named.URI != "file://" && !known {
			s.folders = append(s.folders, newFolder(named.URI, dir))
		}
	}
}

func (f *folder) is(dir string) bool { return location.Here.Key(f.dir) == location.Here.Key(dir) }

func (s *server) changeFolders(params struct {
	Event struct{ Added, Removed []workspaceFolder }
}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, removed := range params.Event.Removed {
		dir, _ := location.Here.Path(removed.URI)
		s.folders = slices.DeleteFunc(s.folders, func(f *folder) bool { return f.is(dir) })
	}
	s.addFolders(params.Event.Added)
	s.wake()
}

// allFolders is never empty: with none, the folder that the server started in counts.
func (s *server) allFolders() []*folder {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.folders) > 0 {
		return slices.Clone(s.folders)
	}
	if s.fallback == nil {
		s.fallback = newFolder(location.Here.URI(s.Dir), s.Dir)
	}
	return []*folder{s.fallback}
}

// folderFor finds the innermost folder that holds a URI, or else the one that the
// person was last working in. A URI never makes a project of another folder.
func (s *server) folderFor(uri string) *folder {
	folders := s.allFolders()
	holding := func(uri string) (found *folder) {
		path, ok := location.Here.Path(uri)
		for _, f := range folders {
			_, named := location.Here.Below(f.dir, path)
			_, resolved := location.Here.Below(f.real, path)
			if ok && (named || resolved) && (found == nil || len(f.real) > len(found.real)) {
				found = f
			}
		}
		return found
	}
	if found := holding(uri); found != nil {
		return found
	}
	for _, open := range s.documents.All() {
		if found := holding(open.URI); found != nil {
			return found
		}
	}
	return folders[0]
}

// uriOf spells a resolved path as the editor does.
func (s *server) uriOf(path string) string {
	if open := s.documents.At(path); open != nil {
		return open.URI
	}
	for _, f := range s.allFolders() {
		if name, ok := location.Here.Below(f.real, path); ok {
			return location.Here.URI(filepath.Join(f.dir, filepath.FromSlash(name)))
		}
	}
	return location.Here.URI(path)
}

// session starts one that can ask nobody. Its project is found anew each time, as
// for a command line. The caller closes it.
func (s *server) session(f *folder) (*core.Session, error) {
	session, err := s.Session(f.dir)
	if err != nil {
		return nil, err
	}
	session.Project.Attach(editor{s})
	session.Origin, session.Confirmer, session.Observe = core.FromEditor, core.Unattended{}, nil
	return session, nil
}

// approve asks about a folder that is not approved. The pipeline then words any refusal.
func (j *job) approve(ctx context.Context) error {
	select {
	case j.folder.asking <- struct{}{}:
		defer func() { <-j.folder.asking }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if state := j.session.Authority(); state.Approved || state.Stopped || state.Broken != "" {
		return nil
	}
	_, err := j.session.Do(ctx, "project.approve", object{})
	if fault.Is(err, fault.Declined, fault.NeedsConfirmation) {
		return nil
	}
	return err
}
