package ollama

import (
	"testing"

	"localagent/core/model"
	"localagent/providers/internal/wire/wiretest"
)

func FuzzStream(f *testing.F) {
	wiretest.Fuzz(f, "ollama", read, func(request model.Request) any { return encode(request, nil) },
		`{"message":{"thinking":"a","tool_calls":[{"function":{"name":"f","arguments":"{"}}]},"done":true}`)
}
