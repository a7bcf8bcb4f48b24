package cmd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"localagent/core"
	"localagent/core/fault"
)

// Line is a parsed command line. urfave/cli stops reading flags at the first
// argument, so flags and arguments are separated here before it sees them.
type Line struct {
	Path                []string
	Command             Command
	Flags, Args         []string
	GivenFlags          []cli.Flag
	Dir                 string
	JSON, Yes           bool
	Help, Version       bool
	Err                 error
	beforeCommand, rest []string
}

// Parse finds the command that the words name, and separates its flags from its arguments.
func Parse(root Command, registry core.Registry, words []string) *Line {
	l := &Line{Command: root, rest: words}
	for len(l.rest) > 0 {
		switch word := l.next(); {
		case word == "--":
			l.Args, l.rest = append(l.Args, l.rest...), nil
		case word == "-y" && l.Command.TakesProgram && len(l.Args) > 1 && !strings.Contains(l.Args[1], "://"):
			// In "npx -y PACKAGE" the -y belongs to npx, and is not --yes.
			l.Args = append(l.Args, word)
		case IsFlag(word):
			l.flag(word)
		case l.Command.Members == nil:
			l.Args = append(l.Args, word)
		case word == "help":
			l.Help = true
		case word == "version" && l.Path == nil:
			l.Version = true
		default:
			l.descend(word, registry)
		}
	}
	if l.Command.DefaultMember != "" && !l.Help {
		l.descend(l.Command.DefaultMember, registry)
	}
	for l.rest, l.beforeCommand = l.beforeCommand, nil; len(l.rest) > 0 && l.Command.Members == nil; {
		l.flag(l.next())
	}
	if len(l.rest) > 0 {
		l.unknownFlag(l.rest[0])
	}
	return l
}

func (l *Line) next() (word string) {
	word, l.rest = l.rest[0], l.rest[1:]
	return word
}

// IsFlag reports whether a word is a flag. A lone dash, a negative number and a sentence are not.
func IsFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	_, notNumber := strconv.ParseFloat(word, 64)
	return len(word) > 1 && word[0] == '-' && notNumber != nil && !strings.ContainsAny(name, " \n")
}

func (l *Line) Name() string { return strings.Join(append([]string{"localagent"}, l.Path...), " ") }

func (l *Line) fail(err error) {
	if l.Err == nil {
		l.Err = err
	}
}

func (l *Line) descend(word string, registry core.Registry) {
	if member, ok := l.Command.Member(strings.ToLower(word)); ok {
		l.Command, l.Path = member.Resolved(registry), append(l.Path, member.Name)
		return
	}
	hint := "See the commands with: " + l.Name() + " --help"
	if closest := fault.Closest(word, l.Command.MemberNames()); closest != "" {
		hint = "Did you mean: " + l.Name() + " " + closest
	} else if l.Path != nil {
		hint = fault.Suggest("", l.Command.MemberNames())
	} else if strings.Contains(word, " ") {
		hint = "To give the agent a task: localagent run " + strconv.Quote(word)
	}
	for _, group := range l.Command.Members {
		if _, ok := group.Member(word); ok {
			hint = "Did you mean: " + l.Name() + " " + group.Name + " " + word
			break
		}
	}
	l.fail(fault.New(fault.Usage, "%s has no command %q.", l.Name(), word).WithHint("%s", hint))
}

func (l *Line) flag(word string) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
	at := slices.IndexFunc(l.Command.Flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
	if at < 0 && name != "C" {
		l.globalFlag(word, name, value, hasValue)
		return
	}
	if !hasValue && (at < 0 || l.Command.Flags[at].(cli.DocGenerationFlag).TakesValue()) {
		if len(l.rest) == 0 {
			l.fail(fault.New(fault.Usage, "%s needs a value.", word).WithHint("See: %s --help", l.Name()))
			return
		}
		value, hasValue = l.next(), true
	}
	if at < 0 {
		l.Dir = value
		return
	}
	flag := l.Command.Flags[at]
	word = "--" + flag.Names()[0]
	if hasValue {
		word += "=" + value
	}
	l.Flags = append(l.Flags, word)
	if !slices.Contains(l.GivenFlags, flag) {
		l.GivenFlags = append(l.GivenFlags, flag)
	}
}

func (l *Line) globalFlag(word, name, value string, hasValue bool) {
	on, err := strconv.ParseBool(value)
	on = on || !hasValue
	switch {
	case hasValue && err != nil:
		l.commandFlag(word, hasValue)
	case name == "json":
		l.JSON = on
	case name == "yes", name == "y":
		l.Yes = on
	case name == "help", name == "h", name == "?":
		l.Help = on
	case name == "version" && l.Path == nil:
		l.Version = on
	default:
		l.commandFlag(word, hasValue)
	}
}

// commandFlag keeps a flag for later while the command is not yet known, as in
// `stop --reason TEXT`.
func (l *Line) commandFlag(word string, hasValue bool) {
	if l.Command.Members == nil {
		l.unknownFlag(word)
		return
	}
	l.beforeCommand = append(l.beforeCommand, word)
	if !hasValue && len(l.rest) > 0 && !IsFlag(l.rest[0]) {
		if _, isCommand := l.Command.Member(l.rest[0]); !isCommand {
			l.beforeCommand = append(l.beforeCommand, l.next())
		}
	}
}

func (l *Line) unknownFlag(word string) {
	word, _, _ = strings.Cut(word, "=")
	known := []string{"json", "yes", "help"}
	for _, flag := range l.Command.Flags {
		known = append(known, flag.Names()[0])
	}
	hint := "See its flags with: " + l.Name() + " --help. An argument that starts with a dash goes after --."
	if closest := fault.Closest(strings.TrimLeft(word, "-"), known); closest != "" {
		hint = "Did you mean --" + closest + "?"
	}
	l.fail(fault.New(fault.Usage, "%s has no flag %s.", l.Name(), word).WithHint("%s", hint))
}
