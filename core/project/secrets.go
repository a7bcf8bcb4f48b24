package project

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"localagent/core/mask"
	"localagent/core/store"
	"localagent/core/text"
)

const (
	// fingerprintsFile has a line for each value that has been masked in this project.
	fingerprintsFile = "masked.log"
	// Larger files are data, and are masked by shape alone.
	maxCredentialFileSize = 16 << 20
	maxSettingsFileSize   = 256 << 10
)

// Secrets returns the source that keeps a masker up to date with the project's
// credential and settings files. What it reads goes nowhere else, so it needs no permit.
func (p *Project) Secrets() mask.Source {
	return &secrets{project: p.Original(), read: map[string]stamp{}}
}

// SecretsVersion changes whenever a new value has been masked in this project. A cache
// that was made from masked text under another version may hold traces of that value.
func (p *Project) SecretsVersion() int64 {
	info, err := os.Stat(p.data.Path(p.Stored(fingerprintsFile)))
	if err != nil {
		return 0
	}
	return info.Size()
}

type secrets struct {
	project  *Project
	approved bool
	read     map[string]stamp
	// fingerprints is how much of the file has been taken in.
	fingerprints int
}

// stamp tells whether a file may have changed.
type stamp struct {
	info fs.FileInfo
	// recent is the content of a file that changed too recently for its modification time to be trusted.
	recent *string
}

func (s *secrets) Update(m *mask.Masker, depth mask.Depth) {
	p := s.project
	if !s.approved {
		s.approved, _ = p.Approval().Holds()
	}
	s.loadFingerprints(m)
	if !s.approved {
		return
	}
	for folder, listed := range p.inventory.listings(depth) {
		for _, name := range listed.credentials {
			s.learnCredential(m, path.Join(folder, name))
		}
		for _, name := range listed.settings {
			name = path.Join(folder, name)
			s.learn(m, name, filepath.Join(p.Root, name), maxSettingsFileSize)
		}
	}
}

// learnCredential follows a link even out of the project, as a command would.
func (s *secrets) learnCredential(m *mask.Masker, name string) {
	file := filepath.Join(s.project.Root, name)
	info, err := os.Lstat(file)
	if err != nil {
		return
	}
	if !info.Mode().IsRegular() {
		target, ok := credentialTarget(s.project, name)
		if !ok {
			return
		}
		file = s.project.absolute(target)
	}
	_ = filepath.WalkDir(file, func(below string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.learn(m, name+filepath.ToSlash(strings.TrimPrefix(below, file)), below, maxCredentialFileSize)
		}
		return nil
	})
}

func (s *secrets) learn(m *mask.Masker, name, file string, limit int64) {
	info, err := os.Stat(file)
	if err != nil || !isRegularFile(info.Mode()) {
		return
	}
	before := s.read[name]
	if before.info != nil && before.recent == nil && before.info.Size() == info.Size() && before.info.ModTime().Equal(info.ModTime()) {
		return
	}
	settled := time.Since(info.ModTime()) > timeResolution
	raw, err := store.ReadLimited(file, limit)
	if err != nil {
		return
	}
	content, now := string(raw), stamp{info: info}
	if !settled {
		now.recent = &content
	}
	s.read[name] = now
	if (before.recent == nil || *before.recent != content) && !text.IsBinary(raw) {
		m.Learn(name, text.Plain(raw))
	}
}

// loadFingerprints gives the masker the fingerprints that any process has added.
func (s *secrets) loadFingerprints(m *mask.Masker) {
	name := s.project.Stored(fingerprintsFile)
	if info, err := os.Stat(s.project.data.Path(name)); err != nil || info.Size() == int64(s.fingerprints) {
		return
	}
	raw, _ := s.project.data.Read(name)
	if len(raw) < s.fingerprints {
		s.fingerprints = 0
	}
	added := string(raw[s.fingerprints:])
	added = added[:strings.LastIndexByte(added, '\n')+1]
	s.fingerprints += len(added)
	m.Recognise(added)
}

// Store appends in one write, so that processes need no lock. It starts with a line break, in case a
// killed process left an unfinished line.
func (s *secrets) Store(fingerprints []string) error {
	if !s.approved {
		return fs.ErrPermission
	}
	file, err := s.project.data.OpenFile(s.project.Stored(fingerprintsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + strings.Join(fingerprints, "\n") + "\n")
	return cmp.Or(err, file.Close())
}
