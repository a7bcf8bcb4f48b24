package proxy

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"

	"golang.org/x/net/netutil"

	"localagent/core/fault"
	"localagent/tools/internal/wire"
)

// maxConnections keeps a command from using up localagent's own open files. Further ones wait.
const maxConnections = 256

// Serve answers as an HTTP proxy until the listener or the proxy is closed.
func (p *Proxy) Serve(listener net.Listener) {
	server := &http.Server{
		Handler: http.HandlerFunc(p.handle), ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return p.ctx },
	}
	context.AfterFunc(p.ctx, func() { _ = server.Close() })
	_ = server.Serve(netutil.LimitListener(listener, maxConnections))
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	usual := map[string]string{"http": "80", "https": "443"}[r.URL.Scheme]
	number, err := strconv.ParseUint(cmp.Or(r.URL.Port(), usual), 10, 16)
	if err != nil || number == 0 || usual == "" && r.Method != http.MethodConnect {
		http.Error(w, "localagent's proxy takes CONNECT HOST:PORT, or a whole http address.", http.StatusBadRequest)
		return
	}
	port := strconv.FormatUint(number, 10)
	link, err := p.admit(r.Context(), r.URL.Hostname(), port)
	switch {
	case err != nil:
		p.refuse(w, err)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, link, port)
	default:
		relay := httputil.ReverseProxy{
			Rewrite:   func(out *httputil.ProxyRequest) { out.Out.URL.RawQuery = r.URL.RawQuery },
			Transport: link, ErrorLog: log.New(io.Discard, "", 0),
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, r, err) },
		}
		relay.ServeHTTP(w, r)
	}
}

// refuse answers 403 to what a retry would not change, since package managers retry a 502.
func (p *Proxy) refuse(w http.ResponseWriter, err error) {
	status := http.StatusForbidden
	if fault.From(err).Code == fault.Failed {
		status = http.StatusBadGateway
	}
	http.Error(w, "localagent: "+p.session.Masked(err).Message, status)
}

// fail reports a host that was allowed and could not be reached, unless the program gave up first.
func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		p.note(r.URL.Hostname(), err)
	}
	p.refuse(w, err)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, link *wire.Link, port string) {
	server, err := link.Dial(r.Context(), port)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer server.Close()
	program, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer program.Close()
	// A program may have sent its first bytes without waiting for the answer.
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = server.Write(early)
	_, _ = io.WriteString(program, "HTTP/1.1 200 Connection established\r\n\r\n")
	splice(p.ctx, program, server)
}

// Forward passes connections on to the server that this machine has at the listener's address.
func (p *Proxy) Forward(listener net.Listener) {
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	port := strconv.Itoa(int(address.Port()))
	listener = netutil.LimitListener(listener, maxConnections)
	context.AfterFunc(p.ctx, func() { _ = listener.Close() })
	for {
		program, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer program.Close()
			host, _ := loopbackTarget(p.session.Authority(), address.Addr().Unmap())
			link, err := p.admit(p.ctx, host, port)
			if err != nil {
				return
			}
			server, err := link.Dial(p.ctx, port)
			if err != nil {
				p.note(host, err)
				return
			}
			defer server.Close()
			splice(p.ctx, program, server)
		}()
	}
}

// splice copies both ways until the server has no more to say, or ctx ends.
func splice(ctx context.Context, program, server net.Conn) {
	defer context.AfterFunc(ctx, func() { _, _ = program.Close(), server.Close() })()
	go func() {
		_, err := io.Copy(server, program)
		// A program that has finished sending may still be waiting for the reply.
		if half, ok := server.(halfCloser); ok && err == nil {
			_ = half.CloseWrite()
		} else {
			_ = server.Close()
		}
	}()
	_, _ = io.Copy(program, server)
}

type halfCloser interface{ CloseWrite() error }
