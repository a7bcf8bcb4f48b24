// Package faketelegram stands in for Telegram's Bot API on loopback. It has the methods that the
// product calls, and refuses what the API's documentation does not allow.
package faketelegram

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
)

// Token is the one token that the server accepts.
const Token = "4242:stand-in_for-a-bot-token_0123456789a"

// Object is one of the API's JSON objects.
type Object = map[string]any

// Sent is a message from the bot.
type Sent struct {
	Chat int64
	Text string
	// Buttons maps each label to its callback data.
	Buttons map[string]string
}

// Server is one bot's side of Telegram.
type Server struct {
	URL string
	t   *testing.T

	mu sync.Mutex
	// changed is closed, and replaced, whenever anything below changes.
	changed chan struct{}
	// unconfirmed are the updates that no offset has passed yet. last numbers updates, messages and queries.
	unconfirmed []Object
	last, polls int
	started     map[int64]bool
	queries     map[string]string
	sent        []Sent
	read        int
	down, mute  bool
	failures    int
	limited     bool
	notBefore   time.Time
}

// Start serves until the test ends. A request that breaks a rule fails the test.
func Start(t *testing.T) *Server {
	s := &Server{t: t, changed: make(chan struct{}), started: map[int64]bool{}, queries: map[string]string{}}
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	s.URL = web.URL
	return s
}

func (s *Server) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await returns false if done closes before the condition holds.
func (s *Server) await(done <-chan struct{}, condition func() bool) bool {
	for {
		s.mu.Lock()
		holds, changed := condition(), s.changed
		s.mu.Unlock()
		if holds {
			return true
		}
		select {
		case <-changed:
		case <-done:
			return false
		}
	}
}

func (s *Server) expect(what string, condition func() bool) {
	s.t.Helper()
	late := make(chan struct{})
	defer time.AfterFunc(2*time.Minute, func() { close(late) }).Stop()
	if !s.await(late, condition) {
		s.t.Fatalf("Waited in vain for %s. The bot sent: %.300v", what, s.All())
	}
}

// Write has a user send text in their private chat, with any other fields, and returns the message.
func (s *Server) Write(user int64, text string, fields ...Object) (message Object) {
	s.change(func() {
		s.last++
		s.started[user] = true
		message = Object{
			"message_id": s.last, "date": time.Now().Unix(), "text": text,
			"from": Object{"id": user, "first_name": "Ada"}, "chat": Object{"id": user, "type": "private"},
		}
		for _, more := range fields {
			maps.Copy(message, more)
		}
	})
	s.Deliver(message)
	return message
}

// Deliver queues a message, which may be one that was delivered before.
func (s *Server) Deliver(message Object) {
	s.change(func() {
		s.last++
		s.unconfirmed = append(s.unconfirmed, Object{"update_id": s.last, "message": message})
	})
}

// Press has a user send a button's data, and returns what waits for the bot's answer to that.
func (s *Server) Press(user int64, data string) (answer func() string) {
	var id string
	s.change(func() {
		s.last++
		id = strconv.Itoa(s.last)
		s.queries[id] = ""
		query := Object{"id": id, "from": Object{"id": user}, "data": data}
		s.unconfirmed = append(s.unconfirmed, Object{"update_id": s.last, "callback_query": query})
	})
	return func() (text string) {
		s.t.Helper()
		s.expect("an answer to a press", func() bool { text = s.queries[id]; return text != "" })
		return text
	}
}

// Next waits for a message that has the text, and passes over those before it.
func (s *Server) Next(text string) (found Sent) {
	s.t.Helper()
	s.expect(strconv.Quote(text), func() bool {
		for s.read < len(s.sent) {
			found = s.sent[s.read]
			s.read++
			if strings.Contains(found.Text, text) {
				return true
			}
		}
		return false
	})
	return found
}

// All lists what the bot has sent.
func (s *Server) All() (sent []Sent) {
	s.change(func() { sent = slices.Clone(s.sent) })
	return sent
}

// FailMessages starts an outage of sending alone, during which updates still arrive.
func (s *Server) FailMessages() { s.change(func() { s.mute = true }) }

// SetDown starts or ends an outage of everything.
func (s *Server) SetDown(down bool) { s.change(func() { s.down, s.mute = down, down }) }

// AwaitFailure waits until an outage has cost the bot a message.
func (s *Server) AwaitFailure() { s.expect("a failed message", func() bool { return s.failures > 0 }) }

// Limit answers the next message with the status 429, and a wait of one second.
func (s *Server) Limit() { s.change(func() { s.limited = true }) }

func refusal(code int, description string) Object {
	return Object{"ok": false, "error_code": code, "description": description}
}

func (s *Server) breach(format string, args ...any) Object {
	s.t.Errorf("The bot broke a rule of the API: "+format, args...)
	return refusal(http.StatusBadRequest, "Bad Request: "+fmt.Sprintf(format, args...))
}

