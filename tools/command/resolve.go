package command

import (
	"os"
	"path"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

// resolve works out what a call is to run. A mistake is kept for after the decision.
func resolve(s *core.Session, args runArgs) *invocation {
	v := &invocation{session: s, args: args, check: args.Name, action: policy.Action{Kind: policy.Command, Target: args.Name}}
	v.undefined = v.define()
	return v
}

func (v *invocation) define() error {
	c, err := load(v.session.Project)
	if err != nil {
		return err
	}
	// A grant is for the definition, whatever value the filter has.
	f, badFilter := parseFilter(v.session, v.args.Filter, v.args.Folder, v.session.Project.Current)
	chosen, err := v.choose(c, f)
	if err != nil {
		return err
	}
	var granted []*definition
	for _, p := range chosen {
		whole, err := p.find(v.args.Name)
		if err != nil {
			return err
		}
		d := whole
		if v.args.Filter != "" {
			d = p.filterable(whole)
		}
		scripts, _ := c.traceScripts(d)
		v.each, v.scripts = append(v.each, d), append(v.scripts, scripts...)
		if len(scripts) == 0 {
			d = whole // A stand-in that runs no script of the project does less than the command, so the same grant covers it.
		}
		granted = append(granted, d)
	}
	v.definition, v.folders = v.each[0], foldersOf(chosen)
	v.action, v.alsoCovers = c.actionFor(v.session.Authority(), v.args.Name, granted)
	v.action.Contained = isContained(v.session, v.definition)
	if v.args.Folder != "" && v.folders != nil {
		usual, _ := c.in(c.project.Current).meant(v.args.Name)
		v.partial = usual == nil || slices.ContainsFunc(usual, func(p *catalogue) bool { return !slices.Contains(chosen, p) })
	}
	switch {
	case v.args.Filter == "" || badFilter != nil:
		return badFilter
	case len(chosen) > 1:
		return fault.New(fault.Invalid, "A filter is for one package's tests, and several have tests: %s.", someOf(v.folders)).
			WithHint("Give the package's folder too, or write the filter as FILE::NAME.")
	}
	narrowed, runner, err := chosen[0].narrow(v.definition, f)
	if err == nil {
		v.definition, v.each[0], v.runner = narrowed, narrowed, runner
	}
	return err
}

// choose finds the packages to run in: by the folder that was given, the filter's file, or the person's folder.
func (v *invocation) choose(c *catalogue, f filter) ([]*catalogue, error) {
	s, name := v.session, v.args.Name
	switch {
	case v.args.Folder != "":
	case f.isFolder:
		return c.in(f.file).meant(name)
	case f.file != "":
		return c.in(path.Dir(f.file)).meant(name)
	default:
		return c.in(s.Project.Current).meant(name)
	}
	folder := s.Project.Named(policy.Read, v.args.Folder)
	if !policy.Outside(folder.Target) && s.Authority().Decide(folder).Effect != policy.Deny {
		if info, err := os.Stat(c.path(folder.Target)); err == nil && info.IsDir() {
			return c.in(folder.Target).named(name)
		}
	}
	return nil, fault.New(fault.NotFound, "%.200q is no folder of the project that may be used.", v.args.Folder).
		WithHint("Give a package's folder, or leave it out.")
}
