package reply

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func testTools() []Tool {
	need := func(name string) Param { return Param{Name: name, Type: "string", Required: true} }
	path := Param{Name: "path", Type: "string"}
	return []Tool{
		{Name: "read_file", Params: []Param{need("path"), {Name: "start_line", Type: "integer"}, {Name: "end_line", Type: "integer"}}},
		{Name: "list_files", Params: []Param{path}},
		{Name: "search_text", Params: []Param{need("pattern"), path}},
		{Name: "edit_file", Params: []Param{need("path"), need("old"), need("new")}},
		{Name: "write_file", Params: []Param{need("path"), need("content")}},
		{Name: "run_command", Params: []Param{need("name")}},
		{Name: "move_file", Params: []Param{need("from"), need("to")}},
		{Name: "tracker_find", Params: []Param{need("input"), {Name: "open_only", Type: "boolean"}, {Name: "labels", Type: "array"}, {Name: "path"}}},
	}
}

const (
	fence    = "```"
	readJSON = `{"name": "read_file", "arguments": {"path": "a.txt"}}`
	listJSON = `{"name": "list_files", "arguments": {}}`
	read     = `read_file{"path":"a.txt"}`
	list     = `list_files{}`
)

// meaning is what the loop makes of a reply.
type meaning struct {
	Calls, Text string
	Incomplete  bool
}

func understand(reply string) meaning {
	answer, _ := SplitReasoning(reply)
	recovered := Recover(answer, testTools())
	var calls []string
	for _, call := range recovered.Calls {
		call, _ = Normalise(call, testTools())
		calls = append(calls, call.Name+call.Arguments)
	}
	return meaning{strings.Join(calls, " "), recovered.Text, recovered.Incomplete}
}

func expect(t *testing.T, reply string, want meaning) {
	t.Helper()
	if diff := cmp.Diff(want, understand(reply)); diff != "" {
		t.Errorf("%q:\n%s", reply, diff)
	}
	checkStream(t, reply)
}

