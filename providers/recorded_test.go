package providers_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/providers"
)

// The files in testdata were recorded from llama-server and Ollama 0.24, both
// running SmolLM2-135M. The first line of each is its status and content type.
// The "messages" files are llama-server's form of Anthropic's API. The "responses"
// file is no recording: it follows the types of OpenAI's Python library.
type response struct {
	status int
	body   string
}

func recorded(t testing.TB, name string) response {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name+".http"))
	if err != nil {
		t.Fatal(err)
	}
	head, body, _ := strings.Cut(string(file), "\n")
	status, err := strconv.Atoi(strings.Fields(head)[0])
	if err != nil {
		t.Fatal(err)
	}
	return response{status, body}
}

func ok(body string) response { return response{http.StatusOK, body} }

// site serves fixed responses by path, each in pieces of random sizes.
type site struct {
	*httptest.Server
	mutex  sync.Mutex
	routes map[string][]response
	random *rand.Rand
	asked  []string
	bodies []string
	header http.Header
}

// serve plays a path's responses in order, and then the last again.
func serve(t testing.TB, routes map[string][]response) *site {
	s := &site{routes: routes, random: rand.New(rand.NewPCG(1, 2))}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	body, _ := io.ReadAll(r.Body)
	s.asked, s.bodies, s.header = append(s.asked, r.RequestURI), append(s.bodies, string(body)), r.Header
	queue := s.routes[r.RequestURI]
	if queue == nil {
		http.NotFound(w, r)
		return
	}
	if len(queue) > 1 {
		s.routes[r.RequestURI] = queue[1:]
	}
	w.WriteHeader(queue[0].status)
	for rest := bytes.NewBufferString(queue[0].body); rest.Len() > 0; {
		_, _ = w.Write(rest.Next(1 + s.random.IntN(max(40, len(queue[0].body)/20))))
		w.(http.Flusher).Flush()
	}
}

// seen returns the paths and bodies of the requests so far, and the last headers.
func (s *site) seen() (asked, bodies []string, header http.Header) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.asked, s.bodies, s.header
}

// answering opens a provider whose chat requests get the given responses.
func answering(t testing.TB, kind string, responses ...response) (*session, *site) {
	server := serve(t, map[string][]response{
		"/v1/chat/completions": responses, "/api/chat": responses, "/v1/messages": responses, "/api/show": {recorded(t, "ollama-show")},
	})
	if kind == "messages" {
		kind = "anthropic"
	}
	return open(t, providers.Config{Kind: kind, BaseURL: server.URL + "/v1"}), server
}

// summary is a reply on one line, without the ids that may be random.
func summary(reply model.Reply) string {
	line := reply.Message.Content
	for _, call := range reply.Message.Calls {
		line += "<" + call.Name + " " + call.Arguments + ">"
	}
	if reply.CutOff {
		line += " (cut off)"
	}
	return line
}

func TestRecordedRepliesAreReadHoweverTheyAreSplit(t *testing.T) {
	const constrained = "{\n  \"tool\": \"read_file\",\n  \"answer\": \"Paris\"\n}"
	for name, want := range map[string]struct {
		reply  string
		tokens int
	}{
		"llamacpp-text":    {"The capital of France is Paris.", 8},
		"llamacpp-length":  {"The capital of (cut off)", 3},
		"llamacpp-schema":  {constrained + "\n", 33},
		"llamacpp-call":    {`<read_file {"path": "a.txt"}>`, 36},
		"llamacpp-callcut": {`<read_file {"path": "a.txt> (cut off)`, 27},
		"messages-text":    {"The capital of France is Paris.", 8},
		"messages-length":  {"The capital of (cut off)", 3},
		"messages-call":    {`<read_file {"path": "a.txt"}>`, 36},
		"ollama-text":      {"Hello! How can I help you today?", 10},
		"ollama-length":    {"The capital of (cut off)", 3},
		"ollama-full":      {"[12 ,-3, -4, -5 (cut off)", 12},
		"ollama-schema":    {constrained, 24},
		"ollama-call":      {`<read_file {"path":"a.txt"}>`, 27},
		"ollama-callcut":   {"{\"name\": \"read_file\", \"arguments\": {\n  \"path\": (cut off)", 18},
	} {
		t.Run(name, func(t *testing.T) {
			kind, _, _ := strings.Cut(name, "-")
			s, _ := answering(t, kind, recorded(t, name))
			for range 10 {
				reply, err := s.chat(question())
				if err != nil || summary(reply) != want.reply || s.text != reply.Message.Content || reply.Usage.ReplyTokens != want.tokens || reply.Usage.PromptTokens == 0 {
					t.Fatalf("got %q, %+v, %v", summary(reply), reply.Usage, err)
				}
			}
		})
	}
}

