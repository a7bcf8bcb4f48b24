// Package proxy is the only way out of a sandbox: an HTTP proxy for one command.
// Each host that the command asks for is an operation, which the pipeline decides.
package proxy

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/policy"
	"localagent/tools/internal/wire"
)

// maxHosts bounds the questions and audit records that one command can cause.
const maxHosts = 100

// Proxy decides and carries the connections of one command.
type Proxy struct {
	ctx       context.Context
	cancel    context.CancelFunc
	session   *core.Session
	questions *questions
	network   wire.Network
	upstream  wire.Upstream
	// private is held while a private address is decided, since several names may lead to one.
	private sync.Mutex
	// deciding counts the hosts that are on their way through the pipeline.
	deciding sync.WaitGroup

	mu    sync.Mutex
	hosts map[string]*decision
	// problems holds the first failure of each host.
	problems map[string]error
	// ended is set once the command has, and no new host is taken up.
	ended bool
}

// decision is what became of one host. Its link and err may be read once done is closed.
type decision struct {
	done chan struct{}
	link *wire.Link
	err  error
	// late is set when a connection, or the command, ended before the decision came.
	late atomic.Bool
}

// Start makes the proxy for a command. All connections end with ctx, which should be that of the command's operation.
func Start(ctx context.Context, s *core.Session) *Proxy {
	p := &Proxy{
		session: s.As(s.Origin), questions: newQuestions(s), upstream: httpproxy.FromEnvironment().ProxyFunc(),
		hosts: map[string]*decision{}, problems: map[string]error{},
	}
	p.session.Confirmer = p.questions
	p.ctx, p.cancel = context.WithCancel(ctx)
	return p
}

// Fence returns f with this proxy as its way out.
func (p *Proxy) Fence(f *fence.Fence) *fence.Fence { return f.WithProxy(p) }

// Paused is how long the person has been asked about hosts so far. It fits process.Spec.Paused.
func (p *Proxy) Paused() time.Duration { return p.questions.duration() }

// AwaitAnswers is for a command that failed. It may have tired of waiting for the
// person, so the questions that are still open stay so until they are answered.
func (p *Proxy) AwaitAnswers() {
	p.end()
	p.deciding.Wait()
	for host, d := range p.hosts {
		if d.late.Load() && d.err == nil && p.Paused() > 0 {
			p.note(host, fault.New(fault.Failed, "%s is allowed now, but the command did not wait for that, so run it again.", host))
		}
	}
}

// Close withdraws the open questions and ends all connections.
func (p *Proxy) Close() {
	p.end()
	p.cancel()
	p.deciding.Wait()
	for _, d := range p.hosts {
		if d.link != nil {
			d.link.Close()
		}
	}
}

func (p *Proxy) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
	for _, d := range p.hosts {
		select {
		case <-d.done:
		default:
			d.late.Store(true)
		}
	}
}

// Problems says which hosts were refused or could not be reached, and why, without secrets. A
// program seldom passes that on, since all it learns of a refused tunnel is the status.
func (p *Proxy) Problems() (problems []*fault.Error) {
	const mostProblems = 10
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, host := range slices.Sorted(maps.Keys(p.problems)) {
		if len(problems) == mostProblems {
			return append(problems, fault.New(fault.Failed, "%d more hosts were refused or not reached.", len(p.problems)-mostProblems))
		}
		problems = append(problems, p.session.Masked(p.problems[host]))
	}
	return problems
}

func (p *Proxy) note(host string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.problems[host] == nil && p.ctx.Err() == nil {
		p.problems[host] = err
	}
}

// admit returns the link to a host as a program wrote it. Only the first connection to a
// host goes through the pipeline; the others wait for that decision, or until ctx ends.
func (p *Proxy) admit(ctx context.Context, written, port string) (*wire.Link, error) {
	d, err := p.decisionFor(written, port)
	if err != nil {
		p.note("", err)
		return nil, err
	}
	select {
	case <-d.done:
		return d.link, d.err
	case <-ctx.Done():
		d.late.Store(true)
		return nil, context.Cause(ctx)
	}
}

func (p *Proxy) decisionFor(written, port string) (*decision, error) {
	host, err := policy.Host(written)
	if err != nil {
		return nil, fault.New(fault.Invalid, "A connection to %.80q was refused: %v.", written, err).WithHint("Check the address.")
	}
	// A lookup alone would hand the name to whoever owns the domain.
	if p.session.Mask.Reveals(written) {
		return nil, fault.New(fault.Denied, "Denied: a host's name holds a secret, so it was not looked up.").
			WithHint("No rule changes this.")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch d := p.hosts[host]; {
	case d != nil:
		return d, nil
	case p.ended:
		return nil, fault.New(fault.Failed, "%s was asked for as the command ended.", host).WithHint("Run it again.")
	case len(p.hosts) == maxHosts:
		return nil, fault.New(fault.TooLarge, "One command may ask for at most %d hosts.", maxHosts).WithHint("Split the work.")
	}
	d := &decision{done: make(chan struct{})}
	p.hosts[host] = d
	p.deciding.Go(func() {
		defer close(d.done)
		d.link, d.err = p.decide(host, port)
		if d.err != nil {
			p.note(host, d.err)
		}
	})
	return d, nil
}
