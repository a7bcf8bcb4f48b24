// Package settings reads settings.toml. It holds preferences only: never a key,
// and no rule or grant.
package settings

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/store"
)

// File is the name of the settings in the data folder.
const File = "settings.toml"

// Settings are the user's preferences. A zero value means the default.
type Settings struct {
	Provider string `toml:"provider" json:"provider" help:"the provider to use: a preset, or a name under [providers]"`
	Model    string `toml:"model" json:"model" help:"the model to use on that provider"`
	Profile  string `toml:"profile" json:"profile" help:"the profile to use when none is named"`

	EmbeddingModel    string `toml:"embedding_model" json:"embedding_model" help:"a model that finds notes and code by meaning as well as by words"`
	EmbeddingProvider string `toml:"embedding_provider" json:"embedding_provider" help:"the provider that serves embedding_model; the usual one by default"`
	FollowLinks       *bool  `toml:"follow_links" json:"follow_links" help:"recall the notes that are linked with the best matches too; true by default"`

	TranscriptionProvider string `toml:"transcription_provider" json:"transcription_provider" help:"the provider that turns speech into text; none by default"`
	TranscriptionModel    string `toml:"transcription_model" json:"transcription_model" help:"the model to use on it; whisper-1 by default"`
	SpeechProvider        string `toml:"speech_provider" json:"speech_provider" help:"the provider that reads answers aloud in the console; none by default"`
	SpeechModel           string `toml:"speech_model" json:"speech_model" help:"the model to use on it; tts-1 by default"`
	SpeechVoice           string `toml:"speech_voice" json:"speech_voice" help:"its voice; alloy by default"`

	UserName      string `toml:"user_name" json:"user_name" help:"what the assistant calls you"`
	AssistantName string `toml:"assistant_name" json:"assistant_name" help:"what the assistant calls itself"`
	Language      string `toml:"language" json:"language" help:"the language of replies"`

	MaxSteps      int    `toml:"max_steps" json:"max_steps" help:"the most requests to a model in one run"`
	Timeout       string `toml:"timeout" json:"timeout" help:"the longest run, such as 30m; time at a prompt is not counted"`
	ShowReasoning bool   `toml:"show_reasoning" json:"show_reasoning" help:"show a model's reasoning, dimmed"`
	Tuning

	Confinement string `toml:"confinement" json:"confinement" help:"auto confines commands as far as this machine can; required refuses to run them with less than all; off"`
	WriteFence  bool   `toml:"write_fence" json:"write_fence" help:"on Windows, run commands with a token that cannot write outside the project"`

	SearchProvider string `toml:"search_provider" json:"search_provider" help:"who answers web searches: searxng, brave or tavily"`
	SearchURL      string `toml:"search_url" json:"search_url" help:"the address of your SearXNG, or of a gateway to a search API"`

	Providers map[string]Provider `toml:"providers" json:"providers"`
}

// The values of Settings.Confinement, beside the default, auto.
const (
	ConfinementRequired = "required"
	ConfinementOff      = "off"
)

// Tuning can be set for all providers, and again for each.
type Tuning struct {
	Context        int      `toml:"context" json:"context" help:"the context window, in tokens"`
	MaxTokens      int      `toml:"max_tokens" json:"max_tokens" help:"the longest reply, in tokens"`
	ToolMode       string   `toml:"tool_mode" json:"tool_mode" help:"auto, native, json or text"`
	Temperature    *float64 `toml:"temperature" json:"temperature" help:"the sampling temperature"`
	Thinking       string   `toml:"thinking" json:"thinking" help:"whether a model reasons before it answers: on, off or auto"`
	ThinkingTokens int      `toml:"thinking_tokens" json:"thinking_tokens" help:"the longest reasoning before one reply, in tokens"`
}

// Provider is one named model server.
type Provider struct {
	Kind    string `toml:"kind" json:"kind" help:"the preset that it speaks like; its own name by default"`
	BaseURL string `toml:"base_url" json:"base_url" help:"its address"`
	Model   string `toml:"model" json:"model" help:"the model to use on it"`
	KeyEnv  string `toml:"key_env" json:"key_env" help:"the environment variable that holds its key"`
	Tuning
}

// Load reads the settings. Provider names come back in lower case.
func Load(data *store.Folder) (Settings, error) {
	var settings Settings
	source, err := store.LoadTOML(data.Path(File), &settings)
	if err == nil {
		err = settings.tidy(source)
	}
	return settings, err
}

// Parse is Load for text that is not yet stored.
func Parse(path string, raw []byte) (Settings, error) {
	var settings Settings
	source, err := store.ParseTOML(path, raw, &settings)
	if err == nil {
		err = settings.tidy(source)
	}
	return settings, err
}

