package openai

import (
	"encoding/json"
	"strings"

	"localagent/core/text"
	"localagent/providers/internal/wire"
)

// reasoningDetails joins the fragments of OpenRouter's reasoning_details into the blocks
// that it wants back.
type reasoningDetails struct {
	done []json.RawMessage
	open map[string]json.RawMessage
	text strings.Builder
}

// add returns how many bytes it kept.
func (d *reasoningDetails) add(fragment json.RawMessage) int {
	var fields map[string]json.RawMessage
	if json.Unmarshal(fragment, &fields) != nil || fields == nil {
		return 0
	}
	if string(fields["type"]) != `"reasoning.text"` {
		d.done = append(d.all(), fragment)
		return len(fragment)
	}
	kept := 0
	if d.open == nil || string(fields["index"]) != string(d.open["index"]) {
		d.all()
		d.open, kept = fields, len(fragment)
	}
	if wire.Present(fields["signature"]) {
		d.open["signature"] = fields["signature"]
	}
	var words string
	_ = json.Unmarshal(fields["text"], &words) // A fragment may hold a signature alone.
	d.text.WriteString(words)
	return kept + len(words)
}

func (d *reasoningDetails) all() []json.RawMessage {
	if d.open != nil {
		d.open["text"], _ = text.JSON(d.text.String())
		block, _ := text.JSON(d.open)
		d.done, d.open = append(d.done, block), nil
		d.text.Reset()
	}
	return d.done
}
