package openai

import (
	"testing"

	"localagent/core/model"
	"localagent/providers/internal/wire/wiretest"
)

func FuzzStream(f *testing.F) {
	wiretest.Fuzz(f, "llamacpp", new(Dialect).read, func(request model.Request) any { return encode(request, Dialect{}) },
		`data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"a"}],"tool_calls":[{"function":{"name":"f"},"extra_content":{}}]},"finish_reason":"stop"}]}`)
}

func FuzzResponseStream(f *testing.F) {
	wiretest.Fuzz(f, "responses", readResponse, func(request model.Request) any { return encodeResponse(request, Dialect{}) })
}
