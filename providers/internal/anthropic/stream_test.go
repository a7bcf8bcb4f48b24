package anthropic

import (
	"testing"

	"localagent/core/model"
	"localagent/providers/internal/wire/wiretest"
)

func FuzzStream(f *testing.F) {
	wiretest.Fuzz(f, "messages", read, func(request model.Request) any { return encode(request, rejectedOptions{}) },
		`data: {"type":"content_block_start","content_block":{"type":"redacted_thinking","data":"d"}}`+"\n"+`data: {"type":"message_stop"}`)
}
