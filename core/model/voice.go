package model

import (
	"bytes"
	"context"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
)

const (
	transcribeOperation = "model.transcribe"
	speakOperation      = "model.speak"
	// MaxAudio bounds a recording and a spoken reply, in bytes. OpenAI takes a little more.
	MaxAudio = 24 << 20
)

// Voice is a provider that can turn speech into text, and text into speech.
type Voice interface {
	Transcribe(ctx context.Context, p core.Permit, model string, audio []byte) (string, error)
	Speak(ctx context.Context, p core.Permit, model, voice, text string) ([]byte, error)
}

// AudioFormat is the usual file ending for some audio, or "" if it is none.
func AudioFormat(audio []byte) string {
	has := func(at int, mark string) bool { return len(audio) > at && bytes.HasPrefix(audio[at:], []byte(mark)) }
	// An MPEG frame of layer 3. The byte order mark of UTF-16 would pass for one of layer 1.
	isFrame := len(audio) > 1 && audio[0] == 0xff && audio[1]&0xe6 == 0xe2
	switch {
	case has(0, "RIFF") && has(8, "WAVE"):
		return "wav"
	case has(0, "ID3"), isFrame:
		return "mp3"
	case has(0, "OggS"):
		return "ogg"
	case has(0, "fLaC"):
		return "flac"
	case has(4, "ftyp"):
		return "m4a"
	case has(0, "\x1a\x45\xdf\xa3"):
		return "webm"
	}
	return ""
}

func (c *Client) voice() (Voice, error) {
	voice, ok := c.Provider.(Voice)
	if !ok {
		return nil, fault.New(fault.Config, "The provider %s cannot handle speech.", c.Label).
			WithHint("Name one of the kind openai, whose server has /v1/audio.")
	}
	return voice, nil
}

// Transcribe returns what is said in a recording, on one line.
func (c *Client) Transcribe(ctx context.Context, s *core.Session, audio []byte) (said string, err error) {
	voice, err := c.voice()
	if err != nil {
		return "", err
	}
	if AudioFormat(audio) == "" {
		return "", fault.New(fault.Invalid, "That is not a recording, so it was not sent.").WithHint("Use WAV, MP3, Ogg, FLAC, M4A or WebM.")
	}
	_, err = s.Do(ctx, transcribeOperation, exchange{c, func(ctx context.Context, p core.Permit) (err error) {
		said, err = voice.Transcribe(ctx, p, c.Model, audio)
		return err
	}})
	// Whisper writes a marker for silence, and whisper.cpp a line for each few seconds.
	said = text.OneLine(strings.ReplaceAll(said, "[BLANK_AUDIO]", ""))
	if err == nil && said == "" {
		err = fault.New(fault.NoMatch, "No words were heard in the recording.").WithHint("Check the microphone, and try again.")
	}
	return said, err
}

// Speak returns a text as audio. Secrets in it are masked first.
func (c *Client) Speak(ctx context.Context, s *core.Session, voiceName, words string) (audio []byte, err error) {
	voice, err := c.voice()
	if err != nil {
		return nil, err
	}
	_, err = s.Do(ctx, speakOperation, exchange{c, func(ctx context.Context, p core.Permit) (err error) {
		audio, err = voice.Speak(ctx, p, c.Model, voiceName, s.Mask.Text(words))
		return err
	}})
	return audio, err
}