func waysToRead() []string {
	return []string{
		readJSON,
		"[" + readJSON + "]",
		fence + "json\n" + readJSON + "\n" + fence,
		fence + "\r\n" + readJSON + "\r\n" + fence + "\r\n",
		fence + "json\n" + readJSON,
		"`" + readJSON + "`",
		"<tool_call>\n" + readJSON + "\n</tool_call>",
		"<tool_call>" + readJSON,
		readJSON + "</tool_call>",
		"<tool_call>" + fence + "json\n" + readJSON + "\n" + fence + "</tool_call>",
		fence + "xml\n<tool_call>" + readJSON + "</tool_call>\n" + fence,
		"<tools>\n" + readJSON + "\n</tools>",
		"<tool_call>\n<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n</function>\n</tool_call>",
		"<function=read_file>\r\n<parameter=path>\r\na.txt\r\n</parameter>\r\n</function>",
		`<|python_tag|>{"type": "function", "name": "read_file", "parameters": {"path": "a.txt"}}<|eom_id|>`,
		`<function=read_file>{"path": "a.txt"}</function>`,
		"[TOOL_CALLS][" + readJSON + "]",
		`[TOOL_CALLS]read_file[ARGS]{"path": "a.txt"}`,
		`[TOOL_CALLS]read_file[CALL_ID]a1b2[ARGS]{"path": "a.txt"}`,
		"<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>",
		`[read_file(path="a.txt")]`,
		`<|tool_call_start|>[read_file('a.txt', end_line=None)]<|tool_call_end|>`,
		`<function_calls>read_file(path="a.txt")</function_calls>`,
		`<|tool_call>call:read_file{path:<|"|>a.txt<|"|>}<tool_call|>`,
		`<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path": "a.txt"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
		"<｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n" + fence + "json\n{\"path\": \"a.txt\"}\n" + fence + "<｜tool▁call▁end｜>",
		`<function_calls><invoke name="read_file"><parameter name="path">a.txt</parameter></invoke></function_calls>`,
		`<invoke name="read_file"> <parameter name="path" string="true">a.txt</parameter> </invoke>`,
		`{"tool_calls": [{"id": "1", "type": "function", "function": {"name": "read_file", "arguments": "{\"path\": \"a.txt\"}"}}]}`,
		`{'tool': 'view', 'args': {'file_path': 'a.txt',},}`,
		`{"name": "read_file", "path": "a.txt"}`,
		`{"arguments": {"path": "a.txt"}, "name": "read_file", "id": 1}`,
		`{"read_file": {"path": "a.txt"}}`,
	}
}

func TestEveryFormatIsRecovered(t *testing.T) {
	for _, call := range waysToRead() {
		expect(t, call, meaning{Calls: read})
		for _, lead := range []string{"I'll read the file.", "It would fail on nil. Let me look at example.txt:", "I would like to see it"} {
			expect(t, lead+"\n\n"+call, meaning{Calls: read, Text: lead})
		}
		expect(t, "Reading: "+call, meaning{Calls: read, Text: "Reading:"})
		expect(t, "<think>Maybe "+call+"</think>No need.", meaning{Text: "No need."})
	}
}

func TestSeveralCallsKeepTheirOrder(t *testing.T) {
	for _, reply := range []string{
		readJSON + "\n" + listJSON,
		readJSON + "; " + listJSON,
		"[" + readJSON + ", " + listJSON + "]",
		fence + "json\n" + readJSON + "\n" + listJSON + "\n" + fence,
		fence + "json\n" + readJSON + "\n" + fence + "\n" + fence + "json\n" + listJSON + "\n" + fence,
		"<tool_call>" + readJSON + "\n<tool_call>" + listJSON,
		"<tool_call>" + readJSON + listJSON + "</tool_call>",
		"<tool_call>" + readJSON + "</tool_call><tool_call>list_files</tool_call>",
		`[TOOL_CALLS]read_file[ARGS]{"path":"a.txt"}[TOOL_CALLS]list_files[ARGS]{}`,
		`[read_file(path="a.txt"), list_files()]`,
		"<function_calls>read_file(path=\"a.txt\")\nlist_files()</function_calls>",
	} {
		expect(t, reply, meaning{Calls: read + " " + list})
	}
	expect(t, "First:\n"+readJSON+"\nThen:\n"+listJSON, meaning{Calls: read + " " + list, Text: "First:\nThen:"})
	expect(t, "One.<tool_call>"+readJSON+"</tool_call>Two.", meaning{Calls: read, Text: "One.\nTwo."})
}

func TestValuesArriveExactly(t *testing.T) {
	want := meaning{Calls: `write_file{"path":"a","content":"  <think>x</think> </parameter> ` + fence + ` <tool_call>é\\d\n"}`}
	content := "  <think>x</think> </parameter> " + fence + " <tool_call>é\\d\n"
	for _, reply := range []string{
		`{"name":"write_file","arguments":{"path":"a","content":"` + content + `"}}`,
		fence + "json\n" + `{"name":"write_file","arguments":{"path":"a","content":"` + content + `"}}` + "\n" + fence,
		"<function=write_file><parameter=path>a</parameter><parameter=content>\n" + content + "\n</parameter></function>",
		"<tool_call>write_file<arg_key>path</arg_key><arg_value>a</arg_value><arg_key>content</arg_key><arg_value>" + content + "</arg_value></tool_call>",
		`[write_file(path="a", content="""` + content + `""")]`,
		`<|tool_call>call:write_file{path:<|"|>a<|"|>,content:<|"|>` + content + `<|"|>}<tool_call|>`,
	} {
		expect(t, reply, want)
	}
}

func TestQuotedCallsAndPlainJSONAreProse(t *testing.T) {
	for _, reply := range []string{
		"For example:\n" + readJSON,
		"Example:\n" + fence + "json\n" + readJSON + "\n" + fence,
		"A call looks like this: " + readJSON,
		"To read it, you can send " + readJSON,
		"I will not run " + readJSON,
		"A call is " + readJSON + " and the result follows it.",
		fence + "json\n" + readJSON + "\n" + fence + "\nThat is the shape of a call.",
		strings.Repeat("The loop sends a request and reads the reply. ", 10) + "\n" + readJSON,
		"Qwen writes `<tool_call>" + readJSON + "</tool_call>` in its reply.",
		"Qwen writes:\n" + fence + "\n<tool_call>" + readJSON + "</tool_call>\n" + fence + "\nand waits.",
		fence + "go\nconst s = `<tool_call>" + readJSON + "</tool_call>`\n" + fence,
		"Calls go between <tool_call> and </tool_call> tags.",
		"Qwen writes <function=NAME> tags.",
		"<tools><hammer/></tools>",
		`{"name": "cat", "age": 3}`, `{"name": "test", "version": "1.0.0"}`, `{"name": "Ada", "arguments": {}}`,
		`{"answer": "<tool_call>"}`, `{"name": "Ada", "born": 18`, `[1, 2, 3]`, "[max(1, 2)]", "See [the list](a.md) and {this}.",
		`[{"name": "read_file", "description": "Reads"}, {"name": "list_files", "description": "Lists"}]`,
		`{"name": "read_file", "parameters": {"type": "object", "properties": {}}}`,
	} {
		expect(t, reply, meaning{Text: reply})
	}
}

func TestMarkedCallsToUnknownToolsAreReturned(t *testing.T) {
	expect(t, `<tool_call>{"name": "fly", "arguments": {"to": "Oslo"}}</tool_call>`, meaning{Calls: `fly{"to":"Oslo"}`})
}

func TestBrokenCallsAreIncomplete(t *testing.T) {
	for _, call := range []string{
		`{"name": "write_file", "arguments": {"path": "a", "content": "one`,
		`{"name": "write_file", "arguments": {"path": "a", "content": "one"}`,
		`{"name": "write_file", "arguments": {"path": "a", "content": "say "hi" now"}}`,
		fence + "json\n" + `{"name": "write_file", "arguments": {"path": "a", "content": "one`,
		"[" + readJSON + `, {"na`,
		"<tool_call>", "<tool_call>read it</tool_call>", `<tool_call>{"path": "a"}</tool_call>`,
		"<tool_call>" + readJSON + "}</tool_call>",
		"<tool_call>" + strings.Repeat(`{"a":`, 100) + "1" + strings.Repeat("}", 100),
		"<function=write_file><parameter=path>a</parameter><parameter=content>one",
		"<function=write_file><parameter=path>a<parameter=content>one</parameter></function>",
		"<tool_call>read_file<arg_key>path</arg_key><arg_value>a</arg_value>",
		`[write_file(path="a", content="one`,
	} {
		expect(t, "Writing.\n"+call, meaning{Text: "Writing.", Incomplete: true})
	}
	expect(t, "<tool_call>"+readJSON+"</tool_call><tool_call>{", meaning{Calls: read, Incomplete: true})
}

func TestACutOffReplyNeverGivesADifferentCall(t *testing.T) {
	for _, reply := range waysToRead() {
		for end := range len(reply) {
			if got := understand(reply[:end]); got.Calls != "" && got.Calls != read {
				t.Errorf("%q gives %s", reply[:end], got.Calls)
			}
		}
	}
}

func TestReasoningIsSplitFromTheAnswer(t *testing.T) {
	for _, c := range []struct{ text, answer, reasoning string }{
		{"<think>\nhm\n</think>\n\nYes.", "Yes.", "hm"},
		{"<thinking>a</thinking>Yes. <reasoning>b</reasoning>", "Yes.", "a\nb"},
		{"hm " + readJSON + "\n</think>\nYes.", "Yes.", "hm " + readJSON},
		{"so that is it </think> Yes.", "Yes.", "so that is it"},
		{"Yes.\n<think>but " + readJSON, "Yes.", "but " + readJSON},
		{"<think>" + fence + "go\n{\"a\": \"b</think>Yes, \"c\".", "Yes, \"c\".", fence + "go\n{\"a\": \"b"},
		{"<think>`</think>` or {\"a\": \"</think>\"}</think>Yes.", "Yes.", "`</think>` or {\"a\": \"</think>\"}"},
		{"Strip `<think>` first.", "Strip `<think>` first.", ""},
		{"The <think> and </think> tags go.", "The <think> and </think> tags go.", ""},
		{fence + "\n<think>a</think>\n" + fence, fence + "\n<think>a</think>\n" + fence, ""},
	} {
		if answer, reasoning := SplitReasoning(c.text); answer != c.answer || reasoning != c.reasoning {
			t.Errorf("SplitReasoning(%q) = %q, %q", c.text, answer, reasoning)
		}
	}
}

func TestAnAnswerThatMentionsTheClosingTagIsWhole(t *testing.T) {
	for _, text := range []string{
		"The parser drops all before </think> in the reply.", "Use </think> to end it.", "It ends with </think>\nThen comes the answer.",
		"The tag is </think>", "Tags:\n- </think>: the end", "First.\n</think> closes it.", "It is **</think>** here.", `Split at "</think>" first.`,
		"模型输出</think>之后才是答案。", "它以 </think> 结束。", "Did it print </think>?",
	} {
		if answer, _ := SplitReasoning(text); answer != text {
			t.Errorf("%q became %q", text, answer)
		}
	}
	for _, thought := range []string{"So be it.</think>", "Done.\n</think>\n\n", "想好了。</think>", `It says "no"</think>`, "Right. </think>\n"} {
		if answer, _ := SplitReasoning(thought + "yes"); answer != "yes" {
			t.Errorf("%q left %q", thought, answer)
		}
	}
}

// BenchmarkMegabyte holds the replies that would be slow if text were reread.
func BenchmarkMegabyte(b *testing.B) {
	for _, unit := range []string{
		"Plain words. ", "{", "[", "[{", `{"a":"`, "[a(", "<", "`", "` ``", " ", "~", "<think>{a:[", "</think>", "<tool_call>", "the <tool_call> ",
		"<function=a><parameter=b>", "</parameter>", readJSON, "<tool_call>" + readJSON + "x", fence + "\n" + readJSON + "x\n", "I fixed no ",
	} {
		reply := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit[:min(len(unit), 16)], func(b *testing.B) {
			for b.Loop() {
				stream := NewStream(func(string, bool) {})
				for i := 0; i < len(reply); i += 4 {
					stream.Write(reply[i:min(i+4, len(reply))])
				}
				stream.Close(understand(reply).Text)
				ClaimsEdit(reply)
			}
		})
	}
}
