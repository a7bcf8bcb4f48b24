// Package providers connects the agent to model servers: one HTTP transport,
// one adapter for each wire format, and presets over those. It never connects
// without a permit, and never sends a key anywhere but its provider's origin.
package providers

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/providers/internal/anthropic"
	"localagent/providers/internal/ollama"
	"localagent/providers/internal/openai"
	"localagent/providers/internal/transport"
)

// Config says which server to use and how.
type Config struct {
	// Name is what messages call the provider. It defaults to the preset's name.
	Name string
	// Kind is the name of a preset.
	Kind string
	// BaseURL replaces the preset's address.
	BaseURL string
	// Key may be nil. It is called once, before the first request, and returns
	// "" when there is no key. Ollama never calls it.
	Key func() (string, error)
	// FirstToken is the wait for a reply to begin, and Stall the wait between
	// its pieces. Zero means the default.
	FirstToken, Stall time.Duration
}

// Puller is a provider that can download a model.
type Puller interface {
	Pull(ctx context.Context, p core.Permit, name string, progress func(PullProgress)) error
}

// PullProgress is one report on a download. Completed and Total are bytes of
// the part that Status names, and are zero for steps that download nothing.
type PullProgress = ollama.Progress

// New checks a configuration and returns its provider. It does no I/O.
func New(config Config) (model.Provider, error) {
	kind, err := find(config.Kind)
	if err != nil {
		return nil, err
	}
	if config.FirstToken < 0 || config.Stall < 0 {
		return nil, fault.New(fault.Config, "A provider's time limit cannot be negative.").
			WithHint("Give a duration such as \"10m\", or leave it out.")
	}
	if kind.format == mockFormat {
		return mock{}, nil
	}
	base, err := kind.address(config.BaseURL)
	if err != nil {
		return nil, err
	}
	// A compatible server from someone else must not get the key in the vendor's variable.
	if config.Name != "" && config.Name != kind.Name && !kind.hosts(base) {
		kind.KeyEnv = ""
	}
	client := transport.New(transport.Options{
		Name:       cmp.Or(config.Name, kind.Name),
		Base:       base,
		Key:        config.Key,
		NeedsKey:   kind.NeedsKey && (config.BaseURL == "" || kind.hosts(base)),
		KeyEnv:     kind.KeyEnv,
		KeyHeader:  kind.keyHeader,
		Headers:    kind.headers,
		Private:    kind.format == ollamaFormat,
		StartHint:  kind.startHint,
		FirstToken: config.FirstToken,
		Stall:      config.Stall,
	})
	switch kind.format {
	case ollamaFormat:
		return ollama.New(client), nil
	case anthropicFormat:
		return anthropic.New(client), nil
	}
	if kind.Name == "openai" && !kind.hosts(base) {
		return openai.New(client, openai.Dialect{Lookup: openai.AskAnything}), nil
	}
	// Azure serves the Responses API for a whole resource, and not below a deployment.
	if resource, _, found := strings.Cut(base.Path, "/openai/deployments/"); found && kind.Name == "azure" {
		kind.dialect.ResponsesPath = resource + kind.path + "/responses"
	}
	return openai.New(client, kind.dialect), nil
}

// Origin is the scheme://host:port that a provider connects to, and so the only
// place that its key can go. The mock has none.
func Origin(kind, baseURL string) (string, error) {
	found, err := find(kind)
	if err != nil || found.format == mockFormat {
		return "", err
	}
	base, err := found.address(baseURL)
	if err != nil {
		return "", err
	}
	return origin(base), nil
}

func origin(address *url.URL) string {
	port := "80"
	if address.Scheme == "https" {
		port = "443"
	}
	return (&url.URL{Scheme: address.Scheme, Host: net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port))}).String()
}
