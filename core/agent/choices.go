package agent

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"localagent/core"
	"localagent/core/model"
	"localagent/policy"
)

// mostChoices keeps a closed list small enough for a server's grammar.
const mostChoices = 150

// choice is a call that a constrained model may make next.
type choice struct {
	name, schema string
	// fixed holds the arguments, when the schema leaves the model no say in them.
	fixed string
}

// choices lists the calls that the steering leaves. They go into a schema, which
// is no part of the prompt, so changing them costs the server's cache nothing.
func (t *turn) choices() []choice {
	var all []choice
	for _, tool := range t.tools.offered {
		if changes := tool.Kind == policy.Write || tool.Kind == policy.Delete; !changes || t.steer.aim != toAnswer {
			all = append(all, t.choicesOf(tool)...)
		}
	}
	// After an edit a larger model's answer is a line or two. Any other is composed.
	if all = append(all, choice{answerTool, objectSchema(nil, []string{}, true), "{}"}); t.applied() > 0 && !t.small || t.task.Plan {
		all[len(all)-1] = choice{name: answerTool, schema: objectSchema([]string{`"text":{"type":"string"}`}, []string{"text"}, true)}
	}
	left := slices.DeleteFunc(slices.Clone(all), func(c choice) bool {
		return slices.Contains(t.steer.except, c.name) || t.steer.only != nil && !slices.Contains(t.steer.only, c.name)
	})
	if len(left) == 0 {
		return all
	}
	return left
}

// replySchema allows exactly one of the choices.
func (t *turn) replySchema() json.RawMessage {
	var options []string
	for _, c := range t.choices() {
		options = append(options, objectSchema([]string{`"name":` + oneOf(c.name), `"arguments":` + c.schema}, []string{"name", "arguments"}, true))
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(options, ",") + `]}`)
}

// foregone is the only call that the schema would allow, which is not worth a request.
func (t *turn) foregone() (model.Call, bool) {
	if t.mode != constrained {
		return model.Call{}, false
	}
	choices := t.choices()
	return model.Call{ID: t.callID(0), Name: choices[0].name, Arguments: choices[0].fixed}, len(choices) == 1 && choices[0].fixed != ""
}

// choicesOf gives no choice for a tool of which no call could succeed.
func (t *turn) choicesOf(tool tool) (choices []choice) {
	if tool.Name == editOperation {
		if short := t.editable(true); len(short) > 0 {
			choices = append(choices, pathOnly(editOperation, short))
		}
	}
	if tool.Name == writeOperation {
		return t.choicesToWrite()
	}
	var properties, fixed []string
	required := []string{}
	for i, param := range tool.params {
		values, closed, wanted := t.valuesOf(tool, i)
		if !wanted {
			continue
		}
		if closed && len(values) == 0 {
			return choices
		}
		if len(values) == 1 {
			fixed = append(fixed, toJSON(param.Name)+":"+toJSON(values[0]))
		}
		if properties = append(properties, toJSON(param.Name)+":"+cmp.Or(oneOf(values...), t.anyValue(tool, param))); param.Required {
			required = append(required, param.Name)
		}
	}
	c := choice{name: tool.Name, schema: objectSchema(properties, required, !tool.Open())}
	if tool.Open() {
		c.schema = strings.TrimSuffix(c.schema, "}") + `,"additionalProperties":true}`
	} else if len(fixed) == len(properties) {
		c.fixed = "{" + strings.Join(fixed, ",") + "}"
	}
	return append(choices, c)
}

func (t *turn) choicesToWrite() (choices []choice) {
	paths := slices.DeleteFunc(slices.Clone(t.steer.targets), t.person.Project.HasFile)
	if t.steer.targets == nil {
		choices, paths = append(choices, pathOnly(writeOperation, nil)), t.steer.unusual
	} else if !t.offers(editOperation) {
		paths = append(paths, t.editable(true)...)
	}
	if len(paths) > 0 {
		choices = append(choices, pathOnly(writeOperation, paths))
	}
	return choices
}

