package agent

import (
	"context"
	"path"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/policy"
)

const (
	editOperation  = "edit_file"
	writeOperation = "write_file"
)

// steering narrows a constrained model's next reply to calls that can succeed,
// and after some events to the one that makes sense. It takes choices away and
// never adds authority.
type steering struct {
	aim aim
	// only, when set, lists the tools for the next reply alone, and targets the files that it may change.
	only, targets []string
	// except are tools that the next reply may not use.
	except []string
	// files are all of the project's, while the outline is all that the model knows.
	files []string
	// named are the files, new ones too, that the task or a refusal names.
	named []string
	// unusual are the names in the task that a model could not spell for a new file.
	unusual []string
	// examples are the files that the task names as ones to follow, and likeliest the
	// one that its words point at far more than at any other.
	examples  []string
	likeliest string
	// tries counts how often each file has been composed.
	tries map[string]int
	// focus is the part to write anew of a file that is too long to be written whole.
	focus    map[string]focus
	renaming renaming
	// settled files have been written or refused since the last failure.
	settled []string
	// suspects are the files, tests aside, that the last failure pointed at.
	suspects []string
	// failing is the command that failed last, and failure what it said, until it passes.
	failing, failure string
	// refusal is why the last edit was not made, and revision what to try in its place.
	refusal  string
	revision revision
	// unexplained is set when the refusal was a no without a reason.
	unexplained bool
	// paging is set once a read was cut, and line numbers are worth asking for.
	paging bool
}

func changingTools() []string { return []string{editOperation, writeOperation} }

// readTask comes before any file is attached. It starts a repair by running the tests.
func (t *turn) readTask() {
	t.steer.tries, t.steer.focus = map[string]int{}, map[string]focus{}
	if t.steer.aim = aimOf(t.task.Text); t.task.Plan {
		t.steer.aim = unclear
	}
	if runner, ok := find(t.tools.offered, commandOperation); ok && slices.Contains(runner.choices, "test") && aboutFailingTests(t.task.Text) {
		t.steer.only, t.steer.failing = []string{commandOperation}, "test"
	}
}

// steerFirst starts a change at the files that the task names.
func (t *turn) steerFirst() {
	s := &t.steer
	s.named, s.unusual = t.filesNamedIn(withoutModels(t.task.Text)), unusualNames(t.task.Text)
	s.examples = slices.DeleteFunc(t.filesNamedIn(t.task.Text), func(target string) bool { return slices.Contains(s.named, target) })
	for _, name := range t.task.Files {
		s.examples = append(s.examples, t.target(name))
	}
	// Given the files, a small model only loses its way by looking further.
	given := t.small && len(t.seen) > 0 && !t.mayNeedMore()
	switch {
	case s.failing != "":
	case s.aim == toChange && len(s.named) > 0:
		s.only, s.targets = slices.Concat(changingTools(), t.toolsToSeeAllOf(s.named), t.furtherTools()), s.named
	case s.aim == toChange && given:
		if s.only = t.editOrCreate(); len(s.only) == 1 && s.likeliest != "" {
			s.targets = []string{s.likeliest}
		}
	case s.aim == toChange:
		s.except = []string{answerTool}
	case s.aim == toChangeIf && given:
		s.only = append(t.editOrCreate(), answerTool)
	case s.aim == toAnswer && given:
		s.only = []string{answerTool}
	}
}

// mayNeedMore reports whether files may not be enough: the task is to run something,
// or the user has turned on tools that reach further.
func (t *turn) mayNeedMore() bool { return toRun(t.task.Text) || len(t.furtherTools()) > 0 }

