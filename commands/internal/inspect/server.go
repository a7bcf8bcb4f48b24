package inspect

import (
	"context"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"localagent/commands/internal/console"
	"localagent/commands/internal/palette"
	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/tools/authority"
)

//go:embed assets
var assets embed.FS

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
		"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	// The page refreshes even when nothing has changed: soon while work is in progress, since a killed
	// process writes nothing, and otherwise now and then, for drives that send no events.
	shortWait = 2 * time.Second
	longWait  = 30 * time.Second
	// maxLinkLength bounds a request's line and headers, in bytes.
	maxLinkLength = 16 << 10
)

type server struct {
	session *core.Session
	console *console.Console
	// command is the one that serves the page.
	command     string
	port, token string
	// streamed also counts each piece of a reply, which is no reason to draw a view again.
	news, streamed *changeCounter
}

// Options say how the page is served.
type Options struct {
	// Port is 0 for any free one.
	Port int
	// Console adds the chat. Without one the page only shows.
	Console *console.Console
}

// Serve shows the page on a loopback port until ctx ends. It gives ready the link, with its token.
func Serve(ctx context.Context, s *core.Session, options Options, ready func(link string)) error {
	listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(options.Port))
	if err != nil && options.Port != 0 {
		return fault.New(fault.Failed, "Cannot listen on port %d: %w.", options.Port, err).WithHint("Use another, or leave --port out.")
	} else if err != nil {
		return fault.New(fault.Failed, "Cannot listen on 127.0.0.1: %w.", err).
			WithHint("Use localagent history explain, or inspect --export RUN.")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	news, stopWatching := watch(ctx, s)
	defer stopWatching()
	page := &server{
		session: s, console: options.Console, command: "inspect", port: port, token: store.NewID(24),
		news: news, streamed: &changeCounter{changed: make(chan struct{})},
	}
	link := "http://127.0.0.1:" + port + "/?token=" + page.token
	if page.console != nil {
		page.command, link = "console", link+"#/chat"
		page.console.Streamed = page.streamed.announce
		page.console.Changed = func() {
			page.news.announce()
			page.streamed.announce()
		}
	}
	web := &http.Server{
		Handler: page, BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: log.New(io.Discard, "", 0),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: maxLinkLength,
	}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	ready(link)
	if err := web.Serve(listener); ctx.Err() == nil {
		return fault.New(fault.Failed, "The page is no longer served: %w.", err).WithHint("Start it again.")
	}
	return nil
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": contentPolicy, "Referrer-Policy": "no-referrer",
		"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
		"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	method, api := http.MethodGet, strings.HasPrefix(r.URL.Path, "/api/")
	act := s.actions()[r.URL.Path]
	if act != nil {
		method = http.MethodPost
	}
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch origin := r.Header.Get("Origin"); {
	case r.Host != "127.0.0.1:"+s.port && r.Host != "localhost:"+s.port:
		http.Error(w, "This page answers only to its own address.", http.StatusForbidden)
	case origin != "" && origin != "http://"+r.Host:
		http.Error(w, "This page answers no other site.", http.StatusForbidden)
	case api && !s.acceptsToken(bearer):
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "Open the link that localagent "+s.command+" printed.", http.StatusUnauthorized)
	case r.Method != method:
		w.Header().Set("Allow", method)
		http.Error(w, "Use "+method+".", http.StatusMethodNotAllowed)
	case r.URL.Path == "/api/view":
		s.view(w, r)
	case r.URL.Path == "/api/wait":
		s.wait(w, r)
	case r.URL.Path == "/api/live" && s.console != nil:
		s.live(w, r)
	case act != nil:
		s.perform(w, r, act)
	default:
		s.asset(w, r)
	}
}

// perform answers with an action's result, or with its failure in words.
func (s *server) perform(w http.ResponseWriter, r *http.Request, act action) {
	var result any
	body, err := store.ReadAtMost(r.Body, "The request", model.MaxAudio) // a recording is the largest thing that is posted
	if err == nil {
		result, err = act(r.Context(), body)
	}
	if err != nil {
		cause := s.session.Masked(err)
		http.Error(w, text.Escape(cause.Message+" "+cause.Hint), http.StatusUnprocessableEntity)
		return
	}
	writeJSON(w, result)
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the browser has gone
}

