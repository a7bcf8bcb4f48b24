package workflows

import (
	"reflect"

	schemas "localagent/core/agent/output"

	"localagent/core/profile"
)

// The limits that docs/reference/limits.md states.
const (
	maxFile    = 256 << 10
	maxSteps   = 200
	maxRetries = 3
	maxValue   = 64 << 10
)

// The values of a step's when.
const (
	always            = "always"
	previousSucceeded = "previous-succeeded"
	previousFailed    = "previous-failed"
)

// FileType is the shape of a workflow's file, for an editor's completion and hover.
func FileType() reflect.Type { return reflect.TypeFor[recipe]() }

// recipe is a workflow as it is written.
type recipe struct {
	Description string           `toml:"description" help:"one line for workflow list"`
	Profile     string           `toml:"profile" help:"the profile that bounds every step; the one in use by default"`
	Rollback    bool             `toml:"rollback" help:"undo every change of a run that fails or is cancelled"`
	Success     []string         `toml:"success" help:"the ids of the steps that must have passed"`
	Inputs      map[string]Input `toml:"inputs" help:"the values that a run is given, by name"`
	Limits      profile.Limits   `toml:"limits" help:"the most that a whole run may take; each try of a tool is a step too"`
	Steps       []recipeStep     `toml:"step" help:"the steps, in order"`
}

// Input is a value that a run is given.
type Input struct {
	Name        string   `toml:"-" json:"name"`
	Description string   `toml:"description" json:"description" help:"what to ask for it"`
	Type        string   `toml:"type" json:"type" help:"string, integer or boolean; that of the default, or else string, if left out"`
	Default     any      `toml:"default" json:"default" help:"its value when none is given; without one it is required"`
	Choices     []string `toml:"choices" json:"choices,omitempty" help:"the only values that it takes"`
}

// recipeStep is a tool to use, a task for a model or a question to the person.
type recipeStep struct {
	ID      string         `toml:"id" help:"its name in {{steps.ID.output}}, in success and in reports"`
	Tool    string         `toml:"tool" help:"the operation to run, such as run_command"`
	Args    map[string]any `toml:"args" help:"the tool's arguments; {{...}} fills their values"`
	Agent   string         `toml:"agent" help:"a task for a model"`
	Profile string         `toml:"profile" help:"the profile of this agent step, within the workflow's"`
	Files   []string       `toml:"files" help:"files to give the model with its task"`
	Confirm string         `toml:"confirm" help:"a question to the person; no fails the step"`

	Verify   string `toml:"verify" help:"the project command that must pass after this agent step's edits; failures go back to the model"`
	Attempts int    `toml:"attempts" help:"try up to so many changes in a sandbox until the verify command passes"`
	Todo     bool   `toml:"todo" help:"have the model keep a to-do list"`
	Plan     bool   `toml:"plan" help:"ask the model for steps, files and risks, and let it only read"`
	ReadOnly bool   `toml:"read_only" help:"deny the model every edit and command"`
	Sandbox  bool   `toml:"sandbox" help:"have the model work in a sandbox, so that only its finished work reaches the project"`
	Preview  bool   `toml:"preview" help:"have the model's changes proposed, and never applied"`

	OutputSchema string `toml:"output_schema" help:"a JSON schema, as text, that this agent step's answer must be valid against"`

	When       string      `toml:"when" help:"always, previous-succeeded (the default) or previous-failed"`
	IfDefined  bool        `toml:"if_defined" help:"skip this run_command step where the project has no such command"`
	Checkpoint bool        `toml:"checkpoint" help:"commit the work tree before this step"`
	Retries    int         `toml:"retries" help:"how often to try again after a failure, 0 to 3; a refusal is never retried"`
	Timeout    string      `toml:"timeout" help:"the longest time for one try, such as 5m; time at a prompt is not counted"`
	Expect     expectation `toml:"expect" help:"what the result must be like for the step to pass"`
}

// schema is nil for a step that has none.
func (s recipeStep) schema() (*schemas.Schema, error) {
	if s.OutputSchema == "" {
		return nil, nil
	}
	return schemas.ParseSchema("output_schema", []byte(s.OutputSchema))
}

// expectation is what a step's result must be like.
type expectation struct {
	Contains string `toml:"contains" help:"text that the output must have"`
	Lacks    string `toml:"lacks" help:"text that the output must not have"`
	Matches  string `toml:"matches" help:"a regular expression that the output must match; ^ and $ are a line's ends"`
	Fails    bool   `toml:"fails" help:"the command must run and fail"`
}

func (s recipeStep) kind() string {
	switch {
	case s.Tool != "":
		return "tool"
	case s.Agent != "":
		return "agent"
	}
	return "confirm"
}

// command is the project command that a step names outright, or "".
func (s recipeStep) command() string {
	if name, _ := s.Args["name"].(string); s.Tool == commandTool && !hasPlaceholder(name) {
		return name
	}
	return s.Verify
}

// due reports whether the step runs, given how the last executed one went.
func (s recipeStep) due(lastFailed bool) bool {
	return s.When == always || lastFailed == (s.When == previousFailed)
}
