package workspace

import (
	"context"
	"encoding/json"
	"os"
	"strconv"
	"time"

	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// Sandbox is a fork that outlasts its commands: a run reads, edits and runs in it,
// and what it leaves becomes one change. It belongs to a conversation, and is kept
// for that conversation's next run. One goroutine uses it at a time.
type Sandbox struct {
	// Project shows the project until Open, and the sandbox's files from then on.
	Project *project.Project
	// Fenced is set when commands run inside the whole fence, at the project's own path.
	Fenced bool
	// Confirmed is a command that the person has agreed to for one repair. OnlyGranted is set
	// if they have agreed to run unseen code only in the files that may be written unasked.
	Confirmed   policy.Action
	OnlyGranted bool
	// Staged is set once Stage has given files a past that the project does not have.
	Staged bool
	Record

	// fork is nil unless the sandbox is open.
	fork *Workspace
	data *store.Folder
	// ledger holds what the files that were changed had been.
	ledger  *ledger
	fence   *fence.Fence
	unmount func()
	// withheld reports whether a file is kept out of the sandbox.
	withheld func(name string) bool
}

// Record is what a sandbox keeps on the disk, beside its files.
type Record struct {
	Version      int       `json:"version"`
	Conversation string    `json:"conversation"`
	Kind         Kind      `json:"kind"`
	Opened       time.Time `json:"opened"`
	// Trial is set where the person did not ask for a sandbox. It then gives the model no freedom, and is not gone on with.
	Trial bool `json:"trial,omitempty"`
	// Run, Narrowing and Verify are those of the latest run in it.
	Run       string         `json:"run"`
	Narrowing []policy.Layer `json:"narrowing,omitempty"`
	Verify    string         `json:"verify,omitempty"`
	// Proposed is the change that last held its work.
	Proposed string                `json:"proposed,omitempty"`
	Commands []effects.CommandNote `json:"commands,omitempty"`
	// Ignored are the ignored files and folders that commands wrote.
	Ignored []string `json:"ignored,omitempty"`
	// Follows is the project that the sandbox's unchanged files came from, at the latest check.
	Follows Snapshot `json:"follows"`
	// CommandBegan is when the latest command did. Mountpoints are as in a Job.
	CommandBegan time.Time `json:"command_began,omitzero"`
	Mountpoints  []string  `json:"mountpoints,omitempty"`
	// Lent are the withheld files that a copy holds for the command that is running.
	Lent []string `json:"lent,omitempty"`
	// Replaced are the folders in which an overlay shows nothing of the project, since a command removed them.
	Replaced []string `json:"replaced,omitempty"`
	// Files is the ledger, by quoted path, since a name need not be UTF-8.
	Files map[string]*tracked `json:"files"`
}

// NewSandbox returns a conversation's sandbox, without touching the disk.
func NewSandbox(data *store.Folder, p *project.Project, conversation string) *Sandbox {
	return &Sandbox{Project: p.View(), data: data, Record: Record{Conversation: conversation}}
}

// IsOpen reports whether the run works in the sandbox. It is false of a nil one.
func (s *Sandbox) IsOpen() bool { return s != nil && s.fork != nil }

// IsFree reports whether a model may run what it likes there.
func (s *Sandbox) IsFree() bool { return s.IsOpen() && s.Fenced && !s.Trial }

// Elsewhere reports whether commands run at another path than the project's.
func (s *Sandbox) Elsewhere() bool { return !s.fence.Mounts() }

// Path names a file or folder that is removed with the sandbox.
func (s *Sandbox) Path(name string) string { return project.Real(s.fork.path(name)) }

// Stored is Path as a name in the data folder.
func (s *Sandbox) Stored(name string) string { return s.fork.name + "/" + name }

// Open takes up the sandbox that is kept for the conversation, or makes a new one.
// No copy gets a file that is withheld.
func (s *Sandbox) Open(ctx context.Context, pm permit.Permit, f *fence.Fence, withheld func(name string) bool) (resumed bool, err error) {
	if err := pm.Require(policy.Sandbox, OpenTarget); err != nil {
		return false, err
	}
	s.fence, s.withheld, s.Fenced = f, withheld, f.Mounts() && f.Report.Whole()
	resumed, err = s.resume()
	if err == nil && !resumed {
		err = s.create(ctx)
	}
	if s.fork == nil {
		return false, err
	}
	s.ledger = &ledger{files: s.Files, folder: s.fork.path("base"), view: s.Project}
	if err == nil {
		err = s.show()
	}
	if err == nil {
		err = s.data.WriteUnsynced(s.fork.name+busyFile, nil)
	}
	if err == nil {
		err = s.Save()
	}
	switch {
	case err != nil && resumed:
		s.Abandon()
	case err != nil:
		s.Discard()
	}
	return resumed, err
}

// OpenTarget is the target of the action that opens a sandbox.
const OpenTarget = ""

func (s *Sandbox) resume() (resumed bool, err error) {
	name, _ := s.kept()
	if name == "" {
		return false, nil
	}
	unlock, err := s.data.TryLock(name)
	if err != nil {
		return false, err
	}
	if unlock == nil {
		return false, fault.New(fault.Conflict, "Another run is working in the sandbox of the conversation %s.", s.Conversation).
			WithHint("Wait for it to end, or start a new conversation.")
	}
	var stored Record
	found, err := s.data.LoadJSON(name+recordFile, &stored)
	if !found || err != nil || stored.Conversation != s.Conversation || stored.Files == nil {
		unlock()
		return false, err
	}
	s.Record = stored
	s.attach(name, unlock)
	if s.Kind == Overlay {
		return true, nil
	}
	s.fork.mirror.load()
	if s.fork.mirror.Files == nil {
		return true, fault.New(fault.Damaged, "The sandbox's list of files is damaged.").
			WithHint("Its files are in %s. Start a new conversation.", s.fork.Dir())
	}
	return true, nil
}

func (s *Sandbox) attach(name string, unlock func()) {
	s.fork = &Workspace{state: state{Kind: s.Kind, Began: s.Opened}, data: s.data, project: s.Project.Original(), name: name, unlock: unlock}
	if s.Kind == Copy {
		s.fork.mirror = &mirror{data: s.data, name: name}
	}
}

func (s *Sandbox) create(ctx context.Context) error {
	p := s.Project.Original()
	s.Record = Record{Version: store.Version, Conversation: s.Conversation, Kind: Copy, Opened: time.Now(), Files: map[string]*tracked{}}
	if s.fence.ReusesLayers() && canOverlay(ctx, s.data, p, s.fence) {
		s.Kind = Overlay
	}
	name, unlock, err := claimFolder(s.data, sandboxFolder+"/"+p.ID+"-", recordFile)
	if err != nil {
		return err
	}
	s.attach(name, unlock)
	if s.Kind == Overlay {
		return s.fork.makeLayers()
	}
	s.fork.clearAllButCopy()
	return s.copyProject(ctx)
}

// show points the view at the sandbox. An overlay is mounted anew, since a mount
// does not notice what a command's own mount has written.
func (s *Sandbox) show() error {
	if s.Kind == Copy {
		return s.Project.Show(project.Real(s.fork.Dir()))
	}
	view, err := s.View()
	point := s.Path("mount")
	if err == nil {
		err = os.MkdirAll(point, 0o700)
	}
	if err != nil {
		return err
	}
	dir, unmount, err := s.fence.Mount(view, point)
	if err != nil {
		return err
	}
	if err := s.Project.Show(dir); err != nil {
		unmount()
		return err
	}
	if s.unmount != nil {
		s.unmount()
	}
	s.unmount = unmount
	return nil
}

// View is what the fence shows one command at the project's path.
func (s *Sandbox) View() (fence.View, error) {
	if s.Kind == Copy {
		return fence.View{Copy: s.Path(treeFolder)}, nil
	}
	view := fence.View{Upper: s.Path(treeFolder), Work: s.Path("work/" + strconv.FormatInt(time.Now().UnixNano(), 36))}
	return view, os.MkdirAll(view.Work, 0o700)
}

// Save stores the record.
func (s *Sandbox) Save() error {
	raw, err := json.Marshal(s.Record)
	if err != nil {
		return err
	}
	return s.data.WriteUnsynced(s.fork.name+recordFile, raw)
}

// Abandon lets go of a sandbox whose work no change holds yet. Interrupted finds it.
func (s *Sandbox) Abandon() {
	if s.IsOpen() {
		s.release().unlock()
	}
}

// Keep lets go of a sandbox whose work a change holds, for the conversation to go on in.
func (s *Sandbox) Keep() {
	if s.Save() == nil {
		_ = s.data.Remove(s.fork.name + busyFile)
	}
	s.Abandon()
	sweepSandboxes(s.data, time.Now())
}

// Discard removes the sandbox. A copy stays, to be brought up to date for the next one.
func (s *Sandbox) Discard() {
	fork := s.release()
	fork.discardSandbox()
	fork.unlock()
	sweepSandboxes(s.data, time.Now())
}

func (s *Sandbox) release() *Workspace {
	_ = s.Project.Show("")
	if s.unmount != nil {
		s.unmount()
	}
	// Each mount leaves a folder here that not even its owner may enter.
	store.RemoveTree(s.fork.Work())
	fork := s.fork
	s.fork, s.unmount, s.Confirmed = nil, nil, policy.Action{}
	return fork
}
