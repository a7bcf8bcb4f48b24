package suite

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/store"
)

//go:embed tuning held-out
var builtIn embed.FS

// maxTasks bounds one folder, so that pointing at the wrong one fails quickly.
const maxTasks = 5000

// BuiltIn returns the tasks that come with the program.
func BuiltIn() ([]*Task, error) { return load(builtIn, "suite") }

// Folder returns the tasks in a folder and in the folders just below it. Those
// in one named held-out are held out.
func Folder(dir string) ([]*Task, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fault.New(fault.Usage, "There is no folder %s.", dir).WithHint("Name the folder that holds the tasks' .toml files.")
	}
	return load(os.DirFS(dir), dir)
}

func load(folder fs.FS, shown string) (tasks []*Task, err error) {
	seen := map[string]string{}
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		file := strings.TrimSuffix(strings.ToLower(path.Base(name)), ".txt")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.Contains(name, "/") || name[0] == '.'):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(file) != ".toml" || file[0] == '.':
			return nil
		case len(tasks) == maxTasks:
			return tooMany(shown)
		}
		task, where := &Task{Name: strings.TrimSuffix(file, ".toml"), Split: Tuning}, filepath.Join(shown, filepath.FromSlash(name))
		if strings.EqualFold(path.Dir(name), HeldOut) {
			task.Split = HeldOut
		}
		if other, twice := seen[task.Name]; twice {
			return sameName(other, where, task.Name)
		}
		seen[task.Name], tasks = where, append(tasks, task)
		raw, err := readLimited(folder, name, store.MaxTOML)
		if err != nil {
			return err
		}
		return parse(where, raw, task)
	})
	if err == nil && len(tasks) == 0 {
		err = fault.New(fault.Usage, "%s holds no task.", shown).WithHint("A task is a NAME.toml file; docs/reference/eval.md shows one.")
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(tasks, func(a, b *Task) int {
		return cmp.Or(cmp.Compare(kindOrder(a.Kind), kindOrder(b.Kind)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return tasks, nil
}

func tooMany(dir string) error {
	return fault.New(fault.TooLarge, "%s has more than %d tasks.", dir, maxTasks).WithHint("Split it into several folders.")
}

func sameName(first, second, name string) error {
	return fault.New(fault.Config, "%s and %s are both the task %s.", first, second, name).WithHint("Rename one.")
}

func readLimited(folder fs.FS, name string, limit int64) ([]byte, error) {
	// Opening a pipe would wait for ever.
	if info, err := fs.Stat(folder, name); err == nil && !info.Mode().IsRegular() {
		return nil, fault.New(fault.Config, "%s is not an ordinary file.", name).WithHint("Move it away.")
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return store.ReadAtMost(file, name, limit)
}

func kindOrder(kind string) int {
	if at := slices.Index(Kinds(), kind); at >= 0 {
		return at
	}
	return len(Kinds())
}
