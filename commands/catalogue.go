package commands

import (
	"slices"

	"localagent/automation"
	"localagent/commands/acpcmd"
	"localagent/commands/agentcmd"
	"localagent/commands/channelcmd"
	"localagent/commands/evalcmd"
	"localagent/commands/gitcmd"
	"localagent/commands/helpcmd"
	"localagent/commands/inspectcmd"
	"localagent/commands/internal/cmd"
	"localagent/commands/internal/inspect"
	"localagent/commands/lspcmd"
	"localagent/commands/mcpcmd"
	"localagent/commands/memorycmd"
	"localagent/commands/peercmd"
	"localagent/commands/policycmd"
	"localagent/commands/setupcmd"
	"localagent/commands/toolcmd"
	"localagent/commands/workflowcmd"
	"localagent/core"
	"localagent/core/agent"
	"localagent/core/model"
	"localagent/memory"
	"localagent/providers/choose"
	"localagent/tools/authority"
	"localagent/tools/changes"
	"localagent/tools/channels"
	"localagent/tools/command"
	"localagent/tools/conversations"
	"localagent/tools/editor"
	"localagent/tools/files"
	"localagent/tools/git"
	"localagent/tools/index"
	"localagent/tools/peers"
	"localagent/tools/profiles"
	"localagent/tools/proxy"
	"localagent/tools/secrets"
	"localagent/tools/skills"
	"localagent/tools/web"
)

// operations is everything that the product can do. Tools reach a model in this order.
func operations(c *cmd.Call) core.Registry {
	return slices.Concat(
		files.Operations(),
		index.Operations(memorycmd.Embedder(c)),
		changes.Operations(),
		command.Operations(),
		git.Operations(),
		automation.Operations(),
		web.Operations(c.PassphrasePrompt),
		proxy.Operations(),
		skills.Operations(),
		agent.Operations(),
		authority.Operations(),
		setupcmd.Operations(c),
		conversations.Operations(),
		editor.Operations(),
		choose.Operations(c.Chooser),
		profiles.Operations(),
		memory.Operations(memorycmd.Embedder(c)),
		workflowcmd.Operations(c),
		inspect.Operations(),
		model.Operations(),
		channels.Operations(secrets.Keyring{Passphrase: c.PassphrasePrompt}),
		peers.Operations(secrets.Keyring{Passphrase: c.PassphrasePrompt}),
		c.MCP.Operations(),
	)
}

// program is the group that holds every command.
func program() cmd.Command {
	return cmd.Command{Summary: "A local-first coding agent. A model proposes; you decide.", Members: catalogue()}
}

// catalogue is every command, in the order of the help.
func catalogue() []cmd.Command {
	return []cmd.Command{
		setupcmd.Init(),
		agentcmd.Run(),
		agentcmd.Chat(),
		agentcmd.Plan(),
		inspectcmd.Console(),
		agentcmd.Dictate(),
		gitcmd.Review(),
		policycmd.Project(),
		toolcmd.File(),
		toolcmd.Change(),
		toolcmd.Command(),
		gitcmd.Command(),
		workflowcmd.Command(),
		toolcmd.Automation(),
		toolcmd.Web(),
		toolcmd.Profile(),
		toolcmd.Skill(),
		memorycmd.Command(),
		toolcmd.History(),
		inspectcmd.Command(),
		setupcmd.Model(),
		setupcmd.Config(),
		setupcmd.Secret(),
		setupcmd.Doctor(),
		policycmd.Stop(),
		policycmd.Policy(),
		policycmd.Grant(),
		policycmd.Audit(),
		agentcmd.Demo(),
		evalcmd.Command(),
		helpcmd.Completion(),
		lspcmd.Command(),
		acpcmd.Command(),
		mcpcmd.Command(),
		channelcmd.Command(),
		peercmd.Command(),
	}
}
