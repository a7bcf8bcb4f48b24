package command

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"localagent/core"
	"localagent/policy"
)

// A project has one grant for each command name. Its Definition has up to two hashes: of the root's
// command, and of all the packages' commands. Each holds while its own commands stay the same, so that
// a new package does not end the grant for the root.
const hashSeparator = "+"

// hashes returns those of a name's definitions. instead take the place of what their folders define.
func (c *catalogue) hashes(name string, instead []*definition) (hashes []string) {
	return slices.DeleteFunc([]string{c.rootHash(name, instead), c.packagesHash(name, instead)}, func(hash string) bool { return hash == "" })
}

func (c *catalogue) rootHash(name string, instead []*definition) (hash string) {
	d, _ := c.root().find(name)
	if len(instead) > 0 && instead[0].folder == "" {
		d = instead[0]
	}
	if d != nil {
		_, hash = c.traceScripts(d)
	}
	return hash
}

func (c *catalogue) packagesHash(name string, instead []*definition) string {
	byFolder := map[string]*definition{}
	for _, p := range c.defining(name) {
		byFolder[p.folder], _ = p.find(name)
	}
	for _, d := range instead {
		byFolder[d.folder] = d
	}
	delete(byFolder, "")
	if len(byFolder) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		_, hash := c.traceScripts(byFolder[folder])
		fmt.Fprintf(sum, "%q %q %s", folder, byFolder[folder].dir, hash)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// actionFor describes running some definitions of a name. It takes its Definition from a grant that
// covers them, if there is one. alsoCovers is how many other commands a new grant would cover.
func (c *catalogue) actionFor(state *policy.State, name string, running []*definition) (action policy.Action, alsoCovers int) {
	hashOf := c.packagesHash
	if running[0].folder == "" {
		hashOf = c.rootHash
	}
	needed := hashOf(name, running)
	for _, grant := range slices.Concat(state.RunGrants, state.Grants) {
		action = policy.Action{Kind: policy.Command, Target: name, Definition: grant.Definition}
		if slices.Contains(strings.Split(grant.Definition, hashSeparator), needed) && state.Decide(action).Effect == policy.Allow {
			return action, 0
		}
	}
	for _, p := range append(c.defining(name), c.root()) {
		if p.defined[name] != nil && !slices.ContainsFunc(running, func(d *definition) bool { return d.folder == p.folder }) {
			alsoCovers++
		}
	}
	return policy.Action{Kind: policy.Command, Target: name, Definition: strings.Join(c.hashes(name, running), hashSeparator)}, alsoCovers
}

// Actions describes each defined command that a name or a pattern matches, so
// that a grant can be bound to its definition. The empty pattern matches all.
func Actions(s *core.Session, pattern string) ([]policy.Action, error) {
	if pattern == "" {
		pattern = "*"
	}
	var wanted []string
	for _, name := range names() {
		if matched, _ := doublestar.Match(strings.ToLower(strings.TrimSpace(pattern)), name); matched {
			wanted = append(wanted, name)
		}
	}
	if wanted == nil {
		_, err := knownName(pattern)
		return nil, err
	}
	c, err := load(s.Project)
	if err == nil && len(wanted) == 1 {
		_, err = c.in(s.Project.Current).meant(wanted[0])
	}
	if err != nil {
		return nil, err
	}
	var actions []policy.Action
	for _, name := range wanted {
		if hashes := c.hashes(name, nil); len(hashes) > 0 {
			actions = append(actions, policy.Action{Kind: policy.Command, Target: name, Definition: strings.Join(hashes, hashSeparator)})
		}
	}
	return actions, nil
}

// Lapsed reports whether a command's grant covers nothing any more.
func Lapsed(s *core.Session, grant policy.Grant) bool {
	c, err := load(s.Project)
	granted := strings.Split(grant.Definition, hashSeparator)
	return err != nil || !slices.ContainsFunc(c.hashes(grant.Target, nil), func(hash string) bool { return slices.Contains(granted, hash) })
}
