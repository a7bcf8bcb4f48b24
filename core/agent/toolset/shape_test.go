package toolset

import (
	"testing"

	"localagent/core"
	"localagent/core/agent/internal/reply"
)

func TestATaggedCallGetsTheTypeOfANullableArgument(t *testing.T) {
	const nullable = `{"anyOf":[{"type":"integer"},{"type":"null"}]}`
	for _, c := range []struct{ schema, given, want string }{
		{nullable, "7", "7"}, {nullable, "null", "null"}, {nullable, "9234567890123456789", "9234567890123456789"}, {nullable, "x", `"x"`},
		{`{"type":["boolean","integer"]}`, "1", "1"}, {`{"type":["array","null"]}`, "[1]", "[1]"},
		{`{"type":["string","null"]}`, "7", `"7"`}, {`{"anyOf":[{"type":"integer"},{}]}`, "7", `"7"`},
	} {
		tools := []reply.Tool{{Name: "get", Foreign: true, Params: []reply.Param{replyParam(core.Param{Name: "n", Schema: []byte(c.schema)})}}}
		calls := reply.Recover("<tool_call><function=get><parameter=n>"+c.given+"</parameter></function></tool_call>", tools).Calls
		if call, err := reply.Normalise(calls[0], tools); err != nil || call.Arguments != `{"n":`+c.want+"}" {
			t.Errorf("%s for %s: %s, %v", c.given, c.schema, call.Arguments, err)
		}
	}
}
