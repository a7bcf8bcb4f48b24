package engine

import (
	"slices"
	"strings"
	"unicode"

	"localagent/core/fault"
)

// SlashCommand is something that a person can ask of a chat itself. Args is empty if it takes none.
type SlashCommand struct{ Name, Args, Summary string }

// SlashCommands are those that every chat has, and that Chat.Say carries out.
func SlashCommands() []SlashCommand {
	return []SlashCommand{
		{"/diff", "", "Show the latest turn's changes, or all the work in the sandbox."},
		{"/apply", "", "Apply the work in the sandbox, or what the latest turn proposed."},
		{"/undo", "", "Take back the latest turn's changes; again for the turn before."},
		{"/plan", "TASK", "Ask for the steps, files and risks of a task. Nothing is changed."},
		{"/init", "[WISHES]", "Have the model draft an AGENTS.md for this project."},
		{"/compact", "", "Replace the conversation by a summary, to free the context."},
		{"/help", "", "Show this."},
	}
}

// ParseSlash tells a command from a message that starts with a path or a comment.
func ParseSlash(message string) (name, argument string, ok bool) {
	message = strings.TrimSpace(message)
	name = message
	if end := strings.IndexFunc(message, unicode.IsSpace); end >= 0 {
		name, argument = message[:end], message[end:]
	}
	word, slashed := strings.CutPrefix(name, "/")
	isWord := word == "?" || !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	name = strings.ToLower(name)
	if name == "/" || name == "/?" {
		name = "/help"
	}
	takesText := slices.Contains([]string{"/plan", "/commit", "/init"}, name)
	return name, strings.TrimSpace(argument), slashed && isWord && (takesText || !strings.Contains(argument, "\n"))
}

// CheckSlash says what is wrong with a command as it was typed.
func CheckSlash(commands []SlashCommand, name, argument string) error {
	var names []string
	for _, command := range commands {
		switch {
		case command.Name != name:
			names = append(names, command.Name)
		case argument != "" && command.Args == "":
			return fault.New(fault.Usage, "%s takes nothing after it.", name).WithHint("See the commands with /help")
		default:
			return nil
		}
	}
	return fault.New(fault.Usage, "There is no command %.40s.", name).WithHint("%s", fault.Suggest(name, names))
}

// SlashHelp has a row for each command: how it is typed, and what it does.
func SlashHelp(commands []SlashCommand) (rows [][]string) {
	for _, command := range commands {
		rows = append(rows, []string{strings.TrimSpace(command.Name + " " + command.Args), command.Summary})
	}
	return rows
}
