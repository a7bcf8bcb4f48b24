package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
)

// remote is a server of streamable HTTP with sessions.
type remote struct {
	*bench
	url   string
	mu    sync.Mutex
	heard []string
}

// newRemote answers in the usual way whatever special does not answer.
func newRemote(t *testing.T, special func(http.ResponseWriter, *http.Request, message) bool) *remote {
	r := &remote{}
	var sessions atomic.Int32
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var m message
		if _ = json.NewDecoder(request.Body).Decode(&m); request.Method != http.MethodPost {
			m.Method = request.Method
		}
		r.mu.Lock()
		r.heard = append(r.heard, strings.TrimSpace(m.Method+" "+request.Header.Get("Mcp-Session-Id")))
		r.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		switch {
		case special(w, request, m):
		case m.Method == "initialize":
			w.Header().Set("Mcp-Session-Id", fmt.Sprint(sessions.Add(1)))
			fmt.Fprint(w, reply(m.ID, greeting))
		case request.Header.Get("Mcp-Protocol-Version") == "":
			w.WriteHeader(http.StatusBadRequest)
		case m.Method == "tools/list":
			fmt.Fprint(w, reply(m.ID, listed("Acts.")))
		case m.Method == "tools/call":
			fmt.Fprint(w, reply(m.ID, said("Done.")))
		default:
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	t.Cleanup(listening.Close)
	r.bench, r.url = newBench(t), listening.URL
	return r
}

func (r *remote) add() toolList {
	return r.must("mcp.add", addArgs{Name: "s", Command: []string{r.url}}).(toolList)
}

func (r *remote) approved() *remote {
	r.add()
	r.must("mcp.approve", approveArgs{Server: "s", All: true})
	r.news()
	return r
}

// news is each method since the last look, with its session.
func (r *remote) news() (heard []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	heard, r.heard = r.heard, nil
	return heard
}

func refuse(w http.ResponseWriter, status int, id json.RawMessage, code int) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"No."}}`, id, code)
}

// modern answers as a server that has no handshake, and refuses one with the code.
func modern(w http.ResponseWriter, m message, code int) bool {
	switch m.Method {
	case "initialize":
		refuse(w, http.StatusBadRequest, m.ID, code)
	case "server/discover":
		fmt.Fprint(w, reply(m.ID, `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true}}}`))
	default:
		return false
	}
	return true
}

func TestAnyRefusalOfTheHandshakeLeadsToTheRevisionWithoutOne(t *testing.T) {
	for _, code := range []int{-32020, -32022, -32600, -32602} {
		r := newRemote(t, func(w http.ResponseWriter, _ *http.Request, m message) bool {
			if m.Method == "initialize" && code == -32020 {
				m.ID = json.RawMessage("null") // headers are checked before the body is read
			}
			return modern(w, m, code)
		})
		if got := r.approved().must("mcp_s_act", nil).Text(); got != "Done." {
			t.Errorf("%d: %s", code, got)
		}
	}
}

func TestAListIsAskedForBeforeEachCallHoweverLongItMayBeKept(t *testing.T) {
	var lists atomic.Int32
	r := newRemote(t, func(w http.ResponseWriter, _ *http.Request, m message) bool {
		if m.Method != "tools/list" {
			return modern(w, m, -32601)
		}
		fmt.Fprint(w, reply(m.ID, `{"ttlMs":3600000,`+listed(fmt.Sprint("Version ", lists.Add(1)))[1:]))
		return true
	}).approved()
	_, err := r.act("count")
	wantFailure(t, err, "has changed")
	if difference := cmp.Diff([]string{"tools/list"}, r.news()); difference != "" {
		t.Error(difference)
	}
}

func TestACallIsResumedWithItsStateButGivenNoInput(t *testing.T) {
	r := newRemote(t, func(w http.ResponseWriter, _ *http.Request, m message) bool {
		switch {
		case m.Params.Arguments.Do == "ask":
			fmt.Fprint(w, reply(m.ID, `{"resultType":"input_required","requestState":"a","inputRequests":{"r":{"method":"roots/list","params":{}}}}`))
		case m.Method == "tools/call" && m.Params.RequestState != "half":
			fmt.Fprint(w, reply(m.ID, `{"resultType":"input_required","requestState":"half"}`))
		default:
			return modern(w, m, -32601)
		}
		return true
	}).approved()
	if got := r.must("mcp_s_act", nil).Text(); got != "Done." {
		t.Errorf("got %s", got)
	}
	_, err := r.act("ask")
	wantFailure(t, err, "asked for input")
}

func TestAServerWithASessionIsToldOfACancelledCall(t *testing.T) {
	for _, streams := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		r := newRemote(t, func(w http.ResponseWriter, request *http.Request, m message) bool {
			if m.Method != "tools/call" {
				return false
			}
			if streams {
				w.Header().Set("Content-Type", "text/event-stream")
				w.(http.Flusher).Flush()
			}
			cancel()
			<-request.Context().Done()
			return true
		}).approved()
		if _, err := r.Do(ctx, "mcp_s_act", nil); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if heard := r.news(); !slices.Contains(heard, "notifications/cancelled 1") {
			t.Errorf("it heard %q", heard)
		}
		cancel()
	}
}

func TestAProgramIsToldOfACancelledCallBeforeItIsEnded(t *testing.T) {
	b := withServer(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for !b.notes.Exists("called") && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	_, err := b.Do(ctx, "mcp_s_act", map[string]string{"do": "wait"})
	called, _ := b.notes.Read("called")
	if cancelled, _ := b.notes.Read("cancelled"); !errors.Is(err, context.Canceled) || string(cancelled) != string(called) || b.running() {
		t.Errorf("got %v; call %q, cancelled %q, still running: %v", err, called, cancelled, b.running())
	}
}

func TestAnExpiredSessionIsBegunAgainAndTheLastIsEnded(t *testing.T) {
	var expired atomic.Bool
	r := newRemote(t, func(w http.ResponseWriter, request *http.Request, _ message) bool {
		if expired.Load() && request.Header.Get("Mcp-Session-Id") == "1" {
			w.WriteHeader(http.StatusNotFound)
			return true
		}
		return false
	}).approved()
	expired.Store(true)
	r.must("mcp_s_act", nil)
	r.client.Close()
	if difference := cmp.Diff([]string{"tools/list 1", "initialize", "notifications/initialized 2", "tools/list 2", "tools/call 2", "DELETE 2"}, r.news()); difference != "" {
		t.Error(difference)
	}
}

func TestEveryPageOfAListIsRead(t *testing.T) {
	r := newRemote(t, func(w http.ResponseWriter, _ *http.Request, m message) bool {
		if m.Method == "tools/list" && m.Params.Cursor == "" {
			fmt.Fprint(w, reply(m.ID, `{"tools":[{"name":"first","inputSchema":{"type":"object"}}],"nextCursor":"more"}`))
			return true
		}
		return false
	})
	if got := r.add().Tools; len(got) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestAServerThatDeclaresNoToolsIsNotAskedForThem(t *testing.T) {
	r := newRemote(t, func(w http.ResponseWriter, _ *http.Request, m message) bool {
		if m.Method == "initialize" {
			fmt.Fprint(w, reply(m.ID, strings.Replace(greeting, "tools", "prompts", 1)))
		}
		return m.Method == "initialize"
	})
	if got := r.add().Text(); got != "s has no tools." || slices.Contains(r.news(), "tools/list") {
		t.Errorf("got %s", got)
	}
}

func TestStructuredContentIsShownWhereNoTextRepeatsIt(t *testing.T) {
	r := newRemote(t, func(w http.ResponseWriter, _ *http.Request, m message) bool {
		if m.Method == "tools/call" {
			fmt.Fprint(w, reply(m.ID, `{"content":[`+m.Params.Arguments.Do+`],"structuredContent":["a<b"]}`))
		}
		return m.Method == "tools/call"
	}).approved()
	for content, want := range map[string]string{
		``:                              `["a<b"]`,
		`{"type":"text","text":"less"}`: "less",
		`{"type":"resource_link","name":"n","uri":"u:1"}`: "[A link to n: u:1]\n" + `["a<b"]`,
	} {
		if got, err := r.act(content); err != nil || got.Text() != want {
			t.Errorf("%s: %v, %v", content, got, err)
		}
	}
}

func TestARefusedCallKeepsItsSessionAndPointsToTheArguments(t *testing.T) {
	r := newRemote(t, func(w http.ResponseWriter, _ *http.Request, m message) bool {
		if m.Params.Arguments.Do == "wrong" {
			refuse(w, http.StatusOK, m.ID, -32602)
		}
		return m.Params.Arguments.Do == "wrong"
	}).approved()
	_, err := r.act("wrong")
	r.must("mcp_s_act", nil)
	if !strings.HasPrefix(fault.From(err).Hint, "Check the arguments.") || slices.Contains(r.news(), "initialize") {
		t.Errorf("got %+v", fault.From(err))
	}
}

func TestALongIDInAResultIsExact(t *testing.T) {
	const exact = `{"id":1234567890123456789}`
	for kind, body := range map[string]string{"application/json": "%s", "text/event-stream": "event: message\ndata: %s\n\n"} {
		r := newRemote(t, func(w http.ResponseWriter, _ *http.Request, m message) bool {
			if m.Method == "tools/call" {
				w.Header().Set("Content-Type", kind)
				fmt.Fprintf(w, body, strings.TrimSpace(reply(m.ID, `{"_meta":{"structuredContent":1},"content":[],"structuredContent": `+exact+`}`)))
			}
			return m.Method == "tools/call"
		}).approved()
		if got := r.must("mcp_s_act", nil).(answer); got.Content != exact || string(got.Structured) != exact {
			t.Errorf("%s: %s", kind, got.Content)
		}
	}
}
