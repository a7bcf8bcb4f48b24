package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/profile"
	"localagent/core/store"
)

// maxDamaged is how many files one finding names.
const maxDamaged = 20

// checkStorage walks the whole data folder, so a new kind of file needs no check of its own.
func checkStorage(ctx context.Context, s *core.Session) finding {
	if !s.Data.Exists("") {
		return passed("Nothing is stored yet in %s.", s.Data.Path(""))
	}
	if err := s.Data.Writable(); err != nil {
		return failure(err)
	}
	found := finding{Status: statusOK}
	var details, losses []string
	files := 0
	err := fs.WalkDir(os.DirFS(s.Data.Path("")), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil || len(details) == maxDamaged:
			return fs.SkipAll
		case name == ".":
			return err
		case skipsCheck(name):
			return skip(entry)
		case err == nil:
			err = examine(s, name, entry)
		}
		if !entry.IsDir() {
			files++
		}
		// Other processes remove files while this one looks.
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if !errors.Is(err, errEmpty) {
			found.Status = statusFail
		} else if found.Status == statusOK {
			found.Status = statusWarn
		}
		whole, loss := recovery(name)
		for _, name := range whole {
			found.Move = append(found.Move, s.Data.Path(name))
		}
		if fault.From(err).Hint == store.UpdateHint {
			losses = slices.Insert(losses, 0, "A newer localagent wrote it: update this one, and move nothing.")
		}
		details, losses = append(details, err.Error()),
			append(losses, "Restore it from a backup, or move "+strings.Join(found.Move[len(found.Move)-len(whole):], " and ")+" elsewhere. "+loss)
		return skip(entry)
	})
	if err != nil {
		return failure(fault.New(fault.Failed, "%s cannot be read: %w.", s.Data.Path(""), err).WithHint("Make it a folder that you can read."))
	}
	if details == nil {
		return passed("%s in %s.", present.Counted(files, "file"), s.Data.Path(""))
	}
	found.Detail, found.Fix = strings.Join(details, "\n"), strings.Join(slices.Compact(losses), "\n")
	return found
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// skipsCheck reports whether a stored file has a check of its own, or has no format that can be checked.
func skipsCheck(name string) bool {
	switch base := path.Base(name); {
	case strings.HasPrefix(base, "."), strings.HasSuffix(base, ".tmp"), strings.Contains(base, ".damaged-"), base == "shown":
		return true
	case path.Base(path.Dir(path.Dir(name))) == "workspace" && strings.HasPrefix(name, "projects/"):
		// The rest of a workspace is the project's own files, and a cache.
		return base != "state.json"
	case path.Dir(path.Dir(name)) == "sandboxes":
		return base != "sandbox.json"
	case strings.HasPrefix(name, "audit/"):
		return !strings.HasSuffix(name, ".lock")
	}
	return slices.Contains([]string{"settings.toml", "policy.toml", "grants.toml", "stop.toml", "skills", "editing", "caches"}, name)
}

var topFolders = []string{
	"audit", "channels", "evals", "journals", "keyring", "mcp", "memory", "peers", "profiles", "projects", "sandboxes",
	"unconfirmed", "workflows",
}

var errEmpty = errors.New("is empty, as a save that went wrong leaves a file")

func examine(s *core.Session, name string, entry fs.DirEntry) error {
	file, folder := s.Data.Path(name), path.Dir(name)
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case entry.IsDir() && namesAFile(name):
		return fault.New(fault.Damaged, "%s is a folder, where a file should be.", file)
	case entry.IsDir():
		return nil
	case info.Mode().IsRegular() && slices.Contains(topFolders, name):
		return fault.New(fault.Damaged, "%s is a file, where a folder should be.", file)
	case folder == profile.Folder && path.Ext(name) == ".toml":
		_, err = profile.Load(s, path.Base(name))
		return err
	case path.Ext(name) == ".toml" && info.Size() == 0:
		return fault.New(fault.Damaged, "%s %w.", file, errEmpty)
	case folder == "keyring":
		// An encrypted key has five parts. The keyring's own check tries the passphrase.
		if raw, err := s.Data.Read(name); err != nil || strings.Count(string(raw), ".") != 4 {
			return fault.New(fault.Damaged, "%s is not a whole encrypted key.", file)
		}
	}
	return s.Data.Examine(name)
}

func namesAFile(name string) bool {
	return path.Dir(name) == "keyring" || slices.Contains([]string{"order", "index", "pause", "cancel"}, path.Base(name)) ||
		slices.Contains([]string{".toml", ".json", ".jsonl", ".zst", ".txt", ".lock", ".head", ".index", ".vectors", ".pack"}, path.Ext(name))
}

// recovery lists what must be moved away along with a damaged file, and says what is lost by that.
func recovery(name string) (whole []string, loss string) {
	folder, in := path.Dir(name), func(part string) bool { return strings.Contains("/"+name, "/"+part) }
	switch {
	case slices.Contains([]string{".lock", ".index", ".vectors"}, path.Ext(name)),
		in("snapshot/"), in("changes/order"), in("changes/output"), name == "models.toml":
		loss = "Nothing is lost."
	case name == "audit.head":
		return []string{"audit", name}, "A new log is started."
	case in("workflow-runs/") && path.Base(folder) != "workflow-runs":
		return []string{folder}, "The run is forgotten, and its changes can still be undone."
	case in("changes/"):
		loss = "The change that needs it can then not be applied or undone."
	case in("workspace/"):
		loss = "What an interrupted command changed can then not be undone."
	case in("sandboxes/"):
		loss = "That sandbox can then not be gone on in. A change that was made of its work stays."
	case in("journals/"):
		loss = "Then check the project by hand: a change may be half applied, with .localagent-* files beside it."
	case in("unconfirmed/"):
		loss = "Whatever an unconfined command added then takes effect, so first check: localagent policy show; localagent grant list --all"
	case in("approval.toml"):
		loss = "Then approve the project again."
	case in("keyring/"), name == "secrets.toml":
		loss = "Then store the keys again with: localagent secret set NAME"
	default:
		loss = "All else works without it."
	}
	return []string{name}, loss
}
