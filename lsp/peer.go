package lsp

import (
	"context"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"localagent/core/text"
	"localagent/lsp/internal/wire"
)

// peer sends messages to the editor.
type peer struct {
	conn jsonrpc2.Conn
	// ctx ends when the editor goes away, and with it all work.
	ctx context.Context
}

func (p *peer) notify(method string, params any) { _ = p.conn.Notify(p.ctx, method, params) }

// call makes a request of the editor, and withdraws it if ctx ends first.
func (p *peer) call(ctx context.Context, method string, params, result any) error {
	id, err := p.conn.Call(ctx, method, params, result)
	if number, sent := id.Number(); sent && err != nil && ctx.Err() != nil {
		p.notify("$/cancelRequest", object{"id": number})
	}
	return err
}

// object is a JSON object that is only written.
type object = map[string]any

func (p *peer) show(kind protocol.MessageType, message string) {
	p.notify("window/showMessage", protocol.ShowMessageParams{Type: kind, Message: wire.Inert(strings.TrimSpace(message))})
}

func (p *peer) log(message string) {
	p.notify("window/logMessage", protocol.LogMessageParams{Type: protocol.MessageTypeLog, Message: text.Escape(message)})
}
