package changes

import (
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/tools/changes/internal/archive"
)

// choose finds the changes to undo or redo, last updated first. settled are those
// that were asked for and need nothing.
func (r *reversal) choose(args undoArgs) (settled []*archive.Change, err error) {
	var named []*archive.Change
	switch {
	case args.ID != "" && args.Run != "":
		return nil, fault.New(fault.Usage, "Both a change and a run were given.").WithHint("Give one of them.")
	case args.ID != "":
		named = make([]*archive.Change, 1)
		named[0], err = archiveOf(r.session).Find(args.ID)
	case args.Run != "":
		if named, err = ofRun(r.session, args.Run); err == nil {
			named, err = r.attributed(named)
		}
	default:
		named, err = r.latest()
	}
	if err != nil {
		return nil, err
	}
	if r.subject, r.argument = "change "+named[0].ID, named[0].ID; args.Run != "" {
		r.subject, r.argument = "run "+named[0].Run, "--run "+named[0].Run
	}
	for _, c := range named {
		switch c.Status {
		case r.from:
			r.changes = append(r.changes, c)
		case r.to:
			settled = append(settled, c)
		}
	}
	if len(r.changes)+len(settled) == 0 {
		return nil, fault.New(fault.NotFound, "There is nothing to %s: %s never changed a file.", r.verb, r.subject).
			WithHint("See where things stand with: localagent change list")
	}
	return settled, nil
}

func passingOver(s *core.Session) func(error) {
	return func(err error) { s.Notice("A change was passed over. %v", err) }
}

func allChanges(s *core.Session) ([]*archive.Change, error) {
	all, err := archiveOf(s).All(passingOver(s))
	return slices.DeleteFunc(all, func(c *archive.Change) bool { return foreign(s, c) }), err
}

func (r *reversal) latest() ([]*archive.Change, error) {
	s := r.session
	var doubtful *archive.Change
	latest, err := archiveOf(s).Latest(func(c *archive.Change) bool {
		if c.Status != r.from || foreign(s, c) || c.OnlyOutput() {
			return false
		}
		if c.Unattributed && (doubtful == nil || c.Order > doubtful.Order) {
			doubtful = c
		}
		return !c.Unattributed
	}, passingOver(s))
	switch {
	case err != nil:
		return nil, err
	case doubtful != nil && latest == nil:
		return nil, r.onlyByID(doubtful)
	case doubtful != nil && doubtful.Order > latest.Order:
		r.passOver(doubtful)
	case latest == nil:
		return nil, fault.New(fault.NotFound, "There is nothing to %s: this project has no %s change.", r.verb, r.from).
			WithHint("See where things stand with: localagent change list")
	}
	return []*archive.Change{latest}, nil
}

// attributed leaves out of a run's changes those that may be someone else's work.
func (r *reversal) attributed(all []*archive.Change) ([]*archive.Change, error) {
	own := slices.DeleteFunc(slices.Clone(all), func(c *archive.Change) bool { return c.Unattributed })
	if len(own) == 0 {
		return nil, r.onlyByID(all[0])
	}
	for _, c := range all {
		if c.Unattributed && c.Status == archive.Applied && r.from == archive.Applied {
			r.passOver(c)
		}
	}
	return own, nil
}

func (r *reversal) onlyByID(c *archive.Change) *fault.Error {
	return fault.New(fault.NotFound, "Change %s was passed over: %s changed while the %s command ran, which may be your own work.",
		c.ID, pathsOf(c), c.Command).WithHint("If it is not, name it: localagent change %s %s", r.verb, c.ID)
}

func (r *reversal) passOver(c *archive.Change) {
	why := r.onlyByID(c)
	r.session.Notice("%s %s", why.Message, why.Hint)
}

// ofRun returns the changes of the run with an id, or with the only id that starts so.
func ofRun(s *core.Session, id string) ([]*archive.Change, error) {
	all, err := allChanges(s)
	if err != nil {
		return nil, err
	}
	prefix := strings.ToLower(strings.TrimSpace(id))
	all = slices.DeleteFunc(all, func(c *archive.Change) bool { return prefix == "" || !strings.HasPrefix(c.Run, prefix) })
	if len(all) == 0 {
		return nil, fault.New(fault.NotFound, "No run %q has a change in this project.", id).WithHint("See the changes and their runs with: localagent change list")
	}
	for _, c := range all {
		if c.Run != all[0].Run {
			return nil, fault.New(fault.Usage, "Several runs start with %s, such as %s and %s.", prefix, all[0].Run, c.Run).WithHint("Give more of the id.")
		}
	}
	return all, nil
}
