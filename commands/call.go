package commands

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/changes"
	"localagent/tools/mcp"
	"localagent/tools/setup"
)

// call is one use of the command line: its words, its streams and its session.
type call struct {
	args      []string
	flags     *cli.Context
	json, yes bool
	// dir is the folder that paths on the command line are relative to.
	dir string

	streams    *terminal.Streams
	progress   *terminal.Progress
	interrupts <-chan os.Signal
	registry   core.Registry
	session    *core.Session
	servers    *mcp.Client
	// events is set when standard output carries JSON Lines, the result last.
	events bool
	// passphrase is the keyring's, as last typed. Once it is proved it is not asked for again.
	passphrase string
	proved     bool
}

// open starts the session in the user's data folder.
func (c *call) open(ctx context.Context, operation string) error {
	data, err := store.Locate()
	if err != nil {
		return err
	}
	err = c.openIn(data, c.dir)
	if err != nil && operation == "stop.engage" {
		// The stop belongs to no project, and must work from a folder that is gone.
		err = c.openIn(data, filepath.VolumeName(data.Path(""))+string(filepath.Separator))
	}
	if err != nil {
		return err
	}
	// Whoever engages the stop wants no more writes, and no delay.
	if operation != "stop.engage" {
		changes.Recover(ctx, c.session)
	}
	if c.yes {
		c.session.Yes = operation
	}
	return ctx.Err()
}

func (c *call) openIn(data *store.Folder, dir string) error {
	here, err := project.Find(data, dir)
	if err != nil {
		return err
	}
	c.dir = project.Real(dir)
	c.session = &core.Session{
		Data: data, Project: here, Registry: c.registry, Origin: core.FromCLI, Confirmer: core.Unattended{},
		Mask: mask.New(mask.FromEnvironment(os.Environ())...).WithSource(here.Secrets()), Observe: c.progress.Observe,
	}
	if c.streams.Interactive() {
		c.session.Confirmer = &terminal.Confirmer{Streams: c.streams, Progress: c.progress, Edit: c.editText}
	}
	if c.progress.Output = c.streams.Out; c.json {
		c.progress.Output = c.streams.Err
	}
	return nil
}

// path makes a path from the command line absolute, leaving its spelling for
// the policy to judge.
func (c *call) path(name string) string {
	if filepath.VolumeName(name) != "" || strings.HasPrefix(filepath.ToSlash(name), "/") {
		return name
	}
	return c.dir + string(filepath.Separator) + name
}

// input reads a file that the person named, or standard input for "-". A
// credential file is refused here as everywhere.
func (c *call) input(ctx context.Context, name string, limit int64) ([]byte, error) {
	if name == "-" {
		return c.standardInput(ctx, limit)
	}
	path := c.path(name)
	if err := refuseCredential(path); err != nil {
		return nil, err
	}
	// A shell passes <(git diff) as the name of a pipe.
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return untilCancelled(ctx, func() ([]byte, error) {
			pipe, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			defer pipe.Close()
			return store.ReadAtMost(pipe, name, limit)
		})
	}
	raw, err := store.ReadLimited(path, limit)
	if os.IsNotExist(err) {
		return nil, fault.New(fault.Usage, "There is no file %s.", name).WithHint("Check the path, or use - for standard input.")
	}
	return raw, err
}

func refuseCredential(path string) error {
	if policy.Credential(path) || policy.Credential(project.Real(path)) {
		return fault.New(fault.Denied, "Denied: %s is a credential file, and those are never read.", path).WithHint("Use another file.")
	}
	return nil
}

// standardInput reads to the end, or until Ctrl+C.
func (c *call) standardInput(ctx context.Context, limit int64) ([]byte, error) {
	return untilCancelled(ctx, func() ([]byte, error) { return store.ReadAtMost(c.streams.In, "Standard input", limit) })
}

func untilCancelled(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var raw []byte
	done := make(chan error, 1)
	go func() {
		var err error
		raw, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return raw, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *call) editText(ctx context.Context, name, content string) (string, error) {
	return setup.Edit(ctx, c.session, name, content)
}
