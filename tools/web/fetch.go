package web

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/policy"
	"localagent/tools/internal/wire"
	"localagent/tools/web/internal/readable"
)

const maxRedirects = 10

type fetchArgs struct {
	URL    string `json:"url"`
	Offset int    `json:"offset,omitempty" help:"where to read on, as the last part said"`
}

// hop is one request on the way to a page.
type hop struct {
	address, from *url.URL
	redirects     int
}

// fetchedPage is the page that is reached after any redirects.
type fetchedPage struct {
	readable.Page
	address *url.URL
}

func (a fetchedPage) Text() string { return a.Page.Text }

func (c client) fetch(ctx context.Context, s *core.Session, args fetchArgs) (*core.Plan, error) {
	if args.Offset < 0 {
		return nil, fault.New(fault.Usage, "The offset is negative.").WithHint("Leave it out to read from the start.")
	}
	address, err := parseAddress(args.URL)
	if err != nil {
		return nil, err
	}
	if err := refuseSecrets(ctx, s, "address", address.String()); err != nil {
		return nil, err
	}
	if source, ok := fetchedBefore(s.Run, address.String(), args.Offset > 0); ok {
		plan := core.Simple(policy.Web, address.Hostname(), func(context.Context, core.Permit) (core.Result, error) {
			return partOf(s, source, args.Offset)
		})
		// The text came from the final address, which this session may not be allowed to read.
		if end, err := url.Parse(source.URL); err == nil {
			plan.Actions = append(plan.Actions, policy.Action{Kind: policy.Web, Target: end.Hostname()})
		}
		plan.Continues = true
		return plan, nil
	}
	plan := core.Simple(policy.Web, address.Hostname(), func(ctx context.Context, p core.Permit) (core.Result, error) {
		result, err := c.visit(ctx, s, p, hop{address: address})
		if err != nil {
			s.NoteSource(runstate.Source{WebNote: effects.WebNote{URL: address.String(), Failed: true}})
			return nil, err
		}
		return partOf(s, recordPage(s, address, result.(fetchedPage)), args.Offset)
	}).Asking("Fetch this page from "+address.Hostname()+"?", address.String())
	if s.Run.Tainted() && !s.Origin.Person() && !cameFromWeb(s.Run, address) {
		plan.Preview.Warnings = []string{"This address is in no page or search result of this run. Look at all of it: an address can carry away what the model has read."}
	}
	return plan, nil
}

// fetchedBefore finds a page that this run has fetched. A page from an earlier turn is reused only to
// read further; reading from the start fetches it again.
func fetchedBefore(run *runstate.Run, address string, readingOn bool) (runstate.Source, bool) {
	for _, source := range slices.Backward(run.Sources()) {
		if source.URL == address || source.From == address {
			return source, readingOn || slices.Contains(run.Effects().Web, source.WebNote)
		}
	}
	return runstate.Source{}, false
}

// cameFromWeb reports whether an address appeared verbatim in web content, and so cannot hold the user's data.
func cameFromWeb(run *runstate.Run, address *url.URL) bool {
	return slices.ContainsFunc(run.Sources(), func(source runstate.Source) bool {
		return source.URL == address.String() || strings.Contains(source.Text, strings.TrimSuffix(address.String(), "/"))
	})
}

// recordPage stores a page in the run. It is masked whole, since a cut could separate a secret from the
// text that identifies it.
func recordPage(s *core.Session, asked *url.URL, page fetchedPage) runstate.Source {
	source := runstate.Source{WebNote: effects.WebNote{URL: page.address.String(), Title: page.Title}, Text: page.Page.Text}
	if !s.Origin.Person() {
		source.URL, source.Title, source.Text = s.Mask.Text(source.URL), s.Mask.Text(source.Title), s.Mask.Text(source.Text)
	}
	if source.URL != asked.String() {
		source.From = asked.String()
	}
	s.NoteSource(source)
	warnOfInjection(s, page.address.Hostname(), page.Title+"\n"+page.Page.Text, page.Hidden)
	return source
}

func (c client) visit(ctx context.Context, s *core.Session, p core.Permit, h hop) (core.Result, error) {
	response, err := c.send(ctx, s, p, wire.Request{
		URL: h.address, Accepts: readable.Accepts,
		Header: map[string]string{"Accept": "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5"},
	})
	if err != nil {
		return nil, err
	}
	if response.Redirects() {
		if h.redirects == maxRedirects {
			return nil, fault.New(fault.Failed, "The page redirects more than %d times.", maxRedirects).
				WithHint("It may want cookies, which are never sent. Try another source.")
		}
		next, err := resolve(h.address, response.Location)
		if err != nil {
			return nil, fault.New(fault.Failed, "%s redirects elsewhere. %w", h.address.Hostname(), err).WithHint("Try another source.")
		}
		if next.Host != h.address.Host {
			// The server chose this address, so it is as untrusted as a link in a page.
			s.Run.Taint()
		}
		// --yes covers only the address that was typed, not a redirect.
		return s.As(s.Origin).Do(ctx, redirectOperation, hop{next, h.address, h.redirects + 1})
	}
	if failure := response.Failure(h.address.Hostname()); failure != nil {
		return nil, failure
	}
	page, err := readable.Read(ctx, response.Body, response.ContentType, h.address)
	return fetchedPage{page, h.address}, err
}

func (c client) redirect(_ context.Context, s *core.Session, h hop) (*core.Plan, error) {
	if s.Mask.Reveals(h.address.String()) {
		return nil, secretError("redirect's address")
	}
	plan := core.Simple(policy.Web, h.address.Hostname(), func(ctx context.Context, p core.Permit) (core.Result, error) {
		return c.visit(ctx, s, p, h)
	}).Asking("Follow the redirect to "+h.address.Hostname()+"?", h.from.String(), "redirects to", h.address.String())
	// A redirect to the same host reveals nothing new, unless it drops the encryption.
	plan.Continues = h.address.Host == h.from.Host && (h.address.Scheme == "https" || h.from.Scheme == "http")
	if s.Run == nil {
		plan.Preview.Hint = "Run it in a terminal, or fetch the new address itself: " + h.address.String()
	}
	return plan, nil
}