func (s *Settings) tidy(source *store.Source) error {
	s.Provider = strings.ToLower(strings.TrimSpace(s.Provider))
	if _, err := ParseTimeout(s.Timeout); err != nil {
		return source.Errorf("timeout", "%s", err.Message).WithHint("%s", err.Hint)
	}
	s.Confinement = strings.ToLower(strings.TrimSpace(s.Confinement))
	if modes := []string{"auto", ConfinementRequired, ConfinementOff}; s.Confinement != "" && !slices.Contains(modes, s.Confinement) {
		return source.Errorf("confinement", "Unknown confinement %q.", s.Confinement).WithHint("%s", fault.Suggest(s.Confinement, modes))
	}
	s.SearchProvider, s.SearchURL = strings.ToLower(strings.TrimSpace(s.SearchProvider)), strings.TrimSpace(s.SearchURL)
	if engines := []string{"searxng", "brave", "tavily"}; s.SearchProvider != "" && !slices.Contains(engines, s.SearchProvider) {
		return source.Errorf("search_provider", "Unknown search provider %q.", s.SearchProvider).
			WithHint("%s", fault.Suggest(s.SearchProvider, engines))
	}
	address, err := url.Parse(s.SearchURL)
	isWebAddress := err == nil && address.Host != "" && address.User == nil && (address.Scheme == "http" || address.Scheme == "https")
	if s.SearchURL != "" && !isWebAddress {
		return source.Errorf("search_url", "search_url is not a web address, or holds a password.").
			WithHint("Write it like http://localhost:8888.")
	}
	if s.MaxSteps < 0 {
		return source.Errorf("max_steps", "max_steps is negative.").WithHint("Use 1 or more.")
	}
	if key, err := s.Tuning.Tidy(); err != nil {
		return source.Errorf(key, "%s", err.Message).WithHint("%s", err.Hint)
	}
	providers := map[string]Provider{}
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		provider := s.Providers[name]
		if key, err := provider.Tuning.Tidy(); err != nil {
			return source.Errorf("providers."+name+"."+key, "%s", err.Message).WithHint("%s", err.Hint)
		}
		providers[strings.ToLower(name)] = provider
	}
	s.Providers = providers
	return nil
}

// minContext still holds the instructions, the tools and a short reply.
const minContext = 1024

// Tidy puts the values in their one spelling, or says which key is wrong.
func (t *Tuning) Tidy() (key string, err *fault.Error) {
	t.ToolMode = strings.ToLower(strings.TrimSpace(t.ToolMode))
	t.Thinking, err = TidyThinking(t.Thinking)
	switch modes := []string{"auto", "native", "json", "text"}; {
	case err != nil:
		return "thinking", err
	case t.ThinkingTokens < 0:
		return "thinking_tokens", fault.New(fault.Usage, "The longest reasoning cannot be negative.").WithHint("Use 1 or more.")
	case t.ToolMode != "" && !slices.Contains(modes, t.ToolMode):
		return "tool_mode", fault.New(fault.Usage, "Unknown tool mode %q.", t.ToolMode).WithHint("%s", fault.Suggest(t.ToolMode, modes))
	case t.Context != 0 && t.Context < minContext:
		return "context", fault.New(fault.Usage, "A context of %d tokens is too small to work in.", t.Context).
			WithHint("Use %d or more.", minContext)
	case t.MaxTokens < 0:
		return "max_tokens", fault.New(fault.Usage, "The longest reply cannot be negative.").WithHint("Use 1 or more.")
	case t.Temperature != nil && (*t.Temperature < 0 || *t.Temperature > 2 || math.IsNaN(*t.Temperature)):
		return "temperature", fault.New(fault.Usage, "A temperature of %g is out of range.", *t.Temperature).WithHint("Use 0 to 2.")
	}
	return "", nil
}

// The values of the thinking setting, beside auto.
const (
	ThinkingOn  = "on"
	ThinkingOff = "off"
)

// TidyThinking puts a value of the thinking setting in its one spelling.
func TidyThinking(written string) (string, *fault.Error) {
	mode := strings.ToLower(strings.TrimSpace(written))
	if !slices.Contains([]string{"", "auto", ThinkingOn, ThinkingOff}, mode) {
		return "", fault.New(fault.Usage, "Thinking cannot be %.40q.", written).WithHint("Use on, off or auto.")
	}
	return mode, nil
}

// Over fills the tuning's unset values from below.
func (t Tuning) Over(below Tuning) Tuning {
	return Tuning{
		Context: cmp.Or(t.Context, below.Context), MaxTokens: cmp.Or(t.MaxTokens, below.MaxTokens),
		ToolMode: cmp.Or(t.ToolMode, below.ToolMode), Temperature: cmp.Or(t.Temperature, below.Temperature),
		Thinking: cmp.Or(t.Thinking, below.Thinking), ThinkingTokens: cmp.Or(t.ThinkingTokens, below.ThinkingTokens),
	}
}

// ParseTimeout reads a length of time. The empty text is zero.
func ParseTimeout(text string) (time.Duration, *fault.Error) {
	timeout, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if text != "" && (err != nil || timeout <= 0) {
		return 0, fault.New(fault.Usage, "%q is not a length of time.", text).WithHint("Write it like 90s, 30m or 2h.")
	}
	return timeout, nil
}
