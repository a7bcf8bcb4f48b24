// Package workspace gives a command the files that it works on, and says
// afterwards what it did to them. A fork is a private view of the project, so
// its changes are exactly the command's. Where there can be none, the command
// runs in the project, beside a copy to compare with and to restore from.
//
// The package never writes to the project.
package workspace

import (
	"context"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// Kind says where a command runs. Scripts read it, so a spelling never changes.
type Kind string

// Overlay and Copy are forks, which the fence shows at the project's own path.
const (
	Overlay Kind = "overlay"
	Copy    Kind = "copy"
	InPlace Kind = "in_place"
)

// Job is what a workspace is used for. It is stored, so that another process
// can take over when this one dies.
type Job struct {
	Name   string        `json:"name"`
	Origin string        `json:"origin"`
	Action policy.Action `json:"action"`
	// Mountpoints are paths that the fence makes in a fork. They are no changes.
	Mountpoints []string `json:"mountpoints,omitempty"`
	// Credentials are the credential files and folders, also those that only a link names as such.
	Credentials []string `json:"credentials,omitempty"`
}

// Workspace is in use by one command, from Open until Close.
type Workspace struct {
	state
	data    *store.Folder
	project *project.Project
	// name is the workspace's folder in the data folder.
	name   string
	unlock func()
	// mirror is nil for an overlay.
	mirror *mirror
}

// state is on the disk while a workspace may hold changes that nobody has taken.
type state struct {
	Version int       `json:"version"`
	Kind    Kind      `json:"kind"`
	Began   time.Time `json:"began"`
	Job     Job       `json:"job"`
}

const (
	folderName = "workspace"
	stateFile  = "/state.json"
	// keptCopies is how many copies outlast their commands. More are made while
	// more commands run at once.
	keptCopies = 2
)

// Open makes the workspace that a plan describes. The permit must be a command's.
func Open(ctx context.Context, pm permit.Permit, plan *Plan, job Job) (*Workspace, error) {
	if err := pm.Require(job.Action.Kind, job.Action.Target); err != nil {
		return nil, err
	}
	w := &Workspace{state: state{store.Version, plan.Kind, time.Now(), job}, data: plan.data, project: plan.project}
	if err := w.claim(); err != nil {
		return nil, err
	}
	removeSnapshot(w.data, w.project)
	err := w.fill(ctx, plan)
	if err == nil {
		raw, _ := json.Marshal(w.state)
		err = w.data.WriteUnsynced(w.name+stateFile, raw)
	}
	if err == nil {
		return w, nil
	}
	if ctx.Err() != nil {
		w.Close()
		return nil, context.Cause(ctx)
	}
	// What did not fit on a full disk should not go on filling it.
	w.remove()
	return nil, fault.New(fault.Failed, "Not run, since the project's files cannot be kept safe: %w.", err).
		WithHint("Check the free space of the disk that holds %s.", w.data.Path(""))
}

// claim locks the first folder that no command uses and none has abandoned.
func (w *Workspace) claim() (err error) {
	prefix := "copy-"
	if w.Kind == Overlay {
		prefix = "overlay-"
	}
	w.name, w.unlock, err = claimFolder(w.data, w.project.Stored(folderName+"/"+prefix), stateFile)
	return err
}

// claimFolder locks the first of some numbered folders that does not have the file which marks it as taken.
func claimFolder(data *store.Folder, prefix, taken string) (name string, unlock func(), err error) {
	for n := 1; ; n++ {
		name = prefix + strconv.Itoa(n)
		unlock, err = data.TryLock(name)
		switch {
		case err != nil:
			return "", nil, err
		case unlock == nil:
		case data.Exists(name + taken):
			unlock()
		default:
			return name, unlock, nil
		}
	}
}

func (w *Workspace) fill(ctx context.Context, plan *Plan) error {
	if w.Kind == Overlay {
		return w.makeLayers()
	}
	if err := plan.refresh(ctx); err != nil {
		return err
	}
	w.Began, w.mirror = plan.listing.taken, &mirror{data: w.data, name: w.name}
	return w.mirror.update(ctx, w.project.Root, plan)
}

func (w *Workspace) makeLayers() error {
	store.RemoveTree(w.path(""))
	root, err := lstat(w.project.Root)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(w.Work(), 0o700); err != nil {
		return err
	}
	if err := os.Mkdir(w.Dir(), 0o700); err != nil {
		return err
	}
	// The upper layer's root is what the command sees as the project's.
	giveGroup(w.Dir(), root)
	return os.Chmod(w.Dir(), root.Mode|0o700)
}

func (w *Workspace) path(name string) string { return w.data.Path(w.name + "/" + name) }

// Dir holds a fork's own files: an overlay's upper layer, or the whole copy.
func (w *Workspace) Dir() string { return w.path(treeFolder) }

// Work is the scratch folder that the kernel needs beside an upper layer.
func (w *Workspace) Work() string { return w.path("work") }

// Forked reports whether the command's writes went anywhere but the project.
func (w *Workspace) Forked() bool { return w.Kind != InPlace }

// Close ends the workspace. What its changes name can no longer be read.
func (w *Workspace) Close() {
	// Without its state a workspace is free, so a crash below loses only time.
	_ = w.data.Remove(w.name + stateFile)
	number, _ := strconv.Atoi(w.name[strings.LastIndexByte(w.name, '-')+1:])
	if w.mirror == nil || number > keptCopies {
		w.remove()
		return
	}
	w.mirror.tidy()
	w.unlock()
}

// Leave lets go of a workspace whose changes could not be taken. Abandoned finds it.
func (w *Workspace) Leave() { w.unlock() }

func (w *Workspace) remove() {
	store.RemoveTree(w.path(""))
	w.unlock()
}

// Abandoned returns the project's workspaces whose processes died or left them.
// The caller closes or leaves each.
func Abandoned(data *store.Folder, p *project.Project) (found []*Workspace) {
	for _, name := range names(data, p) {
		if !data.Exists(name + stateFile) {
			continue
		}
		unlock, _ := data.TryLock(name)
		if unlock == nil {
			continue
		}
		w := &Workspace{data: data, project: p, name: name, unlock: unlock}
		// A state that cannot be read is left for the doctor to name.
		if loaded, err := data.LoadJSON(name+stateFile, &w.state); !loaded || err != nil {
			unlock()
			continue
		}
		if w.Kind != Overlay {
			w.mirror = loadMirror(data, name)
		}
		found = append(found, w)
	}
	return found
}

// Forget removes the copies and sandboxes that are not in use, and returns how many bytes that frees.
func Forget(data *store.Folder, p *project.Project) (freed int64) {
	for _, name := range names(data, p) {
		unlock, _ := data.TryLock(name)
		if unlock == nil {
			continue
		}
		if !data.Exists(name + stateFile) {
			for _, file := range loadMirror(data, name).Files {
				freed += file.Copy.Size
			}
			store.RemoveTree(data.Path(name))
		}
		unlock()
	}
	for _, name := range sandboxNames(data, p) {
		freed += removeIdleSandbox(data, name)
	}
	_ = data.Remove(p.Stored(noOverlayFile))
	removeSnapshot(data, p)
	return freed
}

// removeSnapshot removes the copy that release 0.1.0 kept, unless that program is using it.
func removeSnapshot(data *store.Folder, p *project.Project) {
	name := p.Stored("snapshot")
	if !data.Exists(name) {
		return
	}
	if unlock, _ := data.TryLock(name); unlock != nil {
		_ = data.RemoveFolder(name)
		unlock()
	}
}

func names(data *store.Folder, p *project.Project) (found []string) {
	entries, _ := data.List(p.Stored(folderName))
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, p.Stored(folderName+"/"+entry.Name()))
		}
	}
	return found
}