func TestARecordedReplyThatEndsEarlyIsNeverAnAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, ending := range map[string]string{
		"llamacpp-text": `"finish_reason":"stop"`, "llamacpp-call": `"finish_reason":"tool_calls"`,
		"messages-call": `"stop_reason":"tool_use"`, "ollama-text": `"done":true`, "ollama-call": `"done":true`,
	} {
		whole := recorded(t, name).body
		end := strings.Index(whole, ending) + len(ending)
		torn := []response{ok(""), ok(whole[:end])}
		for range 30 {
			torn = append(torn, ok(whole[:random.IntN(end)]))
		}
		kind, _, _ := strings.Cut(name, "-")
		s, _ := answering(t, kind, torn...)
		for _, sent := range torn {
			if _, err := s.chat(question()); !fault.Is(err, fault.ModelAborted) {
				t.Fatalf("%s cut at byte %d: %v", name, len(sent.body), err)
			}
		}
	}
}

func TestRecordedRefusalsAreUnderstood(t *testing.T) {
	failure := func(name string) error {
		kind, _, _ := strings.Cut(name, "-")
		s, _ := answering(t, kind, recorded(t, name))
		_, err := s.chat(question())
		return err
	}
	for name, window := range map[string]int{"llamacpp-overflow": 512, "ollama-overflow": 0} {
		if overflow, ok := errors.AsType[*model.Overflow](failure(name)); !ok || overflow.Window != window {
			t.Errorf("%s: %v", name, overflow)
		}
	}
	for _, name := range []string{"llamacpp-nojinja", "ollama-notools"} {
		if err := failure(name); !errors.As(err, new(*model.NoTools)) {
			t.Errorf("%s: %v", name, err)
		}
	}
	wantFault(t, failure("ollama-unknown"), fault.ModelMisconfigured, "localagent model pull scripted")
}

func TestALoadingModelIsWaitedFor(t *testing.T) {
	t.Parallel()
	s, _ := answering(t, "llamacpp", recorded(t, "llamacpp-loading"), recorded(t, "llamacpp-text"))
	if _, err := s.chat(question()); err != nil || len(s.notices) != 1 || !strings.Contains(s.notices[0], "loading") {
		t.Fatal(err, s.notices)
	}
}

func TestTheListOfModelsIsWaitedForWhileOneLoads(t *testing.T) {
	t.Parallel()
	server := serve(t, map[string][]response{"/v1/models": {recorded(t, "llamacpp-loading"), recorded(t, "llamacpp-models")}})
	s := open(t, providers.Config{Kind: "llamacpp", BaseURL: server.URL})
	if models, err := s.Models(t.Context(), s.permit); err != nil || len(models) != 1 {
		t.Fatal(models, err)
	}
}

func TestRecordedDescriptionsAreReadOnce(t *testing.T) {
	for kind, want := range map[string]model.Info{
		"llamacpp": {Name: "m", Window: 512, Tools: new(false), Parameters: 134_515_008, Vision: new(false), Continues: true, Slots: 1},
		"openai":   {Name: "m", Window: 512, Tools: new(false), Parameters: 134_515_008, Vision: new(false), Continues: true, Slots: 1},
		"ollama":   {Name: "m", Window: 8192, Tools: new(false), SetsWindow: true, Continues: true, Parameters: 134_515_008, Vision: new(false), Thinks: new(false)},
	} {
		server := serve(t, map[string][]response{
			"/props": {recorded(t, "llamacpp-props")}, "/v1/models": {recorded(t, "llamacpp-models")}, "/api/show": {recorded(t, "ollama-show")},
		})
		requests := 2
		if kind == "ollama" {
			requests = 1
		}
		s := open(t, providers.Config{Kind: kind, BaseURL: server.URL})
		for range 2 {
			got, err := s.Describe(t.Context(), s.permit, "m")
			asked, _, _ := server.seen()
			if diff := cmp.Diff(want, got); err != nil || diff != "" || len(asked) != requests {
				t.Fatal(kind, err, diff, asked)
			}
		}
	}
}
