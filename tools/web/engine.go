package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/secret"
	"localagent/core/settings"
	"localagent/policy"
	"localagent/tools/internal/wire"
)

// The values of the setting search_provider. Each keyed one is also its secret's name.
const (
	searxng = "searxng"
	brave   = "brave"
	tavily  = "tavily"
)

// engine is who answers searches, and where.
type engine struct {
	name    string
	address *url.URL
}

func configuredEngine(s *core.Session) (engine, error) {
	configured, err := settings.Load(s.Data)
	if err != nil {
		return engine{}, err
	}
	home, path := "", "/search"
	switch configured.SearchProvider {
	case "":
		return engine{}, fault.New(fault.Config, "No search provider is set.").
			WithHint("Choose searxng, brave or tavily: localagent config set search_provider NAME")
	case brave:
		home, path = "https://api.search.brave.com", "/res/v1/web/search"
	case tavily:
		home = "https://api.tavily.com"
	}
	address, err := parseAddress(cmp.Or(configured.SearchURL, home))
	if err != nil {
		return engine{}, fault.New(fault.Config, "search_url does not say where %s is.", configured.SearchProvider).
			WithHint("Set it like this: localagent config set search_url http://localhost:8888")
	}
	if home != "" && address.Scheme != "https" && !policy.OnThisMachine(address.Hostname()) {
		return engine{}, fault.New(fault.Config, "The key for %s would go to %s unencrypted.", configured.SearchProvider, address.Hostname()).
			WithHint("Use https, or remove the address: localagent config unset search_url")
	}
	address.Path, address.RawPath = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), path)+path, ""
	return engine{configured.SearchProvider, address}, nil
}

func (c client) keyFor(ctx context.Context, s *core.Session, e engine) (key string, err error) {
	if e.name == searxng {
		return "", nil
	}
	variable := strings.ToUpper(e.name) + "_API_KEY"
	key = strings.TrimSpace(os.Getenv(variable))
	if key == "" {
		key, _, err = secret.Open(s.Data, c.passphrase(ctx)).Get(ctx, e.name)
	}
	s.Mask.Add(key)
	if key == "" && err == nil {
		err = fault.New(fault.Config, "There is no key for %s.", e.name).
			WithHint("Set %s, or store one with: localagent secret set %s", variable, e.name)
	}
	return key, err
}

func (e engine) request(query, key string) wire.Request {
	address, fields := *e.address, e.address.Query()
	request := wire.Request{URL: &address, Header: map[string]string{"Accept": "application/json"}}
	switch e.name {
	case searxng:
		fields.Set("q", query)
		fields.Set("format", "json")
	case brave:
		fields.Set("q", query)
		fields.Set("count", strconv.Itoa(maxResults))
		request.Header["X-Subscription-Token"] = key
	case tavily:
		request.Body, _ = json.Marshal(map[string]any{"query": query, "max_results": maxResults}) // text and a number cannot fail
		request.Header["Authorization"], request.Header["Content-Type"] = "Bearer "+key, "application/json"
	}
	address.RawQuery = fields.Encode()
	return request
}

// failure turns an error response into a fault. A redirect counts as an error, since the key must not
// be sent elsewhere.
func (e engine) failure(response wire.Response) error {
	const unauthorised, forbidden, unprocessable, tooMany = 401, 403, 422, 429
	failure := response.Failure(e.address.Hostname())
	switch status := response.Status; {
	case failure == nil:
		return nil
	case response.Redirects():
		return failure.WithHint("A search follows no redirect. Set search_url to where the server really is.")
	case status == tooMany:
		return failure.WithHint("There were too many searches. Wait, or look at the plan's quota or SearXNG's limiter.")
	case e.name == searxng && status == forbidden:
		return failure.WithHint("Add json to search.formats in SearXNG's settings.yml.")
	case e.name != searxng && (status == unauthorised || status == forbidden || status == unprocessable):
		return failure.WithHint("The key may be wrong. Store it again with: localagent secret set %s", e.name)
	}
	return failure.WithHint("Try again later, or check search_url.")
}
