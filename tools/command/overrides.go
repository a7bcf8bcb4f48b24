package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"

	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/process/shelltext"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/core/text"
)

const overridesFile = ".localagent/commands.toml"

// override has loose types so that a wrong one gets an explanation.
type override struct {
	Run      any `toml:"run" help:"the program and its arguments, as a list; never a shell line"`
	Timeout  any `toml:"timeout" help:"the longest time, such as 90s or 5m; 10m by default"`
	Network  any `toml:"network" help:"true lets it use the network, and servers on this machine"`
	Writable any `toml:"writable" help:"more paths that it may write to, as a list"`
	Readable any `toml:"readable" help:"more paths that it may read, as a list"`
	Secrets  any `toml:"secrets" help:"the credential files and environment variables that it needs, as a list"`
}

type overrides struct {
	Test        *override `toml:"test" help:"runs the tests"`
	Lint        *override `toml:"lint" help:"runs the linter"`
	Typecheck   *override `toml:"typecheck" help:"checks the types"`
	Build       *override `toml:"build" help:"builds the project"`
	FormatCheck *override `toml:"format:check" help:"checks the formatting, and changes nothing"`
}

func (c *catalogue) override() error {
	if c.has(".localagent") == "" {
		return nil
	}
	raw, err := c.project.Definition(overridesFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fault.New(fault.Config, "%w", err).WithHint("Make %s a readable text file, or remove it.", overridesFile)
	}
	return c.overrideBy(filepath.Clean(c.path(overridesFile)), raw)
}

// FileType is what commands.toml is loaded into.
func FileType() reflect.Type { return reflect.TypeFor[overrides]() }

// CheckFile says what is wrong with a text for a project's commands.toml, if anything is.
func CheckFile(p *project.Project, path string, raw []byte) error {
	return detect(p).overrideBy(path, raw)
}

func (c *catalogue) overrideBy(path string, raw []byte) error {
	var file overrides
	source, err := store.ParseTOML(path, quoteFormatCheck(raw), &file)
	if err != nil {
		if strings.Contains(err.Error(), "expected table") {
			return fault.From(err).WithHint(`A command is a table, such as the line [test] and below it: run = ["go", "test", "./..."]`)
		}
		return err
	}
	for i, o := range []*override{file.Test, file.Lint, file.Typecheck, file.Build, file.FormatCheck} {
		if o != nil {
			if err := c.apply(names()[i], o, source); err != nil {
				return err
			}
		}
	}
	return nil
}

// quoteFormatCheck accepts the header as people type it. TOML wants a name with
// a colon quoted.
func quoteFormatCheck(raw []byte) []byte {
	var out []byte
	for line := range strings.Lines(text.Plain(raw)) {
		if header, rest, closed := strings.Cut(strings.TrimLeft(line, " \t"), "]"); closed && strings.HasPrefix(header, "[") {
			switch strings.ToLower(strings.Trim(header[1:], ` "'`)) {
			case "format:check", "format.check", "format-check", "format_check":
				line = `["format:check"]` + rest
			}
		}
		out = append(out, line...)
	}
	return out
}

func (c *catalogue) apply(name string, o *override, source *store.Source) error {
	d := &definition{name: name, source: overridesFile, timeout: defaultTimeout}
	switch {
	case o.Run != nil:
		argv, err := arguments(o.Run, name+".run", source)
		if err != nil {
			return err
		}
		argv[0] = cmp.Or(c.activated(argv[0]), argv[0])
		d.argv, c.defined[name] = argv, d
	case c.defined[name] == nil && len(c.defining(name)) == 0:
		return source.Errorf(name, "The command %s has no run, and none was detected.", name).
			WithHint(`Add: run = ["program", "argument"]`)
	default:
		c.settings[name] = d
	}
	if o.Timeout != nil {
		timeout, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(fmt.Sprint(o.Timeout), " ", "")))
		if err != nil || timeout <= 0 {
			return source.Errorf(name+".timeout", "The timeout %v is not a length of time.", o.Timeout).
				WithHint(`Write a number above zero with its unit, in quotes: "90s", "5m" or "1h".`)
		}
		d.timeout = timeout
	}
	return c.widen(d, o, source)
}

