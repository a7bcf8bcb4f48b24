package backend

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"localagent/core"
	"localagent/core/agent/budget"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/core/testbed"
)

// thinker is a server whose model reasons unless that is turned off. Like llama.cpp and Ollama, it
// counts reasoning toward the token limit, and looks for the stop string in it.
type thinker struct {
	model.Provider
	info model.Info
	// needs is how many tokens the model reasons for, and always is set if it cannot be kept from that.
	needs  int
	always bool
	sent   []string
}

func (*thinker) Host() string { return "localhost" }

func (s *thinker) Describe(context.Context, core.Permit, string) (model.Info, error) {
	return s.info, nil
}

func (s *thinker) Chat(_ context.Context, _ core.Permit, r model.Request, _ func(model.Delta)) (model.Reply, error) {
	sent := fmt.Sprintf("%d+%d", r.MaxTokens, r.ReasoningTokens)
	if r.Think != nil {
		sent += fmt.Sprint(" think=", *r.Think)
	}
	if r.Temperature != nil {
		sent += fmt.Sprint(" at ", *r.Temperature)
	}
	s.sent = append(s.sent, strings.TrimSpace(sent+" "+r.Stop))
	reply := model.Reply{Reasoned: s.needs > 0 && (s.always || !isOff(r.Think))}
	reply.CutOff = reply.Reasoned && r.Stop == "" && s.needs >= r.OutputTokens()
	if !reply.Reasoned || r.Stop == "" && !reply.CutOff {
		reply.Message.Content = "the answer"
	}
	return reply, nil
}

func caller(t *testing.T, server *thinker, tuning settings.Tuning) (_ *Caller, notices *string) {
	s, _ := testbed.Session(t, model.Operations(), nil)
	notices = new("")
	s.Observe = func(event core.Event) {
		if event.Type == core.EventNotice {
			*notices += event.Text
		}
	}
	m := &Model{Client: &model.Client{Provider: server, Model: "m"}, Settings: settings.Settings{Tuning: tuning}}
	return &Caller{Model: m, Session: s, Budget: &budget.Budget{}}, notices
}

func TestReasoningNeverTakesThePlaceOfTheAnswer(t *testing.T) {
	large, small := model.Info{Window: 8000, Thinks: new(true)}, model.Info{Window: 8000, Thinks: new(true), Parameters: 3e9}
	for name, test := range map[string]struct {
		server thinker
		tuning settings.Tuning
		// sent covers two questions, so it shows what was learnt.
		sent, notice string
	}{
		"a model that does not think": {thinker{info: model.Info{Window: 8000}}, settings.Tuning{}, "500+0 at 0.1 STOP, 500+0 at 0.1 STOP", ""},
		"a large one":                 {thinker{info: large, needs: 900}, settings.Tuning{}, "500+2000, 500+2000", ""},
		"a small one": {thinker{info: small, needs: 900}, settings.Tuning{},
			"500+0 think=false at 0.1 STOP, 500+0 think=false at 0.1 STOP", ""},
		"a small one, on": {thinker{info: small, needs: 900}, settings.Tuning{Thinking: "on", ThinkingTokens: 700, Temperature: new(1.0)},
			"500+700 think=true at 1, 500+700 think=true at 1", ""},
		"a server that does not say": {thinker{info: model.Info{Window: 8000}, needs: 900}, settings.Tuning{},
			"500+0 at 0.1 STOP, 500+2000, 500+2000", ""},
		"a small one that its server does not announce": {thinker{info: model.Info{Window: 8000, Parameters: 1e9}, needs: 900}, settings.Tuning{},
			"500+0 at 0.1 STOP, 500+0 think=false at 0.1 STOP, 500+0 think=false at 0.1 STOP", ""},
		"no way to turn it off": {thinker{info: large, needs: 900, always: true}, settings.Tuning{Thinking: "off"},
			"500+0 think=false at 0.1 STOP, 500+2000 think=false, 500+2000 think=false", "although thinking is off"},
		"reasoning without end": {thinker{info: large, needs: 9000}, settings.Tuning{},
			"500+2000, 500+2000 think=false, 500+2000, 500+2000 think=false", "used up its 2500 tokens"},
		"a Modelfile's temperature": {thinker{info: model.Info{Window: 8000, Own: model.OwnSettings{Temperature: true}}}, settings.Tuning{},
			"500+0 STOP, 500+0 STOP", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c, notices := caller(t, &test.server, test.tuning)
			if err := c.Connect(t.Context()); err != nil {
				t.Fatal(err)
			}
			for range 2 {
				request := c.Brief("", "", 500)
				request.Stop, request.Temperature = "STOP", new(0.1)
				if answer, err := c.Ask(t.Context(), request); err != nil || answer != "the answer" {
					t.Fatalf("got %q, %v", answer, err)
				}
			}
			if sent := strings.Join(test.server.sent, ", "); sent != test.sent {
				t.Errorf("sent %s", sent)
			}
			if !strings.Contains(*notices, test.notice) || test.notice == "" && *notices != "" {
				t.Errorf("said %q", *notices)
			}
		})
	}
}

