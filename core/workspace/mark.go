package workspace

import (
	"slices"

	"localagent/core/effects"
)

// Mark is a sandbox's work at one moment, to come back to.
type Mark struct {
	commands []effects.CommandNote
	digests  map[string]string
	// work holds the files that differed from their bases.
	work map[string]Edit
}

// Mark remembers the sandbox's files as they are now.
func (s *Sandbox) Mark() Mark {
	m := Mark{slices.Clone(s.Commands), map[string]string{}, map[string]Edit{}}
	files := newTree(s.Project.Dir())
	for _, name := range s.ledger.names() {
		now := files.file(name)
		m.digests[name] = digestOf(now)
		if m.digests[name] == digestOf(s.ledger.base(name)) {
			continue
		}
		edit := Edit{Path: name, Content: now.Content(), Remove: now == nil}
		if now != nil {
			edit.Mode = now.Mode
		}
		m.work[name] = edit
	}
	return m
}

// Since lists the files that differ from a mark.
func (s *Sandbox) Since(m Mark) []string {
	files := newTree(s.Project.Dir())
	return slices.DeleteFunc(s.ledger.names(), func(name string) bool {
		then, known := m.digests[name]
		if !known {
			then = digestOf(s.ledger.base(name))
		}
		return then == digestOf(files.file(name))
	})
}

// Restore takes the files back to a mark, and with them the commands that speak for them.
// A link or a very large file that was already work at the mark is left as it is.
func (s *Sandbox) Restore(m Mark) (err error) {
	for _, name := range s.Since(m) {
		switch edit, wasWork := m.work[name]; {
		case !wasWork:
			err = s.Revert(name)
		case edit.Remove || edit.Content != nil:
			err = s.Apply([]Edit{edit})
		}
		if err != nil {
			return unwritable(name, err)
		}
	}
	s.Commands = slices.Clone(m.commands)
	return s.Save()
}

// Stage makes the sandbox's work so far its starting point, as if the project had been that way.
func (s *Sandbox) Stage() error {
	files := newTree(s.Project.Dir())
	for _, name := range s.ledger.names() {
		if err := s.ledger.rebase(name, files.file(name)); err != nil {
			return unwritable(name, err)
		}
		s.ledger.look(files, name)
		s.ledger.get(name).Unsaved = true
	}
	s.Staged, s.Commands = true, nil
	return s.Save()
}
