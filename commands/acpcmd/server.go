package acpcmd

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"localagent/commands/acpcmd/internal/markdown"
	"localagent/commands/acpcmd/internal/wire"
	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
)

// server is one editor's connection. It is an acp.Agent.
type server struct {
	engine *engine.Engine
	// spec has what the command line says of every run.
	spec      engine.RunSpec
	startMode string
	// dir is the folder whose sessions are listed when the editor names none.
	dir string
	// open starts a session in the project that holds a folder. The caller closes that project.
	open func(dir string) (*core.Session, error)

	conn *acp.AgentSideConnection
	// prompts counts those under way.
	prompts sync.WaitGroup

	mu sync.Mutex
	// client is nil until the editor has set the connection up.
	client   *acp.ClientCapabilities
	sessions map[acp.SessionId]*session
	ending   bool
}

// serve talks to an editor until it leaves, and returns once all work has ended.
func (s *server) serve(ctx context.Context, in io.Reader, out, log io.Writer) {
	s.sessions = map[acp.SessionId]*session{}
	stream := wire.New(out)
	s.conn = acp.NewAgentSideConnection(s, stream, stream)
	s.conn.SetLogger(slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	go stream.Receive(in)
	select {
	case <-ctx.Done():
	case <-s.conn.Done():
	}
	s.mu.Lock()
	s.ending = true
	s.mu.Unlock()
	// The end of the input cancels every request.
	stream.EndInput()
	// An editor that has stopped reading must not keep the process alive.
	patience := time.AfterFunc(time.Second, stream.EndOutput)
	defer patience.Stop()
	s.prompts.Wait()
	stream.EndOutput()
	select {
	case <-stream.Flushed():
	case <-time.After(time.Second):
	}
}

// The answer has the one version that the server speaks, as the protocol asks. The editor decides whether to go on.
func (s *server) Initialize(_ context.Context, request acp.InitializeRequest) (acp.InitializeResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client = &request.ClientCapabilities
	return acp.InitializeResponse{
		ProtocolVersion: acp.ProtocolVersionNumber,
		AgentInfo:       &acp.Implementation{Name: "localagent", Version: cmd.Version().Version},
		AuthMethods:     []acp.AuthMethod{},
		AgentCapabilities: acp.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: acp.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: acp.SessionCapabilities{
				List: &acp.SessionListCapabilities{}, Resume: &acp.SessionResumeCapabilities{}, Close: &acp.SessionCloseCapabilities{},
			},
		},
	}, nil
}

// Cancel has nothing left to do: the library has ended the prompt's context.
func (s *server) Cancel(context.Context, acp.CancelNotification) error { return nil }

// Authenticate is not offered: keys come from the settings and the keyring.
func (s *server) Authenticate(context.Context, acp.AuthenticateRequest) (acp.AuthenticateResponse, error) {
	return acp.AuthenticateResponse{}, acp.NewMethodNotFound(acp.AgentMethodAuthenticate)
}

// Logout is not offered.
func (s *server) Logout(context.Context, acp.LogoutRequest) (acp.LogoutResponse, error) {
	return acp.LogoutResponse{}, acp.NewMethodNotFound(acp.AgentMethodLogout)
}

// DeleteSession is not offered: deleting a conversation needs a confirmation, and there is no prompt to ask in.
func (s *server) DeleteSession(context.Context, acp.DeleteSessionRequest) (acp.DeleteSessionResponse, error) {
	return acp.DeleteSessionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionDelete)
}

// requestError is a failure as the protocol carries it, with the product's own code, message and hint as its data.
func requestError(err error) error {
	if err == nil {
		return nil
	}
	const invalidParams, internalError, resourceNotFound = -32602, -32603, -32002
	failure, code := fault.From(err), internalError
	switch failure.Code {
	case fault.Usage, fault.Invalid, fault.TooLarge:
		code = invalidParams
	case fault.NotFound:
		code = resourceNotFound
	}
	return acp.NewRequestError(code, markdown.Plain(wording(failure)), failure)
}

func wording(failure *fault.Error) string {
	return strings.TrimSpace(failure.Message + " " + failure.Hint)
}
