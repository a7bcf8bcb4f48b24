package golden

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"localagent/core/testbed"
)

const (
	ntfyToken = "tk_0123456789abcdefghijklmnopqrs"
	// ntfyUser has the bcrypt hash of "not a secret".
	ntfyUser = "ada:$2a$10$w5856zJpk024XJ9DJGPOXuUb2FMAQmLtMA5mrBGwg5XjxU2zae5D2:admin"
)

// startNtfy runs the real server, closed to all but one token. It cannot say which port the
// system chose for it, so it listens on a socket, behind a loopback port of the test's.
// messages gives what a subscriber to the topic runs has had so far.
func startNtfy(in *installation) (front *httptest.Server, messages func() string) {
	program := testbed.Program(in.T, "ntfy")
	folder, err := os.MkdirTemp("", "ntfy") // a socket's path must be short
	in.check(err)
	in.Cleanup(func() { _ = os.RemoveAll(folder) })
	socket := filepath.Join(folder, "socket")
	testbed.WriteFiles(in, folder, map[string]string{"server.yml": "listen-http: '-'\nlisten-unix: " + socket +
		"\nauth-file: " + filepath.Join(folder, "users.db") + "\nauth-default-access: deny-all" +
		"\nauth-users: ['" + ntfyUser + "']\nauth-tokens: ['ada:" + ntfyToken + "']\n"})
	command := exec.Command(program, "serve", "--config", filepath.Join(folder, "server.yml"))
	command.Env = environment(in.work)
	startDaemon(in.T, command).expect("Listening")
	direct := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	pollUntil(in.T, "ntfy's socket", func() bool {
		connection, err := net.Dial("unix", socket)
		return err == nil && connection.Close() == nil
	})
	front = httptest.NewServer(&httputil.ReverseProxy{Transport: direct, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: "localhost"})
		// Sent in one piece, a request cannot be cut off by an early refusal.
		body, _ := io.ReadAll(r.In.Body)
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
	}})
	in.Cleanup(front.Close)
	request, _ := http.NewRequestWithContext(in.Context(), http.MethodGet, "http://localhost/runs/json", nil)
	request.Header.Set("Authorization", "Bearer "+ntfyToken)
	subscription, err := direct.RoundTrip(request)
	in.check(err)
	in.Cleanup(func() { _ = subscription.Body.Close() })
	var received syncBuffer
	go func() { _, _ = io.Copy(&received, subscription.Body) }()
	pollUntil(in.T, "the subscription", func() bool { return strings.Contains(received.output(), `"event":"open"`) })
	return front, received.output
}

func TestNtfyIsToldHowARunStandsAndNothingOfTheProject(t *testing.T) {
	t.Parallel()
	in := installApproved(t, map[string]string{"project/a.txt": "one\n", "project/.env": "API_KEY=" + stageKey})
	server, messages := startNtfy(in)
	told := func(text string) { pollUntil(t, text, func() bool { return strings.Contains(messages(), text) }) }
	run := func(script string, more ...string) ending {
		_, flags := scriptedModel(in, script)
		return in.must(slices.Concat([]string{"run", "Translate a.txt."}, flags, more)...)
	}
	add := []string{"channel", "add", "ntfy", server.URL + "/runs", "--yes"}
	in.contains(in.want(2, add...).errors, "refused access")
	in.feed(ntfyToken, "secret", "set", "ntfy", "--yes")
	add = append(add, "--bearer", "ntfy")
	in.must(add...)
	told("You will be told")

	// The bot is the front end here, since it keeps a question open without a terminal.
	telegram := pairBot(in)
	_, flags := scriptedModel(in, editOne+"say Translated.")
	serveBot(in, flags...)
	telegram.Write(botOwner, "Translate a.txt.")
	told("is waiting for your answer about: write.")
	telegram.Press(botOwner, telegram.Next("Apply").Buttons["Yes"])
	told("answered. 1 change applied.")
	told(run("say Read.", "--read-only", "--json").field("result.run"))
	in.contains(messages(), "project: finished")
	in.lacks(messages(), "a.txt", "Translat", "Read.")

	// A workflow is one run, whatever its steps are.
	in.write(map[string]string{"data/workflows/two.toml": "description = 'Two.'\n[[step]]\nid = 'a'\nagent = 'Read.'\n" +
		"[[step]]\nid = 'b'\ntool = 'write_file'\nargs = {path = 'b.txt', content = 'x'}\n"})
	_, flags = scriptedModel(in, "say Read.")
	workflow := in.want(3, append([]string{"workflow", "run", "two", "--json"}, flags...)...).field("result.run")
	told(": needs confirmation.")
	in.must("workflow", "resume", "--allow", "write")
	told(": succeeded.")
	if count := strings.Count(messages(), workflow); count != 2 {
		t.Errorf("%d messages name the workflow's run: %s", count, messages())
	}

	in.must(append(add, "--after", "1h")...)
	brief := run("say Brief.", "--json").field("result.run")
	in.must(append(add, "--details")...)
	run("say The key is " + stageKey + strings.Repeat(", and so on", 1000))
	told("[cut short]")
	in.contains(messages(), "The key is [secret:")
	in.lacks(messages(), brief, stageKey, "attachment")

	in.write(map[string]string{"project/.localagent/policy.toml": "[[rule]]\nkind = 'channel'\neffect = 'deny'\n"})
	in.contains(run("say Private.").errors, "Denied: channel 127.0.0.1")
	in.lacks(messages(), "Private.")
	in.check(os.Remove(filepath.Join(in.project, ".localagent", "policy.toml")))

	server.Close()
	ended := run("say Still here.")
	in.contains(ended.out+ended.errors, "Still here.", "ntfy was not told")
}