func TestAChoiceIsNotDrawnAtAModelfilesTemperature(t *testing.T) {
	server := &thinker{info: model.Info{Window: 8000, Own: model.OwnSettings{Temperature: true}}}
	c, _ := caller(t, server, settings.Tuning{})
	_ = c.Connect(t.Context())
	if _, err := c.Choose(t.Context(), c.Brief("", "", 500), 2); err != nil || !slices.Equal(server.sent, []string{"16+0 at 0"}) {
		t.Errorf("sent %q, %v", server.sent, err)
	}
}

func TestAModelThatNeverStopsThinkingIsNotAskedForEver(t *testing.T) {
	server := &thinker{info: model.Info{Window: 8000}, needs: 9000, always: true}
	c, _ := caller(t, server, settings.Tuning{})
	_ = c.Connect(t.Context())
	if answer, err := c.Ask(t.Context(), c.Request()); answer != "" || err != nil || len(server.sent) != 3 {
		t.Errorf("got %q, %v after %q", answer, err, server.sent)
	}
}

func TestLimitsAreThePersonsThenTheModelsAndAreRefusedIfTheyCannotHold(t *testing.T) {
	ollama := func(thinks bool, own model.OwnSettings) model.Info {
		return model.Info{Window: 1 << 17, SetsWindow: true, Thinks: &thinks, Own: own}
	}
	for name, test := range map[string]struct {
		info   model.Info
		tuning settings.Tuning
		// want is the window, the reply and the reasoning, or nil for a refusal.
		want []int
	}{
		"Ollama":                   {ollama(false, model.OwnSettings{}), settings.Tuning{}, []int{16384, 4096, 0}},
		"Ollama, thinking":         {ollama(true, model.OwnSettings{}), settings.Tuning{}, []int{32768, 8192, 8192}},
		"Ollama, thinking off":     {ollama(true, model.OwnSettings{}), settings.Tuning{Thinking: "off"}, []int{16384, 4096, 0}},
		"Ollama, a long reply":     {ollama(false, model.OwnSettings{}), settings.Tuning{MaxTokens: 32768}, []int{49152, 32768, 0}},
		"a Modelfile":              {ollama(false, model.OwnSettings{Window: 64000, MaxTokens: 9000}), settings.Tuning{}, []int{64000, 9000, 0}},
		"a Modelfile, overridden":  {ollama(false, model.OwnSettings{Window: 64000}), settings.Tuning{Context: 8000}, []int{8000, 2000, 0}},
		"most of a window":         {model.Info{Window: 40960, Thinks: new(true)}, settings.Tuning{MaxTokens: 32768}, []int{40960, 32768, 4096}},
		"all of a window":          {model.Info{Window: 8192}, settings.Tuning{MaxTokens: 8192}, nil},
		"too much reasoning":       {model.Info{Window: 8192, Thinks: new(true)}, settings.Tuning{ThinkingTokens: 6000}, nil},
		"more than it can write":   {model.Info{Window: 200000, MaxOutput: 8192}, settings.Tuning{MaxTokens: 9000}, nil},
		"on, for one that cannot":  {ollama(false, model.OwnSettings{}), settings.Tuning{Thinking: "on"}, nil},
		"off, for one that cannot": {ollama(false, model.OwnSettings{}), settings.Tuning{Thinking: "off"}, []int{16384, 4096, 0}},
	} {
		c, _ := caller(t, &thinker{info: test.info}, test.tuning)
		err := c.Connect(t.Context())
		got := []int{c.Window.Size, c.Window.Reply, c.Window.Reasoning}
		if test.want == nil && !fault.Is(err, fault.Config) || test.want != nil && !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