// furtherTools reach beyond files and commands. A change may depend on what they bring.
func (t *turn) furtherTools() (names []string) {
	for _, tool := range t.tools.offered {
		if !slices.Contains([]policy.Kind{policy.Read, policy.Write, policy.Command}, tool.Kind) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// toolsToSeeAllOf is for a change that may lie in a part of a file that was not shown.
func (t *turn) toolsToSeeAllOf(targets []string) []string {
	if slices.ContainsFunc(targets, func(target string) bool { return t.partial[target] && !t.composable(target) }) {
		return []string{readOperation, "search_text"}
	}
	return nil
}

func (t *turn) editOrCreate() []string {
	if says(t.task.Text, "create", "new", "write") || addsAFile(t.task.Text) {
		return changingTools()
	}
	return []string{editOperation}
}

// addsAFile finds "add a README.md", whose text would otherwise go into some other file.
func addsAFile(task string) bool {
	words := strings.Fields(strings.ToLower(task))
	for i := 2; i < len(words); i++ {
		if words[i-2] == "add" && among(" a an ", words[i-1]) && len(pathsIn(words[i])) > 0 {
			return true
		}
	}
	return false
}

// filesNamedIn finds the files that the model has been given, and names for new ones.
func (t *turn) filesNamedIn(text string) (targets []string) {
	names := pathsIn(text)
	names = names[:min(len(names), mostLookups)]
	for _, name := range names {
		target := t.target(name)
		_, seen := t.seen[target]
		if (seen || !endsAnother(names, name) && t.couldBeNew(target)) && !slices.Contains(targets, target) && len(targets) < mostNamed {
			targets = append(targets, target)
		}
	}
	return targets
}

// couldBeNew tells a file's name from a method's or a host's by its ending, which
// another file of the project must have.
func (t *turn) couldBeNew(target string) bool {
	known := slices.Concat(t.steer.files, t.seenPaths())
	alike := func(other string) bool { return path.Ext(other) == path.Ext(target) }
	return path.Ext(target) != "" && !t.person.Project.HasFile(target) && t.readable(target) &&
		slices.ContainsFunc(known, alike) && !endsAnother(known, target)
}

// endsAnother reports whether a name is only the last part of one of the paths.
func endsAnother(paths []string, name string) bool {
	return slices.ContainsFunc(paths, func(other string) bool {
		return strings.HasSuffix(other, "/"+name) || strings.HasSuffix(other, " "+name)
	})
}

// steerAfter takes in what came of a call.
func (t *turn) steerAfter(ctx context.Context, done *step, err error) {
	s := &t.steer
	switch name := done.call.Name; {
	case fault.Is(err, fault.CommandFailed):
		t.steerAfterFailure(argument(done.call, "name"))
	case name == commandOperation && err == nil && s.failing == argument(done.call, "name"):
		if s.failing, s.failure = "", ""; aboutFailingTests(t.task.Text) && (t.applied() == 0 && s.aim == toChangeIf || !says(t.task.Text, "and", "then", "also")) {
			s.only = []string{answerTool}
		}
	case slices.Contains(changingTools(), name) && t.mode == constrained:
		t.steerAfterEdit(ctx, done, err)
	case name == readOperation && err == nil:
		s.paging = s.paging || t.partial[t.target(argument(done.call, "path"))] || tokens(done.result) > t.resultTokens()
	case done.tool.Kind == policy.Read:
		s.files = nil
	}
}

func (t *turn) steerAfterEdit(ctx context.Context, done *step, err error) {
	s, target := &t.steer, t.target(argument(done.call, "path"))
	before := t.seen[target]
	s.refusal, s.revision, s.unexplained = "", revision{}, false
	written, focused := s.focus[target]
	composed := focused || done.call.Name == writeOperation
	if focused && err == nil {
		t.notePart(target, argument(done.call, "new"))
	}
	// A part stays in focus only while the file still has it, and for so many tries.
	if err == nil || fault.Is(err, fault.NoMatch) || s.tries[target] >= mostPartTries {
		delete(s.focus, target)
	}
	if t.person.Project.HasFile(target) && t.readable(target) {
		t.reread(ctx, target)
	}
	after := argument(done.call, "new")
	if fault.Is(err, fault.Invalid) && s.renaming.spares(target, written.part, after) {
		err = nil
	}
	if focused && err == nil && t.focusOnNextUse(ctx, target, written.part, after) {
		s.only, s.targets = changingTools(), []string{target}
		return
	}
	// A larger model can mend a malformed edit too, and look for the place.
	if fault.Is(err, fault.NoMatch, fault.Stale) || fault.Is(err, fault.Invalid) && done.call.Name == editOperation && !t.small {
		if s.only, s.targets = append(changingTools(), answerTool), []string{target}; !t.small && !t.rewritable(target) {
			s.only = append(s.only, readOperation, "search_text")
		}
		return
	}
	// Left free, the smallest models make the same edit again.
	if s.except = []string{readOperation, "list_files", "search_text"}; composed || err != nil {
		s.settled = append(s.settled, target)
	} else {
		s.except = []string{editOperation}
	}
	if err == nil && s.failing == "" && (len(s.named) == 0 || says(t.task.Text, "everywhere", "all", "every", "rename", "throughout")) {
		others, files := t.stillHaving(ctx, before, t.seen[target])
		s.named, done.result = append(s.named, others...), done.result+files
	}
	switch {
	case fault.Is(err, fault.Denied, fault.Declined):
		t.steerAfterRefusal(ctx, done, before, err)
	case err == nil && s.failing != "":
		s.only = []string{commandOperation}
	case fault.Is(err, fault.Invalid) && composed && s.tries[target] == 1 && (s.aim == toChange || s.failure != ""):
		s.settled = s.settled[:len(s.settled)-1]
		s.only, s.targets = changingTools(), []string{target}
	case s.aim == toChange && composed && len(t.unsettled(s.named)) > 0:
		s.only, s.targets = changingTools(), t.unsettled(s.named)
	case t.small && composed && !t.mayNeedMore():
		s.only = []string{answerTool}
	}
}

func (t *turn) steerAfterFailure(command string) {
	s := &t.steer
	if s.failing, s.settled = command, nil; len(s.suspects) > 0 && (t.task.Verify != "" || aboutFailingTests(t.task.Text)) {
		s.only, s.targets = changingTools(), s.suspects
	}
}

func (t *turn) unsettled(targets []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(targets))), func(target string) bool { return slices.Contains(t.steer.settled, target) })
}
