package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
)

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
func (t *turn) steerAfterRefusal(ctx context.Context, done *step, base string, err error) {
	s, target := &t.steer, t.target(argument(done.call, "path"))
	s.refusal, _, _ = strings.Cut(done.result, "\n\n")
	for _, name := range t.existing(pathsIn(done.result), mostBlamed) {
		if file := t.attachWithin(ctx, name, gatheredTokens); file != "" {
			done.result += "\n\n" + file
		}
	}
	objection, reasoned := errors.AsType[core.Objection](err)
	switch others := t.unsettled(t.filesNamedIn(s.refusal)); {
	case len(others) > 0:
		s.only, s.targets = changingTools(), others
	case reasoned && !callsOff(string(objection)):
		s.settled = slices.DeleteFunc(s.settled, func(path string) bool { return path == target })
		s.only, s.targets = changingTools(), []string{target}
		draft := argument(done.call, "content")
		if focus, focused := s.focus[target]; focused {
			base, draft = focus.flush(), part{}.indented(argument(done.call, "new"))
		}
		s.revision = revision{target, base, draft, t.person.Mask.Text(string(objection))}
		delete(s.tries, target)
	default:
		s.only, s.unexplained = []string{answerTool}, fault.Is(err, fault.Declined) && !reasoned
	}
}

// callsOff reports whether a reason says to leave the file, rather than how to change it.
func callsOff(reason string) bool {
	const (
		anywhere = "never mind,forget it,not now,myself,by hand,changed my mind,not edit,not be changed,not be edited," +
			"not touch it,not touch this,not touch that,not change it,not change this,not change that"
		// These end a clause: "leave it as an int" and "stop the timer" say how to go on.
		atTheEnd = "stop,cancel,leave it,leave this,leave that,leave the file,leave this file,leave that file"
	)
	for _, clause := range splitAt(strings.ToLower(reason), ",", ".", ";", ":", "!") {
		words := strings.ReplaceAll(" "+strings.Join(wordsOf(clause), " ")+" ", " don t ", " not ")
		for _, idle := range []string{"please ", "as it is ", "as is ", "alone ", "be ", "unchanged "} {
			words = strings.TrimSuffix(words, idle)
		}
		if slices.ContainsFunc(strings.Split(anywhere, ","), func(phrase string) bool { return among(words, phrase) }) ||
			slices.ContainsFunc(strings.Split(atTheEnd, ","), func(phrase string) bool { return strings.HasSuffix(words, " "+phrase+" ") }) {
			return true
		}
	}
	return false
}
