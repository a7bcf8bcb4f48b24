package core

import (
	"slices"
	"strings"
	"sync"

	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/store"
	"localagent/policy"
)

// Run is one task from start to receipt. A nil Run takes notes and forgets them,
// so that an operation need not care whether it is part of one.
type Run struct {
	ID string

	mu     sync.Mutex
	grants []policy.Grant
	// pinned count as stored grants, for this run alone.
	pinned  []policy.Grant
	tainted bool
	sources []Source
	deeds   Deeds
}

// Deeds is what the executor did during a run. No model's words go into it.
type Deeds struct {
	Changes  []ChangeNote  `json:"changes"`
	Commands []CommandNote `json:"commands"`
	Refusals []Refusal     `json:"refusals"`
	// Checkpoints are the hashes of the commits that were made.
	Checkpoints []string      `json:"checkpoints"`
	Desktop     []DesktopNote `json:"desktop,omitempty"`
	Web         []WebNote     `json:"web,omitempty"`
	MCP         []MCPNote     `json:"mcp,omitempty"`
}

// MCPNote is a call to an MCP server's tool.
type MCPNote struct {
	Tool     string `json:"tool"`
	ReadOnly bool   `json:"read_only"`
	Failed   bool   `json:"failed"`
}

// DesktopNote is a desktop action that was tried.
type DesktopNote struct {
	ID     string `json:"id"`
	Failed bool   `json:"failed"`
}

// ChangeNote is a change's line in a receipt.
type ChangeNote struct {
	ID string `json:"id"`
	// Status is pending, applied, rejected or undone.
	Status string     `json:"status"`
	Files  []FileNote `json:"files"`
	// Command names the project command that made the change, if one did.
	Command string `json:"command,omitempty"`
	// Unattributed is set when the command ran in place, so that the change may
	// be someone else's work. Only its id undoes it.
	Unattributed bool `json:"unattributed,omitempty"`
}

// FileNote is what a change does to one file.
type FileNote struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// CommandNote is a project command that ran.
type CommandNote struct {
	Name     string   `json:"name"`
	Argv     []string `json:"argv"`
	ExitCode int      `json:"exit_code"`
	TimedOut bool     `json:"timed_out,omitempty"`
	Seconds  float64  `json:"seconds"`
	// Confinement is what held while it ran.
	Confinement *fence.Report `json:"confinement,omitempty"`
	Writes
}

// Writes is what became of all that a command wrote in the project.
type Writes struct {
	// Workspace is overlay, copy or in_place.
	Workspace string `json:"workspace,omitempty"`
	// Change is the id of the applied change, and Unattributed is as in its note.
	Change       string `json:"change,omitempty"`
	Unattributed bool   `json:"unattributed,omitempty"`
	// Pending is the id of a change that holds what was not brought home.
	Pending string `json:"pending,omitempty"`
	// IgnoredFiles counts the ignored files that it made or rebuilt, outside Change.
	// Rebuilt is the id of a change that restores the rebuilt ones.
	IgnoredFiles int    `json:"ignored_files,omitempty"`
	Rebuilt      string `json:"rebuilt,omitempty"`
	// Lost are files or folders that changed and cannot be restored.
	Lost []string `json:"lost,omitempty"`
	// Unchecked is why nothing is known of what it changed.
	Unchecked string `json:"unchecked,omitempty"`
}

// Unrecorded says, in a phrase each, what commands did or may have done that no
// change of the run holds. Where it is empty, the changes are the whole story.
func (d Deeds) Unrecorded() (phrases []string) {
	ignored := ""
	for _, command := range d.Commands {
		if command.Unchecked != "" {
			phrases = append(phrases, "not checked, after the "+command.Name+" command: "+command.Unchecked)
		}
		if lost := command.Lost; lost != nil {
			const mostNamed = 5
			if len(lost) > mostNamed {
				lost = append(lost[:mostNamed:mostNamed], "and more")
			}
			phrases = append(phrases, strings.Join(lost, ", ")+", while the "+command.Name+" command ran; no copy was kept")
		}
		if command.IgnoredFiles > 0 {
			if ignored = Counted(command.IgnoredFiles, "ignored file") + ", made by the " + command.Name + " command"; command.Rebuilt != "" {
				ignored += "; for the earlier ones: localagent change undo " + command.Rebuilt
			}
		}
	}
	if ignored != "" {
		phrases = append(phrases, ignored)
	}
	return phrases
}

