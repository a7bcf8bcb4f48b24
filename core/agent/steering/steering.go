// Package steering leads a model that is held to a schema, one narrow step at a time. It reads
// no meaning into a task's words: where the kind of task matters, it asks the model.
package steering

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"localagent/core"
	"localagent/core/agent/backend"
	"localagent/core/agent/briefing"
	"localagent/core/agent/dialect"
	"localagent/core/agent/editing"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/internal/reply"
	"localagent/core/agent/receipt"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/toolset"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/policy"
)

// Task is what the person asked for.
type Task struct {
	Text   string
	Files  []string
	Lines  [2]int
	Verify string
	Plan   bool
}

// Run is the parts of a run that steering looks at.
type Run struct {
	// Session is the model's.
	Session  *core.Session
	Model    *backend.Caller
	Tools    *toolset.Set
	Files    *retrieval.Files
	Briefing *briefing.Briefing
	Tally    receipt.Tally
	Task     Task
}

// Steering narrows the next reply of a model in the JSON dialect to calls that can
// succeed, and after some events to the one that makes sense. It takes choices away
// and never adds authority.
type Steering struct {
	Run
	aim aim
	// menu, when set, is what the model is to pick from before its next reply.
	menu     []option
	question string
	// closing, when set, is the answer, which is then not asked of the model.
	closing string
	// only, when set, lists the tools for the next reply alone, and targets the files that it may change.
	only, targets []string
	// except are tools that the next reply may not use.
	except []string
	// projectFiles are all that there are, while their list is all that the model knows.
	projectFiles []string
	// named are the files, new ones too, that the task or a refusal names.
	named []string
	// stale are the files that still have a name of the task which an edit has taken out of another.
	stale []string
	// unusual are the names in the task that a model could not spell for a new file.
	unusual []string
	// likeliest is the file that the task's words point at far more than at any other.
	likeliest string
	// tries counts how often each file has been composed.
	tries map[string]int
	// focus is the part to write anew of a file that is too long to be written whole.
	focus    map[string]editing.Definition
	renaming renaming
	// settled files have been written or refused since the last failure.
	settled []string
	// suspects are the files, tests aside, that the last failure pointed at.
	suspects []string
	// failing is the command that failed last, and failure what it said, until it passes.
	failing, failure string
	ranCommand       bool
	// refusal is why the last edit was not made, and revision what to try in its place.
	refusal  string
	revision revision
}

// New returns the steering of a run that has not begun.
func New(run Run) *Steering {
	return &Steering{Run: run, tries: map[string]int{}, focus: map[string]editing.Definition{}}
}

// Begin takes the files that are attached to the task, and returns those that the model is to get.
func (s *Steering) Begin(ctx context.Context, attached []string) ([]string, error) {
	s.projectFiles = s.Briefing.Files
	if s.isLed() && s.Task.Verify == "" {
		if err := s.askAim(ctx); err != nil {
			return nil, err
		}
	}
	if s.aim == toRemember && s.Tools.Add(toolset.Suggest) {
		s.Model.Conversation.Suggests = true
	}
	attached = append(attached, s.gather(ctx)...)
	s.focusOnTask(ctx)
	s.narrowToFocus(attached)
	s.steerFirst()
	return attached, nil
}

// WantsRepair reports, once, that the task is to make the failing tests pass.
func (s *Steering) WantsRepair() bool {
	wanted := s.aim == toRepair
	if wanted {
		s.aim, s.ranCommand = unclear, true
		s.steerFirst()
	}
	return wanted
}

// Constrain holds a request to the calls that are left.
func (s *Steering) Constrain(request *model.Request) {
	if s.Model.Dialect == dialect.JSON {
		steady(request)
		request.Format = chooser{s}.replySchema()
	}
}

// steady is for a small model, which at the usual temperature wanders off even a
// narrow path, and must be free to copy a file.
func steady(request *model.Request) {
	request.Temperature, request.Copies = cmp.Or(request.Temperature, new(0.1)), true
}

