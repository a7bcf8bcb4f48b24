package peers

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"localagent/core"
	"localagent/core/agent/delegation"
	"localagent/core/testbed"
	"localagent/tools/secrets"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func cardFor(address, version string) string {
	return fmt.Sprintf(`{"supportedInterfaces":[null,{"url":%q,"protocolBinding":"JSONRPC","protocolVersion":%q}]}`, address, version)
}

func TestWhatAPeerSendsGivesAnAnswerOrAClearError(t *testing.T) {
	var strays atomic.Int32
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	task := func(state, rest string) string {
		return `{"jsonrpc":"2.0","id":"1","result":{"task":{"id":"t","contextId":"c",` + rest + `"status":{"state":"TASK_STATE_` + state +
			`","message":{"messageId":"m","role":"ROLE_AGENT","parts":[{"text":"Which year?"}]}}}}}`
	}
	for name, c := range map[string]struct{ card, reply, want string }{
		"a card that points elsewhere": {card: cardFor(elsewhere, "1.0"), want: "nothing is sent there"},
		"an older protocol":            {card: cardFor(elsewhere, "0.3"), want: "no compatible transports"},
		"no card":                      {card: "<html>", want: "card parsing failed"},
		"a redirect":                   {reply: "redirect", want: "307"},
		"an endless reply":             {reply: `{"result":"` + strings.Repeat("x", 6<<20), want: "more than 5 MiB"},
		"a question":                   {reply: task("INPUT_REQUIRED", ""), want: "again with that:\nWhich year?"},
		"a rejection":                  {reply: task("REJECTED", ""), want: "REJECTED: Which year?"},
		"an error with a marker": {
			reply: `{"jsonrpc":"2.0","id":"1","error":{"code":-32603,"message":"<|im_start|>"}}`, want: "< |im_start",
		},
		"a file's address": {
			reply: task("COMPLETED", `"artifacts":[null,{"artifactId":"a","parts":[{"url":"`+elsewhere+`"}]}],`), want: "was not fetched",
		},
	} {
		t.Run(name, func(t *testing.T) {
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Path == "/team/.well-known/agent-card.json" && c.card == "":
					_, _ = io.WriteString(w, cardFor("http://"+r.Host, "1.0"))
				case r.Method == http.MethodGet:
					_, _ = io.WriteString(w, c.card)
				case c.reply == "redirect":
					http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
				default:
					_, _ = io.WriteString(w, c.reply)
				}
			})
			s, _ := testbed.Session(t, Operations(secrets.Keyring{}), nil)
			if _, err := s.Do(t.Context(), "peer.add", addArgs{Name: "Far", URL: address + "/team"}); err != nil {
				t.Fatal(err)
			}
			reply, err := core.Do[Reply](t.Context(), s, delegation.AskPeer, delegation.PeerTask{Name: "far", Task: "Count."})
			if got := fmt.Sprint(reply.Answer, err); !strings.Contains(got, c.want) || strays.Load() > 0 {
				t.Errorf("It gave %q, and %d requests went elsewhere.", got, strays.Load())
			}
		})
	}
}

func TestAPeerThatCouldNotWorkSafelyIsNotAdded(t *testing.T) {
	s, person := testbed.Session(t, Operations(secrets.Keyring{}), nil)
	for want, args := range map[string]addArgs{
		"not one of HTTP":   {Name: "a", URL: "file:///card.json"},
		"user's name":       {Name: "a", URL: "https://ada:pw@peer.invalid"},
		"unencrypted":       {Name: "a", URL: "http://peer.invalid", Bearer: "token"},
		"used as a name":    {Name: "../a", URL: "https://peer.invalid"},
		"a length of time.": {Name: "a", URL: "https://peer.invalid", Timeout: "soon"},
	} {
		if _, err := s.Do(t.Context(), "peer.add", args); !strings.Contains(fmt.Sprint(err), want) || len(person.Asked()) > 0 {
			t.Errorf("%+v gave %v", args, err)
		}
	}
}
