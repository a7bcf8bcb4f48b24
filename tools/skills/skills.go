// Package skills finds and reads skills: folders with a SKILL.md in the Agent Skills
// format. A skill is only text. Nothing in one is ever run, and nothing in one
// allows, grants or turns on anything.
package skills

import (
	"localagent/core"
	"localagent/policy"
)

// The limits that docs/reference/limits.md states.
const (
	maxSkills      = 100
	maxFile        = 256 << 10
	maxFrontMatter = 16 << 10
	maxName        = 64
	maxDescription = 1024
	maxPage        = 12 << 10
	maxListed      = 50
	maxVisited     = 2000
)

const loadOperation = "load_skill"

// Operations returns the package's operations.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{
			Name: loadOperation, Summary: "Read a skill's instructions, or another of its files.",
			Tool: core.DefaultTool, Kind: policy.Skill, Available: available, Choices: usableNames,
		}, load),
		core.Define(core.Spec{Name: "skill.index", Internal: true}, index),
		core.Define(core.Spec{Name: "skill.list", Summary: "List the skills, and what is wrong with any."}, list),
		core.Define(core.Spec{Name: "skill.show", Summary: "Check a skill and print it, or another of its files."}, show),
		core.Define(core.Spec{Name: "skill.new", Summary: "Write a skill to edit."}, create),
	}
}