// ForcedCall is the only call that the schema would allow, which is not worth a request.
func (s *Steering) ForcedCall() (model.Call, bool) {
	if s.Model.Dialect != dialect.JSON {
		return model.Call{}, false
	}
	choices, id := chooser{s}.choices(), dialect.CallID(len(s.Model.Conversation.Messages), 0)
	return model.Call{ID: id, Name: choices[0].name, Arguments: choices[0].fixed}, len(choices) == 1 && choices[0].fixed != ""
}

// Complete gets the text that a call has left open: an answer, a file or a definition.
func (s *Steering) Complete(ctx context.Context, said dialect.Reply) (dialect.Reply, error) {
	if s.Model.Dialect != dialect.JSON || len(said.Calls) != 1 || said.Flaw != "" {
		return said, nil
	}
	var given map[string]any
	_ = json.Unmarshal([]byte(said.Calls[0].Arguments), &given)
	switch call := said.Calls[0]; {
	case call.Name == dialect.AnswerTool && len(given) == 0:
		return composer{s}.composeAnswer(ctx)
	case slices.Contains(changingTools(), call.Name) && len(given) == 1 && arguments.Text(call, "path") != "":
		return composer{s}.composeFile(ctx, call)
	}
	return said, nil
}

// Replied lifts what held for one reply alone.
func (s *Steering) Replied() { s.only, s.targets, s.except, s.closing = nil, nil, nil, "" }

// Repeated keeps a call from being made a third time.
func (s *Steering) Repeated(call model.Call) {
	s.except = []string{call.Name}
	if s.Model.Small {
		s.only = []string{dialect.AnswerTool}
	}
}

// An outcome is a call that was made, and what the model is to be told of it.
type outcome struct {
	call   model.Call
	kind   policy.Kind
	result string
}

// Called takes in what came of a call, and may add files to what the model is told.
func (s *Steering) Called(ctx context.Context, call model.Call, told string, result core.Result, err error) string {
	if fault.Is(err, fault.CommandFailed) {
		return told + s.Failed(ctx, arguments.Text(call, "name"), told)
	}
	if call.Name == toolset.Read && err == nil {
		target := s.Files.Target(arguments.Text(call, "path"))
		s.Files.Note(target, result)
		if s.Model.Dialect == dialect.JSON && s.rewritable(target) {
			told = s.Files.Present(target, result, s.Model.Window.ResultRoom())
		}
	}
	tool, _ := s.Tools.Find(call.Name)
	done := &outcome{call, tool.Kind, told}
	s.steerAfter(ctx, done, err)
	return done.result
}

// Failed returns the files that a command's failure points at, and turns the model to them.
func (s *Steering) Failed(ctx context.Context, command, output string) (files string) {
	files = s.attachNamedIn(ctx, output)
	s.failing, s.settled = command, nil
	if len(s.suspects) > 0 && s.Task.Verify != "" {
		s.only, s.targets, s.menu = changingTools(), s.suspects, nil
	}
	return files
}

// FilesChanged has files attached again when they next matter.
func (s *Steering) FilesChanged() { clear(s.Files.Attached) }

// Compacted opens what was dropped to reading again.
func (s *Steering) Compacted() {
	s.FilesChanged()
	s.projectFiles = nil
}

// ClaimsFalsely reports whether an answer tells of an edit, although none was made.
func (s *Steering) ClaimsFalsely(answer string) bool {
	tried := slices.ContainsFunc(s.Tally.Changes(), func(change effects.ChangeNote) bool { return change.Status != "rejected" })
	if s.Task.Plan || tried || s.Tally.OutsideEffects() > 0 || !reply.ClaimsEdit(answer) {
		return false
	}
	// It may be telling of an earlier turn, so the person is left to judge.
	if s.Model.Conversation.Edited {
		s.Session.Notice("No file was changed in this turn.")
		return false
	}
	return true
}
