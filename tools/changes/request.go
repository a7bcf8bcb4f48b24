package changes

import (
	"cmp"
	"path"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/internal/edit"
)

// A request is one edit that was asked for and is not yet worked out.
type request struct {
	// actions are its writes and deletions.
	actions []policy.Action
	make    func(*draft) error
	// replacesText is set for an edit that quotes what it replaces.
	replacesText bool
}

func resolve(s *core.Session, kind policy.Kind, name string) (policy.Action, error) {
	if strings.TrimSpace(name) == "" || strings.ContainsRune(name, 0) || strings.HasSuffix(name, "/") || strings.HasSuffix(name, `\`) {
		return policy.Action{}, fault.New(fault.Invalid, "%q is not the path of a file.", name).WithHint("Name one file, such as src/app.go.")
	}
	return s.Project.Named(kind, name), nil
}

// A rewriter makes a file's new content from its present one and the texts that were sent.
type rewriter func(d *draft, f *file, raw []byte, sent []string) (edit.Result, error)

// rewriting asks for new content, made from a file and the texts that were sent.
func rewriting(s *core.Session, name string, sent []string, work rewriter) (request, error) {
	action, err := resolve(s, policy.Write, name)
	for _, part := range sent {
		if len(part) > MaxFile {
			err = store.TooLarge("The text for "+name, MaxFile)
		}
	}
	return request{actions: []policy.Action{action}, make: func(d *draft) error {
		f, raw, err := d.open(action.Target)
		if err != nil {
			return err
		}
		edited, book := raw, d.notebookIn(f, raw, sent)
		if book != nil {
			edited = []byte(book.Text())
		}
		if !s.Origin.Person() {
			seen := text.Plain(edited)
			// A refusal quotes the file, which the model may never have read.
			s.Mask.Learn(f.path, seen)
			for i := range sent {
				if sent[i], err = s.Mask.Restore(sent[i], seen); err != nil {
					return about(f.path, err)
				}
			}
		}
		result, err := work(d, f, edited, sent)
		if err == nil && book != nil {
			result, err = withCells(book, raw, result)
		}
		if err != nil {
			return about(f.path, err)
		}
		for _, note := range result.Notes {
			d.notes = append(d.notes, f.path+": "+note)
		}
		return d.write(f, result.Bytes)
	}}, err
}

func about(name string, err error) error {
	return fault.Within(err, "%s:", name)
}

func (a editArgs) request(s *core.Session) (request, error) {
	asked, err := rewriting(s, a.Path, []string{a.Old, a.New}, func(d *draft, f *file, raw []byte, sent []string) (edit.Result, error) {
		switch {
		case f.now != nil && a.ReplaceAll && a.Old != "":
			return d.editor(f).ReplaceAll(raw, sent[0], sent[1])
		case f.now != nil:
			return d.editor(f).Replace(raw, sent[0], sent[1])
		case a.Old == "":
			return d.rewrite(f, nil, sent[1])
		}
		return edit.Result{}, fault.New(fault.NotFound, "There is no such file.").WithHint("Check the path. To create the file, leave the old text empty.")
	})
	asked.replacesText = a.Old != ""
	return asked, err
}

func (a writeArgs) request(s *core.Session) (request, error) {
	return rewriting(s, a.Path, []string{a.Content}, func(d *draft, f *file, raw []byte, sent []string) (edit.Result, error) {
		return d.rewrite(f, raw, sent[0])
	})
}

// rewrite works out a file's whole new content.
func (d *draft) rewrite(f *file, raw []byte, content string) (edit.Result, error) {
	if err := d.refuseUnseen(f); err != nil {
		return edit.Result{}, err
	}
	if err := refuseTextAsDocument(f.path); err != nil && d.session.Origin.Model() {
		return edit.Result{}, err
	}
	return d.editor(f).Rewrite(raw, content)
}

func (d *draft) editor(f *file) edit.Editor {
	return edit.Editor{Path: f.path, ForModel: d.session.Origin.Model()}
}

func (a deleteArgs) request(s *core.Session) (request, error) {
	action, err := resolve(s, policy.Delete, a.Path)
	return request{actions: []policy.Action{action}, make: func(d *draft) error {
		f, err := d.existing(action)
		if err == nil {
			err = d.refuseChanged(f)
		}
		if err == nil {
			f.now, f.from = nil, nil
		}
		return err
	}}, err
}

func (a moveArgs) request(s *core.Session) (request, error) {
	from, fromErr := resolve(s, policy.Delete, a.From)
	to, toErr := resolve(s, policy.Write, a.To)
	// A move may be meant to mend how a name is spelt.
	if to.Target == from.Target {
		to = s.Project.Action(policy.Write, a.To)
	}
	// Windows resolves a name that differs only in letter case to the old one.
	if to.Target == from.Target && strings.EqualFold(path.Base(to.Via), path.Base(to.Target)) {
		to.Target, to.Via = path.Join(path.Dir(to.Target), path.Base(to.Via)), ""
	}
	return request{actions: []policy.Action{from, to}, make: func(d *draft) error {
		source, err := d.existing(from)
		if err = cmp.Or(err, d.refuseLink(to)); err != nil {
			return err
		}
		target, _, err := d.open(to.Target)
		if err != nil {
			return err
		}
		if target.now != nil {
			return fault.New(fault.Conflict, "%s already exists.", target.path).WithHint("Use another name, or delete that file first.")
		}
		target.now, target.from = source.now, cmp.Or(source.from, source)
		source.now, source.from = nil, nil
		return nil
	}}, cmp.Or(fromErr, toErr)
}
