package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/stop"
	"localagent/policy"
	"localagent/tools/internal/untrusted"
	"localagent/tools/mcp/internal/link"
)

// serverSlot is a server's place among the running ones.
type serverSlot struct {
	// turn is held for the whole of one use.
	turn chan struct{}
	link *link.Link
	// life ends with the client, or at the stop.
	life    context.Context
	release func()
	// started is the hash of the definition that the link was made from.
	started string
	secrets []string
	fence   *fence.Fence
}

func (c *Client) slot(name string) *serverSlot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.slots == nil {
		c.slots = map[string]*serverSlot{}
	}
	if c.slots[name] == nil {
		c.slots[name] = &serverSlot{turn: make(chan struct{}, 1)}
	}
	return c.slots[name]
}

// Close ends every server, once the calls under way have, and leaves no process.
func (c *Client) Close() {
	var closing sync.WaitGroup
	c.mu.Lock()
	for _, running := range c.slots {
		closing.Go(running.close)
	}
	c.mu.Unlock()
	closing.Wait()
}

func (r *serverSlot) close() {
	r.turn <- struct{}{}
	r.drop()
	<-r.turn
}

func (r *serverSlot) drop() {
	if r.link != nil {
		r.link.Close()
		r.release()
		r.link = nil
	}
}

// listing is a server's tools as they are now, beside what was approved.
type listing struct {
	*pins
	unusable int
}

// use starts a server if needed, records its tools, and passes the connection to work. Listing the
// tools before every call detects changes that the server did not announce.
func (c *Client) use(
	ctx context.Context, s *core.Session, p core.Permit, action policy.Action, v *server, work func(context.Context, *link.Link, listing) error,
) error {
	if err := p.Require(action.Kind, action.Target); err != nil {
		return err
	}
	r := c.slot(v.Name)
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if r.link != nil && (!r.link.Alive() || r.started != hashOf(v)) {
		r.drop()
	}
	for {
		reused := r.link != nil
		if !reused {
			if err := c.start(ctx, s, p, action, v, r); err != nil {
				return r.explain(ctx, s, v, err)
			}
		}
		s.Mask.Add(r.secrets...)
		bounded, cancel := v.withTimeout(ctx)
		defer cancel()
		tools, err := r.link.Tools(bounded)
		if err != nil && reused && bounded.Err() == nil {
			// The server may have died or dropped the session while idle. No tool has been called yet, so a retry is safe.
			r.drop()
			continue
		}
		var now listing
		if err == nil {
			now.pins, err = updatePins(ctx, s.Data, v.Name, func(p *pins) error {
				p.Offered, now.unusable = definitions(tools, r.secrets)
				return nil
			})
		}
		if err == nil {
			err = work(bounded, r.link, now)
		}
		return r.explain(ctx, s, v, err)
	}
}

var errSilent = errors.New("it did not answer")

func (v *server) withTimeout(ctx context.Context) (context.Context, func()) {
	return context.WithTimeoutCause(ctx, v.timeout(), fmt.Errorf("%w within %s", errSilent, v.timeout()))
}

func (c *Client) start(ctx context.Context, s *core.Session, p core.Permit, action policy.Action, v *server, r *serverSlot) error {
	filled, secrets, err := c.resolveReferences(ctx, s, v)
	if err != nil {
		return err
	}
	s.Mask.Add(secrets...)
	r.started, r.secrets, r.fence = hashOf(v), secrets, nil
	r.life, r.release = stop.Watch(context.Background(), s.Data)
	r.link, err = r.connect(ctx, s, p, action, filled)
	if err != nil {
		r.release()
	}
	return err
}

func (r *serverSlot) connect(ctx context.Context, s *core.Session, p core.Permit, action policy.Action, v *server) (*link.Link, error) {
	ctx, cancel := v.withTimeout(ctx)
	defer cancel()
	if v.URL != "" {
		address, err := url.Parse(v.URL)
		if err != nil {
			return nil, errors.New("its secret cannot be part of a URL")
		}
		return link.Dial(ctx, r.life, p, link.Endpoint{Action: action, URL: address, Headers: v.Headers})
	}
	f, own, err := confine(ctx, s, v)
	if err != nil {
		return nil, err
	}
	spec, err := program(s, v, action, f, own)
	if err != nil {
		return nil, err
	}
	r.fence = f
	return link.Start(ctx, r.life, p, spec)
}

// explain turns a server's failure into the failure of one call, which does not end the run.
func (r *serverSlot) explain(ctx context.Context, s *core.Session, v *server, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return s.Masked(known)
	}
	message := fmt.Sprintf("The MCP server %s failed: %s.", v.Name, maskAndTruncate(s, err.Error(), maxComplaintLength))
	if failure, ok := errors.AsType[*link.Failure](err); ok && failure.Stderr != "" {
		message += "\nIts last words (untrusted):\n" + s.Mask.Text(failure.Stderr)
	}
	hint := "It is started afresh for the next call. Try it with: localagent mcp tools " + v.Name
	if r.link != nil && r.link.Alive() {
		hint = "Check the arguments. See what it takes with: localagent mcp tools " + v.Name + " --json"
	}
	switch file := s.Data.Path(folder + "/" + v.Name + ".toml"); {
	case errors.Is(err, errSilent):
		hint = `If it needs longer, set timeout = "5m" in ` + file + "."
	case errors.Is(err, link.ErrUnauthorised):
		hint = "Store its token with localagent secret set NAME, and add the server again with --bearer NAME. Signing in by OAuth is not supported."
	default:
		if blame := fenceHint(s, v, r.fence, message); blame != "" {
			hint = blame
		}
	}
	return fault.New(fault.Failed, "%s", untrusted.Disarm(message)).WithHint("%s", hint)
}
