package commands

import (
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/fault"
)

// line is a command line, sorted out. urfave/cli stops reading flags at the
// first argument, so they are told apart here and handed over flags first.
type line struct {
	path                []string
	command             subcommand
	flags, args         []string
	given               []cli.Flag
	dir                 string
	json, yes           bool
	help, version       bool
	firstMistake        error
	beforeCommand, rest []string
}

func arrange(root subcommand, registry core.Registry, words []string) *line {
	l := &line{command: root, rest: words}
	for len(l.rest) > 0 {
		switch word := l.next(); {
		case word == "--":
			l.args, l.rest = append(l.args, l.rest...), nil
		case word == "-y" && l.command.takesProgram && len(l.args) > 1 && !strings.Contains(l.args[1], "://"):
			// In "npx -y PACKAGE" it is not the person's yes.
			l.args = append(l.args, word)
		case isFlag(word):
			l.flag(word)
		case l.command.sub == nil:
			l.args = append(l.args, word)
		case word == "help":
			l.help = true
		case word == "version" && l.path == nil:
			l.version = true
		default:
			l.descend(word, registry)
		}
	}
	if l.command.byDefault != "" && !l.help {
		l.descend(l.command.byDefault, registry)
	}
	for l.rest, l.beforeCommand = l.beforeCommand, nil; len(l.rest) > 0 && l.command.sub == nil; {
		l.flag(l.next())
	}
	if len(l.rest) > 0 {
		l.unknownFlag(l.rest[0])
	}
	return l
}

func (l *line) next() (word string) {
	word, l.rest = l.rest[0], l.rest[1:]
	return word
}

// isFlag lets a lone dash, a negative number and a sentence be arguments.
func isFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	_, notNumber := strconv.ParseFloat(word, 64)
	return len(word) > 1 && word[0] == '-' && notNumber != nil && !strings.ContainsAny(name, " \n")
}

func (l *line) name() string { return strings.Join(append([]string{"localagent"}, l.path...), " ") }

func (l *line) mistake(err error) {
	if l.firstMistake == nil {
		l.firstMistake = err
	}
}

func (l *line) descend(word string, registry core.Registry) {
	if member, ok := l.command.member(strings.ToLower(word)); ok {
		l.command, l.path = member.completed(registry), append(l.path, member.name)
		return
	}
	hint := "See the commands with: " + l.name() + " --help"
	if closest := fault.Closest(word, l.command.memberNames()); closest != "" {
		hint = "Did you mean: " + l.name() + " " + closest
	} else if l.path != nil {
		hint = fault.Suggest("", l.command.memberNames())
	} else if strings.Contains(word, " ") {
		hint = "To give the agent a task: localagent run " + strconv.Quote(word)
	}
	for _, group := range l.command.sub {
		if _, ok := group.member(word); ok {
			hint = "Did you mean: " + l.name() + " " + group.name + " " + word
			break
		}
	}
	l.mistake(fault.New(fault.Usage, "%s has no command %q.", l.name(), word).WithHint("%s", hint))
}

func (l *line) flag(word string) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
	at := slices.IndexFunc(l.command.flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
	if at < 0 && name != "C" {
		l.globalFlag(word, name, value, hasValue)
		return
	}
	if !hasValue && (at < 0 || l.command.flags[at].(cli.DocGenerationFlag).TakesValue()) {
		if len(l.rest) == 0 {
			l.mistake(fault.New(fault.Usage, "%s needs a value.", word).WithHint("See: %s --help", l.name()))
			return
		}
		value, hasValue = l.next(), true
	}
	if at < 0 {
		l.dir = value
		return
	}
	flag := l.command.flags[at]
	if word = "--" + flag.Names()[0]; hasValue {
		word += "=" + value
	}
	if l.flags = append(l.flags, word); !slices.Contains(l.given, flag) {
		l.given = append(l.given, flag)
	}
}

func (l *line) globalFlag(word, name, value string, hasValue bool) {
	on, err := strconv.ParseBool(value)
	switch on = on || !hasValue; {
	case hasValue && err != nil:
		l.commandFlag(word, hasValue)
	case name == "json":
		l.json = on
	case name == "yes", name == "y":
		l.yes = on
	case name == "help", name == "h", name == "?":
		l.help = on
	case name == "version" && l.path == nil:
		l.version = on
	default:
		l.commandFlag(word, hasValue)
	}
}

// commandFlag keeps a flag for later while the command is not yet known, as in
// `stop --reason TEXT`.
func (l *line) commandFlag(word string, hasValue bool) {
	if l.command.sub == nil {
		l.unknownFlag(word)
		return
	}
	l.beforeCommand = append(l.beforeCommand, word)
	if !hasValue && len(l.rest) > 0 && !isFlag(l.rest[0]) {
		if _, isCommand := l.command.member(l.rest[0]); !isCommand {
			l.beforeCommand = append(l.beforeCommand, l.next())
		}
	}
}

func (l *line) unknownFlag(word string) {
	word, _, _ = strings.Cut(word, "=")
	known := []string{"json", "yes", "help"}
	for _, flag := range l.command.flags {
		known = append(known, flag.Names()[0])
	}
	hint := "See its flags with: " + l.name() + " --help. An argument that starts with a dash goes after --."
	if closest := fault.Closest(strings.TrimLeft(word, "-"), known); closest != "" {
		hint = "Did you mean --" + closest + "?"
	}
	l.mistake(fault.New(fault.Usage, "%s has no flag %s.", l.name(), word).WithHint("%s", hint))
}
