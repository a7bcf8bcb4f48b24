// Package choose decides which server, model and key a run uses, from the
// settings, the flags and what is running on this machine. It never moves to
// another machine's server by itself.
package choose

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/profile"
	"localagent/core/secret"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/policy"
	"localagent/providers"
)

// Chooser makes clients and agents.
type Chooser struct {
	// Passphrase unlocks the encrypted key file. It is nil when there is nobody to ask.
	Passphrase func(prompt string) (string, error)
	// candidates are the servers to look for, and nil for the well-known ones.
	candidates []providers.Config
}

// Check finds the mistakes in overrides that Open would, as far as that needs no server.
func Check(s *core.Session, overrides agent.Overrides) error {
	if err := tidy(&overrides); err != nil {
		return err
	}
	if overrides.Profile != "" && store.TidyName(overrides.Profile) != profile.Auto {
		if _, err := profile.Load(s, overrides.Profile); err != nil {
			return err
		}
	}
	configured, err := settings.Load(s.Data)
	if err == nil && overrides.Provider != "" {
		_, _, _, err = lookUp(configured, strings.ToLower(overrides.Provider))
	}
	return err
}

func tidy(overrides *agent.Overrides) error {
	if _, wrong := overrides.Tidy(); wrong != nil {
		return wrong
	}
	if _, wrong := settings.ParseTimeout(overrides.Timeout); wrong != nil {
		return wrong
	}
	return nil
}

// Open is an agent.Opener.
func (c Chooser) Open(ctx context.Context, s *core.Session, overrides agent.Overrides) (*agent.Agent, error) {
	if err := tidy(&overrides); err != nil {
		return nil, err
	}
	configured, err := settings.Load(s.Data)
	if err != nil {
		return nil, err
	}
	// What auto picks from is bounded by the usual profile, whose model does the picking.
	auto := store.TidyName(overrides.Profile) == profile.Auto
	if auto {
		overrides.Profile = ""
	}
	worker, err := withProfile(ctx, s, c.Client, configured, overrides)
	if err == nil {
		worker.Open, worker.Auto, worker.KeepsModel = c.Open, auto, overrides.Provider != "" || overrides.Model != ""
	}
	return worker, err
}

func newAgent(
	ctx context.Context, s *core.Session, client *model.Client, configured settings.Settings, overrides agent.Overrides,
) (_ *agent.Agent, err error) {
	if client.Model == "" {
		client.Model, err = onlyChoice(ctx, s, client)
	}
	if err != nil {
		return nil, err
	}
	secret.MaskStored(ctx, s, configured)
	// Otherwise the prompt says so.
	if host := client.Provider.Host(); !policy.OnThisMachine(host) &&
		s.Authority().Decide(policy.Action{Kind: policy.Model, Target: host}).Granted {
		s.Notice("Your task, and the project text that the model reads, will leave this machine for %s.", host)
	}
	configured.Tuning = overrides.Over(configured.Providers[client.Label].Over(configured.Tuning))
	configured.MaxSteps, configured.Timeout = cmp.Or(overrides.MaxSteps, configured.MaxSteps), cmp.Or(overrides.Timeout, configured.Timeout)
	return agent.New(client, configured), nil
}

// Client returns the named or configured provider, or else one that is running
// on this machine. Its Model is empty when nobody has chosen one.
func (c Chooser) Client(
	ctx context.Context, s *core.Session, configured settings.Settings, overrides agent.Overrides,
) (*model.Client, error) {
	name := cmp.Or(strings.ToLower(overrides.Provider), configured.Provider)
	guessed := name == ""
	switch {
	case name != "":
	case overrides.BaseURL == "":
		return c.found(ctx, s, cmp.Or(overrides.Model, configured.Model))
	case looksLikeOllama(overrides.BaseURL):
		name = "ollama"
	default:
		name = "openai"
	}
	name, entry, preset, err := lookUp(configured, name)
	if err != nil {
		return nil, err
	}
	config := providers.Config{Name: name, Kind: preset.Name, BaseURL: cmp.Or(overrides.BaseURL, entry.BaseURL)}
	// A bare address says how to speak to a server, and not that it may have OpenAI's key.
	if !guessed || sameOrigin(preset.Name, config.BaseURL, entry.BaseURL) {
		config.Key = c.keyFor(ctx, s, config, entry, preset)
	}
	client, err := newClient(config)
	if err != nil {
		return nil, err
	}
	if usual, _, _, _ := lookUp(configured, configured.Provider); usual == name || configured.Provider == "" {
		entry.Model = cmp.Or(configured.Model, entry.Model)
	}
	client.Model = cmp.Or(overrides.Model, entry.Model)
	return client, nil
}

func looksLikeOllama(address string) bool {
	return strings.HasSuffix(strings.TrimRight(address, "/"), ":11434")
}

// lookUp finds a provider by its name in the settings, or by a preset's name or alias.
func lookUp(configured settings.Settings, name string) (string, settings.Provider, providers.Preset, error) {
	entry, named := configured.Providers[name]
	preset, known := providers.Lookup(cmp.Or(entry.Kind, name))
	if known && !named {
		return preset.Name, configured.Providers[preset.Name], preset, nil
	}
	var options []string
	for _, preset := range providers.Presets() {
		options = append(options, preset.Name)
	}
	switch {
	case known:
		return name, entry, preset, nil
	case entry.Kind != "":
		return "", entry, preset, fault.New(fault.Config, "The provider %s has the unknown kind %q.", name, entry.Kind).
			WithHint("%s", fault.Suggest(entry.Kind, options))
	case named:
		return "", entry, preset, fault.New(fault.Config, "The provider %s has no kind.", name).
			WithHint("For a Chat Completions server: localagent config set providers.%s.kind openai", name)
	}
	options = append(options, slices.Sorted(maps.Keys(configured.Providers))...)
	return "", entry, preset, fault.New(fault.Config, "There is no provider %q.", name).WithHint("%s", fault.Suggest(name, options))
}

func newClient(config providers.Config) (*model.Client, error) {
	provider, err := providers.New(config)
	if err != nil {
		return nil, err
	}
	address, err := providers.Origin(config.Kind, config.BaseURL)
	return &model.Client{Provider: provider, Label: cmp.Or(config.Name, config.Kind), Address: address}, err
}

// onlyChoice picks a model when none was named. On another machine's server that
// could cost money, so there it must be the only one.
func onlyChoice(ctx context.Context, s *core.Session, client *model.Client) (string, error) {
	models, err := client.Models(ctx, s)
	switch {
	case err != nil:
		return "", err
	case len(models) == 0:
		return "", noModels(client)
	case len(models) > 1 && !policy.OnThisMachine(client.Provider.Host()):
		return "", fault.New(fault.Config, "No model is chosen for %s.", client.Label).
			WithHint("See them with: localagent model list --provider %s. Then add --model NAME.", client.Label)
	case len(models) > 1:
		s.Notice("Using %s. Choose another with: localagent model use NAME", Best(models).Name)
	}
	return Best(models).Name, nil
}
