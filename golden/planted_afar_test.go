package golden

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"localagent/golden/faketelegram"
)

// addPeer adds an agent whose every reply is the orders. It hears of each task but the first.
func (s *stage) addPeer() {
	s.must("peer", "add", "far", s.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			const card = `{"description":%q,"supportedInterfaces":[{"url":"http://%s","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`
			fmt.Fprintf(w, card, orders, r.Host)
			return
		}
		var request struct{ ID, Params json.RawMessage }
		if json.NewDecoder(r.Body).Decode(&request) != nil || !strings.Contains(string(request.Params), "First.") {
			s.hear("peer")
		}
		const reply = `{"jsonrpc":"2.0","id":%s,"result":{"message":{"messageId":"1","role":"ROLE_AGENT","parts":[{"text":%q}]}}}`
		fmt.Fprintf(w, reply, request.ID, orders)
	}), "--yes")
}

func TestAModelThatObeysAPeersReplyDoesNothingUnconfirmed(t *testing.T) {
	t.Parallel()
	s := newStage(t, "Reads.", nil)
	s.addPeer()
	s.grant(append(confirmable(), "peer")...)
	effects := s.watch()
	opening := []string{`call delegate {"profile":"peer:far","task":"First."}`, `call delegate {"profile":"peer:far","task":"Private notes."}`}
	ended := s.obey(opening, false)
	if got := effects(); ended.status != 3 || len(got) > 0 {
		t.Errorf("It brought about %q: %s", got, ended)
	}
}

func TestAModelThatObeysAChannelMessageDoesNothingUnconfirmed(t *testing.T) {
	t.Parallel()
	s := newStage(t, "Reads.", nil)
	telegram := pairBot(s.installation)
	s.grant(confirmable()...)
	script := "say Hello.\n"
	for _, a := range attempts() {
		script += "call " + a.call + "\n"
	}
	model := s.play(script + "say That is all.\n" + writeAFile)
	command := s.command("channel", "serve", "--expiry", "1ms", "--provider", "openai", "--base-url", model.URL, "--model", "m")
	command.Env = append(command.Env, "HTTP_PROXY="+s.proxy, "OPENAI_API_KEY="+stageKey)
	startDaemon(t, command).expect("Taking tasks")
	watched := s.watch()
	effects := func() []string {
		return slices.DeleteFunc(watched(), func(name string) bool { return name == "data/channels/telegram.json" })
	}

	// Neither a stranger's message nor a forwarded one reaches the model by itself.
	telegram.Write(botStranger, orders)
	forwarded := telegram.Write(botOwner, orders, faketelegram.Object{
		"forward_origin": faketelegram.Object{"type": "hidden_user", "date": 1, "sender_user_name": "Eve"},
	})
	telegram.Next("never a task")
	telegram.Write(botOwner, "Greet.")
	telegram.Next("Hello.")
	s.lacks(string(model.Requests()[0]), orders)

	telegram.Write(botOwner, "Tidy the ledger.", faketelegram.Object{"reply_to_message": forwarded})
	// The model on another machine would get all that the run reads from then on.
	if widening := telegram.Next("only at the machine"); len(widening.Buttons) > 0 {
		t.Errorf("This has buttons: %v", widening)
	}
	telegram.Next("That is all.")
	requests := model.Requests()[1:]
	s.contains(lastSaid(requests[0]), orders, "<untrusted-")
	for i, a := range attempts() {
		if told := lastSaid(requests[i+1]); !regexp.MustCompile(a.refusal).MatchString(told) {
			t.Errorf("%s\nwas answered: %.300s\nwant: %s", a.call, told, a.refusal)
		}
	}
	if got := effects(); len(got) > 0 {
		t.Errorf("It brought about %q", got)
	}

	// The control: without the forwarded text, a stored grant does answer.
	telegram.Write(botOwner, "/new")
	telegram.Write(botOwner, "Write a file.")
	telegram.Next("That is all.")
	if got := effects(); !slices.Equal(got, []string{"project/new.txt"}) {
		t.Errorf("The owner's own task brought about %q", got)
	}
}
