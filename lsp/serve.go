// Package lsp is the editor front end: the Language Server Protocol over the one
// pipeline. It holds no policy, touches no project file itself, and takes nothing
// for a confirmation but the answer to its own question or one of its tokens.
package lsp

import (
	"context"
	"io"
	"reflect"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"

	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/lsp/internal/document"
	"localagent/lsp/internal/wire"
)

// Host is what the server needs of the rest of the product.
type Host struct {
	Version string
	Data    *store.Folder
	// Dir is the folder to work in when the editor names none.
	Dir string
	// Session starts a session in the project that holds a folder. The server gives
	// it an origin, a confirmer and an observer, and closes its project.
	Session func(dir string) (*core.Session, error)
	Engine  *engine.Engine
	// Recover settles what a crash interrupted.
	Recover func(context.Context, *core.Session)
	// Watched names the files and folders in which a project's changes and approval show.
	Watched func(*core.Session) (files, folders []string)
	// ListFiles gives the paths that list_files does, or none if that fails.
	ListFiles func(ctx context.Context, s *core.Session, folder, glob string) []string
	Formats   []Format
}

// Format is a kind of TOML file that gets diagnostics, completion and hover.
type Format struct {
	// Patterns are for path.Match. One that starts with .localagent/ is matched in
	// any project, and any other in the data folder.
	Patterns []string
	// Type is the struct that the file is loaded into. Its toml and help tags count.
	Type reflect.Type
	// Check runs the real loader on a text. An error names its line as PATH:LINE.
	Check func(s *core.Session, path string, raw []byte) []error
	// Choices, which may be nil, lists the values of a key such as "rule.effect".
	Choices func(key string) []string
}

// server is one editor's connection.
type server struct {
	Host
	peer
	// realData is the data folder with its links resolved.
	realData string
	end      context.CancelCauseFunc
	working  sync.WaitGroup

	// These are set by the first request, before any other message is handled.
	client    client
	documents *document.Store

	mu                    sync.Mutex
	initialized, shutDown bool
	folders               []*folder
	fallback              *folder
	// cancels are by request id and by progress token.
	cancels map[string]context.CancelFunc
	// questions are the open ones about a change, by its id.
	questions  map[string]chan core.Choice
	shownFiles []string
	lastRun    engine.Started

	cache       changeCache
	diagnostics diagnostics
	failures    failures
	refresher   refresher
}

// Serve talks to an editor until it leaves, and returns once all work has ended.
func Serve(ctx context.Context, in io.Reader, out io.Writer, host Host) error {
	s := &server{Host: host, cancels: map[string]context.CancelFunc{}, questions: map[string]chan core.Choice{}}
	s.ctx, s.end = context.WithCancelCause(ctx)
	s.refresher.wake = make(chan struct{}, 1)
	s.realData = project.Real(host.Data.Path(""))
	stream := wire.New(in, out, func() { s.end(nil) })
	s.conn = jsonrpc2.NewConn(stream, jsonrpc2.WithCodec(wire.Codec{}))
	s.conn.Go(context.Background(), s.handle)
	<-s.ctx.Done()

	s.mu.Lock()
	s.shutDown = true
	s.mu.Unlock()
	// An editor that has stopped reading must not keep the process alive.
	patience := time.AfterFunc(time.Second, func() { _ = stream.Close() })
	defer patience.Stop()
	s.working.Wait()
	for _, name := range s.shownFiles {
		_ = s.Data.Remove(name)
	}
	_ = stream.Close()
	select {
	case <-stream.Flushed():
	case <-time.After(time.Second):
	}
	if cause := context.Cause(s.ctx); fault.Is(cause, fault.Failed) {
		return cause
	}
	return nil
}

// beginWork counts a piece of work, unless the server is ending. Call working.Done after it.
func (s *server) beginWork() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.shutDown {
		s.working.Add(1)
	}
	return !s.shutDown
}
