package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/text"
	"localagent/policy"
	"localagent/providers/internal/wire"
)

const (
	defaultFirstToken = 10 * time.Minute
	defaultStall      = 2 * time.Minute
	// lookupLimit bounds a question that involves no generating.
	lookupLimit      = 30 * time.Second
	maxDocumentBytes = 12 << 20
	maxRefusalBytes  = 64 << 10
)

// Request is one exchange with the server.
type Request struct {
	// Path follows the base address, or with Root the part of it before /v1.
	Path, Query string
	Root        bool
	// Whole is set when Path and Query replace those of the base address.
	Whole bool
	// Body is sent as JSON, unless it is an Upload. Without one the method is GET.
	Body any
	// Model is named when the server does not know it.
	Model string
	Retry Retry
	// Notify, which may be nil, is told of each retry.
	Notify func(model.Delta)
	// Pauses is set when the server is known to fall silent in mid-reply while it
	// works. The default stall limit is then as long as that for the first token.
	Pauses bool
	// Loads is set for a lookup that the server answers only once it has loaded the model.
	Loads bool
}

// Upload is a body that is sent as it is.
type Upload struct {
	ContentType string
	Data        []byte
}

// Fetch decodes a response that is one JSON document.
func (c *Client) Fetch(ctx context.Context, p core.Permit, request Request, into any) error {
	limit := min(lookupLimit, cmp.Or(c.options.FirstToken, lookupLimit))
	if request.Loads {
		limit = cmp.Or(c.options.FirstToken, defaultFirstToken)
	}
	return c.exchange(ctx, p, request, limit, limit, func(body *Body) error {
		document, err := io.ReadAll(io.LimitReader(body, maxDocumentBytes))
		if err == nil && json.Unmarshal(document, into) != nil {
			return wire.ErrForeign
		}
		return err
	})
}

// Stream hands a successful response to read, which returns nil only if the
// reply was whole. It is called afresh for each try.
func (c *Client) Stream(ctx context.Context, p core.Permit, request Request, read func(*Body) error) error {
	first, stall := cmp.Or(c.options.FirstToken, defaultFirstToken), defaultStall
	if request.Pauses {
		stall = first
	}
	return c.exchange(ctx, p, request, first, cmp.Or(c.options.Stall, stall), read)
}

func (c *Client) exchange(ctx context.Context, p core.Permit, request Request, first, stall time.Duration, read func(*Body) error) error {
	var payload []byte
	if upload, ok := request.Body.(Upload); ok {
		payload = upload.Data
	} else if request.Body != nil {
		var err error
		payload, err = text.JSON(request.Body)
		if err != nil {
			return fault.New(fault.ModelRequestFailed, "The request could not be written: %w.", err).
				WithHint("Check the schemas of any tools that you added.")
		}
	}
	schedule := backoff{retry: request.Retry, loadTimeout: min(first, maxLoadingWait)}
	for ctx.Err() == nil {
		if err := p.Require(policy.Model, c.Host()); err != nil {
			return err
		}
		if err := c.prepared(); err != nil {
			return err
		}
		body := newBody(ctx, first, stall)
		header, err := c.try(request, payload, body, read)
		body.close()
		if ctx.Err() != nil {
			break
		}
		if err == nil {
			return nil
		}
		refusal, refused := errors.AsType[*wire.Refusal](err)
		if !refused {
			return c.connectionError(err, body)
		}
		wait, notice, again := schedule.next(refusal, header)
		if !again || body.begun {
			return c.refusalError(refusal, request, header)
		}
		if request.Notify != nil && notice != "" {
			request.Notify(model.Delta{Notice: notice})
		}
		sleep(ctx, wait)
	}
	return context.Cause(ctx)
}

func (c *Client) try(request Request, payload []byte, body *Body, read func(*Body) error) (http.Header, error) {
	response, err := c.send(body.ctx, request, payload)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body.source = response.Body
	if response.StatusCode/100 != 2 {
		body.Ending()
		said, _ := io.ReadAll(io.LimitReader(body, maxRefusalBytes))
		return response.Header, wire.ParseRefusal(response.StatusCode, said)
	}
	if err = read(body); err == nil {
		body.drain()
	}
	return response.Header, err
}
