package steering

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"localagent/core/agent/dialect"
	"localagent/core/agent/editing"
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/retrieval"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
)

// choice is a call that a constrained model may make next.
type choice struct {
	name, schema string
	// fixed holds the arguments, when the schema leaves the model no say in them.
	fixed string
}

// chooser writes the schema of the next reply.
type chooser struct{ *Steering }

// choices lists the calls that the steering leaves. They go into a schema, which
// is no part of the prompt, so changing them costs the server's cache nothing.
func (s chooser) choices() []choice {
	var all []choice
	for _, tool := range s.Tools.Offered {
		all = append(all, s.choicesOf(tool)...)
	}
	// After an edit a larger model's answer is a line or two. Any other is composed.
	if all = append(all, choice{dialect.AnswerTool, toolset.ObjectSchema(nil, []string{}, true), "{}"}); s.Tally.Edits() > 0 && !s.Model.Small || s.Task.Plan {
		all[len(all)-1] = choice{name: dialect.AnswerTool, schema: toolset.ObjectSchema([]string{`"text":{"type":"string"}`}, []string{"text"}, true)}
	}
	left := slices.DeleteFunc(slices.Clone(all), func(c choice) bool {
		return slices.Contains(s.except, c.name) || s.only != nil && !slices.Contains(s.only, c.name)
	})
	if len(left) == 0 {
		return all
	}
	return left
}

// replySchema allows exactly one of the choices.
func (s chooser) replySchema() json.RawMessage {
	var options []string
	for _, c := range s.choices() {
		options = append(options, toolset.ObjectSchema([]string{`"name":` + toolset.OneOf(c.name), `"arguments":` + c.schema}, []string{"name", "arguments"}, true))
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(options, ",") + `]}`)
}

// choicesOf gives no choice for a tool of which no call could succeed.
func (s chooser) choicesOf(tool toolset.Tool) (choices []choice) {
	if tool.Name == toolset.Edit {
		if short := s.editable(true); len(short) > 0 {
			choices = append(choices, pathOnly(toolset.Edit, short))
		}
	}
	if tool.Name == toolset.Write {
		return s.choicesToWrite()
	}
	var properties, fixed []string
	required := []string{}
	for i, param := range tool.Params {
		values, closed, wanted := s.valuesOf(tool, i)
		if !wanted {
			continue
		}
		if closed && len(values) == 0 {
			return choices
		}
		if len(values) == 1 {
			fixed = append(fixed, arguments.JSON(param.Name)+":"+arguments.JSON(values[0]))
		}
		if properties = append(properties, arguments.JSON(param.Name)+":"+cmp.Or(toolset.OneOf(values...), s.Tools.ValueSchema(tool, param))); param.Required {
			required = append(required, param.Name)
		}
	}
	c := choice{name: tool.Name, schema: toolset.ObjectSchema(properties, required, !tool.Open())}
	if tool.Open() {
		c.schema = strings.TrimSuffix(c.schema, "}") + `,"additionalProperties":true}`
	} else if len(fixed) == len(properties) {
		c.fixed = "{" + strings.Join(fixed, ",") + "}"
	}
	return append(choices, c)
}

func (s chooser) choicesToWrite() (choices []choice) {
	paths := slices.DeleteFunc(slices.Clone(s.targets), s.Session.Project.HasFile)
	if s.targets == nil {
		choices, paths = append(choices, pathOnly(toolset.Write, nil)), s.unusual
	} else if !s.Tools.Offers(toolset.Edit) {
		paths = append(paths, s.editable(true)...)
	}
	if len(paths) > 0 {
		choices = append(choices, pathOnly(toolset.Write, paths))
	}
	return choices
}

// unusualNames are the paths in a task that pathOnly's pattern has no letters for.
func unusualNames(task string) (names []string) {
	for _, name := range retrieval.PathsIn(task) {
		unusual := strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII && unicode.IsLetter(r) })
		if unusual && path.Ext(name) != "" && len(names) < retrieval.MostNamed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// pathOnly is a call whose text is composed afterwards. Without a list, any path
// will do that is not absolute, which is how small models invent one.
func pathOnly(name string, paths []string) choice {
	const relative = `{"type":"string","pattern":"^[A-Za-z0-9_.][A-Za-z0-9_./-]*$"}`
	c := choice{name: name, schema: toolset.ObjectSchema([]string{`"path":` + cmp.Or(toolset.OneOf(paths...), relative)}, []string{"path"}, true)}
	if len(paths) == 1 {
		c.fixed = `{"path":` + arguments.JSON(paths[0]) + "}"
	}
	return c
}

// valuesOf lists what an argument may be. With a closed list that is empty, no
// call of the tool could succeed.
func (s chooser) valuesOf(tool toolset.Tool, index int) (values []string, closed, wanted bool) {
	switch name := tool.Name + "." + tool.Params[index].Name; {
	case name == "run_command.name" && s.failing != "" && s.only != nil:
		return []string{s.failing}, true, true
	case index == 0 && tool.Choices != nil:
		return tool.Choices, true, true
	case name == "edit_file.path":
		return s.editable(false), true, true
	case name == "edit_file.old" && s.targets != nil:
		for _, path := range s.editable(false) {
			values = append(values, editing.Passages(s.Files.Text[path])...)
		}
		return values, false, true
	case name == "read_file.path" && s.projectFiles != nil && !s.Files.Paging:
		return slices.DeleteFunc(slices.Clone(s.projectFiles), func(path string) bool { _, seen := s.Files.Text[path]; return seen }), true, true
	case name == "list_files.path":
		return nil, s.projectFiles != nil, true
	case name == "search_text.path":
		return nil, false, s.projectFiles == nil
	}
	return nil, false, tool.Name != toolset.Read || index == 0 || s.Files.Paging
}

// editable lists the files to write anew, or those to change by quoting. An edit
// to a file that was never seen is a guess.
func (s chooser) editable(anew bool) []string {
	return slices.DeleteFunc(s.unsettled(s.Files.Paths()), func(path string) bool {
		return s.composable(path) != anew || s.targets != nil && !slices.Contains(s.targets, path)
	})
}

// composable reports whether a file's new text, or that of a part, is asked for as plain text.
func (s *Steering) composable(path string) bool {
	_, focused := s.focus[path]
	return focused || s.rewritable(path)
}

const mostRewrittenTokens = 800

// rewritable reports whether the model can be trusted to write a file whole.
func (s *Steering) rewritable(path string) bool {
	content, seen := s.Files.Text[path]
	// With no way to quote, a long file has to be written whole too.
	short := strings.Count(content, "\n") <= editing.MostRewritten && window.Tokens(content) <= mostRewrittenTokens || !s.Tools.Offers(toolset.Edit)
	return seen && short && s.Tools.Offers(toolset.Write) && !s.Files.Partial[path] && !strings.Contains(content, "```") && window.Tokens(content) <= s.Model.Window.Reply
}
