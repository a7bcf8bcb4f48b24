package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
)

// pass returns what the library gets of an input, and what the editor is answered.
func pass(t *testing.T, input string) (passed, answered string) {
	var out bytes.Buffer
	s := New(&out)
	go s.Receive(strings.NewReader(input))
	raw, err := io.ReadAll(s)
	if err != nil {
		t.Fatal(err)
	}
	s.EndOutput()
	<-s.Flushed()
	return string(raw), out.String()
}

func TestABadMessageGetsAnErrorAndTheNextGoesThrough(t *testing.T) {
	const next = `{"jsonrpc":"2.0","id":9,"method":"initialize"}` + "\n"
	huge := strings.Repeat("x", maxMessage)
	refusal := func(id string, code int) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,`, id, code)
	}
	for _, c := range []struct{ name, line, toEditor, toLibrary string }{
		{"not JSON", "Content-Length: 5", refusal("null", -32700), ""},
		{"broken inside", `{"jsonrpc":"2.0","id":4,"method":"m","params":{"a":}}`, refusal("4", -32700), ""},
		{"batch", "[" + strings.TrimSpace(next) + "]", refusal("null", -32600), ""},
		{"no version", `{"id":"a","method":"m"}`, refusal(`"a"`, -32600), ""},
		{"no method", `{"jsonrpc":"2.0","id":1}`, refusal("1", -32600), ""},
		{"method is a number", `{"jsonrpc":"2.0","id":1,"method":2}`, refusal("1", -32600), ""},
		{"id is an object", `{"jsonrpc":"2.0","id":{},"method":"m"}`, refusal("null", -32600), ""},
		{"oversized, id last", `{"params":{"id":1,"a":"\"}` + huge + `"},"method":"m","jsonrpc":"2.0","id":7}`, refusal("7", -32600), ""},
		{"oversized response", `{"jsonrpc":"2.0","id":3,"result":{"content":"` + huge + `"}}`, "", refusal("3", -32600)},
		{"malformed response", `{"jsonrpc":"2.0","id":3,"error":{"code":"x"}}`, "", refusal("3", -32600)},
		{"error about nothing", `{"jsonrpc":"2.0","id":null,"error":{"code":1}}`, "", ""},
		{"request with no id", `{"jsonrpc":"2.0","method":"session/prompt"}`, "", ""},
		{"blank", " \r", "", ""},
		{"mark and CRLF", "\ufeff" + strings.TrimSpace(next) + "\r", "", next},
	} {
		passed, answered := pass(t, c.line+"\n"+next)
		passed, hasNext := strings.CutSuffix(passed, next)
		is := func(got, want string) bool { return strings.HasPrefix(got, want) && (got == "") == (want == "") }
		if !hasNext || !is(passed, c.toLibrary) || !is(answered, c.toEditor) {
			t.Errorf("%s: the library got %.200q, and the editor %.200q", c.name, passed, answered)
		}
	}
}

func FuzzAnOutlineHasTheKeysAndTheIDOfItsObject(f *testing.F) {
	f.Add(`{"params":{"id":1,"a":["\\\"}]"]},"id":"x{"}`, 9)
	f.Fuzz(func(t *testing.T, message string, cut int) {
		var whole, top map[string]json.RawMessage
		if json.Unmarshal([]byte(message), &whole) != nil || len(message) > outlineSize || cut < 0 || cut > len(message) {
			t.Skip()
		}
		var o outline
		o.add([]byte(message[:cut]))
		o.add([]byte(message[cut:]))
		err := json.Unmarshal(o.kept, &top)
		if err != nil || len(top) != len(whole) || (envelope{ID: whole["id"]}).hasID() && !bytes.Equal(top["id"], whole["id"]) {
			t.Errorf("%s: %v", o.kept, err)
		}
	})
}
