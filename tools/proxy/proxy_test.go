package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"localagent/core"
	"localagent/core/mask"
	"localagent/core/profile"
	"localagent/core/runstate"
	"localagent/core/testbed"
	"localagent/policy"
	"localagent/tools/internal/wire"
)

// publicAddress is never dialled: every connection of a bench goes to its own server.
const publicAddress = "93.184.215.14"

type bench struct {
	*core.Session
	t      *testing.T
	person *testbed.Person
	server *httptest.Server
	// names holds a name's addresses at each lookup, or "" for none. Other names are public.
	names    map[string][]string
	upstream *url.URL

	mu               sync.Mutex
	lookups, dialled []string
}

// newBench takes rules such as "allow *.test", and runs as a model.
func newBench(t *testing.T, rules ...string) *bench {
	b := &bench{t: t, names: map[string][]string{}}
	b.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			connection, _, _ := http.NewResponseController(w).Hijack()
			defer connection.Close()
			fmt.Fprintf(connection, "HTTP/1.1 200 OK\r\n\r\ntunnel to %s %s", r.Host, r.Header.Get("Proxy-Authorization"))
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %s%s", r.Host, r.RequestURI, r.Header.Get("Proxy-Authorization"), body)
	}))
	t.Cleanup(b.server.Close)
	b.Session, b.person = testbed.Session(t, Operations(), nil)
	b.Origin, b.Run, b.Mask = core.FromModel, runstate.New(), mask.New()
	file := "defaults = true\n"
	for _, rule := range rules {
		effect, target, _ := strings.Cut(rule, " ")
		file += fmt.Sprintf("[[rule]]\nkind = \"web\"\neffect = %q\ntarget = %q\n", effect, target)
	}
	testbed.WriteFiles(t, b.Data.Path(""), map[string]string{"policy.toml": file})
	return b
}

func (b *bench) resolve(_ context.Context, _, host string) (found []netip.Addr, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lookups = append(b.lookups, host)
	answer := publicAddress
	if answers := b.names[host]; answers != nil {
		answer = answers[min(len(b.lookups), len(answers))-1]
	}
	for address := range strings.FieldsSeq(answer) {
		found = append(found, netip.MustParseAddr(address))
	}
	return found, nil
}

func (b *bench) dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	b.mu.Lock()
	b.dialled = append(b.dialled, address)
	b.mu.Unlock()
	if strings.HasSuffix(address, ":9") {
		return nil, &net.OpError{Op: "dial", Err: errors.New("refused")}
	}
	return new(net.Dialer).DialContext(ctx, protocol, b.server.Listener.Addr().String())
}

// command is one command's proxy, and the address at which it is served.
type command struct {
	*Proxy
	t       *testing.T
	address string
}

func (b *bench) command(ctx context.Context) command {
	p := Start(ctx, b.Session)
	p.network = wire.Network{Resolve: b.resolve, Dial: b.dial}
	p.upstream = func(*url.URL) (*url.URL, error) { return b.upstream, nil }
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.t.Fatal(err)
	}
	go p.Serve(listener)
	b.t.Cleanup(p.Close)
	return command{p, b.t, listener.Addr().String()}
}

func (c command) explained() (lines []string) {
	for _, problem := range c.Problems() {
		lines = append(lines, strings.TrimSpace(problem.Message+" "+problem.Hint))
	}
	return lines
}

func (c command) open(request string) net.Conn {
	connection, err := net.Dial("tcp", c.address)
	if err != nil {
		panic(err)
	}
	c.t.Cleanup(func() { _ = connection.Close() })
	_, _ = io.WriteString(connection, request)
	return connection
}

// send returns all that comes back, up to the end of the connection.
func (c command) send(request string) string {
	reply, _ := io.ReadAll(c.open(request))
	return string(reply)
}

// connect sends a request through a tunnel without waiting for the tunnel.
func (c command) connect(target string) string {
	return c.send("CONNECT " + target + " HTTP/1.0\r\n\r\nGET /inner HTTP/1.0\r\nHost: inside\r\n\r\n")
}

func (c command) get(address string) string { return c.send("GET " + address + " HTTP/1.0\r\n\r\n") }

