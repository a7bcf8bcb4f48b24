package cmd

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/fault"
)

// makeDotPathsAbsolute expands the words that start with . or .., because a server runs in a folder of
// its own. No other word is treated as a path.
func (c *Call) makeDotPathsAbsolute() {
	for i, word := range c.Args {
		if first, _, _ := strings.Cut(filepath.ToSlash(word), "/"); i > 0 && (first == "." || first == "..") {
			c.Args[i] = filepath.Clean(c.Path(word))
		}
	}
}

// Resolved fills in what a command takes from its operation.
func (s Command) Resolved(registry core.Registry) Command {
	if s.Operation == "" {
		return s
	}
	operation, err := registry.Find(s.Operation)
	if err != nil {
		panic(err)
	}
	s.Summary = cmp.Or(s.Summary, operation.Summary)
	if s.Run != nil {
		return s
	}
	names, _ := s.ArgNames()
	for _, param := range operation.Params() {
		if s.AlsoFlags || !slices.Contains(names, param.Name) {
			s.Flags = append(s.Flags, flagFor(param, s.Aliases[param.Name]))
		}
	}
	s.Run = func(ctx context.Context, c *Call) (core.Result, error) {
		if err := c.refuseEmpty(operation, names); err != nil {
			return nil, err
		}
		if s.TakesProgram {
			c.makeDotPathsAbsolute()
		}
		return c.Session.Do(ctx, s.Operation, c.operationArgs(operation, names))
	}
	return s
}

// refuseEmpty rejects an empty id or path. It often comes from an unset variable in a script, and
// would otherwise select the default, such as the newest change or every file.
func (c *Call) refuseEmpty(operation *core.Operation, positional []string) error {
	for _, param := range operation.Params() {
		at, flag := slices.Index(positional, param.Name), flagName(param)
		picks := param.IsPath || slices.Contains([]string{"id", "run", "target", "only"}, param.Name)
		switch {
		case !picks || param.Required:
		case at >= 0 && at < len(c.Args) && c.Args[at] == "":
			return fault.New(fault.Usage, "%s is empty.", strings.ToUpper(param.Name)).WithHint("Give it a value, or leave it out.")
		case c.Flags.IsSet(flag) && (param.Type == "string" && c.Flags.String(flag) == "" || slices.Contains(c.Flags.StringSlice(flag), "")):
			return fault.New(fault.Usage, "--%s is empty.", flag).WithHint("Give it a value, or leave it out.")
		}
	}
	return nil
}

func flagName(param core.Param) string { return strings.ReplaceAll(param.Name, "_", "-") }

func flagFor(param core.Param, alias string) cli.Flag {
	name, aliases := flagName(param), strings.Fields(alias)
	switch param.Type {
	case "boolean":
		return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: param.Help}
	case "integer":
		return &cli.IntFlag{Name: name, Aliases: aliases, Usage: param.Help, Base: 10}
	case "array":
		return &cli.StringSliceFlag{Name: name, Aliases: aliases, Usage: param.Help, KeepSpace: true}
	}
	return &cli.StringFlag{Name: name, Aliases: aliases, Usage: param.Help}
}

func (c *Call) operationArgs(operation *core.Operation, positional []string) map[string]any {
	args := map[string]any{}
	for _, param := range operation.Params() {
		var words []string
		switch at, flag := slices.Index(positional, param.Name), flagName(param); {
		case at >= 0 && at < len(c.Args) && at == len(positional)-1:
			words = slices.Clone(c.Args[at:])
		case at >= 0 && at < len(c.Args):
			words = []string{c.Args[at]}
		case !c.Flags.IsSet(flag):
			continue
		case param.Type == "array":
			words = c.Flags.StringSlice(flag)
		case param.Type == "string":
			words = []string{c.Flags.String(flag)}
		default:
			args[param.Name] = c.Flags.Value(flag)
			continue
		}
		for i := 0; param.IsPath && i < len(words); i++ {
			words[i] = c.Path(words[i])
		}
		args[param.Name] = words
		if param.Type != "array" {
			args[param.Name] = strings.Join(words, " ")
		}
		if number, err := strconv.Atoi(strings.Join(words, " ")); param.Type == "integer" && err == nil {
			args[param.Name] = number
		}
	}
	return args
}
