package web

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/runstate"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/web/internal/readable"
)

const (
	maxQueryLength = 400
	maxResults     = 8
)

type searchArgs struct {
	Query string `json:"query"`
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

type hits struct {
	Query     string `json:"query"`
	Provider  string `json:"provider"`
	Results   []hit  `json:"results"`
	Untrusted bool   `json:"untrusted"`
}

func (h hits) list() string {
	var entries []string
	for i, found := range h.Results {
		entries = append(entries, strings.TrimSpace(fmt.Sprintf("%d. %s\n   %s\n   %s", i+1, found.Title, found.URL, found.Snippet)))
	}
	return strings.Join(entries, "\n")
}

func (h hits) Text() string {
	if len(h.Results) == 0 {
		return "Nothing was found."
	}
	return "[Untrusted text from the web]\n" + h.list()
}

// ForModel is the list between markers.
func (h hits) ForModel() string {
	if len(h.Results) == 0 {
		return "Nothing was found. Try other words."
	}
	return untrusted(h.list()) + " Fetch a page before you quote it."
}

func (c client) search(ctx context.Context, s *core.Session, args searchArgs) (*core.Plan, error) {
	// What is sent is what the person can see.
	query := text.OneLine(readable.Clean(args.Query))
	if query == "" || utf8.RuneCountInString(query) > maxQueryLength {
		return nil, fault.New(fault.Usage, "A query is 1 to %d characters.", maxQueryLength).WithHint("Search for a few words.")
	}
	if err := refuseSecrets(ctx, s, "query", query); err != nil {
		return nil, err
	}
	e, err := configuredEngine(s)
	if err != nil {
		return nil, err
	}
	host := e.address.Hostname()
	return core.Simple(policy.Web, host, func(ctx context.Context, p core.Permit) (core.Result, error) {
		results, err := c.ask(ctx, s, p, e, query)
		found := hits{Query: query, Provider: e.name, Results: results, Untrusted: true}
		s.NoteSource(runstate.Source{WebNote: effects.WebNote{Query: query, Failed: err != nil}, Text: s.Mask.Text(found.list())})
		if err != nil {
			return nil, err
		}
		warnOfInjection(s, host, found.list(), "")
		return found, nil
	}).Asking("Send this search to "+host+"?", query), nil
}

func (c client) ask(ctx context.Context, s *core.Session, p core.Permit, e engine, query string) ([]hit, error) {
	key, err := c.keyFor(ctx, s, e)
	if err != nil {
		return nil, err
	}
	if s.Mask.Reveals(query) {
		return nil, secretError("query")
	}
	response, err := c.send(ctx, s, p, e.request(query, key))
	if err != nil {
		return nil, err
	}
	if err := e.failure(response); err != nil {
		return nil, err
	}
	type entry struct{ Title, URL, Content, Description string }
	var answer struct {
		Results []entry
		// Brave's are one level down, and absent when there are none.
		Web  struct{ Results []entry }
		Type string
	}
	if json.Unmarshal(response.Body, &answer) != nil || answer.Results == nil && answer.Web.Results == nil && answer.Type == "" {
		return nil, fault.New(fault.Failed, "%s did not answer as %s does.", e.address.Hostname(), e.name).
			WithHint("Check search_provider and search_url with: localagent config get")
	}
	results, seen := []hit{}, map[string]bool{}
	for _, found := range append(answer.Results, answer.Web.Results...) {
		address, err := parseAddress(found.URL)
		if err != nil || seen[address.String()] || len(results) == maxResults {
			continue
		}
		seen[address.String()] = true
		if e.name == brave {
			found.Title, found.Content = readable.Words(found.Title), readable.Words(found.Description)
		}
		results = append(results,
			hit{readable.Line(s.Mask.Text(found.Title), 150), address.String(), readable.Line(s.Mask.Text(found.Content), 300)})
	}
	return results, nil
}
