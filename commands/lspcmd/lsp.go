// Package lspcmd has the lsp command, which starts the language server.
package lspcmd

import (
	"context"
	"reflect"
	"slices"

	"github.com/urfave/cli/v2"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/profile"
	"localagent/core/project"
	"localagent/core/rules"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/lsp"
	"localagent/policy"
	"localagent/providers"
	"localagent/tools/changes"
	"localagent/tools/command"
	"localagent/tools/files"
	"localagent/workflows"
)

// Command defines "localagent lsp".
func Command() cmd.Command {
	return cmd.Command{
		Name: "lsp", Summary: "Serve an editor over the Language Server Protocol, on standard input and output.", Example: "lsp",
		Flags:      []cli.Flag{&cli.BoolFlag{Name: "stdio", Usage: "accepted for editors that pass it; there is no other transport"}},
		Standalone: true, Run: serveEditor,
	}
}

func serveEditor(ctx context.Context, c *cmd.Call) (core.Result, error) {
	c.JSON = false // standard output carries only the protocol
	data, err := store.Locate()
	if err != nil {
		return nil, err
	}
	return nil, lsp.Serve(ctx, c.Streams.In, c.Streams.Out.File, lsp.Host{
		Version: cmd.Version().Version, Data: data, Dir: project.Real(c.Dir), Engine: c.Engine(),
		Recover: changes.Recover, Watched: changes.Watched, ListFiles: listFiles, Formats: editedFormats(c.Registry),
		Session: func(dir string) (*core.Session, error) { return c.EditorSession(data, dir) },
	})
}

func listFiles(ctx context.Context, s *core.Session, folder, glob string) []string {
	listing, err := core.Do[*files.Listing](ctx, s, "list_files", map[string]any{"path": folder, "glob": glob})
	if err != nil {
		return nil
	}
	return listing.Files
}

func editedFormats(registry core.Registry) []lsp.Format {
	failures := func(err error) []error {
		return slices.DeleteFunc([]error{err}, func(err error) bool { return err == nil })
	}
	choices := func(key string) []string { return ChoicesFor(registry, key) }
	return []lsp.Format{{
		Patterns: []string{settings.File}, Type: reflect.TypeFor[settings.Settings](), Choices: choices,
		Check: func(_ *core.Session, path string, raw []byte) []error {
			_, err := settings.Parse(path, raw)
			return failures(err)
		},
	}, {
		Patterns: []string{rules.UserFile, rules.ProjectFile}, Type: rules.FileType(), Choices: choices,
		Check: func(_ *core.Session, path string, raw []byte) []error { return failures(rules.CheckFile(path, raw)) },
	}, {
		Patterns: []string{".localagent/commands.toml"}, Type: command.FileType(),
		Check: func(s *core.Session, path string, raw []byte) []error {
			return failures(command.CheckFile(s.Project, path, raw))
		},
	}, {
		Patterns: []string{profile.Folder + "/*.toml"}, Type: reflect.TypeFor[profile.File](), Choices: choices,
		Check: func(_ *core.Session, path string, raw []byte) []error { return profile.Check(registry, path, raw) },
	}, {
		Patterns: []string{"workflows/*.toml", ".localagent/workflows/*.toml"},
		Type:     workflows.FileType(), Choices: choices, Check: workflows.Check,
	}}
}

// ChoicesFor lists the values of a key in any of the edited formats.
func ChoicesFor(registry core.Registry, key string) (values []string) {
	switch key {
	case "rule.kind", "confirm", "deny":
		return policy.KindNames()
	case "rule.effect":
		return []string{string(policy.Allow), string(policy.Confirm), string(policy.Deny)}
	case "confinement":
		return []string{"auto", settings.ConfinementRequired, settings.ConfinementOff}
	case "tool_mode", "providers.*.tool_mode":
		return []string{"auto", "native", "json", "text"}
	case "provider", "providers.*.kind", "fallbacks.provider":
		for _, preset := range providers.Presets() {
			values = append(values, preset.Name)
		}
	case "step.when":
		return []string{"always", "previous-succeeded", "previous-failed"}
	case "inputs.*.type":
		return []string{"string", "integer", "boolean"}
	case "tools", "step.tool":
		for _, operation := range registry.All() {
			if operation.Tool != core.NotATool {
				values = append(values, operation.Name)
			}
		}
	}
	return values
}
