package lsp

import (
	"context"
	"sync"

	"go.lsp.dev/protocol"

	"localagent/core"
	"localagent/core/effects"
)

// job is one request that goes through the pipeline.
type job struct {
	*server
	folder   *folder
	session  *core.Session
	progress *progress
	// stream is the name under which a rich client gets the job's events.
	stream string

	events sync.Mutex
	// line is the start of a line that is not yet logged.
	line string
	// ran and outputs are how each command ended and what it printed when it last ran, by its name.
	ran         map[string]effects.CommandNote
	outputs     map[string][]byte
	outputEnded bool
	// confirmToken is a token's confirmation, until it is used.
	confirmToken *confirmToken
}

// work runs a job in a folder, and brings the editor's display up to date after it.
func (s *server) work(
	ctx context.Context, f *folder, stream string, p *progress, run func(context.Context, *job) (core.Result, error),
) (any, error) {
	session, err := s.session(f)
	if err != nil {
		return nil, err
	}
	defer session.Project.Close()
	j := &job{server: s, folder: f, session: session, progress: p, outputs: map[string][]byte{}, ran: map[string]effects.CommandNote{}}
	if s.client.rich {
		j.stream = stream
	}
	session.Confirmer, session.Observe = j, j.observe
	ctx, finish := p.start(ctx)
	defer finish()
	result, err := run(ctx, j)
	j.flushOutput()
	j.markProblems()
	s.refresh()
	if result == nil {
		return nil, err
	}
	return result, err
}

// showResult tells a plain client's person how a command ended, since such an editor
// does nothing with a result.
func (j *job) showResult(result core.Result, err error) (core.Result, error) {
	if err == nil && !j.client.rich {
		j.show(protocol.MessageTypeInfo, result.Text())
	}
	return result, err
}
