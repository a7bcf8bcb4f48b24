// Package modelserver is a scripted model server for tests and benchmarks. It
// speaks Chat Completions, Ollama and Anthropic on one loopback port. It never
// imports the providers, so that it cannot share their mistakes.
package modelserver

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
)

// Model is the name that the server lists. It answers to any other too.
const Model = "scripted"

const defaultWindow = 32768

// Server plays a script: one reply for each chat request, and then the last again.
type Server struct {
	// URL is http://127.0.0.1:PORT. Chat Completions is under URL + "/v1".
	URL string

	server  *httptest.Server
	closing chan struct{}
	once    sync.Once
	script  []Reply
	window  int
	noTools bool
	vision  bool
	slots   int

	mutex    sync.Mutex
	played   int
	spoken   []string
	requests [][]byte
	headers  []http.Header
}

// dialect is one wire format.
type dialect interface {
	failure(status int, message string) object
	overflow(window int) (status int, body object)
	noTools(model string) (status int, body object)
	// content sends all of a reply but its end.
	content(out *stream, reply Reply)
	end(out *stream, reply Reply)
}

type object = map[string]any

// Start listens on a free loopback port.
func Start(script []Reply) *Server {
	s := &Server{script: slices.Clone(script), window: defaultWindow, closing: make(chan struct{})}
	if len(script) == 0 {
		s.script = []Reply{{Status: http.StatusBadRequest, Text: "the script has no reply"}}
	}
	for _, reply := range script {
		s.window, s.noTools = cmp.Or(reply.Window, s.window), s.noTools || reply.NoTools
		s.vision = s.vision || reply.Vision
		if reply.Continues {
			s.slots = 1
		}
	}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/chat/completions", s.chat(completions{}))
	routes.Handle("POST /api/chat", s.chat(ollama{}))
	routes.Handle("POST /v1/messages", s.chat(anthropic{}))
	s.describe(routes)
	embeddings(routes)
	s.audio(routes)
	s.server = httptest.NewServer(routes)
	s.URL = s.server.URL
	return s
}

// Requests is the body of every chat request so far.
func (s *Server) Requests() [][]byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

// Headers is the headers of the same requests.
func (s *Server) Headers() []http.Header {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.headers)
}

// Close stops the server, and ends any reply that hangs.
func (s *Server) Close() {
	s.once.Do(func() { close(s.closing) })
	s.server.Close()
}

func (s *Server) chat(format dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model string            `json:"model"`
			Tools []json.RawMessage `json:"tools"`
		}
		body, err := io.ReadAll(r.Body)
		if err = cmp.Or(err, json.Unmarshal(body, &request)); err != nil {
			answer(w, http.StatusBadRequest, format.failure(http.StatusBadRequest, err.Error()))
			return
		}
		refused := s.noTools && len(request.Tools) > 0
		reply, number := s.record(body, r.Header, refused)
		if reply.Before != nil {
			reply.Before()
		}
		if reply.Pick != "" {
			reply.Text = letterOf(reply.Pick, body)
		}
		switch {
		case refused:
			status, refusal := format.noTools(request.Model)
			answer(w, status, refusal)
		case reply.Overflow:
			status, refusal := format.overflow(s.window)
			answer(w, status, refusal)
		case reply.Status != 0:
			// A client that honours this retries at once, which keeps tests quick.
			w.Header().Set("Retry-After", "0")
			answer(w, reply.Status, format.failure(reply.Status, cmp.Or(reply.Text, http.StatusText(reply.Status))))
		case reply.Hang:
			s.hang(r)
		default:
			out := &stream{w: w, model: request.Model, number: number, promptTokens: len(body) / 4}
			format.content(out, reply)
			if reply.Stall {
				s.hang(r)
			} else if !reply.Cut {
				format.end(out, reply)
			}
		}
	}
}

// letterOf finds an option such as "(B) to change files" in a request.
func letterOf(option string, request []byte) string {
	found := regexp.MustCompile(`(\([A-Z]\)) `+regexp.QuoteMeta(option)).FindAllSubmatch(request, -1)
	if found == nil {
		return "No option starts with: " + option
	}
	return `"` + string(found[len(found)-1][1]) + `"`
}

func (s *Server) record(body []byte, header http.Header, refused bool) (reply Reply, number int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests, s.headers = append(s.requests, body), append(s.headers, header.Clone())
	if !refused {
		reply = s.script[min(s.played, len(s.script)-1)]
		s.played++
	}
	return reply, s.played
}

func (s *Server) hang(r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-s.closing:
	}
}

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}