func (c *catalogue) widen(d *definition, o *override, source *store.Source) error {
	network, isBool := o.Network.(bool)
	if o.Network != nil && !isBool {
		return source.Errorf(d.name+".network", "network is neither true nor false.").WithHint("Write, with no quotes: network = true")
	}
	d.needs.Network = network
	writable, badWritable := pathList(o.Writable, d.name+".writable", `writable = ["~/.cache/tool"]`, source)
	readable, badReadable := pathList(o.Readable, d.name+".readable", `readable = ["~/datasets"]`, source)
	secrets, badSecrets := pathList(o.Secrets, d.name+".secrets", `secrets = [".env", "DATABASE_URL"]`, source)
	d.needs.Writable, d.needs.Readable, d.needs.Secrets = c.resolve(writable), c.resolve(readable), c.resolve(secrets)
	d.secrets = secrets
	return cmp.Or(badWritable, badReadable, badSecrets)
}

// pathList also takes one path without its brackets.
func pathList(value any, key, example string, source *store.Source) (paths []string, _ error) {
	items, isList := value.([]any)
	if value != nil && !isList {
		items = []any{value}
	}
	for _, item := range items {
		path, _ := item.(string)
		if path == "" || strings.ContainsFunc(path, unicode.IsControl) {
			return nil, source.Errorf(key, "%q is not a path.", fmt.Sprint(item)).WithHint("Write, with forward slashes: %s", example)
		}
		if name, _, assigns := strings.Cut(path, "="); assigns && isVariableName(name) && strings.HasSuffix(key, ".secrets") {
			return nil, source.Errorf(key, "%s is given a value.", name).
				WithHint("Set it in your shell, and write only its name: %s", example)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (c *catalogue) resolve(written []string) (paths []string) {
	for _, path := range written {
		paths = append(paths, fence.Resolve(path, c.project.Root))
	}
	return paths
}

func arguments(run any, key string, source *store.Source) ([]string, error) {
	list, isList := run.([]any)
	if line, isLine := run.(string); isLine {
		return nil, source.Errorf(key, "run is a list of arguments, not a command line.").WithHint("%s", asList(line))
	}
	if !isList || len(list) == 0 || list[0] == "" {
		return nil, source.Errorf(key, "run names no program.").WithHint(`Write: run = ["program", "argument"]`)
	}
	argv := make([]string, len(list))
	for i, item := range list {
		arg, isText := item.(string)
		switch {
		case !isText:
			return nil, source.Errorf(key, "The argument %v is not text.", item).WithHint("Put it between quotes.")
		case strings.ContainsRune(arg, 0), i == 0 && strings.ContainsAny(arg, "\b\t\n\f\r"):
			return nil, source.Errorf(key, "%q holds a control character.", arg).
				WithHint(`Write paths with /, or between single quotes: 'C:\like\this'.`)
		case isOperator(arg):
			return nil, source.Errorf(key, "%s means nothing here, since no shell runs the command.", arg).WithHint(useScript)
		}
		argv[i] = arg
	}
	if isCommandLine(argv[0]) {
		return nil, source.Errorf(key, "%q is not a program's name: each argument is an item of its own.", argv[0]).
			WithHint("%s", asList(strings.Join(argv, " ")))
	}
	return argv, nil
}

const useScript = `Put the steps in a script, and name that: run = ["./scripts/test.sh"]`

func isOperator(word string) bool {
	return word == "&&" || word == "||" || word == "|" || word == ">" || word == "2>&1"
}

// isCommandLine tells "go test" from a program whose path has a space in it.
func isCommandLine(program string) bool {
	first, _, spaced := strings.Cut(program, " ")
	return spaced && !strings.ContainsAny(first, `/\`)
}

// asList is a hint that rewrites a command line.
func asList(line string) string {
	// A backslash is kept, since the list is for every system.
	words, err := shelltext.Words(line, true)
	if err != nil {
		return useScript
	}
	if len(words) == 0 || len(words) > 20 {
		words = []string{"program", "argument"}
	}
	for i, word := range words {
		words[i] = strconv.Quote(word)
	}
	return "Write: run = [" + strings.Join(words, ", ") + "]"
}
