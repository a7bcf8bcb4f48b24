// Package demo makes the small broken project that `localagent demo` works on.
// It writes only inside the temporary folder that it creates.
package demo

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/process"
	"localagent/core/store"
)

// The files end in .txt so that Go's tools do not take them for this module's.
//
//go:embed go plain
var fixtures embed.FS

// Stage is a broken project with a data folder of its own.
type Stage struct {
	Project, Data string
	// Broken is the file that holds the mistake.
	Broken string

	top, wrong, right string
}

// Build makes a Go project or, where Go is not installed, one whose test is
// this program's own Check.
func Build() (*Stage, error) {
	top, err := os.MkdirTemp("", "localagent-demo-")
	if err != nil {
		return nil, fault.New(fault.Failed, "Cannot make a temporary folder: %w.", err).
			WithHint("Point TMPDIR or TEMP at a folder that you can write to.")
	}
	s := &Stage{Project: filepath.Join(top, "shop"), Data: filepath.Join(top, "data"), top: top}
	if _, missing := process.Find("go", s.Project); missing == nil {
		s.Broken, s.wrong, s.right = "price.go", "price - shipping", "price + shipping"
		err = s.copy("go")
	} else {
		s.Broken, s.wrong, s.right = "order.toml", "total = 95", "total = 105"
		err = errors.Join(s.copy("plain"), s.defineCheck())
	}
	if err != nil {
		s.Remove()
	}
	return s, err
}

func (s *Stage) copy(fixture string) error {
	entries, err := fs.ReadDir(fixtures, fixture)
	for _, entry := range entries {
		content, _ := fixtures.ReadFile(fixture + "/" + entry.Name())
		err = errors.Join(err, s.write(strings.TrimSuffix(entry.Name(), ".txt"), content))
	}
	return err
}

func (s *Stage) defineCheck() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	definition, err := store.EncodeTOML(map[string]map[string][]string{"test": {"run": {self, "demo", "--check", s.Broken}}})
	return errors.Join(err, s.write(".localagent/commands.toml", []byte(definition)))
}

func (s *Stage) write(name string, content []byte) error {
	path := filepath.Join(s.Project, filepath.FromSlash(name))
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
}

// Files reads the project's files, by name, to compare before and after.
func (s *Stage) Files() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(s.Project, func(path string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil {
			files[path] = string(content)
		}
		return nil
	})
	return files
}

// Remove deletes the project and its data folder.
func (s *Stage) Remove() { _ = store.RetryIfLocked(func() error { return os.RemoveAll(s.top) }) }

// Script is what the mock provider says in place of a model.
func (s *Stage) Script() []model.Message {
	calling := func(tool string, args map[string]string) model.Message {
		arguments, _ := json.Marshal(args)
		return model.Message{Role: model.Assistant, Calls: []model.Call{{Name: tool, Arguments: string(arguments)}}}
	}
	return []model.Message{
		calling("search_text", map[string]string{"pattern": "shipping"}),
		calling("read_file", map[string]string{"path": s.Broken}),
		calling("edit_file", map[string]string{"path": s.Broken, "old": s.wrong, "new": s.right}),
		{Role: model.Assistant, Content: "The shipping was subtracted from the price in " + s.Broken + ", and should be added."},
	}
}

// Check is the test of the project that needs no Go.
func Check(path string) error {
	var order struct {
		Price    int `toml:"price"`
		Shipping int `toml:"shipping"`
		Total    int `toml:"total"`
	}
	source, err := store.LoadTOML(path, &order)
	if want := order.Price + order.Shipping; err == nil && (!source.Exists || order.Total != want) {
		return fault.New(fault.Failed, "FAIL %s: the total is %d, want %d", filepath.Base(path), order.Total, want)
	}
	return err
}
