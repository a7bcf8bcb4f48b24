package cmd

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// Path makes a path from the command line absolute, leaving its spelling for
// the policy to judge.
func (c *Call) Path(name string) string {
	if filepath.VolumeName(name) != "" || strings.HasPrefix(filepath.ToSlash(name), "/") {
		return name
	}
	return c.Dir + string(filepath.Separator) + name
}

// ReadInput reads a file that the person named, or standard input for "-". A
// credential file is refused here as everywhere.
func (c *Call) ReadInput(ctx context.Context, name string, limit int64) ([]byte, error) {
	if name == "-" {
		return c.ReadStdin(ctx, limit)
	}
	path := c.Path(name)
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

// ReadStdin reads to the end, or until Ctrl+C.
func (c *Call) ReadStdin(ctx context.Context, limit int64) ([]byte, error) {
	return untilCancelled(ctx, func() ([]byte, error) { return store.ReadAtMost(c.Streams.In, "Standard input", limit) })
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
