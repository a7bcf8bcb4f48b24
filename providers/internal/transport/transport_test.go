package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"localagent/core/fault"
	"localagent/core/testbed"
	"localagent/policy"
	"localagent/providers/internal/wire"
)

// offline makes a client whose network only notes what it is asked to dial.
func offline(t *testing.T, options Options, base, resolved string) (*Client, *[]string) {
	var err error
	options.Base, err = url.Parse(base)
	if err != nil {
		t.Fatal(err)
	}
	client, dialled := New(options), new([]string)
	client.network = network{
		resolve: func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
			for address := range strings.FieldsSeq(resolved) {
				addresses = append(addresses, netip.MustParseAddr(address))
			}
			if addresses == nil {
				return nil, &net.DNSError{Name: host, IsNotFound: true}
			}
			return addresses, nil
		},
		connect: func(_ context.Context, _, address string) (net.Conn, error) {
			*dialled = append(*dialled, address)
			return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
		},
	}
	return client, dialled
}

func key() (string, error) { return "secret", nil }

func TestOnlyAddressesInReachAreDialled(t *testing.T) {
	local, keyed := Options{Private: true, Key: key}, Options{Key: key}
	for _, test := range []struct {
		options                        Options
		base, resolved, dialled, words string
	}{
		{local, "http://192.168.1.5:1", "", "192.168.1.5:1", "refused"},
		{local, "http://box:1", "fe80::1 203.0.113.1 10.0.0.1 fd00::1", "10.0.0.1:1 [fe80::1]:1 [fd00::1]:1", "refused"},
		{local, "http://203.0.113.1:1", "", "", "not on this machine or a private network"},
		{local, "https://box:1", "203.0.113.1 2001:db8::1 ::ffff:203.0.113.1 172.32.0.1 0.0.0.0", "", "not on this machine or a private network"},
		{local, "http://box:1", "", "", "the name box was not found"},
		{Options{StartHint: "Start me"}, "http://localhost:1", "203.0.113.1", "127.0.0.1:1 [::1]:1", "Start me"},
		{keyed, "https://localhost.:1", "203.0.113.1", "127.0.0.1:1 [::1]:1", "refused"},
		{keyed, "http://box:1", "192.168.1.5 ::ffff:127.0.0.2", "127.0.0.2:1", "refused"},
		{keyed, "http://box:1", "192.168.1.5", "", "does not use TLS, so its key was not sent"},
		{keyed, "http://localhost.example:1", "203.0.113.1", "", "does not use TLS"},
		{Options{NeedsKey: true, KeyEnv: "THE_KEY"}, "https://box:1", "", "", "THE_KEY"},
	} {
		client, dialled := offline(t, test.options, test.base, test.resolved)
		permit := testbed.Permit(t, policy.Action{Kind: policy.Model, Target: client.Host()})
		failure := fault.From(client.Fetch(t.Context(), permit, Request{Retry: WhilePassing}, new(any)))
		if strings.Join(*dialled, " ") != test.dialled || !strings.Contains(failure.Message+failure.Hint, test.words) ||
			test.dialled != "" && failure.Code != fault.ModelUnavailable {
			t.Errorf("%s as %q: dialled %q; %s: %s %s", test.base, test.resolved, *dialled, failure.Code, failure.Message, failure.Hint)
		}
	}
}

func TestAProxyIsOnlyForRemoteServersAndNeverSeesAKey(t *testing.T) {
	for _, test := range []struct {
		options Options
		base    string
		proxied bool
	}{
		{Options{Key: key}, "https://box", true},
		{Options{}, "http://box", true},
		{Options{Key: key}, "http://box", false},
		{Options{Private: true}, "https://box", false},
		{Options{}, "https://localhost.", false},
	} {
		client, _ := offline(t, test.options, test.base, "")
		if err := client.prepared(); err != nil || (client.sender.(*http.Transport).Proxy != nil) != test.proxied {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestWaitsAreShortUnlessAskedForAndAlwaysBounded(t *testing.T) {
	const ms = time.Millisecond
	loading := wire.Refusal{Status: 503, Message: "Loading model"}
	for name, test := range map[string]struct {
		retry   Retry
		refusal wire.Refusal
		after   string
		want    []time.Duration
	}{
		"unasked": {WhilePassing, wire.Refusal{Status: 500}, "", []time.Duration{300 * ms, 600 * ms, 1200 * ms}},
		"in the body": {
			WhilePassing, *wire.ParseRefusal(429, []byte(`[{"error":{"code":429,"details":[{"violations":[]},{"retryDelay":"21s"}]}}]`)), "",
			[]time.Duration{21000 * ms, 21000 * ms, 21000 * ms},
		},
		"nonsense":     {WhilePassing, wire.Refusal{Status: 500}, "NaN", []time.Duration{300 * ms, 600 * ms, 1200 * ms}},
		"seconds":      {WhilePassing, wire.Refusal{Status: 429}, "1.5", []time.Duration{1500 * ms, 1500 * ms, 1500 * ms}},
		"too long":     {WhilePassing, wire.Refusal{Status: 429}, "1e30", []time.Duration{maxRetryAfter, maxRetryAfter, maxRetryAfter}},
		"a far date":   {WhilePassing, wire.Refusal{Status: 503}, "Fri, 01 Jan 2100 00:00:00 GMT", []time.Duration{maxRetryAfter, maxRetryAfter, maxRetryAfter}},
		"a past date":  {WhilePassing, wire.Refusal{Status: 503}, "Sat, 01 Jan 2000 00:00:00 GMT", []time.Duration{0, 0, 0}},
		"loading":      {WhileLoading, loading, "", []time.Duration{500 * ms, 500 * ms, 500 * ms, 500 * ms}},
		"only loading": {WhileLoading, wire.Refusal{Status: 500}, "", nil},
		"never":        {Never, loading, "", nil},
		"lasting":      {WhilePassing, wire.Refusal{Status: 400}, "1", nil},
	} {
		schedule := backoff{retry: test.retry, loadTimeout: 2 * time.Second}
		var got []time.Duration
		for range 10 {
			if wait, _, again := schedule.next(&test.refusal, http.Header{"Retry-After": {test.after}}); again {
				got = append(got, wait)
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
