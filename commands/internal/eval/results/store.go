package results

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"localagent/commands/internal/eval/suite"
	"localagent/core/fault"
	"localagent/core/store"
)

const top = "evals"

// Setup is all that a run was asked to do, so that it can be resumed.
type Setup struct {
	Provider  string   `json:"provider,omitempty"`
	BaseURL   string   `json:"base_url,omitempty"`
	Models    []string `json:"models"`
	ToolMode  string   `json:"tool_mode,omitempty"`
	Thinking  string   `json:"thinking,omitempty"`
	Context   int      `json:"context,omitempty"`
	MaxTokens int      `json:"max_tokens,omitempty"`
	MaxSteps  int      `json:"max_steps"`
	Timeout   string   `json:"timeout"`
	Bare      bool     `json:"bare"`
	Repeat    int      `json:"repeat"`
	suite.Choice
}

// Task identifies a task as it was when the run began.
type Task struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Split string `json:"split"`
	Hash  string `json:"hash"`
}

// Identify lists tasks as a run records them.
func Identify(tasks []*suite.Task) (identified []Task) {
	for _, task := range tasks {
		identified = append(identified, Task{task.Name, task.Kind, task.Split, task.Hash()})
	}
	return identified
}

// Run is one evaluation. Each attempt has a file of its own, written as it ends.
type Run struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started"`
	// Program is localagent's version, and Machine the system that it ran on.
	Program string `json:"program"`
	Machine string `json:"machine"`
	Setup   Setup  `json:"setup"`
	Tasks   []Task `json:"tasks"`

	data     *store.Folder
	attempts map[slot]*Attempt
}

type slot struct {
	model, task string
	repeat      int
}

// New is a run that is not yet stored.
func New(data *store.Folder, name string, now time.Time) *Run {
	return &Run{Name: name, Started: now.UTC().Truncate(time.Second), data: data, attempts: map[slot]*Attempt{}}
}

// TidyName gives a run's name as it is stored.
func TidyName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	// A model's name, which makes a good name for a run, often has dots.
	if store.CheckName(strings.ReplaceAll(name, ".", "-")) != nil ||
		strings.Trim(name, ".") != name || store.CheckName(strings.Split(name, ".")[0]) != nil {
		return "", fault.New(fault.Usage, "%q cannot be the name of an evaluation.", name).
			WithHint("Use letters, digits, dashes and dots, such as qwen3-1.7b-bare.")
	}
	return name, nil
}

// Exists reports whether a run has the name, which is tidy.
func Exists(data *store.Folder, name string) bool { return data.Exists(top + "/" + name + "/run.json") }

// Lock keeps other processes from adding to the run of that name.
func Lock(data *store.Folder, name string) (unlock func(), err error) {
	unlock, err = data.TryLock(top + "/" + name)
	if err == nil && unlock == nil {
		err = fault.New(fault.Conflict, "The evaluation %s is running in another process.", name).
			WithHint("Follow it with: localagent eval report %s", name)
	}
	return unlock, err
}

// Names lists the stored runs, oldest first.
func Names(data *store.Folder) (names []string, err error) {
	entries, err := data.List(top)
	started := map[string]time.Time{}
	for _, entry := range entries {
		var run Run
		if found, _ := data.LoadJSON(top+"/"+entry.Name()+"/run.json", &run); found && entry.IsDir() {
			names, started[entry.Name()] = append(names, entry.Name()), run.Started
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return started[a].Compare(started[b]) })
	return names, err
}

// Load reads a run with its attempts.
func Load(data *store.Folder, name string) (*Run, error) {
	name, err := TidyName(name)
	if err != nil {
		return nil, err
	}
	r := New(data, name, time.Time{})
	found, err := data.LoadJSON(top+"/"+name+"/run.json", r)
	if err != nil {
		return nil, err
	}
	r.Name = name
	if !found {
		hint := "Start one with: localagent eval run"
		if names, _ := Names(data); len(names) > 0 {
			hint = fault.Suggest(name, names)
		}
		return nil, fault.New(fault.NotFound, "There is no evaluation %s.", name).WithHint("%s", hint)
	}
	entries, err := data.List(top + "/" + name + "/attempts")
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") || entry.Name()[0] == '.' {
			continue
		}
		a := &Attempt{}
		if _, err := data.LoadJSON(top+"/"+name+"/attempts/"+entry.Name(), a); err != nil {
			return nil, err
		}
		r.attempts[slot{a.Model, a.Task, a.Repeat}] = a
	}
	return r, err
}

// Save stores what the run is to do.
func (r *Run) Save() error {
	return r.data.SaveJSON(top+"/"+r.Name+"/run.json", struct {
		versioned
		*Run
	}{versioned{store.Version}, r})
}

// versioned is the version field of a stored record. Results do not show it.
type versioned struct {
	Version int `json:"version"`
}

// Add stores an attempt, in place of any earlier one of the same model, task and repeat.
func (r *Run) Add(a *Attempt) error {
	r.attempts[slot{a.Model, a.Task, a.Repeat}] = a
	// Model and task names are not safe as file names, so they are hashed.
	sum := sha256.Sum256([]byte(a.Model + "\x00" + a.Task))
	return r.data.SaveJSON(fmt.Sprintf("%s/%s/attempts/%x-%d.json", top, r.Name, sum[:8], a.Repeat), struct {
		versioned
		*Attempt
	}{versioned{store.Version}, a})
}

// Settled reports whether an attempt has been made, and counts.
func (r *Run) Settled(model, task string, repeat int) bool {
	a := r.attempts[slot{model, task, repeat}]
	return a != nil && a.Counts()
}

// Attempts lists a model's attempts at a task, in order.
func (r *Run) Attempts(model, task string) (attempts []*Attempt) {
	for repeat := 1; repeat <= r.Setup.Repeat; repeat++ {
		if a := r.attempts[slot{model, task, repeat}]; a != nil {
			attempts = append(attempts, a)
		}
	}
	return attempts
}

// Narrow leaves only one split's tasks in view. A narrowed run must not be saved.
func (r *Run) Narrow(split string) error {
	if split == "" || split == "all" {
		return nil
	}
	r.Tasks = slices.DeleteFunc(r.Tasks, func(t Task) bool { return t.Split != split })
	if len(r.Tasks) == 0 {
		return fault.New(fault.Usage, "%s has no task in the split %q.", r.Name, split).WithHint("The splits are tuning, held-out and all.")
	}
	return nil
}