func (b *bench) contains(got string, wants ...string) {
	b.t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			b.t.Errorf("no %q in %q", want, got)
		}
	}
}

func (b *bench) equal(what string, got []string, want ...string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Equal(got, want) {
		b.t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (b *bench) questions() (questions []string) {
	for _, request := range b.person.Asked() {
		questions = append(questions, strings.TrimPrefix(request.Preview.Question, "Let the sandbox connect to "))
	}
	return questions
}

func TestAYesHoldsForTheRunOnEveryPort(t *testing.T) {
	b := newBench(t)
	first := b.command(t.Context())
	b.contains(first.connect("Registry.Test.:443"), "200 Connection established", "inside /inner")
	b.contains(first.send("PUT http://registry.test:8080/a%2Fb?c;d HTTP/1.0\r\nHost: other.test\r\nProxy-Authorization: mine\r\n"+
		"Content-Length: 4\r\n\r\nbody"), "registry.test:8080 /a%2Fb?c;d body")
	b.contains(b.command(t.Context()).get("http://registry.test/"), "registry.test /")
	b.contains(first.connect("git.test:22"), "inside /inner")

	b.equal("questions", b.questions(), "registry.test?", "git.test, port 22?")
	b.equal("dialled", b.dialled, publicAddress+":443", publicAddress+":8080", publicAddress+":80", publicAddress+":22")
	b.equal("hosts", b.Run.Effects().Hosts, "registry.test", "git.test")
	b.equal("problems", first.explained())
	if !b.Run.Tainted() {
		t.Error("the run is not tainted")
	}
}

func TestANoIsRememberedAndNothingIsLookedUp(t *testing.T) {
	b := newBench(t)
	b.person.Reply = func(core.Request) core.Answer { return core.Answer{Choice: core.No, Reason: "use the mirror"} }
	first, second := b.command(t.Context()), b.command(t.Context())
	b.contains(first.get("http://a.test/"), " 403 ", "said no")
	b.contains(first.connect("a.test:443"), " 403 ")
	b.contains(second.connect("a.test:443"), " 403 ")
	b.contains(strings.Join(first.explained(), "\n"), "a.test", "use the mirror")
	b.contains(strings.Join(second.explained(), "\n"), "said no to: web a.test")
	b.equal("questions", b.questions(), "a.test?")
	b.equal("lookups", b.lookups)
	b.equal("hosts", b.Run.Effects().Hosts)
}

func TestRulesAndGrantsDecideWithoutAQuestion(t *testing.T) {
	for name, c := range map[string]struct {
		rule   string
		change func(*bench)
		want   string
	}{
		"allowed": {rule: "allow *.test", want: " 200 "},
		"denied":  {rule: "deny *", want: "(rule deny:web:*)"},
		"granted": {want: " 200 ", change: func(b *bench) {
			b.Run.Grant(policy.GrantFor(policy.Action{Kind: policy.Web, Target: "a.test"}, b.Project.Place()))
		}},
		"unattended": {want: "--allow web:a.test", change: func(b *bench) { b.Confirmer = core.Unattended{} }},
		"read-only":  {rule: "allow a.test", want: "(rule read-only)", change: func(b *bench) { b.Narrowing = []policy.Layer{profile.ReadOnly()} }},
		"exclusive": {want: "(rule no-rule)", change: func(b *bench) {
			testbed.WriteFiles(t, b.Data.Path(""), map[string]string{"policy.toml": "defaults = false"})
		}},
		"exclusive project": {want: "(rule no-rule)", change: func(b *bench) { b.Narrowing = []policy.Layer{{Exclusive: true}} }},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, slices.DeleteFunc([]string{c.rule}, func(rule string) bool { return rule == "" })...)
			if c.change != nil {
				c.change(b)
			}
			command := b.command(t.Context())
			reply := command.get("http://a.test/")
			b.contains(reply+strings.Join(command.explained(), ""), c.want)
			b.equal("questions", b.questions())
			if c.want != " 200 " {
				b.equal("lookups", b.lookups)
			}
		})
	}
}