// unusualNames are the paths in a task that pathOnly's pattern has no letters for.
func unusualNames(task string) (names []string) {
	for _, name := range pathsIn(task) {
		unusual := strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII && unicode.IsLetter(r) })
		if unusual && path.Ext(name) != "" && len(names) < mostNamed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (t *turn) offers(name string) bool {
	_, offered := find(t.tools.offered, name)
	return offered
}

// pathOnly is a call whose text is composed afterwards. Without a list, any path
// will do that is not absolute, which is how small models invent one.
func pathOnly(name string, paths []string) choice {
	const relative = `{"type":"string","pattern":"^[A-Za-z0-9_.][A-Za-z0-9_./-]*$"}`
	c := choice{name: name, schema: objectSchema([]string{`"path":` + cmp.Or(oneOf(paths...), relative)}, []string{"path"}, true)}
	if len(paths) == 1 {
		c.fixed = `{"path":` + toJSON(paths[0]) + "}"
	}
	return c
}

func (t *turn) anyValue(tool tool, param core.Param) string {
	switch {
	case param.Schema != nil:
		return toJSON(outlineOf(param))
	case tool.Name == loadTool:
		return `{"type":"array","minItems":1,"items":` + cmp.Or(oneOf(t.loadable()...), `{"type":"string"}`) + "}"
	}
	return "{" + typeOf(param) + "}"
}

// valuesOf lists what an argument may be. With a closed list that is empty, no
// call of the tool could succeed.
func (t *turn) valuesOf(tool tool, index int) (values []string, closed, wanted bool) {
	s := &t.steer
	switch name := tool.Name + "." + tool.params[index].Name; {
	case name == "run_command.name" && s.failing != "" && s.only != nil:
		return []string{s.failing}, true, true
	case index == 0 && tool.choices != nil:
		return tool.choices, true, true
	case name == "edit_file.path":
		return t.editable(false), true, true
	case name == "edit_file.old" && s.targets != nil:
		for _, path := range t.editable(false) {
			values = append(values, passages(t.seen[path])...)
		}
		return values, false, true
	case name == "read_file.path" && s.files != nil && !s.paging:
		return slices.DeleteFunc(slices.Clone(s.files), func(path string) bool { _, seen := t.seen[path]; return seen }), true, true
	case name == "list_files.path":
		return nil, s.files != nil, true
	case name == "search_text.path":
		return nil, false, s.files == nil
	}
	return nil, false, tool.Name != readOperation || index == 0 || s.paging
}

// editable lists the files to write anew, or those to change by quoting. An edit
// to a file that was never seen is a guess.
func (t *turn) editable(anew bool) []string {
	return slices.DeleteFunc(t.unsettled(t.seenPaths()), func(path string) bool {
		return t.composable(path) != anew || t.steer.targets != nil && !slices.Contains(t.steer.targets, path)
	})
}

// composable reports whether a file's new text, or that of a part, is asked for as plain text.
func (t *turn) composable(path string) bool {
	_, focused := t.steer.focus[path]
	return focused || t.rewritable(path)
}

// rewritable reports whether the model can be trusted to write a file whole.
func (t *turn) rewritable(path string) bool {
	const mostTokens = 800
	content, seen := t.seen[path]
	// With no way to quote, a long file has to be written whole too.
	short := strings.Count(content, "\n") <= mostComposed && tokens(content) <= mostTokens || !t.offers(editOperation)
	return seen && short && t.offers(writeOperation) && !t.partial[path] && !strings.Contains(content, "```") && tokens(content) <= t.replyTokens
}

// oneOf is the schema of a closed list of texts, or "" for an empty or long one.
func oneOf(values ...string) string {
	if len(values) == 0 || len(values) > mostChoices {
		return ""
	}
	return `{"type":"string","enum":` + toJSON(values) + `}`
}
