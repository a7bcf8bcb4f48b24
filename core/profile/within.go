package profile

import (
	"slices"
	"strings"

	"localagent/core"
	"localagent/policy"
)

// Bounded prepares a session that other profiles have narrowed to be narrowed by p too. Rules and
// scopes intersect by themselves, but a single tool list is enough to turn an optional tool on. So an
// optional tool is withheld unless p lists it. If it can change or send something, the session must
// also have had it already.
func (p *Profile) Bounded(s *core.Session) *core.Session {
	outer, own := s.Authority(), p.layer(s)
	delegating, inner := policy.Layer{Name: "profile that handed the work over"}, policy.Layer{Name: own.Name}
	for _, tool := range s.Registry.All() {
		switch {
		case tool.Tool != core.OptionalTool || outer.Enables(tool.Kind):
		case outer.Lists(tool.Name) && !own.Lists(tool.Name):
			inner.Withheld = append(inner.Withheld, tool.Name)
		case own.Lists(tool.Name) && !outer.Lists(tool.Name) && !isHarmlessKind(tool.Kind):
			delegating.Withheld = append(delegating.Withheld, tool.Name)
		}
	}
	bounded := *s
	bounded.Narrowing = append(slices.Clip(s.Narrowing), delegating, inner)
	return &bounded
}

// isHarmlessKind reports whether an optional tool of this kind is off by default only to keep the tool list
// short, and not for safety.
func isHarmlessKind(kind policy.Kind) bool {
	return kind == policy.Read || kind == policy.GitRead || kind == policy.Todo
}

// Within reports whether p certainly has no more authority than other, which runs on the given
// provider. Patterns are compared as text, so two that differ but mean the same give false. Limits are
// not compared.
func (p *Profile) Within(s *core.Session, other *Profile, provider string) bool {
	for _, choice := range append([]Choice{p.Choice}, p.Fallbacks...) {
		if choice.Provider != "" && choice.Provider != provider {
			return false
		}
	}
	for _, rule := range other.denials {
		if !covered(rule, p.denials) {
			return false
		}
	}
	for _, rule := range other.confirms {
		if !covered(rule, slices.Concat(p.denials, p.confirms)) {
			return false
		}
	}
	changesNothing := covered(policy.Rule{Kind: policy.Write}, p.denials)
	return scopeWithin(p.Paths.Read, other.Paths.Read) &&
		(changesNothing || scopeWithin(p.Paths.Write, other.Paths.Write)) && p.toolsWithin(s, other)
}

func covered(rule policy.Rule, by []policy.Rule) bool {
	return slices.ContainsFunc(by, func(r policy.Rule) bool {
		return (r.Kind == rule.Kind || r.Kind == policy.AnyKind) &&
			(r.Target == rule.Target || r.Target == "" || r.Target == "*" || r.Target == "**")
	})
}

func scopeWithin(inner, outer []string) bool {
	if outer == nil || slices.Contains(outer, ".") || slices.Contains(outer, "**") {
		return true
	}
	outside := func(pattern string) bool {
		return !slices.ContainsFunc(outer, func(folder string) bool {
			literal := !strings.ContainsAny(folder, "*?[{") && !strings.Contains(pattern, "..")
			return pattern == folder || literal && strings.HasPrefix(pattern, strings.TrimSuffix(folder, "/")+"/")
		})
	}
	return inner != nil && !slices.ContainsFunc(inner, outside)
}

func (p *Profile) toolsWithin(s *core.Session, other *Profile) bool {
	if p.Tools == nil {
		return other.Tools == nil
	}
	state, outer := s.Authority(), other.layer(s)
	for _, name := range p.layer(s).Tools {
		tool, err := s.Registry.Find(name)
		switch {
		case name == defaultTools || slices.Contains(other.Tools, name):
		case err != nil:
			return false // a pattern
		case tool.Tool == core.NotATool || outer.Lists(name):
		case other.Tools != nil, tool.Tool == core.OptionalTool && !isHarmlessKind(tool.Kind) && !state.Enables(tool.Kind):
			return false
		}
	}
	return true
}
