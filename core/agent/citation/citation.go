// Package citation holds an answer's quotations and links against what the run has read.
package citation

import (
	"encoding/json"
	"maps"
	"slices"

	"localagent/core"
	"localagent/core/agent/internal/quotation"
	"localagent/core/agent/receipt"
	"localagent/core/history"
	"localagent/core/profile"
	"localagent/core/runstate"
	"localagent/core/store"
	"localagent/policy"
)

const fetchOperation = "web_fetch"

type storedSources struct {
	Version int               `json:"version"`
	Sources []runstate.Source `json:"sources"`
}

// Checker follows the sources of one run.
type Checker struct {
	Session      *core.Session
	Conversation *history.Conversation
	// Profiles are those that the run works under. One may be nil.
	Profiles []*profile.Profile
}

func (c Checker) sourcesFile() string {
	return history.RelatedFolder(c.Session, c.Conversation.ID) + "/sources.json"
}

// profileUsesWeb reports whether a profile asks for the web by name.
func (c Checker) profileUsesWeb() bool {
	return slices.ContainsFunc(c.Profiles, func(p *profile.Profile) bool {
		return p != nil && slices.Contains(p.Tools, fetchOperation)
	})
}

// Inherit taints a turn whose conversation holds untrusted text already.
func (c Checker) Inherit() {
	if c.Conversation.Tainted {
		var stored storedSources
		if _, err := c.Session.Data.LoadJSON(c.sourcesFile(), &stored); err != nil {
			c.Session.Notice("Quotations from this conversation's earlier pages cannot be checked: %v", err)
		}
		c.Session.Run.Inherit(stored.Sources)
	}
	if c.profileUsesWeb() && c.Session.Authority().WhollyDenies(policy.Web) {
		c.Session.Notice("The web is off, so nothing can be fetched. Turn it on with: localagent policy add confirm web")
	}
}

// Check passes the taint and the sources on to the conversation's next
// turn, and marks the quotations in the answer that no source bears out.
func (c Checker) Check(answer string, r *receipt.Receipt, files map[string]string) string {
	c.Conversation.Tainted = c.Conversation.Tainted || c.Session.Run.Tainted()
	sources := c.Session.Run.Sources()
	if len(r.Web) > 0 {
		raw, err := json.Marshal(storedSources{store.Version, sources})
		if err == nil {
			err = c.Session.Data.WriteUnsynced(c.sourcesFile(), raw)
		}
		if err != nil {
			c.Session.Notice("The fetched pages were not stored: %v", err)
		}
	}
	if len(sources)+len(r.Web) == 0 && !c.profileUsesWeb() {
		return answer
	}
	var texts []quotation.Source
	for _, source := range slices.Backward(sources) {
		// A search's extracts are another party's account of a page.
		if source.Query == "" {
			texts = append(texts, quotation.Source{Name: source.URL, Alias: source.From, Text: source.Text})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		texts = append(texts, quotation.Source{Name: path, Text: files[path]})
	}
	r.Unfetched = quotation.Unfetched(answer, texts)
	answer, r.Quotations = quotation.Check(answer, texts)
	return answer
}
