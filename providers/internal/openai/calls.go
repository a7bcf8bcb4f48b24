package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"localagent/providers/internal/wire"
)

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string         `json:"name"`
		Arguments wire.Arguments `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// calls sorts the pieces of tool calls, which servers label in many ways: by
// index, by id, by neither, or with one index for every call.
type calls struct {
	reply   *wire.Reply
	last    *wire.Call
	byIndex map[int]*wire.Call
	byID    map[string]*wire.Call
}

func (c *calls) add(piece callDelta) {
	call := c.continued(piece)
	if call == nil {
		if piece.Function.Name == "" && piece.Function.Arguments == "" && piece.ID == "" && !wire.Present(piece.Extra) {
			return
		}
		call = c.reply.AddCall()
	}
	if c.last == nil {
		c.byIndex, c.byID = make(map[int]*wire.Call), make(map[string]*wire.Call)
	}
	c.last = call
	if piece.Index != nil && len(c.byIndex) < 1<<10 {
		c.byIndex[*piece.Index] = call
	}
	if call.ID == "" && piece.ID != "" {
		call.ID, c.byID[piece.ID] = piece.ID, call
		c.reply.Count(len(piece.ID))
	}
	if name := piece.Function.Name; name != call.Name && len(call.Name) < 1<<10 {
		call.Name += name
		c.reply.Count(len(name))
	}
	if wire.Present(piece.Extra) {
		call.Opaque = opaque{Extra: piece.Extra}.pack()
		c.reply.Count(len(piece.Extra))
	}
	c.reply.WriteArguments(call, string(piece.Function.Arguments))
}

// continued finds the call that a piece belongs to, or nil if it starts one.
func (c *calls) continued(piece callDelta) *wire.Call {
	name, arguments := piece.Function.Name, string(piece.Function.Arguments)
	call := cmp.Or(c.byID[piece.ID], c.last)
	if piece.Index != nil {
		call = c.byIndex[*piece.Index]
	}
	switch {
	case call == nil && name == "" && piece.ID == "" && arguments == "":
		return c.last // A signature in a delta of its own.
	case call == nil, name == "", call.Name == "":
		return call
	case piece.ID != "" && call.ID != "" && piece.ID != call.ID:
		return nil
	case call.HasArguments() && (name != call.Name || strings.HasPrefix(arguments, "{") && call.Complete()):
		return nil
	case piece.Index == nil && piece.ID == "" && (name != call.Name || arguments == ""):
		return nil
	}
	return call
}
