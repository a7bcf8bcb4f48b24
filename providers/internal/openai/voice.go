package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"mime/multipart"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/store"
	"localagent/providers/internal/transport"
	"localagent/providers/internal/wire"
)

// Transcribe turns a recording into text.
func (o *Provider) Transcribe(ctx context.Context, p core.Permit, name string, audio []byte) (string, error) {
	upload, err := recordingForm(name, audio)
	if err != nil {
		return "", err
	}
	var said string
	request := transport.Request{Path: "/audio/transcriptions", Body: upload, Model: name, Retry: transport.WhilePassing}
	err = o.client.Stream(ctx, p, request, func(body *transport.Body) error {
		document, err := store.ReadAtMost(body, "The transcript", model.MaxAudio)
		if err != nil {
			return err
		}
		var answer struct {
			Text  *string `json:"text"`
			Error any     `json:"error"`
		}
		switch err := json.Unmarshal(document, &answer); {
		case err == nil && answer.Error != nil:
			// whisper.cpp reports its failures with the status 200.
			return wire.ParseRefusal(0, document)
		case err != nil || answer.Text == nil:
			return wire.ErrForeign
		}
		said = *answer.Text
		return nil
	})
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Status == 404 && !refusal.UnknownModel() {
		err = fault.From(err).WithHint("Check the base URL. Start whisper-server with: --inference-path /v1/audio/transcriptions")
	} else if ok && refusal.Mentions("read audio") {
		err = fault.From(err).WithHint("Use a WAV file, or start whisper-server with --convert.")
	}
	return said, err
}

// recordingForm gives the file a name of its own: servers go by its ending, and the real one is none of their business.
func recordingForm(name string, audio []byte) (transport.Upload, error) {
	var data bytes.Buffer
	form := multipart.NewWriter(&data)
	err := errors.Join(form.WriteField("model", name), form.WriteField("response_format", "json"))
	if err != nil {
		return transport.Upload{}, err
	}
	file, err := form.CreateFormFile("file", "speech."+model.AudioFormat(audio))
	if err != nil {
		return transport.Upload{}, err
	}
	_, err = file.Write(audio)
	err = errors.Join(err, form.Close())
	return transport.Upload{ContentType: form.FormDataContentType(), Data: data.Bytes()}, err
}

// Speak turns a text into audio. It asks for WAV, which a server can make with no encoder.
func (o *Provider) Speak(ctx context.Context, p core.Permit, name, voice, text string) (audio []byte, err error) {
	request := transport.Request{
		Path: "/audio/speech", Model: name, Retry: transport.WhilePassing,
		Body: map[string]string{"model": name, "voice": voice, "input": text, "response_format": "wav"},
	}
	err = o.client.Stream(ctx, p, request, func(body *transport.Body) (err error) {
		audio, err = store.ReadAtMost(body, "The spoken reply", model.MaxAudio)
		if err == nil && model.AudioFormat(audio) == "" {
			return wire.ErrForeign
		}
		return err
	})
	return audio, err
}
