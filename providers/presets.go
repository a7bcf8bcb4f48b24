package providers

import (
	"net/url"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/providers/internal/anthropic"
	"localagent/providers/internal/openai"
)

// Preset is a kind of provider, with its maker's defaults.
type Preset struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// BaseURL is empty when every user has an address of their own.
	BaseURL string `json:"base_url,omitempty"`
	// KeyEnv is the environment variable that usually holds the key.
	KeyEnv string `json:"key_env,omitempty"`
	// NeedsKey is set when the maker's own service refuses requests without one.
	NeedsKey bool `json:"needs_key"`
}

type wireFormat int

const (
	chatCompletionsFormat wireFormat = iota
	ollamaFormat
	anthropicFormat
	mockFormat
)

type preset struct {
	Preset
	// aliases are in lower case, without punctuation.
	aliases string
	format  wireFormat
	dialect openai.Dialect
	// path completes an address that has none.
	path      string
	keyHeader string
	headers   [][2]string
	startHint string
}

func presets() []preset {
	return []preset{{
		Preset:    Preset{Name: "ollama", Title: "Ollama", BaseURL: "http://127.0.0.1:11434"},
		format:    ollamaFormat,
		startHint: "Start it with: ollama serve",
	}, {
		Preset:    Preset{Name: "llamacpp", Title: "llama.cpp", BaseURL: "http://127.0.0.1:8080/v1", KeyEnv: "LLAMA_API_KEY"},
		aliases:   "llamaserver",
		dialect:   openai.Dialect{Lookup: openai.AskProps, Switch: openai.ByTemplate},
		path:      "/v1",
		startHint: "Start it with: llama-server --jinja --port 8080 -m MODEL.gguf",
	}, {
		Preset:    Preset{Name: "lmstudio", Title: "LM Studio", BaseURL: "http://127.0.0.1:1234/v1", KeyEnv: "LM_API_TOKEN"},
		aliases:   "lms",
		dialect:   openai.Dialect{Lookup: openai.AskLMStudio},
		path:      "/v1",
		startHint: "Start it with: lms server start",
	}, {
		Preset:    Preset{Name: "vllm", Title: "vLLM", BaseURL: "http://127.0.0.1:8000/v1", KeyEnv: "VLLM_API_KEY"},
		dialect:   openai.Dialect{Lookup: openai.AskModels, Switch: openai.ByTemplate},
		path:      "/v1",
		startHint: "Start it with: vllm serve MODEL",
	}, {
		Preset:  Preset{Name: "openai", Title: "OpenAI", BaseURL: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY", NeedsKey: true},
		aliases: "openaicompatible openaicompat",
		dialect: openai.Dialect{MaxCompletionTokens: true},
		path:    "/v1",
	}, {
		Preset: Preset{
			Name: "anthropic", Title: "Anthropic", BaseURL: "https://api.anthropic.com/v1", KeyEnv: "ANTHROPIC_API_KEY", NeedsKey: true,
		},
		aliases:   "claude",
		format:    anthropicFormat,
		keyHeader: "X-Api-Key",
		headers:   [][2]string{{"Anthropic-Version", anthropic.Version}},
	}, {
		Preset: Preset{
			Name: "openrouter", Title: "OpenRouter", BaseURL: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY", NeedsKey: true,
		},
		dialect: openai.Dialect{Lookup: openai.AskModels, Switch: openai.ByReasoning, Compresses: true},
		path:    "/api/v1",
	}, {
		Preset:    Preset{Name: "azure", Title: "Azure OpenAI", KeyEnv: "AZURE_OPENAI_API_KEY", NeedsKey: true},
		aliases:   "azureopenai",
		dialect:   openai.Dialect{MaxCompletionTokens: true},
		path:      "/openai/v1",
		keyHeader: "Api-Key",
	}, {
		Preset: Preset{
			Name: "gemini", Title: "Gemini", BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
			KeyEnv: "GEMINI_API_KEY", NeedsKey: true,
		},
		aliases: "google googlegemini",
		dialect: openai.Dialect{HoldsCalls: true},
		path:    "/v1beta/openai",
	}, {
		Preset:  Preset{Name: "glm", Title: "GLM (Z.ai)", BaseURL: "https://api.z.ai/api/paas/v4", KeyEnv: "ZAI_API_KEY", NeedsKey: true},
		aliases: "zai zhipu zhipuai",
		dialect: openai.Dialect{NoStreamOptions: true, Hold: openai.ToAnyObject, HoldsCalls: true, Switch: openai.ByThinking},
		path:    "/api/paas/v4",
	}, {
		Preset: Preset{Name: "mock", Title: "Mock (no model)"},
		format: mockFormat,
	}}
}

// Presets lists every kind of provider, the local ones first.
func Presets() []Preset {
	var all []Preset
	for _, kind := range presets() {
		all = append(all, kind.Preset)
	}
	return all
}

// Lookup finds a preset by its name or an alias, in any letter case.
func Lookup(kind string) (Preset, bool) {
	found, err := find(kind)
	return found.Preset, err == nil
}

func find(kind string) (preset, error) {
	bare := strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t.-_", r) {
			return -1
		}
		return r
	}, strings.ToLower(kind))
	var names []string
	for _, candidate := range presets() {
		if bare == candidate.Name || slices.Contains(strings.Fields(candidate.aliases), bare) {
			return candidate, nil
		}
		names = append(names, candidate.Name)
	}
	unknown := fault.New(fault.Config, "There is no kind of provider called %q.", kind)
	if likely := fault.Closest(bare, names); likely != "" {
		return preset{}, unknown.WithHint("Did you mean %s?", likely)
	}
	return preset{}, unknown.WithHint("Use one of: %s.", strings.Join(names, ", "))
}

// hosts reports whether an address is the maker's own service.
func (p preset) hosts(address *url.URL) bool {
	if p.BaseURL == "" {
		return strings.HasSuffix(address.Hostname(), ".azure.com")
	}
	own, err := url.Parse(p.BaseURL)
	return err == nil && own.Hostname() == address.Hostname()
}
