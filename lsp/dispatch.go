package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"go.lsp.dev/jsonrpc2"

	"localagent/core/fault"
	"localagent/lsp/internal/wire"
)

// The protocol's own error codes.
const (
	requestCancelled jsonrpc2.Code = -32800
	requestFailed    jsonrpc2.Code = -32803
)

// A handler may return a result beside its error.
type handler func(context.Context, json.RawMessage) (any, error)

// route finds a method. Slow ones run beside the others; the rest run in the order
// of their messages, so they must never wait for the editor, a lock or a model.
func (s *server) route(method string) (_ handler, slow bool) {
	switch method {
	case "initialize":
		return asRequest(s.initialize), false
	case "initialized":
		return asNotification(func(struct{}) {}), false
	case "shutdown":
		return asNotification(s.shutdown), false
	case "$/cancelRequest", "window/workDoneProgress/cancel":
		return asNotification(s.cancel), false
	case "workspace/didChangeWorkspaceFolders":
		return asNotification(s.changeFolders), false
	case "textDocument/didOpen":
		return asNotification(s.didOpen), false
	case "textDocument/didChange":
		return asNotification(s.didChange), false
	case "textDocument/didSave":
		return asNotification(s.didSave), false
	case "textDocument/didClose":
		return asNotification(s.didClose), false
	case "textDocument/codeAction":
		return asRequest(s.codeActions), false
	case "textDocument/codeLens":
		return asRequest(s.codeLenses), false
	case "textDocument/completion":
		return asRequest(s.complete), false
	case "textDocument/hover":
		return asRequest(s.hover), false
	case "workspace/executeCommand":
		return withContext(s.executeCommand), true
	case "localagent/do":
		return withContext(s.do), true
	case "localagent/changes":
		return withContext(s.listChanges), true
	case "localagent/change":
		return withContext(s.showChange), true
	case "localagent/send":
		return withContext(s.sendMessage), false
	case "localagent/model":
		return withContext(s.showModel), true
	case "localagent/files":
		return withContext(s.completeFiles), true
	}
	return nil, false
}

func withContext[P any](method func(context.Context, P) (any, error)) handler {
	return func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params P
		if !isEmpty(raw) {
			if err := json.Unmarshal(raw, &params); err != nil {
				return nil, fault.New(fault.Usage, "The parameters have the wrong form: %v.", err).WithHint("See docs/reference/lsp.md.")
			}
		}
		return method(ctx, params)
	}
}

// isEmpty allows for Lua, which writes an empty table as [].
func isEmpty(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "[]" }

func asRequest[P any](method func(P) any) handler {
	return withContext(func(_ context.Context, params P) (any, error) { return method(params), nil })
}

func asNotification[P any](method func(P)) handler {
	return asRequest(func(params P) any { method(params); return nil })
}

func (s *server) handle(connection context.Context, request *jsonrpc2.Request) (any, error) {
	isCall, method := request.IsCall(), request.Method()
	handler, slow := s.route(method)
	if refusal := s.refusal(method, handler != nil); refusal != nil {
		if !isCall {
			return nil, nil
		}
		return nil, refusal
	}
	if !s.beginWork() {
		return nil, nil
	}
	defer s.working.Done()
	if method != "initialize" {
		s.refresher.once.Do(func() { s.working.Go(s.refreshLoop) })
	}
	ctx := s.ctx
	if slow {
		key := ""
		if number, ok := request.ID().Number(); ok {
			key = strconv.FormatInt(number, 10)
		} else if name, ok := request.ID().StringValue(); ok {
			key = name
		}
		var release func()
		ctx, release = s.cancellable(ctx, "request "+key)
		defer release()
		request = request.Clone()
		jsonrpc2.Async(connection)
	}
	result, err := recoverPanic(ctx, handler, json.RawMessage(request.Params()))
	if err == nil {
		return result, nil
	}
	why, code := fault.From(err), requestFailed
	switch why.Code {
	case fault.Usage:
		code = jsonrpc2.InvalidParams
	case fault.Cancelled:
		code = requestCancelled
	}
	if !isCall {
		// An error returned for a notification would end the connection.
		s.log(request.Method() + ": " + why.Message)
		return nil, nil
	}
	return nil, wire.Failure(code, why, result)
}

// refusal says why a method cannot be handled now. It ends the server on exit.
func (s *server) refusal(method string, known bool) *jsonrpc2.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	refuse := func(code jsonrpc2.Code, message, hint string) *jsonrpc2.Error {
		return wire.Failure(code, fault.New(fault.Usage, "%s", message).WithHint("%s", hint), nil)
	}
	if method == "exit" {
		if !s.shutDown {
			s.end(fault.New(fault.Failed, "The editor sent exit without shutdown.").WithHint("Send shutdown first."))
		}
		s.end(nil)
		s.shutDown = true
	}
	switch {
	case s.shutDown:
		return refuse(jsonrpc2.InvalidRequest, "The server is shut down.", "Start another.")
	case method == "initialize" && s.initialized:
		return refuse(jsonrpc2.InvalidRequest, "The server is already initialised.", "Send initialize once.")
	case method != "initialize" && !s.initialized:
		return refuse(jsonrpc2.ServerNotInitialized, "The server is not initialised.", "Send initialize first.")
	case !known:
		return refuse(jsonrpc2.MethodNotFound, fmt.Sprintf("There is no method %.100q.", method), "Operations are reached with localagent/do.")
	}
	return nil
}

func recoverPanic(ctx context.Context, run handler, params json.RawMessage) (result any, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			result, err = nil, fault.New(fault.Failed, "localagent has a bug: %v.", problem).WithHint("Please report it.")
		}
	}()
	return run(ctx, params)
}

// cancellable returns a context that the editor can cancel by a key.
func (s *server) cancellable(ctx context.Context, key string) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancels[key] = cancel
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.cancels, key)
	}
}

// keyOf spells a request's id or a progress token, which is a number or a string.
func keyOf(raw json.RawMessage) (key string) {
	if json.Unmarshal(raw, &key) != nil {
		return string(raw)
	}
	return key
}

func (s *server) cancel(params struct{ ID, Token json.RawMessage }) {
	key := "request " + keyOf(params.ID)
	if params.Token != nil {
		key = "progress " + keyOf(params.Token)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.cancels[key]; cancel != nil {
		cancel()
	}
}

func (s *server) shutdown(struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shutDown = true
	for _, cancel := range s.cancels {
		cancel()
	}
}
