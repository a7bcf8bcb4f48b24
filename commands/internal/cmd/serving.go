package cmd

import (
	"context"
	"slices"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/secret"
)

// ServingFlags are shared by the commands that take tasks from afar.
func ServingFlags() []cli.Flag {
	ofEveryRun := []string{"profile", "max-steps", "timeout"}
	return slices.Concat(ModelFlags(), []cli.Flag{AllowFlag()},
		slices.DeleteFunc(AgentFlags(), func(flag cli.Flag) bool { return !slices.Contains(ofEveryRun, flag.Names()[0]) }))
}

// ServingSpec is what those flags say of each run. It fails now, with a person present, where every run would fail later.
func (c *Call) ServingSpec(ctx context.Context) (engine.RunSpec, error) {
	spec := engine.RunSpec{Session: c.Session, Authority: c.Authority(), Overrides: c.Overrides()}
	spec.Sandbox = c.Flags.Bool("sandbox")
	if c.Yes {
		return spec, fault.New(fault.Usage, "--yes never answers for a model.").WithHint("Say what it may do with --allow.")
	}
	if err := c.CheckLimits(); err != nil {
		return spec, err
	}
	trial, err := c.Engine().Prepare(ctx, spec)
	if err == nil {
		_, err = c.Engine().Connect(ctx, trial)
	}
	secret.MaskAll(ctx, c.Session)
	return spec, err
}

// Announce prints the result at once, for a command that goes on until it is ended.
func (c *Call) Announce(result core.Result, remark string) {
	c.Report(result, nil)
	if !c.JSON {
		c.Session.Notice("%s", remark)
	}
	c.JSON = false
	// Nobody will be at the terminal to type the keyring's passphrase again.
	c.PassphraseVerified = c.Passphrase != ""
}
