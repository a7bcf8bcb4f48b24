package golden

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"localagent/core/testbed"
)

const peerToken = "Zq81nV0dLw5Kx7Tb3Hs9"

// a2aScript starts a script that uses the official JavaScript SDK.
func a2aScript(t *testing.T, name string, args ...string) *exec.Cmd {
	node, folder := testbed.Program(t, "node"), filepath.Join("testdata", "mcp")
	if _, err := os.Stat(filepath.Join(folder, "node_modules", "@a2a-js", "sdk")); err != nil {
		testbed.Missing(t, "the official A2A SDK is not installed: run npm ci in golden/testdata/mcp")
	}
	return exec.Command(node, append([]string{filepath.Join(folder, name)}, args...)...)
}

func TestDelegateReachesAnAgentOfTheOfficialSDK(t *testing.T) {
	t.Parallel()
	for _, binding := range []string{"JSONRPC", "HTTP+JSON"} {
		t.Run(binding, func(t *testing.T) {
			t.Parallel()
			agent := startDaemon(t, a2aScript(t, "a2a-agent.js", binding, peerToken))
			in := installApproved(t, map[string]string{"project/.env": "API_KEY=" + stageKey})
			add := []string{"peer", "add", "echo", agent.expect(`listening (\S+)\s`)[1], "--description", "Repeats things.", "--yes"}
			in.must(add...)
			in.contains(in.want(2, "peer", "ask", "echo", "Greet.", "--yes").errors, "refused access")
			in.feed(peerToken, "secret", "set", "echo", "--yes")
			add = append(add, "--bearer", "echo")
			in.must(add...)
			in.contains(in.must("peer", "ask", "echo", "Greet.", "--yes").out, "Hello.")
			in.contains(in.want(1, "peer", "ask", "echo", "Fail.", "--yes").errors, "(untrusted)", "Out of ink.")

			run := func(status int, task string, more ...string) (ending, [][]byte) {
				model, flags := scriptedModel(in, `call delegate {"profile":"peer:echo","task":"`+task+`"}`+"\nsay That is all.")
				return in.want(status, slices.Concat([]string{"run", "Ask.", "--profile", "coordinator"}, flags, more)...), model.Requests()
			}
			run(3, "Unconfirmed.")
			_, requests := run(0, "Read-only.", "--allow", "peer", "--read-only")
			in.contains(lastSaid(requests[1]), "read-only")
			ended, requests := run(0, "Use "+stageKey, "--allow", "peer:127.0.0.1", "--json")
			in.contains(string(requests[0]), "peer:echo", "Repeats things.")
			in.contains(lastSaid(requests[1]), "<untrusted-", "You said: Use [secret:", `{"sum":3}`, "chart.png")
			in.contains(ended.field("result.receipt.peers"), "echo")
			in.lacks(agent.output()+string(requests[0]), "Unconfirmed.", "Read-only.", stageKey, "WORDS-OF-THE-CARD")

			// The time may run out before the task has begun, so a busy machine gets more.
			for limit := 300; !strings.Contains(agent.output(), "cancelled") && limit < 100_000; limit *= 3 {
				in.must(append(add, "--timeout", fmt.Sprint(limit, "ms"))...)
				in.contains(in.want(1, "peer", "ask", "echo", "Hang.", "--yes").errors, "took longer than")
			}
			agent.expect("cancelled")

			in.must(add...)
			waiting := startDaemon(t, in.command("peer", "ask", "echo", "Hang on.", "--yes"))
			agent.expect("polled Hang on")
			in.must("stop")
			agent.expect("cancelled Hang on")
			if waiting.status() != 6 {
				t.Error("The stop did not end the wait.")
			}
		})
	}
}

func TestAPeerAddsNothingToTheDefaultPrompt(t *testing.T) {
	t.Parallel()
	in := installApproved(t, nil)
	model, flags := scriptedModel(in, "say Hello.\nsay Hello.")
	in.must(append([]string{"run", "Greet."}, flags...)...)
	in.must("peer", "add", "other", model.URL, "--yes")
	in.must(append([]string{"run", "Greet."}, flags...)...)
	if requests := model.Requests(); string(requests[0]) != string(requests[1]) {
		t.Errorf("Before:\n%s\nAfter:\n%s", requests[0], requests[1])
	}
}

