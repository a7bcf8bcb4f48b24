package choose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/policy"
	"localagent/providers"
)

// Chosen is the result of model.use.
type Chosen struct {
	Provider string `json:"provider"`
	Address  string `json:"address"`
	Model    string `json:"model"`
}

func (c Chosen) Text() string {
	return strings.TrimSuffix(fmt.Sprintf("Using %s on %s at %s", c.Model, c.Provider, c.Address), " at ") + "."
}

// Named gives an address that came without a provider one to be stored under.
// It never borrows another's name, since that one's key would follow the address.
func Named(configured settings.Settings, address string) (name string, isNew bool) {
	for _, name := range append([]string{configured.Provider}, slices.Sorted(maps.Keys(configured.Providers))...) {
		if _, entry, preset, err := lookUp(configured, name); err == nil && sameOrigin(preset.Name, address, entry.BaseURL) {
			return name, false
		}
	}
	if looksLikeOllama(address) {
		return "ollama", false
	}
	for _, preset := range providers.Presets() {
		if preset.NeedsKey && configured.Providers[preset.Name].BaseURL == "" && sameOrigin(preset.Name, address, "") {
			return preset.Name, false
		}
	}
	stem := "local"
	origin, _ := providers.Origin("openai", address)
	if parsed, err := url.Parse(origin); err == nil && parsed.Hostname() != "" && !policy.OnThisMachine(parsed.Hostname()) {
		stem = strings.NewReplacer(".", "-", ":", "-").Replace(strings.ToLower(parsed.Hostname()))
	}
	name = stem
	for n := 2; ; n++ {
		_, preset := providers.Lookup(name)
		if _, taken := configured.Providers[name]; !taken && !preset {
			return name, true
		}
		name = stem + "-" + strconv.Itoa(n)
	}
}

// place names the provider of a bare address, and adds it to the loaded settings if it is new.
func (c *Choice) place(configured settings.Settings) (isNew bool) {
	if c.Provider == "" && c.BaseURL != "" {
		c.Provider, isNew = Named(configured, c.BaseURL)
		if isNew {
			configured.Providers[c.Provider] = settings.Provider{Kind: "openai", BaseURL: c.BaseURL}
		}
	}
	return isNew
}

func (c Chooser) use(ctx context.Context, p core.Permit, s *core.Session, choice Choice) (core.Result, error) {
	configured, err := settings.Load(s.Data)
	if err != nil {
		return nil, err
	}
	// Before any server hears the name, which may be a key in the wrong place.
	if err := (settings.Change{Key: "model", Value: choice.Model}).Check(s.Mask); err != nil {
		return nil, err
	}
	searched := choice.Provider+choice.BaseURL+configured.Provider == ""
	isNew := choice.place(configured)
	quiet := *s
	if searched {
		quiet.Observe = nil
	}
	client, err := c.Client(ctx, &quiet, configured, choice.Overrides())
	switch {
	case err != nil:
	case client.Model == "":
		client.Model, err = onlyChoice(ctx, s, client)
	case choice.Model != "":
		err = Offered(ctx, s, client)
	}
	if err != nil {
		return nil, err
	}
	if searched {
		choice.BaseURL = client.Address
	}
	changes := changesFor(configured, client, choice, isNew)
	for _, change := range changes {
		if err := change.Check(s.Mask); err != nil {
			return nil, err
		}
	}
	if _, err := settings.Update(ctx, p, s.Data, Vet, changes...); err != nil {
		return nil, err
	}
	return Chosen{client.Label, client.Address, client.Model}, nil
}

func changesFor(configured settings.Settings, client *model.Client, choice Choice, isNew bool) []settings.Change {
	changes := []settings.Change{{Key: "provider", Value: client.Label}, {Key: "model", Value: client.Model}}
	_, entry, preset, _ := lookUp(configured, client.Label)
	set := func(key, value string, wanted bool) {
		if wanted {
			changes = append(changes, settings.Change{Key: "providers." + client.Label + "." + key, Value: value})
		}
	}
	usual, _ := providers.Origin(preset.Name, "")
	set("kind", entry.Kind, isNew)
	set("base_url", choice.BaseURL, choice.BaseURL != "" && (entry.BaseURL != "" || choice.BaseURL != usual))
	set("model", client.Model, entry.Model != "")
	set("context", strconv.Itoa(choice.Context), choice.Context != 0)
	set("tool_mode", choice.ToolMode, choice.ToolMode != "")
	return changes
}

// Vet says what is wrong with the providers in the settings. It connects to none.
func Vet(configured settings.Settings) error {
	if configured.Provider != "" {
		if _, _, _, err := lookUp(configured, configured.Provider); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(configured.Providers)) {
		// A provider is built up one key at a time, so it may lack its kind until it is used.
		_, entry, preset, err := lookUp(configured, name)
		if err != nil && entry.Kind != "" {
			return err
		}
		if _, err := providers.Origin(cmp.Or(preset.Name, "openai"), entry.BaseURL); err != nil && entry.BaseURL != "" {
			return err
		}
	}
	return nil
}

// Offered reports why a server on this machine will not run a client's model.
// Only Ollama is strict: others may answer to names that they do not list.
func Offered(ctx context.Context, s *core.Session, client *model.Client) error {
	if !policy.OnThisMachine(client.Provider.Host()) {
		return nil
	}
	models, err := client.Models(ctx, s)
	if fault.Is(err, fault.Cancelled, fault.Stopped) {
		return err
	} else if err != nil {
		s.Notice("The name could not be checked. %v", err)
		return nil
	}
	if slices.ContainsFunc(models, func(info model.Info) bool { return isNamed(info, client.Model) }) {
		return nil
	}
	var names []string
	for _, info := range models {
		names = append(names, info.Name)
	}
	hint := fault.Suggest(client.Model, names)
	if _, strict := client.Provider.(providers.Puller); !strict {
		s.Notice("%s does not list %s. %s", client.Label, client.Model, hint)
		return nil
	}
	return fault.New(fault.ModelMisconfigured, "%s has no model %q.", client.Label, client.Model).
		WithHint("%s", strings.TrimSpace(hint+" To download it: localagent model pull "+client.Model))
}