func (s *server) acceptsToken(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) == 1
}

// asset serves the page's own files, which are the same for everyone and hold no records.
func (s *server) asset(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path
	if name == "/" {
		name = "/index.html"
	}
	content, err := assets.ReadFile("assets" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if name == "/style.css" {
		content = []byte(styleSheet())
	}
	// The system's own table of types is not to be trusted: on Windows it often calls a script plain text.
	kind := map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}[path.Ext(name)]
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	// A reload has no token. It gets the empty page, whose script continues if the browser has kept the token.
	if name == "/index.html" && !s.acceptsToken(r.URL.Query().Get("token")) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}
	_, _ = w.Write(content)
}

func styleSheet() string {
	own, _ := assets.ReadFile("assets/style.css") // it is embedded
	return palette.Under(string(own))
}

// frame is one line of the answer for a view: progress, any number of times, and then the view.
type frame struct {
	Done    int64      `json:"done,omitempty"`
	Total   int64      `json:"total,omitempty"`
	Body    []any      `json:"body,omitempty"`
	Title   string     `json:"title,omitempty"`
	Project string     `json:"project,omitempty"`
	Code    fault.Code `json:"code,omitempty"`
	Stopped bool       `json:"stopped,omitempty"`
	Running bool       `json:"running,omitempty"`
	// Slow is set when the view read so much that it should not be drawn again unasked.
	Slow bool `json:"slow,omitempty"`
	News int  `json:"news"`
	// Composer is set by a console.
	Composer *composer `json:"composer,omitempty"`
}

func (s *server) view(w http.ResponseWriter, r *http.Request) {
	const slowSegments = 8
	w.Header().Set("Content-Type", "application/x-ndjson")
	l, out, segments := newRenderer(s.session), json.NewEncoder(w), 0
	l.console = s.console
	l.session.Observe = func(event core.Event) {
		l.observe(event)
		if event.Type == core.EventProgress {
			segments++
			_ = out.Encode(frame{Done: event.Done, Total: event.Total})
			_ = http.NewResponseController(w).Flush()
		}
	}
	last := frame{Project: text.EscapeLine(filepath.Base(s.session.Project.Root))}
	last.News, _, _ = s.news.latest()
	body, err := l.draw(r.Context(), r.URL.Query().Get("link"))
	if err != nil {
		body, last.Code = l.errorView(err), fault.From(err).Code
	}
	state, _ := core.Do[authority.StopState](r.Context(), l.session, "stop.status", nil)
	last.Body, last.Title = el("div", el("div.stack.notices", l.notices), body).Data(l.clean), text.EscapeLine(l.clean(l.title))
	last.Stopped, last.Running, last.Slow = state.Engaged, l.running, segments > slowSegments
	last.Composer = s.composer(l.id)
	_ = out.Encode(last)
}

// wait answers once there is news after the given count, or it is time to look anyway.
func (s *server) wait(w http.ResponseWriter, r *http.Request) {
	_, _, deaf := s.news.latest()
	patience := longWait
	if deaf || r.URL.Query().Has("running") {
		patience = shortWait
	}
	s.news.await(r.Context(), r.URL.Query().Get("after"), patience)
	state, _ := core.Do[authority.StopState](r.Context(), newRenderer(s.session).session, "stop.status", nil)
	count, _, _ := s.news.latest()
	writeJSON(w, frame{News: count, Stopped: state.Engaged})
}

// live answers with what a conversation is writing, once that may have changed.
func (s *server) live(w http.ResponseWriter, r *http.Request) {
	s.streamed.await(r.Context(), r.URL.Query().Get("after"), longWait)
	count, _, _ := s.streamed.latest()
	l := newRenderer(s.session)
	writeJSON(w, frame{News: count, Body: l.live(s.console.State(r.URL.Query().Get("conversation"))).Data(l.clean)})
}
