package workflows

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/policy"
)

func (c *checker) checkStep(key string, step *recipeStep) {
	step.Tool, step.Profile = strings.ToLower(strings.TrimSpace(step.Tool)), store.TidyName(step.Profile)
	step.Agent, step.Confirm = strings.TrimSpace(step.Agent), strings.TrimSpace(step.Confirm)
	step.When = cmp.Or(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(step.When))), previousSucceeded)
	if options := []string{always, previousSucceeded, previousFailed}; !slices.Contains(options, step.When) {
		c.mistake(key+".when", "Unknown when "+strconv.Quote(step.When)+".", fault.Suggest(step.When, options))
	}
	if step.Retries < 0 || step.Retries > maxRetries {
		c.mistake(key+".retries", "A step cannot be retried "+strconv.Itoa(step.Retries)+" times.", "Use 0 to 3.")
	}
	_, wrong := settings.ParseTimeout(step.Timeout)
	c.Report(key+".timeout", wrong)
	if _, err := regexp.Compile(step.Expect.Matches); err != nil {
		c.mistake(key+".expect.matches", "This is no regular expression: "+err.Error()+".", "Correct it, or use contains.")
	}
	if _, err := step.schema(); err != nil {
		c.mistake(key+".output_schema", err.Error(), fault.From(err).Hint)
	}
	if step.Checkpoint {
		c.checkListed(key+".checkpoint", "git_checkpoint")
	}
	if hasPlaceholder(step.Verify) {
		c.mistake(key+".verify", "{{...}} is not filled in verify.", "Name the command.")
	} else if step.Verify != "" {
		c.checkListed(key+".verify", commandTool)
	}
	c.checkPlaceholders(key+".agent", step.Agent)
	c.checkPlaceholders(key+".confirm", step.Confirm)
	c.checkPlaceholders(key+".files", strings.Join(step.Files, "\n"))
	c.checkPlaceholders(key+".expect", []any{step.Expect.Contains, step.Expect.Lacks})
	if hasPlaceholder(step.Expect.Matches) {
		c.mistake(key+".expect.matches", "{{...}} is not filled in a regular expression.", "Use contains.")
	}
	if kinds := slices.DeleteFunc([]string{step.Tool, step.Agent, step.Confirm}, func(s string) bool { return s == "" }); len(kinds) != 1 {
		c.mistake(key, "A step has exactly one of tool, agent and confirm, and this has "+strconv.Itoa(len(kinds))+".",
			"Give it one, and start any other with [[step]].")
		return
	}
	c.checkFit(key, step)
	if step.Profile != "" {
		c.checkProfile(key+".profile", step.Profile)
	}
	if step.Tool != "" {
		c.checkTool(key, step)
	}
}

// checkFit reports the keys that would do nothing on this kind of step.
func (c *checker) checkFit(key string, step *recipeStep) {
	for _, setting := range []struct {
		name, owner string
		misplaced   bool
	}{
		{"args", "a tool step", step.Args != nil && step.Tool == ""},
		{"profile", "an agent step", step.Profile != "" && step.Agent == ""},
		{"files", "an agent step", step.Files != nil && step.Agent == ""},
		{"verify", "an agent step that edits", step.Verify != "" && (step.Agent == "" || step.Plan || step.ReadOnly || step.Preview)},
		{"output_schema", "an agent step that is no plan", step.OutputSchema != "" && (step.Agent == "" || step.Plan)},
		{"attempts", "an agent step with verify", step.Attempts != 0 && step.Verify == ""},
		{"todo", "an agent step", step.Todo && step.Agent == ""},
		{"plan", "an agent step", step.Plan && step.Agent == ""},
		{"sandbox", "an agent step that edits", step.Sandbox && (step.Agent == "" || step.Plan || step.ReadOnly || step.Preview)},
		{"read_only", "an agent step", step.ReadOnly && step.Agent == ""},
		{"preview", "an agent step", step.Preview && step.Agent == ""},
		{"if_defined", "a run_command step", step.IfDefined && step.Tool != commandTool},
		{"expect.fails", "a run_command step", step.Expect.Fails && step.Tool != commandTool},
		{"retries", "a tool or agent step", step.Retries != 0 && step.Confirm != ""},
		{"timeout", "a tool or agent step", step.Timeout != "" && step.Confirm != ""},
		{"expect", "a tool or agent step", step.Expect != expectation{} && step.Confirm != ""},
	} {
		if setting.misplaced {
			c.mistake(key+"."+setting.name, setting.name+" belongs to "+setting.owner+".",
				"Remove it. The workflow's own keys go above its first [[step]].")
		}
	}
}

func (c *checker) checkListed(key, tool string) {
	state := policy.State{Narrowing: c.profiles[c.Profile].Narrow(c.session).Narrowing}
	if denial, withheld := state.Withholds(tool); withheld {
		c.mistake(key, denial.Reason, "Add it to the profile's tools, or use another profile.")
	}
}

func (c *checker) checkTool(key string, step *recipeStep) {
	operation, err := c.session.Registry.Find(step.Tool)
	switch {
	case hasPlaceholder(step.Tool):
		c.mistake(key+".tool", "{{...}} fills values, and never chooses a tool.", "Name the tool.")
	case strings.HasPrefix(step.Tool, "workflow."):
		c.mistake(key+".tool", "A workflow cannot start or steer a workflow.", "Copy its steps, or run both from a script.")
	case err != nil:
		c.Report(key+".tool", fault.From(err))
	case operation.Internal:
		c.mistake(key+".tool", step.Tool+" cannot be called from outside.", "Use another operation.")
	default:
		c.checkListed(key+".tool", step.Tool)
		if c.checkArgs(key+".args", operation, step) {
			c.checkPlan(key, operation, step)
		}
	}
}

func (c *checker) checkArgs(key string, operation *core.Operation, step *recipeStep) (sound bool) {
	var names []string
	for _, param := range operation.Params() {
		names = append(names, param.Name)
	}
	given, before := step.Args, len(c.Mistakes)
	step.Args = map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		switch {
		case slices.Contains(names, name), at < 0 && operation.Open():
			step.Args[name] = given[name]
		case at >= 0:
			step.Args[names[at]] = given[name]
		default:
			c.mistake(key+"."+name, step.Tool+" has no argument "+strconv.Quote(name)+".", suggest(name, names, "It takes none."))
			// The one that was meant is not missing as well.
			step.Args[fault.Closest(name, names)] = ""
		}
		c.checkPlaceholders(key+"."+name, given[name])
	}
	for _, param := range operation.Params() {
		if param.Required && step.Args[param.Name] == nil {
			c.mistake(key, step.Tool+" needs the argument "+strconv.Quote(param.Name)+".", "Its arguments are: "+strings.Join(names, ", ")+".")
		}
	}
	return len(c.Mistakes) == before
}

// checkPlan lets the operation itself judge its arguments. What depends on the
// policy or on the project's files is for a dry run to say.
func (c *checker) checkPlan(key string, operation *core.Operation, step *recipeStep) {
	// 1 passes for text, a number and a truth value alike.
	args := fillArgs(operation, step.Args, func(string) string { return "1" })
	decided, err := c.session.Foresee(context.Background(), step.Tool, args)
	if fault.Is(err, fault.Usage) && !hasPlaceholder(step.Args) {
		c.Report(key+".args", fault.From(err))
	}
	if slices.ContainsFunc(decided, func(d core.Decided) bool { return d.Rule == policy.RulePersonal }) {
		c.mistake(key+".tool", "Only a person can use "+step.Tool+".", "Run it yourself, outside the workflow.")
	}
}
