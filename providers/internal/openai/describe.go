package openai

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"localagent/core"
	"localagent/core/model"
	"localagent/providers/internal/transport"
	"localagent/providers/internal/wire"
)

// Lookup is the set of places where a server may say how large a window is.
type Lookup uint8

// The places, in the order in which they are asked.
const (
	AskProps Lookup = 1 << iota
	AskModels
	AskLMStudio
	AskAnything = AskProps | AskModels
)

// Describe tries each lookup until one gives the window's size. It is an error if the server cannot be
// reached, but not if it gives no size.
func (o *Provider) Describe(ctx context.Context, p core.Permit, name string) (model.Info, error) {
	if known, ok := o.described.Load(name); ok {
		return known.(model.Info), nil
	}
	var found entry
	var info model.Info
	var err error
	lookup := o.dialect.Lookup
	if lookup&AskProps != 0 {
		info, err = o.props(ctx, p, name)
	}
	if info.Window > 0 {
		o.takesTemplateArguments.Store(true)
		info.Parameters = o.parameters(ctx, p, name)
	} else if lookup&AskModels != 0 && serverIsUp(err) {
		found, err = o.find(ctx, p, transport.Request{Path: "/models"}, name)
		info = found.info()
	}
	if found.OwnedBy == "vllm" {
		o.takesTemplateArguments.Store(true)
	}
	if (lookup&AskLMStudio != 0 || found.OwnedBy == "organization_owner") && info.Window == 0 && serverIsUp(err) {
		info, err = o.lmStudio(ctx, p, name)
	}
	if !serverIsUp(err) {
		return model.Info{}, err
	}
	// A model that is not loaded yet may have a window the next time.
	info.Name = name
	if info.Window > 0 {
		o.described.Store(name, info)
	}
	return info, nil
}

// serverIsUp reports whether the server is up and ready, even if it returned an error.
func serverIsUp(err error) bool {
	refusal, refused := errors.AsType[*wire.Refusal](err)
	return err == nil || refused && !refusal.Loading() || errors.Is(err, wire.ErrForeign)
}

func (o *Provider) find(ctx context.Context, p core.Permit, request transport.Request, name string) (entry, error) {
	request.Retry = transport.WhileLoading
	entries, err := o.list(ctx, p, request)
	// OpenRouter takes a suffix such as :nitro on any model, and does not list it.
	base, _, _ := strings.Cut(name, ":")
	for _, id := range []string{name, base} {
		for _, listed := range entries {
			if listed.ID == id || name == "" && len(entries) == 1 {
				return listed, nil
			}
		}
	}
	return entry{}, err
}

// parameters asks llama.cpp how large a model is. A server with one model answers to any name.
func (o *Provider) parameters(ctx context.Context, p core.Permit, name string) int64 {
	entries, _ := o.list(ctx, p, transport.Request{Path: "/models"}) // the name remains to go by
	for _, listed := range entries {
		if listed.ID == name || len(entries) == 1 {
			return listed.Meta.Parameters
		}
	}
	return 0
}

func (o *Provider) props(ctx context.Context, p core.Permit, name string) (model.Info, error) {
	var props struct {
		Role     string `json:"role"`
		Slots    int    `json:"total_slots"`
		Window   int    `json:"n_ctx"`
		Settings struct {
			Window int `json:"n_ctx"`
			Params struct {
				MaxTokens int `json:"n_predict"`
			} `json:"params"`
		} `json:"default_generation_settings"`
		Source   string `json:"chat_template"`
		Template struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
		Modalities struct {
			Vision *bool `json:"vision"`
		} `json:"modalities"`
	}
	request := transport.Request{Path: "/props", Root: true, Retry: transport.WhileLoading}
	err := o.client.Fetch(ctx, p, request, &props)
	if err == nil && props.Role == "router" {
		request.Query, request.Loads = "model="+url.QueryEscape(name), true
		err = o.client.Fetch(ctx, p, request, &props)
	}
	info := model.Info{Window: cmp.Or(props.Settings.Window, props.Window), Tools: props.Template.Tools, Vision: props.Modalities.Vision}
	info.Slots, info.Continues = props.Slots, props.Slots > 0
	info.Own.MaxTokens = max(props.Settings.Params.MaxTokens, 0)
	// The server has no field for this. A template that never speaks of reasoning leaves it open, since a model may reason unasked.
	for _, sign := range []string{"enable_thinking", "think>", "[THINK]", "reasoning_content", "reasoning_effort"} {
		if strings.Contains(props.Source, sign) {
			info.Thinks = new(true)
		}
	}
	return info, err
}
