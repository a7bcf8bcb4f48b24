package openai

import (
	"slices"
	"strings"
	"testing"

	"localagent/core/model"
	"localagent/providers/internal/wire"
	"localagent/providers/internal/wire/wiretest"
)

func FuzzStream(f *testing.F) {
	wiretest.Fuzz(f, "llamacpp", new(Dialect).read, func(request model.Request) any { return encode(request, Dialect{}) },
		`data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"a"}],"tool_calls":[{"function":{"name":"f"},"extra_content":{}}]},"finish_reason":"stop"}]}`)
}

func FuzzResponseStream(f *testing.F) {
	wiretest.Fuzz(f, "responses", readResponse, func(request model.Request) any { return encodeResponse(request, Dialect{}) })
}

type wholeSource struct {
	*strings.Reader
	endings int
}

func (*wholeSource) Progress(int) {}

func (s *wholeSource) Ending() { s.endings++ }

// The stream has the shape of llama.cpp's, which counts each sample by itself.
func TestSeveralSamplesAreKeptApart(t *testing.T) {
	const usage = `{"choices":[],"usage":{"completion_tokens":2,"prompt_tokens":87,"prompt_tokens_details":{"cached_tokens":80}}}`
	events := []string{
		`{"choices":[{"index":0,"delta":{"content":"a"}}]}`, `{"choices":[{"index":1,"delta":{"content":"b"}}]}`,
		`{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`, usage,
		`{"choices":[{"index":1,"delta":{"content":"c"}}]}`, `{"choices":[{"index":1,"delta":{},"finish_reason":"length"}]}`, usage, "[DONE]",
	}
	source := &wholeSource{Reader: strings.NewReader("data: " + strings.Join(events, "\n\ndata: ") + "\n\n")}
	reply := wire.NewReply(model.Request{Samples: 2}, nil)
	err := new(Dialect).read(source, reply)
	got := reply.Finish()
	if err != nil || got.Message.Content != "a" || got.CutOff || !slices.Equal(got.Others, []model.Sample{{Text: "bc", CutOff: true}}) {
		t.Errorf("got %+v, %v", got, err)
	}
	// Only the last two events may start the short wait for the stream's end.
	if got.Usage.ReplyTokens != 4 || got.Usage.CachedTokens != 80 || source.endings != 2 {
		t.Errorf("counted %+v, with %d endings", got.Usage, source.endings)
	}
}