func TestAYesDoesNotTurnTheWebToolsOn(t *testing.T) {
	b := newBench(t)
	b.contains(b.command(t.Context()).get("http://a.test/"), " 200 ")
	state := b.Authority()
	if state.Enables(policy.Web) || state.Decide(policy.Action{Kind: policy.Web, Target: "a.test"}).Effect != policy.Deny {
		t.Error("the web tools may reach the host")
	}
}

func TestParallelConnectionsMakeOneQuestionAHostAndNoneOverlap(t *testing.T) {
	b := newBench(t, "allow free.test")
	c := b.command(t.Context())
	var open atomic.Int32
	b.person.Reply = func(core.Request) core.Answer {
		if open.Add(1) > 1 {
			t.Error("two questions are open")
		}
		defer open.Add(-1)
		// A host that needs no question is not held up by one.
		b.contains(c.get("http://free.test/"), " 200 ")
		time.Sleep(20 * time.Millisecond)
		return core.Answer{Choice: core.Once}
	}
	var all sync.WaitGroup
	for i := range 30 {
		all.Go(func() { b.contains(c.connect(fmt.Sprintf("h%d.test:443", i%3)), "inside /inner") })
	}
	all.Wait()
	b.equal("questions", slices.Sorted(slices.Values(b.questions())), "h0.test?", "h1.test?", "h2.test?")
	if c.Paused() < 60*time.Millisecond {
		t.Errorf("paused for %s", c.Paused())
	}
}

func TestPrivateAddressesNeedARuleThatNamesThem(t *testing.T) {
	b := newBench(t, "allow *", "allow 10.0.0.5")
	b.names = map[string][]string{"inner.test": {"10.0.0.6"}, "mirror.test": {"fd00::5 10.0.0.5"}, "mixed.test": {"10.0.0.6 " + publicAddress}}
	c := b.command(t.Context())
	for host := range strings.FieldsSeq("10.0.0.6 127.0.0.1 localhost [::1] [::ffff:10.0.0.6] inner.test 2130706433 0x7f.1 [fe80::1%25eth0]") {
		b.contains(c.connect(host+":443"), " 403 ")
		b.contains(c.get("http://"+host+"/"), " 403 ")
	}
	b.equal("dialled", b.dialled)
	b.contains(strings.Join(c.explained(), "\n"), "inner.test leads to a private address", "policy add confirm web 10.0.0.6")
	for host := range strings.FieldsSeq("10.0.0.5 mirror.test mixed.test") {
		b.contains(c.connect(host+":443"), "inside /inner")
	}
	b.equal("dialled", b.dialled, "10.0.0.5:443", "10.0.0.5:443", publicAddress+":443")
}

func TestANameCannotBeReboundToAPrivateAddress(t *testing.T) {
	b := newBench(t, "allow *")
	b.names["a.test"] = []string{publicAddress, "10.0.0.6"}
	c := b.command(t.Context())
	b.contains(c.connect("a.test:443")+c.get("http://a.test/"), "inside /inner", "a.test /")
	b.contains(b.command(t.Context()).connect("a.test:443"), " 403 ")
	b.equal("dialled", b.dialled, publicAddress+":443", publicAddress+":80")
}

func TestFailuresAndBadRequestsAreExplained(t *testing.T) {
	b := newBench(t, "allow *")
	b.names["gone.test"] = []string{""}
	b.Mask.Add("k3q9x7m2p5w8z1v4")
	c := b.command(t.Context())
	b.contains(c.connect("gone.test:443"), " 502 ")
	b.contains(c.connect("closed.test:9"), " 502 ")
	b.contains(c.connect("k3q9x7m2p5w8z1v4.a.test:443"), " 403 ")
	for _, reply := range []string{c.get("/"), c.get("ftp://a.test:21/"), c.connect("a.test"), c.connect("a.test:0"), c.connect("a.test:65536")} {
		b.contains(reply, " 400 ")
	}
	b.equal("lookups", b.lookups, "gone.test", "closed.test")
	b.contains(strings.Join(c.explained(), "\n"), "gone.test could not be looked up", "closed.test could not be reached", "holds a secret")
}

func TestOneCommandGetsALimitedNumberOfHosts(t *testing.T) {
	b := newBench(t, "deny *")
	c := b.command(t.Context())
	for i := range maxHosts {
		b.contains(c.get(fmt.Sprintf("http://h%d.test/", i)), "Denied")
	}
	b.contains(c.get("http://more.test/"), "at most 100 hosts")
	if problems := c.explained(); len(problems) != 11 {
		t.Errorf("got %q", problems)
	}
}

