package modelserver

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
)

// tokenRunes is short enough that tags and arguments are split between pieces.
const tokenRunes = 8

// stream is one reply on its way out.
type stream struct {
	w     http.ResponseWriter
	model string
	// number counts replies from 1.
	number                    int
	promptTokens, replyTokens int
}

// tokens cuts text into pieces, and counts them.
func (s *stream) tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for runes := []rune(text); len(runes) > 0; {
			piece := runes[:min(tokenRunes, len(runes))]
			runes = runes[len(piece):]
			s.replyTokens++
			if !yield(string(piece)) {
				return
			}
		}
	}
}

func (s *stream) callID(index int) string { return fmt.Sprintf("call_%d_%d", s.number, index+1) }

func (s *stream) line(value object) { s.send("application/x-ndjson", "%s\n", encode(value)) }

func (s *stream) event(value object) { s.send("text/event-stream", "data: %s\n\n", encode(value)) }

func (s *stream) namedEvent(name string, value object) {
	value["type"] = name
	s.send("text/event-stream", "event: %s\ndata: %s\n\n", name, encode(value))
}

func (s *stream) send(contentType, format string, args ...any) {
	s.w.Header().Set("Content-Type", contentType)
	fmt.Fprintf(s.w, format, args...)
	_ = http.NewResponseController(s.w).Flush() // The client may have gone.
}

func encode(value object) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// endReason picks a format's word for how a reply ended.
func endReason(reply Reply, plain, calls, length string) string {
	switch {
	case reply.Length:
		return length
	case len(reply.Calls) > 0:
		return calls
	}
	return plain
}
