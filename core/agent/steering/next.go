package steering

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"unicode"

	"localagent/core"
	"localagent/core/agent/dialect"
	"localagent/core/agent/editing"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/notable"
	"localagent/policy"
)

func changingTools() []string { return []string{toolset.Edit, toolset.Write} }

// steerFirst lists what a small model can do with the files that it has been given. It only loses its way by looking further.
func (s *Steering) steerFirst() {
	s.named, s.unusual = s.filesNamedIn(s.Task.Text), unusualNames(s.Task.Text)
	s.menu, s.question = nil, shouldYou
	if !s.isLed() || s.aim == toRemember || s.aim == toRepair || len(s.Files.Text)+len(s.named) == 0 || len(s.furtherTools()) > 0 {
		return
	}
	targets := s.named
	if len(targets) == 0 && s.likeliest != "" {
		targets = []string{s.likeliest}
	} else if !slices.ContainsFunc(targets, func(target string) bool { return !notable.IsTest(target) }) {
		// A test is often named only to say where something goes wrong.
		targets = slices.Concat(targets, slices.DeleteFunc(s.Files.Paths(), func(path string) bool { return slices.Contains(s.named, path) }))
	}
	changes := s.changing(targets)
	if s.Tools.Offers(toolset.Write) && s.mayCreate() {
		changes = append(changes, s.using("create a new file", toolset.Write))
	}
	if s.aim != toChange || changes == nil {
		s.menu = []option{s.using("answer a question", dialect.AnswerTool)}
	}
	s.menu = append(s.menu, changes...)
	mayRun := s.Tools.Offers(toolset.RunCommand) && s.Task.Verify == "" && !s.ranCommand
	if mayRun && s.hasCommand("test") && slices.ContainsFunc(s.named, notable.IsTest) {
		s.menu = append(s.menu, option{"fix what makes a test fail", func() { s.aim = toRepair }})
	}
	if mayRun && s.aim != toChange {
		s.menu = append(s.menu, s.using("run the tests, the build or the linter", toolset.RunCommand))
	}
}

// mayCreate reports whether the task leaves room for a file that is not among those it names.
func (s *Steering) mayCreate() bool {
	return len(s.named) == 0 || slices.ContainsFunc(retrieval.PathsIn(s.Task.Text), func(name string) bool {
		return strings.ContainsFunc(path.Ext(name), unicode.IsLetter) && !s.Session.Project.HasFile(s.Files.Target(name)) && !slices.Contains(s.named, s.Files.Target(name)) &&
			!endsAnother(s.named, name)
	})
}

