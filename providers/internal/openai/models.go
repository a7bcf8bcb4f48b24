package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/model"
	"localagent/providers/internal/transport"
)

// entry is a model in any server's list.
type entry struct {
	ID      string `json:"id"`
	OwnedBy string `json:"owned_by"`
	// vLLM, OpenRouter and Groq.
	MaxModelLen   int      `json:"max_model_len"`
	ContextLength int      `json:"context_length"`
	ContextWindow int      `json:"context_window"`
	Parameters    []string `json:"supported_parameters"`
	TopProvider   struct {
		MaxOutput int `json:"max_completion_tokens"`
	} `json:"top_provider"`
	// OpenRouter and llama.cpp.
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	} `json:"architecture"`
	// LM Studio's older list.
	Type         string   `json:"type"`
	Loaded       int      `json:"loaded_context_length"`
	Capabilities []string `json:"capabilities"`
	// llama.cpp.
	Meta struct {
		Window     int   `json:"n_ctx"`
		Size       int64 `json:"size"`
		Parameters int64 `json:"n_params"`
	} `json:"meta"`
}

func (e entry) info() model.Info {
	info := model.Info{Name: e.ID, Size: e.Meta.Size, Window: cmp.Or(e.Loaded, e.MaxModelLen, e.Meta.Window, e.ContextLength, e.ContextWindow)}
	info.Parameters, info.MaxOutput = e.Meta.Parameters, e.TopProvider.MaxOutput
	if len(e.Parameters) > 0 {
		info.Tools, info.Thinks = new(slices.Contains(e.Parameters, "tools")), new(slices.Contains(e.Parameters, "reasoning"))
	} else if slices.Contains(e.Capabilities, "tool_use") {
		info.Tools = new(true)
	}
	if len(e.Architecture.Inputs) > 0 {
		info.Vision = new(slices.Contains(e.Architecture.Inputs, "image"))
	} else if e.Type == "llm" || e.Type == "vlm" {
		info.Vision = new(e.Type == "vlm")
	}
	return info
}

// Models lists the models that can hold a conversation.
func (o *Provider) Models(ctx context.Context, p core.Permit) ([]model.Info, error) {
	entries, err := o.list(ctx, p, transport.Request{Path: "/models", Retry: transport.WhileLoading})
	var models []model.Info
	for _, listed := range entries {
		// LM Studio and OpenAI both mark such models by this prefix.
		if !strings.HasPrefix(listed.Type, "embedding") && !strings.HasPrefix(listed.ID, "text-embedding-") {
			models = append(models, listed.info())
		}
	}
	return models, err
}

func (o *Provider) list(ctx context.Context, p core.Permit, request transport.Request) ([]entry, error) {
	var listing struct {
		Object string            `json:"object"`
		Data   []json.RawMessage `json:"data"`
	}
	if err := o.client.Fetch(ctx, p, request, &listing); err != nil {
		return nil, err
	}
	if listing.Data == nil && listing.Object != "list" {
		return nil, o.client.WrongServerError()
	}
	entries := make([]entry, len(listing.Data))
	for i, raw := range listing.Data {
		// Servers give one name different types; such a field stays zero.
		_ = json.Unmarshal(raw, &entries[i])
		if entries[i].ID == "" {
			return nil, o.client.WrongServerError()
		}
	}
	return entries, nil
}
