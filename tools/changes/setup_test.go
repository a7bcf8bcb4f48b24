package changes_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/testbed"
	"localagent/tools/changes"
)

// files maps a path to its content. An empty folder is its path with a slash.
type files = map[string]string

type args = map[string]any

// A bed is a person's session in a fresh project.
type bed struct {
	testing.TB
	*core.Session
	person *testbed.Person

	mu      sync.Mutex
	notices []string
}

func newBed(t testing.TB, start files) *bed {
	t.Helper()
	b := &bed{TB: t}
	b.Session, b.person = testbed.Session(t, changes.Operations(), start)
	b.Observe = func(event core.Event) {
		if event.Type == core.EventNotice {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.notices = append(b.notices, event.Text)
		}
	}
	return b
}

func (b *bed) path(name string) string {
	return filepath.Join(b.Project.Root, filepath.FromSlash(name))
}

func (b *bed) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatalf("%v %s", err, fault.From(err).Hint)
	}
}

func (b *bed) write(name, content string) {
	testbed.WriteFiles(b, b.Project.Root, files{name: content})
}

func (b *bed) do(operation string, given any) *changeset.Outcome {
	b.Helper()
	result, err := b.Do(b.Context(), operation, given)
	b.check(err)
	outcome, _ := result.(*changeset.Outcome)
	return outcome
}

// refuse expects a failure whose message or hint holds each of the words.
func (b *bed) refuse(operation string, given any, code fault.Code, words ...string) {
	b.Helper()
	_, err := b.Do(b.Context(), operation, given)
	if !fault.Is(err, code) {
		b.Fatalf("%s: got %v, want %s", operation, err, code)
	}
	for _, word := range words {
		if said := err.Error() + " " + fault.From(err).Hint; !strings.Contains(said, word) {
			b.Errorf("%s: %q is not in: %s", operation, word, said)
		}
	}
}

func (b *bed) propose(path, old, replacement string) string {
	b.Helper()
	return b.do("change.propose", args{"path": path, "old": old, "new": replacement}).ID
}

func (b *bed) proposePatch(patch string) *changeset.Outcome {
	b.Helper()
	return b.do("change.propose", changes.Proposal{Patch: &patch})
}

func (b *bed) list() []changeset.Summary {
	b.Helper()
	result, err := b.Do(b.Context(), "change.list", nil)
	b.check(err)
	return result.(changeset.Listing).Changes
}

// holds compares the whole project, so a stray temporary file fails it too.
func (b *bed) holds(want files) {
	b.Helper()
	if difference := cmp.Diff(want, readTree(b, b.Project.Root)); difference != "" {
		b.Fatalf("the project (-want +got):\n%s", difference)
	}
}

func (b *bed) hasMode(name string, want fs.FileMode) {
	b.Helper()
	info, err := os.Stat(b.path(name))
	b.check(err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != want {
		b.Errorf("%s has mode %v, want %v", name, info.Mode().Perm(), want)
	}
}

func (b *bed) link(target, name string) {
	err := os.Symlink(target, b.path(name))
	if err == nil {
		// Wine reports success and makes nothing.
		_, err = os.Lstat(b.path(name))
	}
	if err != nil {
		b.Skip("links cannot be made here: ", err)
	}
}

func (b *bed) policy(rules string) { b.check(b.Data.Write("policy.toml", []byte(rules))) }

func readTree(t testing.TB, root string) files {
	t.Helper()
	found := files{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir():
			if inside, _ := os.ReadDir(path); len(inside) == 0 {
				found[name+"/"] = ""
			}
		case entry.Type() == fs.ModeSymlink:
			found[name] = "link"
		default:
			content, err := os.ReadFile(path)
			found[name] = string(content)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func batch(calls ...core.Call) core.Batch { return core.Batch{Calls: calls} }

func edit(path, old, replacement string) core.Call {
	return core.Call{Name: "edit_file", Args: args{"path": path, "old": old, "new": replacement}}
}

func write(path, content string) core.Call {
	return core.Call{Name: "write_file", Args: args{"path": path, "content": content}}
}

func remove(path string) core.Call { return core.Call{Name: "delete_file", Args: args{"path": path}} }

func move(from, to string) core.Call {
	return core.Call{Name: "move_file", Args: args{"from": from, "to": to}}
}

func (b *bed) make(calls ...core.Call) *changeset.Outcome {
	b.Helper()
	return b.do("change.make", batch(calls...))
}

// letters is a file with one letter a line, long enough for several hunks.
func letters(replaced ...string) string {
	return strings.NewReplacer(replaced...).Replace(strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz", ""), "\n") + "\n")
}
