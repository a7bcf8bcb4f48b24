package workflows

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/trail"
)

// status is where a run or a step stands. Scripts read it, so a spelling never changes.
type status string

const (
	pending   status = "pending"
	running   status = "running"
	succeeded status = "succeeded"
	failed    status = "failed"
	skipped   status = "skipped"
	cancelled status = "cancelled"
	paused    status = "paused"
	// waiting needs a confirmation that nobody was there to give.
	waiting status = "waiting"
	// interrupted was ended by a crash or the emergency stop.
	interrupted status = "interrupted"
)

func (s status) final() bool { return s == succeeded || s == failed || s == cancelled }

// retention is how long a finished run is kept, as long as its changes are.
const retention = 30 * 24 * time.Hour

// record is a run's state, and as JSON its result. Whoever writes it holds the run's lock.
type record struct {
	ID string `json:"run"`
	location
	Profile string    `json:"profile"`
	Status  status    `json:"status"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	// Inputs are masked. Those that lost something by it are Withheld, and a
	// resumed run must be given them again.
	Inputs   map[string]string `json:"inputs"`
	Withheld []string          `json:"-"`
	Steps    []stepRecord      `json:"steps"`
	Used     struct {
		Steps   int     `json:"steps"`
		Seconds float64 `json:"seconds"`
		Tokens  int     `json:"tokens"`
	} `json:"used"`
	// Tainted is set once the run has read web or MCP content.
	Tainted bool `json:"tainted,omitempty"`
	// InCommand is set while a command may be changing files that are not yet
	// recorded. Unrecorded names the steps in which a crash left it so.
	InCommand  bool     `json:"-"`
	Unrecorded []string `json:"-"`
	// Rollback is nil for a workflow that does not ask for one.
	Rollback *rollback    `json:"rollback"`
	Error    *fault.Error `json:"error,omitempty"`
}

// storedRecord is state.json, which also has what only resuming and recovery need.
type storedRecord struct {
	Version int `json:"version"`
	record
	Withheld   []string `json:"withheld,omitempty"`
	InCommand  bool     `json:"in_command,omitempty"`
	Unrecorded []string `json:"unrecorded,omitempty"`
}

type stepRecord struct {
	ID string `json:"id"`
	// Kind is tool, agent or confirm.
	Kind    string       `json:"kind"`
	Tool    string       `json:"tool,omitempty"`
	Status  status       `json:"status"`
	Tries   int          `json:"tries"`
	Seconds float64      `json:"seconds"`
	Error   *fault.Error `json:"error,omitempty"`
	// Output lies in a file of its own, so that saving a step does not cost
	// more for each one before it.
	Output       string `json:"output,omitempty"`
	Truncated    bool   `json:"truncated,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	effects.Effects
}

func runsFolder(s *core.Session) string { return s.Project.Stored("workflow-runs") }

// runFile names one of a run's files: state.json, workflow.toml, N.txt, pause, cancel.
func runFile(s *core.Session, id, name string) string { return runsFolder(s) + "/" + id + "/" + name }

func outputFile(s *core.Session, id string, step int) string {
	return runFile(s, id, strconv.Itoa(step+1)+".txt")
}

func (r *record) save(s *core.Session) error {
	r.Updated = s.Now().UTC()
	stored := storedRecord{store.Version, *r, r.Withheld, r.InCommand, r.Unrecorded}
	stored.Steps = slices.Clone(r.Steps)
	for i := range stored.Steps {
		stored.Steps[i].Output = ""
	}
	return s.Data.SaveJSON(runFile(s, r.ID, "state.json"), stored)
}

// loadRecord reads a run's state, without its outputs.
func loadRecord(s *core.Session, id string) (*record, error) {
	var stored storedRecord
	found, err := s.Data.LoadJSON(runFile(s, id, "state.json"), &stored)
	r := stored.record
	r.Withheld, r.InCommand, r.Unrecorded = stored.Withheld, stored.InCommand, stored.Unrecorded
	if !found {
		err = fault.New(fault.NotFound, "The run %s is gone.", id).WithHint("See the others with: localagent workflow runs")
	} else if err == nil && (r.ID != id || len(r.Steps) == 0) {
		err = damaged(s, id, "state.json")
	}
	return &r, err
}

func damaged(s *core.Session, id, name string) error {
	return fault.New(fault.Damaged, "%s is damaged.", s.Data.Path(runFile(s, id, name))).
		WithHint("Start a new run. The changes of this one can be taken back with: localagent change undo --run %s", id)
}

func (r *record) loadOutputs(s *core.Session) error {
	for i := range r.Steps {
		if step := &r.Steps[i]; step.Status == succeeded || step.Status == failed {
			raw, err := s.Data.Read(outputFile(s, r.ID, i))
			step.Output = string(raw)
			if err != nil {
				return damaged(s, r.ID, strconv.Itoa(i+1)+".txt")
			}
		}
	}
	return nil
}

// noteCrash corrects a record that says running although nobody holds its lock.
func (r *record) noteCrash() {
	if r.Status != running {
		return
	}
	r.Status = interrupted
	for i := range r.Steps {
		if step := &r.Steps[i]; step.Status == running {
			step.Status = interrupted
			if r.InCommand && !slices.Contains(r.Unrecorded, step.ID) {
				r.Unrecorded = append(r.Unrecorded, step.ID)
			}
		}
	}
	r.InCommand = false
}

// peekRecord reads a run as it stands, from outside.
func peekRecord(s *core.Session, id string) (*record, error) {
	r, err := loadRecord(s, id)
	if err != nil || r.Status != running {
		return r, err
	}
	unlock, err := s.Data.TryLock(runFile(s, id, "state"))
	if unlock == nil {
		return r, err
	}
	defer unlock()
	r, err = loadRecord(s, id)
	r.noteCrash()
	return r, err
}

// allRuns returns the project's runs, newest first.
func allRuns(s *core.Session) ([]*record, error) {
	entries, err := s.Data.List(runsFolder(s))
	runs := []*record{}
	for _, entry := range entries {
		if r, err := peekRecord(s, entry.Name()); err == nil {
			runs = append(runs, r)
		} else if entry.IsDir() && !fault.Is(err, fault.NotFound) {
			s.Notice("A run was passed over. %v", err)
		}
	}
	slices.SortFunc(runs, func(a, b *record) int { return cmp.Or(b.Started.Compare(a.Started), strings.Compare(a.ID, b.ID)) })
	return runs, err
}

// prune removes old finished runs. One that stays does no harm.
func prune(s *core.Session) {
	entries, _ := s.Data.List(runsFolder(s))
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || s.Now().Sub(info.ModTime()) < retention {
			continue
		}
		if r, err := loadRecord(s, entry.Name()); err == nil && r.Status.final() {
			_ = s.Data.RemoveFolder(runsFolder(s) + "/" + r.ID)
			_ = trail.DeleteWorkflow(s, r.ID)
		}
	}
}