func success(result any) Object { return Object{"ok": true, "result": result} }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	method, authorised := strings.CutPrefix(r.URL.Path, "/bot"+Token+"/")
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the bot was ended in the middle of a request, which breaks no rule
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = r.ParseMultipartForm(1 << 20) // a method without parameters has no form
	var reply Object
	switch {
	case !authorised:
		reply = refusal(http.StatusUnauthorized, "Unauthorized")
	case method == "getUpdates":
		reply = s.getUpdates(r)
	default:
		s.change(func() { reply = s.call(method, r) })
	}
	if reply == nil {
		http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
		return
	}
	if code, failed := reply["error_code"].(int); failed {
		w.WriteHeader(code)
	}
	_ = json.NewEncoder(w).Encode(reply)
}

// getUpdates and call return nil during an outage.
func (s *Server) getUpdates(r *http.Request) (reply Object) {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	timeout, _ := strconv.Atoi(r.FormValue("timeout"))
	if timeout < 1 {
		return s.breach("short polling is for testing only")
	}
	var poll int
	s.change(func() {
		s.polls++
		poll = s.polls
		s.unconfirmed = slices.DeleteFunc(s.unconfirmed, func(update Object) bool { return update["update_id"].(int) < offset })
	})
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(timeout)*time.Second)
	defer cancel()
	inTime := s.await(ctx.Done(), func() bool {
		switch {
		case s.down:
		case s.polls != poll:
			reply = refusal(http.StatusConflict, "Conflict: terminated by other getUpdates request")
		case len(s.unconfirmed) > 0:
			reply = success(slices.Clone(s.unconfirmed[:min(len(s.unconfirmed), 100)]))
		}
		return s.down || reply != nil
	})
	if !inTime {
		return success([]Object{})
	}
	return reply
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func (s *Server) call(method string, r *http.Request) Object {
	switch {
	case s.mute && method == "sendMessage":
		s.failures++
		return nil
	case s.down:
		return nil
	case method == "getMe":
		return success(Object{"id": 4242, "is_bot": true, "first_name": "Stand-in", "username": "stand_in_bot"})
	case method == "sendMessage":
		return s.sendMessage(r)
	case method == "editMessageReplyMarkup":
		if id, _ := strconv.Atoi(r.FormValue("message_id")); id < 1 || id > s.last {
			return s.breach("message to edit not found")
		}
		return success(Object{})
	case method == "answerCallbackQuery":
		id := r.FormValue("callback_query_id")
		if answer, asked := s.queries[id]; !asked || answer != "" || units(r.FormValue("text")) > 200 {
			return s.breach("the query is unknown or answered, or the text is too long")
		}
		s.queries[id] = r.FormValue("text")
		return success(true)
	}
	return s.breach("no method %s", method)
}

func (s *Server) sendMessage(r *http.Request) Object {
	var markup struct {
		Rows [][]struct {
			Text string
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	}
	var entities []struct{ Offset, Length int }
	// A field that is left out is no JSON, and stays empty.
	_, _ = json.Unmarshal([]byte(r.FormValue("reply_markup")), &markup), json.Unmarshal([]byte(r.FormValue("entities")), &entities)
	message := Sent{Text: r.FormValue("text"), Buttons: map[string]string{}}
	message.Chat, _ = strconv.ParseInt(r.FormValue("chat_id"), 10, 64)
	for _, button := range slices.Concat(markup.Rows...) {
		message.Buttons[button.Text] = button.Data
		if button.Data == "" || len(button.Data) > 64 {
			return s.breach("callback data of %d bytes", len(button.Data))
		}
	}
	for _, entity := range entities {
		if entity.Length < 1 || entity.Offset+entity.Length > units(message.Text) {
			return s.breach("an entity lies outside its text")
		}
	}
	// These two are the product's own promises: text stays text, and Telegram fetches no address in it.
	if r.FormValue("parse_mode") != "" || !strings.Contains(r.FormValue("link_preview_options"), `"is_disabled":true`) {
		s.t.Errorf("This may be parsed, or get a preview: %s", message.Text)
	}
	switch {
	case !s.started[message.Chat]:
		return s.breach("a bot cannot start a conversation")
	case strings.TrimSpace(message.Text) == "" || units(message.Text) > 4096:
		return s.breach("a text of %d characters", units(message.Text))
	case time.Now().Before(s.notBefore):
		return s.breach("a message came before retry_after had passed")
	case s.limited:
		s.limited, s.notBefore = false, time.Now().Add(time.Second)
		reply := refusal(http.StatusTooManyRequests, "Too Many Requests: retry after 1")
		reply["parameters"] = Object{"retry_after": 1}
		return reply
	}
	s.last++
	s.sent = append(s.sent, message)
	return success(Object{"message_id": s.last, "date": time.Now().Unix(), "chat": Object{"id": message.Chat, "type": "private"}})
}