// furtherTools reach beyond files and commands. A change may depend on what they bring.
func (s *Steering) furtherTools() (names []string) {
	for _, tool := range s.Tools.Offered {
		if !slices.Contains([]policy.Kind{policy.Read, policy.Write, policy.Command}, tool.Kind) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// toolsToSeeAllOf is for a change that may lie in a part of a file that was not shown.
func (s *Steering) toolsToSeeAllOf(targets []string) []string {
	if slices.ContainsFunc(targets, func(target string) bool { return s.Files.Partial[target] && !s.composable(target) }) {
		return []string{toolset.Read, toolset.Search}
	}
	return nil
}

// filesNamedIn finds the files that the model has been given, and names for new ones.
func (s *Steering) filesNamedIn(text string) (targets []string) {
	names := retrieval.PathsIn(text)
	names = names[:min(len(names), retrieval.MostLookups)]
	for _, name := range names {
		target := s.Files.Target(name)
		_, seen := s.Files.Text[target]
		if (seen || !endsAnother(names, name) && s.couldBeNew(target)) && !slices.Contains(targets, target) && len(targets) < retrieval.MostNamed {
			targets = append(targets, target)
		}
	}
	return targets
}

// couldBeNew tells a file's name from a method's or a host's by its ending, which
// another file of the project must have.
func (s *Steering) couldBeNew(target string) bool {
	known := slices.Concat(s.projectFiles, s.Files.Paths())
	alike := func(other string) bool { return path.Ext(other) == path.Ext(target) }
	return path.Ext(target) != "" && !s.Session.Project.HasFile(target) && s.Files.Readable(target) &&
		slices.ContainsFunc(known, alike) && !endsAnother(known, target)
}

// endsAnother reports whether a name is only the last part of one of the paths.
func endsAnother(paths []string, name string) bool {
	return slices.ContainsFunc(paths, func(other string) bool {
		return strings.HasSuffix(other, "/"+name) || strings.HasSuffix(other, " "+name)
	})
}

func (s *Steering) steerAfter(ctx context.Context, done *outcome, err error) {
	switch name := done.call.Name; {
	case name == toolset.RunCommand:
		s.ranCommand = true
		if err == nil && s.failing == arguments.Text(done.call, "name") {
			s.failing, s.failure = "", ""
		}
		if s.isLed() && s.Tally.Edits() == 0 {
			s.except = []string{toolset.RunCommand}
			s.steerFirst()
		} else if s.isLed() {
			s.only = []string{dialect.AnswerTool}
		}
	case slices.Contains(changingTools(), name) && s.Model.Dialect == dialect.JSON:
		s.steerAfterEdit(ctx, done, err)
	case name == toolset.Read && err == nil:
		s.Files.Paging = s.Files.Paging || s.Files.Partial[s.Files.Target(arguments.Text(done.call, "path"))] || window.Tokens(done.result) > s.Model.Window.ResultRoom()
	case done.kind == policy.Read:
		s.projectFiles = nil
	}
}

func (s *Steering) steerAfterEdit(ctx context.Context, done *outcome, err error) {
	target := s.Files.Target(arguments.Text(done.call, "path"))
	before := s.Files.Text[target]
	s.refusal, s.revision = "", revision{}
	written, focused := s.focus[target]
	composed := focused || done.call.Name == toolset.Write
	if focused && err == nil {
		s.notePart(target, arguments.Text(done.call, "new"))
	}
	// A part stays in focus only while the file still has it, and for so many tries.
	if err == nil || fault.Is(err, fault.NoMatch) || s.tries[target] >= mostPartTries {
		delete(s.focus, target)
	}
	if s.Session.Project.HasFile(target) && s.Files.Readable(target) {
		s.Files.Reread(ctx, target)
	}
	after := arguments.Text(done.call, "new")
	if fault.Is(err, fault.Invalid) && s.renaming.spares(target, written.Part, after) {
		err = nil
	}
	if focused && err == nil && s.focusOnNextUse(ctx, target, written.Part, after) {
		s.only, s.targets = changingTools(), []string{target}
		return
	}
	// A larger model can mend a malformed edit too, and look for the place.
	if fault.Is(err, fault.NoMatch, fault.Stale) || fault.Is(err, fault.Invalid) && done.call.Name == toolset.Edit && !s.Model.Small {
		if s.only, s.targets = append(changingTools(), dialect.AnswerTool), []string{target}; !s.Model.Small && !s.rewritable(target) {
			s.only = append(s.only, toolset.Read, toolset.Search)
		}
		return
	}
	// Left free, the smallest models make the same edit again.
	if s.except = []string{toolset.Read, toolset.List, toolset.Search}; composed || err != nil {
		s.settled = append(s.settled, target)
	} else {
		s.except = []string{toolset.Edit}
	}
	if err == nil && s.failing == "" {
		// A task that names no file is about all that have the old name. And no code may use a definition that has gone.
		lost := s.renaming.name != "" || slices.ContainsFunc(editing.DefinitionsIn(before), func(name string) bool {
			return !slices.Contains(editing.DefinitionsIn(s.Files.Text[target]), name)
		})
		if lost || len(s.named) == 0 {
			others, files := s.filesWithOldName(ctx, before, s.Files.Text[target])
			s.stale, done.result = append(s.stale, others...), done.result+files
		}
	}
	switch {
	case fault.Is(err, fault.Denied, fault.Declined):
		s.steerAfterRefusal(ctx, done, before, err)
	case err == nil && s.failing != "":
		s.only = []string{toolset.RunCommand}
	case fault.Is(err, fault.Invalid) && composed && s.tries[target] == 1 && s.Model.Small:
		s.settled = s.settled[:len(s.settled)-1]
		s.only, s.targets = changingTools(), []string{target}
	case s.isLed() && composed && len(s.furtherTools()) == 0:
		s.steerToEnd(err)
	}
}

// steerToEnd goes on to the files that are left, or else to the answer.
func (s *Steering) steerToEnd(err error) {
	if stale := s.unsettled(s.stale); len(stale) > 0 {
		s.only, s.targets = changingTools(), stale
		return
	}
	end := s.using("nothing more", dialect.AnswerTool)
	if s.aim == toChange && err == nil {
		// The receipt says all that a summary could.
		end.taken = func() { s.only, s.closing = []string{dialect.AnswerTool}, "Done." }
	}
	s.menu, s.question = append(s.changing(s.unsettled(s.named)), end), whatIsLeft
}

func (s *Steering) unsettled(targets []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(targets))), func(target string) bool { return slices.Contains(s.settled, target) })
}

// revision is a draft that a person said no to, the text that it was made from, and
// what they want instead.
type revision struct{ path, base, draft, wish string }

// startFrom is the draft, unless that would undo what has been saved since.
func (r revision) startFrom(current string) string {
	if r.draft == "" || r.base != current {
		return current
	}
	return r.draft
}

// steerAfterRefusal follows a reason that names another file, or that asks for
// another try. Otherwise it has the model say what happened.
func (s *Steering) steerAfterRefusal(ctx context.Context, done *outcome, base string, err error) {
	target := s.Files.Target(arguments.Text(done.call, "path"))
	s.refusal, _, _ = strings.Cut(done.result, "\n\n")
	for _, name := range s.Files.Existing(retrieval.PathsIn(done.result), mostBlamed) {
		if file := s.Files.AttachWithin(ctx, name, retrieval.GatheredTokens); file != "" {
			done.result += "\n\n" + file
		}
	}
	objection, reasoned := errors.AsType[core.Objection](err)
	switch others := s.unsettled(s.filesNamedIn(s.refusal)); {
	case len(others) > 0:
		s.only, s.targets = changingTools(), others
	case reasoned:
		s.settled = slices.DeleteFunc(s.settled, func(path string) bool { return path == target })
		// The reason may say how to go on, or to stop.
		s.only, s.targets = append(changingTools(), dialect.AnswerTool), []string{target}
		if s.isLed() {
			s.menu, s.question = append(s.changing(s.targets), s.using("nothing more, since the user said to stop", dialect.AnswerTool)), whatIsLeft
		}
		draft := arguments.Text(done.call, "content")
		if focus, focused := s.focus[target]; focused {
			base, draft = focus.Flush(), editing.Dedent(arguments.Text(done.call, "new"))
		}
		s.revision = revision{target, base, draft, s.Session.Mask.Text(string(objection))}
		delete(s.tries, target)
	default:
		s.only = []string{dialect.AnswerTool}
		// Asked to explain a bare no, a small model makes a reason up.
		if fault.Is(err, fault.Declined) && s.Tally.Edits() == 0 {
			s.closing = "You said no, so the change was not made."
		}
	}
}
