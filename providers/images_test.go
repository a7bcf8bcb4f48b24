package providers_test

import (
	"errors"
	"strings"
	"testing"

	"localagent/core/model"
	"localagent/providers"
)

func questionWithImage() model.Request {
	request := question()
	request.Messages[1].Content, request.Messages[1].Images = "What?", []model.Image{{MediaType: "image/png", Data: []byte("png")}}
	return request
}

func TestEachFormatCarriesAnImageInItsOwnWay(t *testing.T) {
	const url = `"data:image/png;base64,cG5n"`
	for _, test := range []struct{ kind, refusal, want string }{
		{"ollama", "", `{"role":"user","content":"What?","images":["cG5n"]}`},
		{"openai", "", `"content":[{"type":"image_url","image_url":{"url":` + url + `}},{"type":"text","text":"What?"}]`},
		{"openai", "Use /v1/responses.", `"content":[{"type":"input_image","image_url":` + url + `,"detail":"auto"},{"type":"input_text","text":"What?"}]`},
		{"anthropic", "", `[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cG5n"}},{"type":"text","text":"What?"}]`},
	} {
		s, server := answering(t, test.kind, refusing(400, test.refusal))
		_, _ = s.chat(questionWithImage()) // Only the request matters.
		if _, bodies, _ := server.seen(); !strings.Contains(bodies[len(bodies)-1], test.want) {
			t.Errorf("%s was sent %s", test.kind, bodies)
		}
	}
}

func TestARefusalOfImagesIsKnownAndNotRetried(t *testing.T) {
	for message, status := range map[string]int{
		"image input is not supported - hint: if this is unexpected, you may need to provide the mmproj": 500,
		"Invalid content type. image_url is only supported by certain models.":                           400,
		"No endpoints found that support image input":                                                    404,
		"Model does not support images. Please use a model that does.":                                   400,
		"Qwen3-0.6B is not a multimodal model":                                                           400,
	} {
		s, server := answering(t, "openai", refusing(status, message))
		_, err := s.chat(questionWithImage())
		_, known := errors.AsType[*model.NoImages](err)
		if asked, _, _ := server.seen(); !known || len(asked) != 1 {
			t.Errorf("%s: %v, after %v", message, err, asked)
		}
	}
}

func TestEachServerSaysInItsOwnWayThatAModelCanSee(t *testing.T) {
	for _, test := range []struct{ kind, path, body, yes, no string }{
		{"ollama", "/api/show", `{"capabilities":["completion",?]}`, `"vision"`, `"tools"`},
		{"llamacpp", "/props", `{"n_ctx":900,"modalities":{"vision":?}}`, "true", "false"},
		{"lmstudio", "/api/v1/models", `{"models":[{"key":"m","capabilities":{"vision":?}}]}`, "true", "false"},
		{"lmstudio", "/api/v0/models", `{"data":[{"id":"m","type":?}]}`, `"vlm"`, `"llm"`},
		{"openrouter", "/api/v1/models", `{"data":[{"id":"m","architecture":{"input_modalities":["text",?]}}]}`, `"image"`, `"audio"`},
		{"anthropic", "/v1/models/m", `{"capabilities":{"image_input":{"supported":?}}}`, "true", "false"},
	} {
		for value, want := range map[string]bool{test.yes: true, test.no: false} {
			server := serve(t, map[string][]response{test.path: {ok(strings.Replace(test.body, "?", value, 1))}})
			s := open(t, providers.Config{Kind: test.kind, BaseURL: server.URL})
			if info, err := s.Describe(t.Context(), s.permit, "m"); err != nil || info.Vision == nil || *info.Vision != want {
				t.Errorf("%s with %s: %+v, %v", test.kind, value, info, err)
			}
		}
	}
}
