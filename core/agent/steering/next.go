package steering

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/dialect"
	"localagent/core/agent/editing"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/policy"
)

func changingTools() []string { return []string{toolset.Edit, toolset.Write} }

// steerFirst starts a change at the files that the task names.
func (s *Steering) steerFirst() {
	s.named, s.unusual = s.filesNamedIn(stripReferenceFiles(s.Task.Text)), unusualNames(s.Task.Text)
	s.examples = slices.DeleteFunc(s.filesNamedIn(s.Task.Text), func(target string) bool { return slices.Contains(s.named, target) })
	for _, name := range s.Task.Files {
		s.examples = append(s.examples, s.Files.Target(name))
	}
	// Given the files, a small model only loses its way by looking further.
	given := s.Model.Small && len(s.Files.Text) > 0 && !s.mayNeedMore()
	switch {
	case s.failing != "":
	case s.aim == toChange && len(s.named) > 0:
		s.only, s.targets = slices.Concat(changingTools(), s.toolsToSeeAllOf(s.named), s.furtherTools()), s.named
	case s.aim == toChange && given:
		if s.only = s.editOrCreate(); len(s.only) == 1 && s.likeliest != "" {
			s.targets = []string{s.likeliest}
		}
	case s.aim == toChange:
		s.except = []string{dialect.AnswerTool}
	case s.aim == toChangeIf && given:
		s.only = append(s.editOrCreate(), dialect.AnswerTool)
	case s.aim == toAnswer && given:
		s.only = []string{dialect.AnswerTool}
	}
}

// mayNeedMore reports whether files may not be enough: the task is to run something,
// or the user has turned on tools that reach further.
func (s *Steering) mayNeedMore() bool { return toRun(s.Task.Text) || len(s.furtherTools()) > 0 }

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

func (s *Steering) editOrCreate() []string {
	if says(s.Task.Text, "create", "new", "write") || addsAFile(s.Task.Text) {
		return changingTools()
	}
	return []string{toolset.Edit}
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
	case name == toolset.RunCommand && err == nil && s.failing == arguments.Text(done.call, "name"):
		if s.failing, s.failure = "", ""; aboutFailingTests(s.Task.Text) && (s.Tally.Edits() == 0 && s.aim == toChangeIf || !says(s.Task.Text, "and", "then", "also")) {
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
	s.refusal, s.revision, s.unexplained = "", revision{}, false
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
	if err == nil && s.failing == "" && (len(s.named) == 0 || says(s.Task.Text, "everywhere", "all", "every", "rename", "throughout")) {
		others, files := s.filesWithOldName(ctx, before, s.Files.Text[target])
		s.named, done.result = append(s.named, others...), done.result+files
	}
	switch {
	case fault.Is(err, fault.Denied, fault.Declined):
		s.steerAfterRefusal(ctx, done, before, err)
	case err == nil && s.failing != "":
		s.only = []string{toolset.RunCommand}
	case fault.Is(err, fault.Invalid) && composed && s.tries[target] == 1 && (s.aim == toChange || s.failure != ""):
		s.settled = s.settled[:len(s.settled)-1]
		s.only, s.targets = changingTools(), []string{target}
	case s.aim == toChange && composed && len(s.unsettled(s.named)) > 0:
		s.only, s.targets = changingTools(), s.unsettled(s.named)
	case s.Model.Small && composed && !s.mayNeedMore():
		s.only = []string{dialect.AnswerTool}
	}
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
	case reasoned && !callsOff(string(objection)):
		s.settled = slices.DeleteFunc(s.settled, func(path string) bool { return path == target })
		s.only, s.targets = changingTools(), []string{target}
		draft := arguments.Text(done.call, "content")
		if focus, focused := s.focus[target]; focused {
			base, draft = focus.Flush(), editing.Dedent(arguments.Text(done.call, "new"))
		}
		s.revision = revision{target, base, draft, s.Session.Mask.Text(string(objection))}
		delete(s.tries, target)
	default:
		s.only, s.unexplained = []string{dialect.AnswerTool}, fault.Is(err, fault.Declined) && !reasoned
	}
}
