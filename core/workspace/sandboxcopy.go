package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/policy"
)

// copyProject brings the sandbox's copy up to date. Installed packages are copied
// too, and not linked in, so that no command writes to the project through them.
func (s *Sandbox) copyProject(ctx context.Context) error {
	p := s.fork.project
	plan := &Plan{Kind: Copy, data: s.data, project: p}
	if err := plan.refresh(ctx); err != nil {
		return err
	}
	sorter := newClassifier(p, plan.listing.has, plan.listing.has)
	for _, name := range plan.Unkept {
		if class, _ := sorter.classify(name, false); class == Source {
			return fault.New(fault.TooLarge, "The project is too large for a sandbox here: a copy holds %d files and %d GiB.",
				maxCopyFiles, maxCopyBytes>>30).WithHint("Approve one part of it as the project, or work without a sandbox.")
		}
	}
	for name, source := range plan.listing.entries {
		// Git's objects hold every version of what is withheld.
		if strings.Contains(name, "/.git/") {
			plan.left[name] = true
		} else if !source.Mode.IsDir() && s.withheld(name) {
			class, _ := sorter.classify(name, false)
			plan.left[name] = plan.left[name] || !policy.Credential(name) || isCredential(name, class)
		}
	}
	var snapping sync.WaitGroup
	defer snapping.Wait()
	snapping.Go(func() { s.Follows = sourcesIn(plan.listing, p).snapshot() })
	if err := s.fork.mirror.update(ctx, p.Root, plan); err != nil {
		return fault.New(fault.Failed, "The project could not be copied into a sandbox: %w.", err).
			WithHint("Check the free space of the disk that holds %s.", s.data.Path(""))
	}
	_, bytes := plan.listing.size()
	s.noteSize(min(bytes, maxCopyBytes))
	if s.Elsewhere() {
		s.repointLinks()
	}
	return nil
}

// repointLinks turns the links that lead into the project by its absolute path,
// as a package manager's junctions on Windows do, into links within the copy.
func (s *Sandbox) repointLinks() {
	m, root, dir := s.fork.mirror, s.fork.project.Root, s.Path(treeFolder)
	changed := false
	for name, file := range m.Files {
		link := file.Source.Link
		if !file.Copied || !filepath.IsAbs(link) || !project.Within(link, root) {
			continue
		}
		_ = os.Remove(m.path(name))
		// A link that cannot be made is missed loudly, which is better than testing the wrong code.
		_ = makeLink(project.Rebase(link, root, dir), m.path(name))
		file.Copy, _ = lstat(m.path(name))
		m.Files[name], changed = file, true
	}
	if changed {
		_ = m.save()
	}
}
