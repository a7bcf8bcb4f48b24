package git

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

const (
	privateOperation = "git.private_copy"
	// These paths exist only inside a sandbox, where the data folder is hidden.
	mountedObjects   = "/run/localagent/objects"
	mountedGitFolder = "/run/localagent/git"
)

// Replacement is a file or folder to show at the path At, in place of what is there. With From empty, an empty one is shown.
type Replacement struct{ At, From string }

// PrivateCopy makes a Git folder for a sandbox below into, a folder in the data folder, and returns what to mount. The copy has the
// history and the index, but no content of a file that the session may not read. A second call keeps what was done in the copy,
// unless the policy has come to withhold more. When no copy can be made, the replacements only hide the real Git folders.
func PrivateCopy(ctx context.Context, s *core.Session, into string) ([]Replacement, error) {
	inventory := s.Project.Inventory()
	hidden := gitStores(s.Project, inventory.Repositories)
	if s.Project.Repository() == "" {
		return replace(hidden, nil), nil
	}
	if filepath.IsAbs(into) {
		relative, err := filepath.Rel(s.Data.Path(""), into)
		if err != nil || !filepath.IsLocal(relative) {
			return replace(hidden, nil), fault.New(fault.Failed, "localagent has a bug: %s is not in the data folder.", into).
				WithHint("Please report it.")
		}
		into = filepath.ToSlash(relative)
	}
	made, err := core.Do[privateResult](ctx, s, privateOperation, privateArgs{into, inventory.Credentials})
	if err != nil && ctx.Err() == nil && !fault.Is(err, fault.Denied) {
		s.Notice("The sandbox has no Git history. %v", err)
	}
	return replace(hidden, made.shown), context.Cause(ctx)
}

type privateArgs struct {
	into string
	// credentials includes the files and folders that only a link names as such.
	credentials []string
}

type privateResult struct{ shown []Replacement }

func (privateResult) Text() string { return "Made a private copy of the repository." }

// privateRecord marks a finished copy. It lies beside the Git folder, out of the sandbox's reach.
type privateRecord struct {
	Snapshot string
	// Readable are the paths whose content the copy holds.
	Readable pathList
}

func describePrivateCopy(_ context.Context, s *core.Session, args privateArgs) (*core.Plan, error) {
	return &core.Plan{Actions: []policy.Action{readAction()}, Execute: func(ctx context.Context, pm core.Permit) (core.Result, error) {
		source, err := locate(s, pm, readAction())
		if err != nil {
			return nil, err
		}
		c := &copier{source: source, data: s.Data, privateArgs: args}
		record, err := c.ensure(ctx)
		if err != nil {
			return nil, err
		}
		return privateResult{c.mounts(record)}, nil
	}}, nil
}

// ensure makes the copy unless there is one. Git never runs in a finished copy, since a model may have changed its settings.
func (c *copier) ensure(ctx context.Context) (record privateRecord, err error) {
	name := c.into + "/git-record"
	unlock, err := c.data.Lock(ctx, name)
	if err != nil {
		return record, err
	}
	defer unlock()
	if loadCached(c.data, name, &record) && c.data.Exists(record.Snapshot) && record.Readable.all(c.readable) {
		return record, nil
	}
	if err := c.data.Remove(name); err != nil {
		return record, err
	}
	if err := c.data.RemoveFolder(c.file("")); err != nil {
		return record, err
	}
	record, err = c.copy(ctx)
	if err != nil {
		return record, err
	}
	return record, saveCached(c.data, name, record)
}

func (c *copier) mounts(record privateRecord) []Replacement {
	dotGit := project.Real(filepath.Join(c.source.root, ".git"))
	objects := Replacement{mountedObjects, c.data.Path(record.Snapshot + "/objects")}
	if info, err := os.Stat(dotGit); err == nil && !info.IsDir() {
		// A folder cannot be mounted over a file.
		return []Replacement{{dotGit, c.data.Path(c.into + "/git-file")}, {mountedGitFolder, c.data.Path(c.file(""))}, objects}
	}
	return []Replacement{{dotGit, c.data.Path(c.file(""))}, objects}
}

// loadCached reports whether a cache file could be read. A damaged one is made again.
func loadCached(data *store.Folder, name string, value any) bool {
	raw, err := data.Read(name)
	return err == nil && json.Unmarshal(raw, value) == nil
}

func saveCached(data *store.Folder, name string, value any) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return data.WriteUnsynced(name, raw)
}

// pathList is paths that each end in NUL. JSON strings would spoil those that are not UTF-8.
type pathList []byte

func (l pathList) paths() []string { return splitNUL(string(l)) }

func (l pathList) all(holds func(path string) bool) bool {
	for _, path := range l.paths() {
		if !holds(path) {
			return false
		}
	}
	return true
}

// with adds the paths that the list lacks.
func (l pathList) with(paths []string) pathList {
	var joined strings.Builder
	for _, path := range sortedSet(l.paths(), paths) {
		joined.WriteString(path + "\x00")
	}
	return pathList(joined.String())
}
