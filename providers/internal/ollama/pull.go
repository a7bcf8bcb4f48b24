package ollama

import (
	"context"
	"encoding/json"
	"errors"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/text"
	"localagent/providers/internal/transport"
	"localagent/providers/internal/wire"
)

// Progress is one report on a download.
type Progress struct {
	Status    string `json:"status"`
	Completed int64  `json:"completed,omitempty"`
	Total     int64  `json:"total,omitempty"`
}

// Pull has the server download a model. The progress function may be nil.
func (o *Provider) Pull(ctx context.Context, p core.Permit, name string, progress func(Progress)) error {
	if err := checkName(name); err != nil {
		return err
	}
	defer o.shown.Clear()
	// The server is silent while it checks the digest of a large file.
	request := transport.Request{Path: "/api/pull", Body: named{name}, Pauses: true}
	err := o.client.Stream(ctx, p, request, func(body *transport.Body) error { return readPull(body, progress) })
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Mentions("file does not exist", "invalid model name") {
		return fault.New(fault.ModelMisconfigured, "Ollama's library has no model %q.", name).
			WithHint("Look up its name and tag at https://ollama.com/library")
	}
	return err
}

func readPull(source wire.Source, progress func(Progress)) error {
	lines := wire.NewLines(source)
	var last Progress
	for changes := 0; last.Status != "success"; {
		line, err := lines.Next()
		if err != nil {
			return err
		}
		var report struct {
			Progress
			Error json.RawMessage `json:"error"`
		}
		if json.Unmarshal(line, &report) != nil {
			return wire.ErrForeign
		}
		if wire.Present(report.Error) {
			return wire.ParseRefusal(0, line)
		}
		report.Status = text.EscapeLine(report.Status)
		if report.Progress == last {
			continue
		}
		last = report.Progress
		changes++
		source.Progress(changes)
		if progress != nil {
			progress(last)
		}
	}
	return nil
}
