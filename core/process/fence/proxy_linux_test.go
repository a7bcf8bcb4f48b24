package fence_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"

	"localagent/core/testbed"
)

// echoProxy answers every request with the way that it came and what it asked for.
type echoProxy struct {
	forwarded []netip.AddrPort
	closed    chan struct{}
}

func (p echoProxy) echo(way string, listener net.Listener) {
	_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, way, r.RequestURI) }))
	p.closed <- struct{}{}
}

func (p echoProxy) Serve(listener net.Listener)   { p.echo("proxied", listener) }
func (p echoProxy) Forward(listener net.Listener) { p.echo("forwarded", listener) }
func (p echoProxy) Forwarded() []netip.AddrPort   { return p.forwarded }

func bubblewrapSite(t *testing.T) site {
	top := t.TempDir()
	testbed.WriteFiles(t, top, files{"data/grants.toml": "mine", "project/file": ""})
	return site{T: t, mechanism: "bubblewrap", top: top, root: top + "/project"}
}

// proxied runs a shell script, and returns once the fence has closed the proxy's listeners.
func (s site) proxied(script string, forwarded ...netip.AddrPort) string {
	s.Helper()
	var out bytes.Buffer
	proxy := echoProxy{forwarded, make(chan struct{})}
	exit, err := s.start(s.Context(), s.fence().WithProxy(proxy), &out, "sh", "-c", script)
	if err != nil || exit.Code != 0 {
		s.Fatalf("status %d, %v: %s", exit.Code, err, &out)
	}
	for range 1 + len(forwarded) {
		<-proxy.closed
	}
	return out.String()
}

func TestAProgramReachesOnlyTheProxyAndWhatItForwards(t *testing.T) {
	testbed.Program(t, "curl")
	s := bubblewrapSite(t)
	outside, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer outside.Close()
	t.Setenv("ALL_PROXY", "socks5://corp.test")
	t.Setenv("no_proxy", "*")
	got := s.proxied(`curl -sS http://registry.test/a; curl -sS http://localhost:4873/b
		curl -s http://`+outside.Addr().String()+`; echo "outside $?"; echo "all $ALL_PROXY"; ls -l /proc/$$/fd | grep -c socket; true`,
		netip.MustParseAddrPort("127.0.0.1:4873"))
	if want := "proxied http://registry.test/a\nforwarded /b\noutside 7\nall \n0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAProxiedProgramSeesRegistriesAndCertificatesButNoTokens(t *testing.T) {
	s := bubblewrapSite(t)
	const certificate = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"
	s.newHome(files{
		".npmrc": "-> dotfiles/npmrc", "dotfiles/npmrc": "\ufeffregistry=https://npm.test/\r\n//npm.test/:_authToken=hunter2\r\ncafile=~/ca.pem\r\n",
		"ca.pem": certificate, "both.pem": "-----BEGIN PRIVATE KEY-----\nhunter2\n" + certificate,
		".config/pip/pip.conf": "[global]\nindex-url = https://me:hunter2@pip.test/\nclient-cert = ~/both.pem\n",
		".config/go/env":       "GOPROXY=https://me:hunter2@go.test\n",
		".cargo/config.toml":   "[registries.mine]\nindex = 'sparse+https://cargo.test/'\ntoken = 'hunter2'\n",
		".gitconfig":           "[http]\n\tproxy = http://corp.test\n",
	})
	t.Setenv("UV_INDEX_URL", "https://me:hunter2@uv.test/")
	t.Setenv("PIP_EXTRA_INDEX_URL", "https://hunter2@extra.test/")
	t.Setenv("PIP_CONFIG_FILE", "/dev/null")
	const script = `cd; cat .npmrc ca.pem both.pem .config/pip/pip.conf .config/go/env .cargo/config.toml; env; echo >/dev/null`
	got := s.proxied(script)
	for want := range strings.FieldsSeq(`//npm.test MIIB //pip.test //go.test //cargo.test //uv.test //extra.test =http.proxy`) {
		if !strings.Contains(got, want) {
			t.Errorf("no %s", want)
		}
	}
	if strings.Contains(got, "hunter2") {
		t.Errorf("a token is shown: %s", got)
	}
}

func TestAProgramThatWasJustInstalledHasACacheOfItsOwn(t *testing.T) {
	s := bubblewrapSite(t)
	home := s.newHome(files{".cache/other/notes": "mine", ".cache/ms-playwright/browser": "shared", ".local/share/keyrings/key": "mine"})
	got := s.proxied(`cd && mkdir .cache/new .local/share/new .local/state/new && cat .cache/ms-playwright/browser &&
		! test -e .cache/other && ! test -e .local/share/keyrings/key && ! touch .cache/ms-playwright/new .profile 2>/dev/null`)
	if _, err := os.Stat(home + "/.cache/new"); got != "shared" || err == nil {
		t.Errorf("got %q; looking for its cache in the real home folder gave %v", got, err)
	}
}
