package trail

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// maxTextLength bounds each stored text, in bytes.
const maxTextLength = 16 << 10

// text masks before it cuts, since half a credential is no longer recognised.
func (r *Recorder) text(s string) string { return clip(r.session.Mask.Text(s)) }

// clip keeps the start and the end, in whole lines where there are any.
func clip(s string) string {
	if len(s) <= maxTextLength {
		return s
	}
	head, tail := s[:maxTextLength/2], s[len(s)-maxTextLength/2:]
	if at := strings.LastIndexByte(head, '\n'); at > 0 {
		head = head[:at]
	}
	if _, whole, _ := strings.Cut(tail, "\n"); whole != "" {
		tail = whole
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes are not kept]\n%s", head, len(s)-len(head)-len(tail), tail), "")
}

// json passes every string of a document through change. What is no JSON becomes one string.
func (r *Recorder) json(raw []byte, change func(string) string) json.RawMessage {
	if json.Valid(raw) {
		return MapStrings(raw, change)
	}
	quoted, _ := json.Marshal(r.text(string(raw)))
	return quoted
}

// MapStrings changes each string of a valid JSON document, keys too, and keeps their order.
func MapStrings(document []byte, change func(string) string) []byte {
	var out []byte
	for {
		start := bytes.IndexByte(document, '"')
		if start < 0 {
			return append(out, document...)
		}
		end := start + 1
		for ; document[end] != '"'; end++ {
			if document[end] == '\\' {
				end++
			}
		}
		literal, value := document[start:end+1], string(document[start+1:end])
		if strings.Contains(value, `\`) {
			_ = json.Unmarshal(literal, &value)
		}
		if changed := change(value); changed != value {
			literal, _ = json.Marshal(changed)
		}
		out, document = append(append(out, document[:start]...), literal...), document[end+1:]
	}
}