func TestTheUsersOwnProxyIsUsedWithItsPassword(t *testing.T) {
	b := newBench(t, "allow *")
	b.upstream, _ = url.Parse("http://me:pw@corp.test:3128")
	b.names = map[string][]string{"unknown.test": {""}, "inner.test": {"10.0.0.6"}}
	c := b.command(t.Context())
	b.contains(c.send("CONNECT a.test:443 HTTP/1.0\r\n\r\n"), "tunnel to a.test:443 Basic bWU6cHc=")
	b.contains(c.get("http://unknown.test/x"), "http://unknown.test/x Basic bWU6cHc=")
	b.contains(c.connect("inner.test:443"), " 403 ")
	b.equal("dialled", b.dialled, "corp.test:3128", "corp.test:3128")

	b.upstream, _ = url.Parse("socks5://me:pw@corp.test:9")
	b.contains(c.connect("a.test:443"), " 502 ", "through your proxy, corp.test:9")
}

func TestTheEndOfTheOperationEndsTunnels(t *testing.T) {
	b := newBench(t, "allow *")
	ctx, cancel := context.WithCancel(t.Context())
	tunnel := bufio.NewReader(b.command(ctx).open("CONNECT a.test:443 HTTP/1.1\r\n\r\n"))
	status, _ := tunnel.ReadString('\n')
	b.contains(status, " 200 ")
	cancel()
	_, _ = io.ReadAll(tunnel)
}

// waiting is a person who answers only when told to.
type waiting struct{ asked, answer chan struct{} }

func (w waiting) Confirm(ctx context.Context, _ core.Request) (core.Answer, error) {
	w.asked <- struct{}{}
	select {
	case <-w.answer:
		return core.Answer{Choice: core.Once}, nil
	case <-ctx.Done():
		return core.Answer{}, context.Cause(ctx)
	}
}

func TestAQuestionOutlastsAFailedCommandAndIsWithdrawnByClose(t *testing.T) {
	b := newBench(t)
	person := waiting{make(chan struct{}), make(chan struct{})}
	b.Confirmer = person
	passed := b.command(t.Context())
	passed.open("CONNECT a.test:443 HTTP/1.1\r\n\r\n")
	<-person.asked
	passed.Close()
	b.equal("problems", passed.explained())

	failed := b.command(t.Context())
	connection := failed.open("CONNECT a.test:443 HTTP/1.1\r\n\r\n")
	<-person.asked
	_ = connection.Close()
	go func() {
		for ended := false; !ended; time.Sleep(20 * time.Millisecond) {
			failed.mu.Lock()
			ended = failed.ended
			failed.mu.Unlock()
		}
		close(person.answer)
	}()
	failed.AwaitAnswers()
	b.equal("problems", failed.explained(), "a.test is allowed now, but the command did not wait for that, so run it again.")
}

func TestThisMachinesServersAreForwardedOnlyUnderARule(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has sandboxes with a network of their own")
	}
	for rules, want := range map[string]bool{
		"allow *": false, "deny 127.0.0.1": false, "allow 127.0.0.2": false, "allow localhost,deny 127.0.0.1": false,
		"allow 127.0.0.1": true, "confirm localhost": true,
	} {
		b := newBench(t, strings.Split(rules, ",")...)
		server := b.server.Listener.Addr().(*net.TCPAddr).AddrPort()
		if got := slices.Contains(b.command(t.Context()).Forwarded(), server); got != want {
			t.Errorf("%s: forwarded is %t", rules, got)
		}
	}
}

func FuzzOnlyLoopbackServersAreListed(f *testing.F) {
	f.Add("  0: 0100007F:1F90 00000000:0000 0A\n 1: 00000000000000000000000000000000:0050 0:0 0A\n 2: 0500000A:0016 0:0 0A")
	f.Fuzz(func(t *testing.T, table string) {
		for _, server := range loopbackServers(table) {
			if !server.Addr().IsLoopback() {
				t.Errorf("listed %s", server)
			}
		}
	})
}
