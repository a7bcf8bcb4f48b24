package openai

import (
	"context"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/model"
	"localagent/providers/internal/transport"
)

type lmStudioModel struct {
	Key string `json:"key"`
	// Size is like 7B, 494M or 26B-A4B.
	Size      string `json:"params_string"`
	Instances []struct {
		ID     string `json:"id"`
		Config struct {
			Window int `json:"context_length"`
		} `json:"config"`
	} `json:"loaded_instances"`
	Capabilities struct {
		Tools     *bool     `json:"trained_for_tool_use"`
		Vision    *bool     `json:"vision"`
		Reasoning *struct{} `json:"reasoning"`
	} `json:"capabilities"`
}

func (m lmStudioModel) info(window int) model.Info {
	info := model.Info{Window: window, Tools: m.Capabilities.Tools, Vision: m.Capabilities.Vision}
	// A model with no switch for it may still reason.
	if m.Capabilities.Reasoning != nil {
		info.Thinks = new(true)
	}
	whole, _, _ := strings.Cut(strings.ToUpper(m.Size), "-")
	count, err := strconv.ParseFloat(strings.NewReplacer("M", "e6", "B", "e9", "T", "e12").Replace(whole), 64)
	if err == nil && count > 0 && count < 1e15 {
		info.Parameters = int64(count)
	}
	return info
}

// lmStudio has a model loaded if need be. Only then is its window known, which is
// often far below the trained length, and LM Studio may cut what does not fit.
func (o *Provider) lmStudio(ctx context.Context, p core.Permit, name string) (model.Info, error) {
	info, listed, err := o.lmStudioListing(ctx, p, name)
	if !listed || info.Window > 0 {
		return info, err
	}
	// Unlike /api/v1/models/load, a request leaves it to the person's settings whether to load, and when to unload.
	greeting := model.Request{Model: name, MaxTokens: 1, Messages: []model.Message{{Role: model.User, Content: "Hi"}}}
	if _, err := o.Chat(ctx, p, greeting, nil); err != nil {
		return info, context.Cause(ctx) // the first real request reports any other cause
	}
	info, _, err = o.lmStudioListing(ctx, p, name)
	return info, err
}

func (o *Provider) lmStudioListing(ctx context.Context, p core.Permit, name string) (info model.Info, listed bool, err error) {
	var listing struct {
		Models []lmStudioModel `json:"models"`
	}
	err = o.client.Fetch(ctx, p, transport.Request{Path: "/api/v1/models", Root: true}, &listing)
	if listing.Models == nil && serverIsUp(err) {
		// Versions before 0.4 have only the older list.
		found, err := o.find(ctx, p, transport.Request{Path: "/api/v0/models", Root: true}, name)
		return found.info(), found.ID != "", err
	}
	for _, m := range listing.Models {
		if m.Key == name && !listed {
			info, listed = m.info(0), true
		}
		for _, instance := range m.Instances {
			if instance.ID == name || m.Key == name && info.Window == 0 {
				info, listed = m.info(instance.Config.Window), true
			}
		}
	}
	return info, listed, err
}
