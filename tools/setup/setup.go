// Package setup holds the operations on what belongs to the person and not to a
// project's code: settings, secrets, conversations and their editor, and the
// doctor that checks the whole. None is ever a model's tool, and none returns a
// secret.
package setup

import (
	"context"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/settings"
)

// Setup is what the operations need from the providers and the front end.
type Setup struct {
	Open agent.Opener
	// Vet says what is wrong with the providers that the settings name.
	Vet func(settings.Settings) error
	// Passphrase returns what unlocks the encrypted keyring, or nil when there is nobody to ask.
	Passphrase func(context.Context) func(prompt string) (string, error)
}

// Operations returns the package's operations.
func (u Setup) Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "doctor", Summary: "Check everything that a run needs, and say how to fix what is wrong."}, u.doctor),
		core.Define(core.Spec{Name: "config.get", Summary: "Show one setting, or all."}, getSetting),
		core.Define(core.Spec{Name: "config.set", Summary: "Change a setting."}, u.setSetting),
		core.Define(core.Spec{Name: "config.unset", Summary: "Put a setting back to its default."}, u.unsetSetting),
		core.Define(core.Spec{Name: "config.edit", Summary: "Open the settings in your editor, then check them."}, u.editSettings),
		core.Define(core.Spec{Name: "config.path", Summary: "Say where the settings are."}, settingsPath),
		core.Define(core.Spec{Name: "secret.set", Summary: "Store a key, typed hidden or piped in."}, u.setSecret),
		core.Define(core.Spec{Name: "secret.list", Summary: "List the names of the stored keys."}, listSecrets),
		core.Define(core.Spec{Name: "secret.delete", Summary: "Delete a stored key."}, deleteSecret),
		core.Define(core.Spec{Name: "history.list", Summary: "List this project's conversations."}, listConversations),
		core.Define(core.Spec{Name: "history.show", Summary: "Show a conversation, by default the latest."}, showConversation),
		core.Define(core.Spec{Name: "history.runs", Summary: "List this project's runs, the one last active first."}, listRuns),
		core.Define(core.Spec{Name: "history.explain", Summary: "Tell a run's story: each turn, call, decision and answer."}, explainRun),
		core.Define(core.Spec{Name: "history.delete", Summary: "Delete a conversation, or all of this project's."}, deleteConversations),
		core.Define(core.Spec{Name: typedOperation, Internal: true}, listTyped),
		core.Define(core.Spec{Name: rememberOperation, Internal: true}, rememberTyped),
		core.Define(core.Spec{Name: editorOperation, Internal: true}, openEditor),
	}
}

type noArgs struct{}
