// Package peerserve answers other agents' questions about one project, over the A2A protocol.
// It is a client of the engine. Its runs can read the project, and do nothing else.
package peerserve

import (
	"context"
	"crypto/subtle"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/a2asrv/limiter"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
	a2alog "github.com/a2aproject/a2a-go/v2/log"

	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/secret"
	"localagent/core/store"
	"localagent/tools/internal/service"
)

const (
	maxRequest     = 2 << 20
	maxTasks       = 4
	minTokenLength = 16
)

// Options says how to serve.
type Options struct {
	Engine *engine.Engine
	// Spec has every option of the runs but their text.
	Spec    engine.RunSpec
	Version string
	// Port is 0 for any that is free.
	Port int
	// Secret names the token in Vault. If it is empty, a token is made.
	Secret string
	Vault  *secret.Vault
}

// Address is how to reach the peer. A stored token is not repeated.
type Address struct {
	URL   string `json:"url"`
	Token string `json:"token,omitempty"`
}

func (a Address) Text() string { return strings.TrimSpace(a.URL + "\n" + a.Token) }

func (o Options) token(ctx context.Context) (string, error) {
	s := o.Spec.Session
	if o.Secret == "" {
		token := store.NewID(24)
		s.Mask.Add(token)
		return token, nil
	}
	if err := secret.CheckName(o.Secret); err != nil {
		return "", err
	}
	token, err := service.StoredToken(ctx, s, o.Vault, o.Secret)
	if err == nil && len(token) < minTokenLength {
		err = fault.New(fault.Config, "The secret %s is short enough to guess.", o.Secret).
			WithHint("Store one of %d characters or more, or leave --bearer out.", minTokenLength)
	}
	return token, err
}

// Serve listens on loopback until ctx ends, and returns once its runs have ended.
func Serve(ctx context.Context, options Options, ready func(Address)) error {
	token, err := options.token(ctx)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(options.Port))
	if err != nil {
		return fault.New(fault.Failed, "Cannot listen on 127.0.0.1: %w.", err).WithHint("Use another --port, or leave it out.")
	}
	quiet := slog.New(slog.DiscardHandler)
	ctx, cancel := context.WithCancel(a2alog.AttachLogger(ctx, quiet))
	agent := newExecutor(ctx, options.Engine, options.Spec)
	defer agent.wait()
	defer cancel()

	// Whoever has the token is the one user, and sees every task.
	tasks := taskstore.NewInMemory(&taskstore.InMemoryStoreConfig{Authenticator: func(context.Context) (string, error) { return "peer", nil }})
	protocol := a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(agent, a2asrv.WithLogger(quiet), a2asrv.WithTaskStore(tasks),
		a2asrv.WithConcurrencyConfig(limiter.ConcurrencyConfig{MaxExecutions: maxTasks})))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	web := &http.Server{
		Handler:     guard{port, token, options.Version, http.MaxBytesHandler(protocol, maxRequest)},
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    log.New(io.Discard, "", 0), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	address := Address{URL: "http://127.0.0.1:" + port}
	if options.Secret == "" {
		address.Token = token
	}
	ready(address)
	if err := web.Serve(listener); ctx.Err() == nil {
		return fault.New(fault.Failed, "The peer is no longer served: %w.", err).WithHint("Start it again.")
	}
	return nil
}

// guard lets no web page in, and nobody without the token past the card.
type guard struct {
	port, token, version string
	protocol             http.Handler
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case r.Host != "127.0.0.1:"+g.port && r.Host != "localhost:"+g.port:
		http.Error(w, "This agent answers only to its own address.", http.StatusForbidden)
	case r.Header.Get("Origin") != "":
		http.Error(w, "This agent answers no web page.", http.StatusForbidden)
	case r.URL.Path == a2asrv.WellKnownAgentCardPath:
		a2asrv.NewStaticAgentCardHandler(card("http://"+r.Host, g.version)).ServeHTTP(w, r)
	case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(bearer), []byte(g.token)) != 1:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "Send the token of localagent peer serve as a bearer token.", http.StatusUnauthorized)
	case r.ContentLength > maxRequest:
		http.Error(w, store.TooLarge("The request", maxRequest).Message, http.StatusRequestEntityTooLarge)
	default:
		g.protocol.ServeHTTP(w, r)
	}
}

// card needs no token, and so says nothing of the project.
func card(address, version string) *a2a.AgentCard {
	const description = "Answers questions about one project's code, which it can read and search. It changes and runs nothing."
	return &a2a.AgentCard{
		Name: "localagent", Description: description, Version: version,
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(address, a2a.TransportProtocolJSONRPC)},
		Capabilities:        a2a.AgentCapabilities{Streaming: true},
		DefaultInputModes:   []string{"text/plain"}, DefaultOutputModes: []string{"text/plain"},
		Skills:               []a2a.AgentSkill{{ID: "ask", Name: "Ask about the project", Description: description, Tags: []string{"code"}}},
		SecuritySchemes:      a2a.NamedSecuritySchemes{"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"bearer": {}}},
	}
}
