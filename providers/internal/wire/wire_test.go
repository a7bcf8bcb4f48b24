package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/iotest"
)

func TestARefusalIsKnownByItsWords(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, want string
	}{
		{400, `{"error":{"message":"This model's maximum context length is 8,192 tokens. However, you sent 9000.","code":"context_length_exceeded"}}`, "overflow 8192"},
		{400, `{"object":"error","message":"The prompt (length 5000) is longer than the maximum model length of 4096."}`, "overflow 4096"},
		{400, `{"error":"Trying to keep the first 5000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens"}`, "overflow 4096"},
		{400, `{"type":"error","error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`, "overflow 200000"},
		{400, `[{"error":{"code":400,"message":"The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."}}]`, "overflow 1048576"},
		{500, `{"error":{"message":"Context size has been exceeded."}}`, "overflow 0"},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, "overflow 0"},
		{429, `{"error":{"message":"Quota exceeded for input token count"}}`, "passing"},
		{400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set"}`, "no tools"},
		{404, `{"error":{"message":"No endpoints found that support tool use."}}`, "no tools"},
		{500, `{"error":{"message":"Failed to parse input at pos 12: <tool_call>"}}`, "bad call"},
		{400, `[{"error":{"message":"API key not valid. Please pass a valid API key."}}]`, "bad key"},
		{404, `{"error":{"code":"DeploymentNotFound"}}`, "unknown model"},
		{404, `{"type":"error","error":{"type":"not_found_error","message":"model: x"}}`, "unknown model"},
		{502, `<html>Bad gateway</html>`, "passing"},
		{0, `{"error":{"code":502,"message":"upstream"}}`, "passing"},
		{422, `{"detail":[{"msg":"field required"}]}`, ""},
	} {
		got := ""
		switch refusal := ParseRefusal(test.status, []byte(test.body)); {
		case refusal.Transient():
			got = "passing"
		case refusal.Overflow():
			got = fmt.Sprint("overflow ", refusal.NamedWindow())
		case refusal.NoTools():
			got = "no tools"
		case refusal.BadCall():
			got = "bad call"
		case refusal.BadKey():
			got = "bad key"
		case refusal.UnknownModel():
			got = "unknown model"
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.body, got, test.want)
		}
	}
}

func FuzzFramingDoesNotDependOnHowBytesArrive(f *testing.F) {
	for _, seed := range []string{"data: {}\n\ndata:[DONE]", ": c\r\ndata: {\r\ndata: }\r\n\r\n", "error: x\n", "{\n}\n", "{}\n{\"a\":", "<html>"} {
		f.Add([]byte(seed))
	}
	all := func(next func() ([]byte, error)) (pieces []string) {
		for {
			piece, err := next()
			if err != nil {
				return append(pieces, err.Error())
			}
			pieces = append(pieces, string(piece))
		}
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		read := func(wrap func(io.Reader) io.Reader) []string {
			return append(all(NewEvents(wrap(bytes.NewReader(stream))).Next), all(NewLines(wrap(bytes.NewReader(stream))).Next)...)
		}
		if whole, split := read(iotest.DataErrReader), read(iotest.OneByteReader); !slices.Equal(whole, split) || slices.Contains(whole, "") {
			t.Fatalf("%q, but %q", whole, split)
		}
	})
}

func FuzzAnyArgumentsCanBeSentBack(f *testing.F) {
	for _, seed := range []string{"", "null", "[]", `{"a":`, "{\"a\":\"\xff\"}", " {} "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		var object map[string]json.RawMessage
		if err := json.Unmarshal(Object(arguments), &object); err != nil || object == nil {
			t.Fatal(err)
		}
	})
}
