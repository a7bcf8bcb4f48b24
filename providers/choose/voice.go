package choose

import (
	"cmp"
	"context"
	"strings"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/settings"
)

// Transcribe turns a recording into text, with the provider that the settings name for that.
func (c Chooser) Transcribe(ctx context.Context, s *core.Session, audio []byte) (string, error) {
	configured, err := settings.Load(s.Data)
	if err != nil {
		return "", err
	}
	name := cmp.Or(configured.TranscriptionModel, "whisper-1")
	client, err := c.voiceClient(ctx, s, configured, "transcription_provider", configured.TranscriptionProvider, name)
	if err != nil {
		return "", err
	}
	return client.Transcribe(ctx, s, audio)
}

// Speak turns a text into audio, with the provider that the settings name for that.
func (c Chooser) Speak(ctx context.Context, s *core.Session, text string) ([]byte, error) {
	configured, err := settings.Load(s.Data)
	if err != nil {
		return nil, err
	}
	client, err := c.voiceClient(ctx, s, configured, "speech_provider", configured.SpeechProvider, cmp.Or(configured.SpeechModel, "tts-1"))
	if err != nil {
		return nil, err
	}
	return client.Speak(ctx, s, cmp.Or(configured.SpeechVoice, "alloy"), text)
}

// voiceClient never falls back on the usual provider, so nobody's voice goes to a server that they did not name for it.
func (c Chooser) voiceClient(
	ctx context.Context, s *core.Session, configured settings.Settings, setting, provider, name string,
) (*model.Client, error) {
	provider = strings.TrimSpace(provider)
	if provider == "" {
		return nil, fault.New(fault.Config, "Voice is off: %s is not set.", setting).
			WithHint("Name a provider whose server has /v1/audio: localagent config set %s NAME", setting)
	}
	return c.Client(ctx, s, configured, agent.Overrides{Provider: provider, Model: name})
}
