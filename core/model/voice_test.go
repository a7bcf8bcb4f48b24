package model_test

import (
	"context"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/model"
	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
)

// farVoice claims to be on another machine, and connects to nothing.
type farVoice struct {
	model.Provider
	sent *[]string
}

func (farVoice) Host() string { return "speech.example" }

func (v farVoice) Transcribe(_ context.Context, p core.Permit, _ string, audio []byte) (string, error) {
	*v.sent = append(*v.sent, string(audio))
	return "words", p.Require(policy.Model, v.Host())
}

func (v farVoice) Speak(_ context.Context, p core.Permit, _, _, text string) ([]byte, error) {
	*v.sent = append(*v.sent, text)
	return nil, p.Require(policy.Model, v.Host())
}

type yesOnce struct{ warnings *[]string }

func (y yesOnce) Confirm(_ context.Context, request core.Request) (core.Answer, error) {
	*y.warnings = append(*y.warnings, request.Preview.Warnings...)
	return core.Answer{Choice: core.Once}, nil
}

func TestSpeechLeavesTheMachineOnlyAfterAYes(t *testing.T) {
	var sent, warnings []string
	client := &model.Client{Provider: farVoice{sent: &sent}}
	s, _ := testbed.Session(t, model.Operations(), nil)
	s.Run, s.Confirmer, s.Mask = runstate.New(), core.Unattended{}, mask.New("hunter2hunter2")
	_, heardErr := client.Transcribe(t.Context(), s, []byte("OggS"))
	_, spokenErr := client.Speak(t.Context(), s, "alloy", "words")
	if !fault.Is(heardErr, fault.NeedsConfirmation) || !fault.Is(spokenErr, fault.NeedsConfirmation) || sent != nil {
		t.Fatalf("with nobody to ask: %v, %v, sent %q", heardErr, spokenErr, sent)
	}

	s.Confirmer = yesOnce{&warnings}
	_, heardErr = client.Transcribe(t.Context(), s, []byte("OggS"))
	_, spokenErr = client.Speak(t.Context(), s, "alloy", "It is hunter2hunter2.")
	if heardErr != nil || spokenErr != nil || len(sent) != 2 || strings.Contains(sent[1], "hunter2") {
		t.Fatalf("after a yes: %v, %v, sent %q", heardErr, spokenErr, sent)
	}
	// The yes to the recording did not cover what came next.
	if len(warnings) != 2 || warnings[0] != "Your recording will leave this machine for speech.example." {
		t.Errorf("warned of %q", warnings)
	}
}