// Refusal is something that was asked for and did not happen.
type Refusal struct {
	Kind   policy.Kind `json:"kind"`
	Target string      `json:"target"`
	Code   fault.Code  `json:"code"`
	Rule   string      `json:"rule"`
}

// NewRun starts a run with grants that last as long as it does.
func NewRun(grants ...policy.Grant) *Run { return &Run{ID: "r" + store.NewID(4), grants: grants} }

func (r *Run) locked(change func()) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		change()
	}
}

// Grant adds grants that last as long as the run does.
func (r *Run) Grant(grants ...policy.Grant) {
	r.locked(func() { r.grants = append(r.grants, grants...) })
}

// NoteChange records a change, or its new status.
func (r *Run) NoteChange(note ChangeNote) {
	r.locked(func() {
		if at := slices.IndexFunc(r.deeds.Changes, func(c ChangeNote) bool { return c.ID == note.ID }); at >= 0 {
			r.deeds.Changes[at] = note
		} else {
			r.deeds.Changes = append(r.deeds.Changes, note)
		}
	})
}

// NoteCommand records a command that ran.
func (r *Run) NoteCommand(note CommandNote) {
	r.locked(func() { r.deeds.Commands = append(r.deeds.Commands, note) })
}

// NoteCheckpoint records a commit.
func (r *Run) NoteCheckpoint(hash string) {
	r.locked(func() { r.deeds.Checkpoints = append(r.deeds.Checkpoints, hash) })
}

func (r *Run) noteTried(actions []policy.Action, err error) {
	for _, action := range actions {
		if action.Kind == policy.Automation {
			r.locked(func() { r.deeds.Desktop = append(r.deeds.Desktop, DesktopNote{action.Target, err != nil}) })
		}
		if action.Kind == policy.MCP {
			r.locked(func() { r.deeds.MCP = append(r.deeds.MCP, MCPNote{action.Target, action.ReadOnly, err != nil}) })
		}
	}
}

func (r *Run) noteRefusal(refusal Refusal) {
	r.locked(func() {
		if !slices.Contains(r.deeds.Refusals, refusal) {
			r.deeds.Refusals = append(r.deeds.Refusals, refusal)
		}
	})
}

// Deeds returns what has happened so far.
func (r *Run) Deeds() Deeds {
	deeds := Deeds{Changes: []ChangeNote{}, Commands: []CommandNote{}, Refusals: []Refusal{}, Checkpoints: []string{}}
	r.locked(func() {
		deeds.Changes = append(deeds.Changes, r.deeds.Changes...)
		deeds.Commands = append(deeds.Commands, r.deeds.Commands...)
		deeds.Refusals = append(deeds.Refusals, r.deeds.Refusals...)
		deeds.Checkpoints = append(deeds.Checkpoints, r.deeds.Checkpoints...)
		deeds.Desktop = slices.Clone(r.deeds.Desktop)
		deeds.Web = slices.Clone(r.deeds.Web)
		deeds.MCP = slices.Clone(r.deeds.MCP)
	})
	return deeds
}

// Next starts the run of a conversation's next turn, with the same authority.
func (r *Run) Next() *Run {
	next := NewRun()
	next.sources = r.Sources()
	r.locked(func() { next.grants, next.pinned, next.tainted = slices.Clone(r.grants), r.pinned, r.tainted })
	return next
}

// Under starts or resumes a workflow's run, with r's authority and the grants
// that are pinned to the workflow.
func (r *Run) Under(id string, pinned []policy.Grant, tainted bool) *Run {
	next := r.Next()
	next.ID, next.pinned, next.tainted = id, pinned, next.tainted || tainted
	return next
}

// Taint marks the run as having read web or MCP content.
func (r *Run) Taint() { r.locked(func() { r.tainted = true }) }

// Tainted reports whether the run has read web or MCP content.
func (r *Run) Tainted() (tainted bool) {
	r.locked(func() { tainted = r.tainted })
	return tainted
}

// RunID is the id of the session's run, or "".
func (s *Session) RunID() string {
	if s.Run == nil {
		return ""
	}
	return s.Run.ID
}
