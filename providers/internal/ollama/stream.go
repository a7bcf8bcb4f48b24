package ollama

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"localagent/core/model"
	"localagent/providers/internal/wire"
)

type chunk struct {
	Error   json.RawMessage `json:"error"`
	Message struct {
		Content  string `json:"content"`
		Thinking string `json:"thinking"`
		Calls    []struct {
			ID       string `json:"id"`
			Function struct {
				Name      string         `json:"name"`
				Arguments wire.Arguments `json:"arguments"`
			} `json:"function"`
		} `json:"tool_calls"`
	} `json:"message"`
	Done         bool          `json:"done"`
	DoneReason   string        `json:"done_reason"`
	PromptTokens int           `json:"prompt_eval_count"`
	ReplyTokens  int           `json:"eval_count"`
	Generating   time.Duration `json:"eval_duration"`
}

// maxRepeats is how often Ollama lets a token repeat before it ends the stream
// with no last line. Tokens that differ only in white space count as the same.
const maxRepeats = 30

// read fills the reply from a stream, and succeeds only if the server ended it.
func read(source wire.Source, reply *wire.Reply) error {
	lines := wire.NewLines(source)
	last, repeats := "", 0
	for {
		line, err := lines.Next()
		if repeats >= maxRepeats && errors.Is(err, io.EOF) {
			reply.CutOff = true
			return nil
		}
		if err != nil {
			return err
		}
		var piece chunk
		if json.Unmarshal(line, &piece) != nil {
			return wire.ErrForeign
		}
		if wire.Present(piece.Error) {
			return wire.ParseRefusal(0, line)
		}
		if token := strings.TrimSpace(piece.Message.Content + piece.Message.Thinking); token == last {
			repeats++
		} else {
			last, repeats = token, 0
		}
		reply.Write(piece.Message.Content, piece.Message.Thinking)
		for _, made := range piece.Message.Calls {
			added := reply.AddCall()
			added.ID, added.Name = made.ID, made.Function.Name
			reply.Count(len(added.ID) + len(added.Name))
			reply.WriteArguments(added, string(made.Function.Arguments))
		}
		source.Progress(reply.Size())
		if err := reply.Check(); err != nil {
			return err
		}
		if piece.Done {
			reply.CutOff = piece.DoneReason == "length"
			reply.Usage = model.Usage{PromptTokens: piece.PromptTokens, ReplyTokens: piece.ReplyTokens, Generating: piece.Generating}
			return nil
		}
	}
}
