package choose

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"strings"
	"sync"

	"localagent/core"
	"localagent/core/secret"
	"localagent/core/settings"
	"localagent/policy"
	"localagent/providers"
)

// keyFor returns the provider's key: from its environment variable, else from
// the keyring slot with its name.
func (c Chooser) keyFor(
	ctx context.Context, s *core.Session, config providers.Config, entry settings.Provider, preset providers.Preset,
) func() (string, error) {
	variable := entry.KeyEnv
	// A provider that merely speaks like OpenAI has no claim to OpenAI's key.
	if config.Name == preset.Name || sameOrigin(preset.Name, config.BaseURL, "") {
		variable = cmp.Or(variable, preset.KeyEnv)
	}
	return sync.OnceValues(func() (key string, err error) {
		key = strings.TrimSpace(os.Getenv(variable))
		if key == "" && secret.CheckName(config.Name) == nil {
			key, _, err = secret.Open(s.Data, c.Passphrase).Get(ctx, config.Name)
		}
		if key == "" || err != nil {
			return "", err
		}
		if s.Mask != nil {
			s.Mask.Add(key)
		}
		if !belongsAt(config, entry, preset) {
			s.Notice(
				"The key for %s was not sent, since --base-url points elsewhere. Give that server a name and a key of its own under [providers].",
				config.Name)
			return "", nil
		}
		return key, nil
	})
}

// belongsAt reports whether a provider's key may go to the address in use. A
// key that has a home, in the settings or at its maker, stays there.
func belongsAt(config providers.Config, entry settings.Provider, preset providers.Preset) bool {
	switch {
	case sameOrigin(preset.Name, config.BaseURL, entry.BaseURL):
		return true
	case entry.BaseURL != "":
		return false
	case preset.BaseURL == "" || !preset.NeedsKey:
		return true
	}
	// A gateway on this machine is how people put a proxy in front of a hosted service.
	origin, _ := providers.Origin(preset.Name, config.BaseURL)
	address, err := url.Parse(origin)
	return err == nil && policy.OnThisMachine(address.Hostname())
}

func sameOrigin(kind, one, other string) bool {
	first, firstErr := providers.Origin(kind, one)
	second, secondErr := providers.Origin(kind, other)
	return firstErr == nil && secondErr == nil && first == second
}
