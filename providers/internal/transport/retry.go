package transport

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"localagent/providers/internal/wire"
)

// Retry says which refusals are worth waiting out.
type Retry int

// From the least patient to the most.
const (
	Never Retry = iota
	WhileLoading
	WhilePassing
)

const (
	maxRetries     = 3
	firstWait      = 300 * time.Millisecond
	maxRetryAfter  = 30 * time.Second
	loadingPoll    = 500 * time.Millisecond
	maxLoadingWait = time.Minute
)

// backoff is the schedule of one request's retries.
type backoff struct {
	retry Retry
	// loadTimeout is how long a model may take to load.
	loadTimeout, loaded time.Duration
	retries             int
}

func (b *backoff) next(refusal *wire.Refusal, header http.Header) (wait time.Duration, notice string, again bool) {
	asked, wasAsked := retryAfter(cmp.Or(header.Get("Retry-After"), strings.TrimSuffix(refusal.RetryDelay, "s")), time.Now())
	// Azure's own header is the more exact.
	if exact, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && exact >= 0 {
		asked, wasAsked = time.Duration(min(exact*float64(time.Millisecond), float64(maxRetryAfter))), true
	}
	if refusal.Loading() && b.retry >= WhileLoading {
		if b.loaded == 0 {
			notice = "The server is loading the model; waiting."
		}
		wait = max(loadingPoll, asked)
		b.loaded += wait
		return wait, notice, b.loaded <= b.loadTimeout
	}
	if b.retry < WhilePassing || b.retries == maxRetries || !refusal.Transient() {
		return 0, "", false
	}
	wait = firstWait << b.retries
	if wasAsked {
		wait = asked
	}
	b.retries++
	trouble := "failed"
	if refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable {
		trouble = "is busy"
	}
	when := "now"
	if shown := wait.Round(100 * time.Millisecond); shown > 0 {
		when = "in " + shown.String()
	}
	return wait, fmt.Sprintf("The server %s%s; retrying %s (%d of %d).", trouble, status(refusal), when, b.retries, maxRetries), true
}

// retryAfter reads seconds or a date, and caps the wait.
func retryAfter(value string, now time.Time) (time.Duration, bool) {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second)), true
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(date.Sub(now), 0), maxRetryAfter), true
	}
	return 0, false
}

func sleep(ctx context.Context, wait time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}