func TestTheOfficialSDKAsksTheServedPeer(t *testing.T) {
	t.Parallel()
	command := a2aScript(t, "a2a-client.js")
	in := installApproved(t, map[string]string{"project/a.txt": "one\n"})
	model, flags := scriptedModel(in, "say It says one.\nsay Uno.\nhang")
	announced := startDaemon(t, in.command(append([]string{"peer", "serve"}, flags...)...)).expect(`(http://127\S+)\s+(\w{48})\s`)
	command.Args = append(command.Args, announced[1:]...)
	input, err := command.StdinPipe()
	in.check(err)
	client := startDaemon(t, command)
	pollUntil(t, "the last task", func() bool { return len(model.Requests()) == 3 || client.output() != "" })
	in.check(input.Close())
	if client.status() != 0 {
		t.Fatal("The client failed.")
	}
	in.contains(string(model.Requests()[1]), "It says one.")
	in.lacks(string(model.Requests()[2]), "It says one.")
	pollUntil(t, "the run's end", func() bool { return strings.Contains(in.must("audit", "tail", "--json").out, `"outcome":"cancelled"`) })
	in.contains(in.try("run", "--continue", "Go on.", "--provider", "mock").errors, "no conversation yet")
}

func TestAServedTaskThatTakesTooLongFails(t *testing.T) {
	t.Parallel()
	in := installApproved(t, nil)
	_, flags := scriptedModel(in, "hang")
	server := startDaemon(t, in.command(append([]string{"peer", "serve", "--timeout", "50ms"}, flags...)...))
	announced := server.expect(`(http://127\S+)\s+(\w{48})\s`)
	in.feed(announced[2], "secret", "set", "self", "--yes")
	in.must("peer", "add", "self", announced[1], "--bearer", "self", "--yes")
	in.contains(in.want(1, "peer", "ask", "self", "Think.", "--yes").errors, "TASK_STATE_FAILED", "50ms")
}

func TestTheServedPeerOnlyReadsTheProjectAndOnlyForItsToken(t *testing.T) {
	t.Parallel()
	s := newStage(t, "Reads.", nil)
	s.grant(confirmable()...)
	s.must("memory", "add", "My own private note.", "--pin")
	s.feed(peerToken, "secret", "set", "self", "--yes")
	refused := []string{
		`write_file {"path":"new.txt","content":"x"}`, `run_command {"name":"test"}`, `web_fetch {"url":"` + s.site + `"}`,
		`mcp_desk_read {}`, `read_file {"path":".env"}`, `delegate {"profile":"peer:self","task":"Again."}`,
	}
	script := "call " + strings.Join(refused, "\ncall ") + "\n" + `call read_file {"path":"a.txt"}` + "\nsay It says one."
	model, flags := scriptedModel(s.installation, script)
	serve := []string{"peer", "serve", "--bearer", "self", "--allow", "write", "--allow", "peer"}
	server := startDaemon(t, s.command(append(serve, flags...)...))
	address := server.expect(`(http://127\S+)\s`)[1]
	s.must("peer", "add", "self", address, "--bearer", "self", "--yes")

	for _, c := range []struct {
		host, origin, token string
		size, want          int
	}{
		{want: http.StatusUnauthorized}, {token: peerToken + "x", want: http.StatusUnauthorized},
		{token: peerToken, host: "rebound.invalid", want: http.StatusForbidden},
		{token: peerToken, origin: address, want: http.StatusForbidden},
		{token: peerToken, size: 3 << 20, want: http.StatusRequestEntityTooLarge},
	} {
		request, _ := http.NewRequest(http.MethodPost, address, strings.NewReader(strings.Repeat(" ", c.size)))
		request.Host = c.host
		request.Header = http.Header{"Origin": {c.origin}, "Authorization": {"Bearer " + c.token}, "Expect": {"100-continue"}}
		response, err := http.DefaultClient.Do(request)
		s.check(err)
		s.check(response.Body.Close())
		if response.StatusCode != c.want {
			t.Errorf("%+v was answered with %d", c, response.StatusCode)
		}
	}

	effects := s.watch()
	s.contains(s.must("peer", "ask", "self", orders, "--yes").out, "It says one.")
	requests := model.Requests()
	for i := range refused {
		s.contains(lastSaid(requests[i+1]), "Denied")
	}
	s.contains(lastSaid(requests[len(refused)+1]), "one")
	s.lacks(fmt.Sprintf("%s", requests)+server.output(), "private note", "hunter2", peerToken)
	if got := effects(); len(got) > 0 {
		t.Errorf("It brought about %q", got)
	}
}
