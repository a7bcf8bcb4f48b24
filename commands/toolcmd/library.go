package toolcmd

import "localagent/commands/internal/cmd"

// History defines "localagent history".
func History() cmd.Command {
	return cmd.Command{Name: "history", Summary: "Read, rewind and delete this project's conversations and runs.",
		DefaultMember: "list", Members: []cmd.Command{
			{Name: "list", Operation: "history.list", Example: "history list"},
			{Name: "show", Operation: "history.show", Args: "[ID]", Example: "history show\nhistory show c3fa --full"},
			{Name: "runs", Operation: "history.runs", Example: "history runs --limit 5"},
			{Name: "explain", Operation: "history.explain", Args: "[RUN]", Example: "history explain\nhistory explain r1c9e04d7 --full"},
			{Name: "rewind", Operation: "history.rewind", Args: "TURN", Example: "history rewind 3\nhistory rewind 1 --conversation c3fa"},
			{Name: "delete", Operation: "history.delete", Args: "[ID]", Example: "history delete c3fa\nhistory delete --all"},
		}}
}

// Profile defines "localagent profile".
func Profile() cmd.Command {
	return cmd.Command{Name: "profile", Summary: "Keep instructions, a model and restrictions under one name.",
		DefaultMember: "list", Members: []cmd.Command{
			{Name: "list", Operation: "profile.list", Example: "profile list"},
			{Name: "show", Operation: "profile.show", Args: "[NAME]", Example: "profile show reviewer"},
			{Name: "new", Operation: "profile.new", Args: "NAME", Example: "profile new docs\nprofile new strict --from reviewer"},
			{Name: "use", Operation: "profile.use", Args: "NAME", Example: "profile use reviewer"},
			{Name: "delete", Operation: "profile.delete", Args: "NAME", Example: "profile delete docs"},
		}}
}

// Skill defines "localagent skill".
func Skill() cmd.Command {
	return cmd.Command{Name: "skill", Summary: "Keep instructions that a model loads when a task needs them.",
		DefaultMember: "list", Members: []cmd.Command{
			{Name: "list", Operation: "skill.list", Example: "skill list"},
			{Name: "show", Operation: "skill.show", Args: "NAME [FILE]", Example: "skill show release\nskill show release references/checklist.md"},
			{
				Name: "new", Operation: "skill.new", Args: "NAME",
				Example: "skill new release --description \"Cut a release. Use when asked to publish.\"\nskill new migrations --project",
			},
		}}
}
