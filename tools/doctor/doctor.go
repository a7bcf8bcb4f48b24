// Package doctor checks everything that a run needs, and says how to fix what is wrong.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/policy"
	"localagent/tools/config"
	"localagent/tools/secrets"
)

// Doctor has what the checks need from the providers and the front end.
type Doctor struct {
	Open    agent.Opener
	Config  config.Config
	Keyring secrets.Keyring
}

// Operations returns the package's operations. None is a model's tool.
func (d Doctor) Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "doctor", Summary: "Check everything that a run needs, and say how to fix what is wrong."}, d.run),
	}
}

// check is one thing that the doctor looks at. It changes nothing.
type check struct {
	name string
	run  func(context.Context, *core.Session) finding
}

// status is how a check came out. Only a failure makes the doctor fail.
type status string

const (
	statusOK   status = "ok"
	statusWarn status = "warn"
	statusFail status = "fail"
)

// finding is what a check saw and, unless all is well, what to do about it.
type finding struct {
	// Name is filled in from the check.
	Name   string `json:"name"`
	Status status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
	// Move lists the damaged files and folders whose moving away settles the finding.
	Move []string `json:"move,omitempty"`
}

func passed(format string, args ...any) finding {
	return finding{Status: statusOK, Detail: fmt.Sprintf(format, args...)}
}

func warning(detail, fix string) finding {
	return finding{Status: statusWarn, Detail: detail, Fix: fix}
}

func failure(err error) finding {
	cause := fault.From(err)
	return finding{Status: statusFail, Detail: cause.Message, Fix: cause.Hint}
}

// orMove adds a second fix: move the damaged file away, and accept the loss.
func (f finding) orMove(file, loss string) finding {
	f.Fix, f.Move = strings.TrimSpace(f.Fix+"\nOr move "+file+" elsewhere. "+loss), []string{file}
	return f
}

// Diagnosis is the result of doctor.
type Diagnosis struct {
	Checks []finding `json:"checks"`
}

// Text has one line for each check, which starts with its status. The lines
// that follow it start with spaces.
func (d Diagnosis) Text() string {
	var rows [][]string
	for _, found := range d.Checks {
		status, name := string(found.Status), found.Name
		words := found.Detail + " " + found.Fix
		if len(words) > 64 {
			words = found.Detail + "\n" + found.Fix
		}
		for line := range strings.SplitSeq(strings.TrimSpace(words), "\n") {
			rows = append(rows, []string{status, name, line})
			status, name = "", ""
		}
	}
	return present.Table(rows)
}

type doctorArgs struct {
	Provider string `json:"provider,omitempty" help:"check this provider, and not the usual one"`
	BaseURL  string `json:"base_url,omitempty" help:"the server's address"`
	Model    string `json:"model,omitempty" help:"check this model"`
	Context  int    `json:"context,omitempty" help:"the context window, in tokens"`
	ToolMode string `json:"tool_mode,omitempty" help:"how the model calls tools: auto, native, json or text"`
}

func (d Doctor) run(_ context.Context, s *core.Session, args doctorArgs) (*core.Plan, error) {
	m := &modelChecks{open: d.Open, overrides: agent.Overrides{Provider: args.Provider, BaseURL: args.BaseURL, Model: args.Model}}
	m.overrides.Context, m.overrides.ToolMode = args.Context, args.ToolMode
	checks := []check{
		{"settings", d.checkSettings}, {"policy", checkPolicy}, {"grants", checkGrants}, {"stop", checkStop},
		{"project", checkProject}, {"storage", checkStorage}, {"audit", checkAudit}, {"keyring", d.checkKeyring}, {"git", checkGit},
		{"server", m.server}, {"model", m.model}, {"window", m.window}, {"tools", m.tools}, {"speed", m.speed},
		{"fence", checkConfinement},
		{"skills", checkSkills},
	}
	return core.Simple(policy.Status, "doctor", func(ctx context.Context, _ core.Permit) (core.Result, error) {
		var diagnosis Diagnosis
		var failed []string
		for _, check := range checks {
			found := check.run(ctx, s)
			if ctx.Err() != nil {
				return diagnosis, context.Cause(ctx)
			}
			found.Name, found.Detail = check.name, s.Mask.Text(found.Detail)
			diagnosis.Checks = append(diagnosis.Checks, found)
			if found.Status == statusFail {
				failed = append(failed, check.name)
			}
		}
		if failed != nil {
			return diagnosis, fault.New(fault.Failed, "%s failed: %s.", present.Counted(len(failed), "check"), strings.Join(failed, ", ")).
				WithHint("Follow the fix under each, then run: localagent doctor")
		}
		return diagnosis, nil
	}), nil
}
