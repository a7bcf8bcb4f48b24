package steering

import (
	"context"
	"errors"
	"slices"

	"localagent/core/agent/backend"
	"localagent/core/agent/dialect"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/model"
)

// aim is what a task asks for, in the model's own judgement. A small model takes many
// changes for questions, so toAnswer never bars an edit.
type aim int

const (
	unclear aim = iota
	toAnswer
	toChange
	toRepair
	toRemember
)

// The starts of the questions about the first step and about a later one.
const shouldYou, whatIsLeft = "Should you", "What does this task need now:"

// An option is one answer to a question, and what follows from it.
type option struct {
	text  string
	taken func()
}

// isLed reports whether the model is one that needs its steps narrowed for it.
func (s *Steering) isLed() bool {
	return s.Model.Small && s.Model.Dialect == dialect.JSON && !s.Task.Plan
}

// askAim has the model say what kind of task this is.
func (s *Steering) askAim(ctx context.Context) error {
	aiming := func(text string, a aim) option { return option{text, func() { s.aim = a }} }
	options := []option{aiming("for information only", toAnswer), aiming("to change files", toChange)}
	if s.hasCommand("test") {
		options = append(options, aiming("to make failing tests pass", toRepair))
	}
	if s.Session.Agent == "" {
		options = append(options, aiming("to memorise a fact", toRemember))
	}
	return s.askAboutTask(ctx, "Is the user asking", options...)
}

func (s *Steering) hasCommand(name string) bool {
	runner, _ := s.Tools.Find(toolset.RunCommand)
	return slices.Contains(runner.Choices, name)
}

// askAboutTask shows the model the task and no file, so the question is quickly read.
func (s *Steering) askAboutTask(ctx context.Context, lead string, options ...option) error {
	const taskTokens = 300
	task := window.Clip(s.Session.Mask.Text(s.Task.Text), taskTokens)
	return s.ask(ctx, options, func(lettered string) model.Request {
		return s.Model.Brief(prompts.Get("plain.md"), prompts.Get("choose.md", "task", task, "question", lead+" "+lettered+"?"), s.Model.Window.Reply)
	})
}

// ask leaves things as they are if the model picks nothing or the server fails. The next request then deals with the server.
func (s *Steering) ask(ctx context.Context, options []option, request func(lettered string) model.Request) error {
	var texts []string
	for _, o := range options {
		texts = append(texts, o.text)
	}
	picked, err := s.Model.Choose(ctx, request(backend.Lettered(texts...)), len(options))
	if _, tooLong := errors.AsType[*model.Overflow](err); tooLong || backend.ServerFailed(err) {
		return nil
	}
	if picked >= 0 {
		options[picked].taken()
	}
	return err
}

// Prepare has a small model pick its next step from a short list, with the files in view. The request
// starts as the one for that step's text will, so the server reads the files once.
func (s *Steering) Prepare(ctx context.Context) error {
	options := s.menu
	s.menu = nil
	switch len(options) {
	case 0:
		return nil
	case 1:
		options[0].taken()
		return nil
	}
	return s.ask(ctx, options, func(lettered string) model.Request {
		return composer{s}.plainRequest("", prompts.Get("step.md", "task", s.Briefing.Task, "question", s.question+" "+lettered+"?"))
	})
}

// mostOptions keeps a list short enough for a small model to weigh.
const mostOptions = 6

// changing has an option for each of some files, as far as it can be changed.
func (s *Steering) changing(targets []string) (options []option) {
	if !s.Tools.Offers(toolset.Edit) && !s.Tools.Offers(toolset.Write) {
		return nil
	}
	for _, target := range targets[:min(len(targets), mostOptions)] {
		verb := "edit "
		if !s.Session.Project.HasFile(target) {
			verb = "create "
		}
		options = append(options, option{verb + target, func() {
			s.only, s.targets = slices.Concat(changingTools(), s.toolsToSeeAllOf([]string{target})), []string{target}
		}})
	}
	return options
}

// using is the option of leaving the model only some tools.
func (s *Steering) using(text string, tools ...string) option {
	return option{text, func() { s.only = tools }}
}

// mayDrop asks whether a task means code to go, when a reply has left some out.
func (s *Steering) mayDrop(ctx context.Context) (may bool, err error) {
	if s.revision.wish != "" {
		return true, nil
	}
	err = s.askAboutTask(ctx, "Should existing code", option{"all stay", func() {}},
		option{"be removed, renamed or moved in part", func() { may = true }})
	return may, err
}
