package skills

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
)

// skill is a SKILL.md that has been read and checked.
type skill struct {
	Description   string `json:"description"`
	Compatibility string `json:"compatibility,omitempty"`
	// Warnings say where it departs from the format without being unusable.
	Warnings []string `json:"warnings,omitempty"`

	body string
}

// skill reads the folder's SKILL.md.
func (f folder) skill(s *core.Session, open opener) (skill, error) {
	forbidden := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '-' && r != '_' }
	if utf8.RuneCountInString(f.name) > maxName || strings.ContainsFunc(f.name, forbidden) {
		return skill{}, fault.New(fault.Config, "%.80q cannot be a skill's name.", f.name).
			WithHint("Rename the folder: up to %d letters, digits and hyphens.", maxName)
	}
	file := f.main(s)
	content, err := f.read(s, open, file)
	if err != nil {
		return skill{}, err
	}
	return parse(f.name, f.place+"/"+file, content)
}

func parse(name, path, content string) (skill, error) {
	mistake := func(line int, what string) *fault.Error {
		return fault.New(fault.Config, "%s:%d: %s", path, line, what).
			WithHint("Start the file with four lines: ---, name: %s, description: TEXT, ---", name)
	}
	if !strings.Contains(content, "\n") {
		content = strings.ReplaceAll(content, "\r", "\n")
	}
	front, body, first, found := split(content)
	if !found {
		return skill{}, mistake(first, "There is no front matter between two lines of ---.")
	}
	if len(front) > maxFrontMatter {
		return skill{}, store.TooLarge("The front matter of "+path, maxFrontMatter)
	}
	fields, err := readFields(front)
	if err != nil {
		// Many published skills have a colon in a description that is not quoted.
		fields, _ = readFields(quoteDescription(front))
		if fields == nil {
			line, what := 1, err.Error()
			if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
				line, what = located.GetToken().Position.Line, located.GetMessage()
			}
			return skill{}, mistake(first+line, fmt.Sprintf("The front matter is not valid YAML: %.200s.", what))
		}
	}
	parsed := skill{Description: fields["description"], Compatibility: fields["compatibility"], body: strings.Trim(body, "\n")}
	switch length := utf8.RuneCountInString(parsed.Description); {
	case length == 0:
		return skill{}, mistake(first, "The front matter has no description.")
	case length > maxDescription:
		parsed.Description = fmt.Sprintf("%.*s", maxDescription, parsed.Description)
		parsed.Warnings = append(parsed.Warnings, fmt.Sprintf("Only the first %d characters of its description are used.", maxDescription))
	}
	if !strings.EqualFold(fields["name"], name) {
		parsed.Warnings = append(parsed.Warnings, fmt.Sprintf("Its name is its folder's, and the front matter says %.80q.", fields["name"]))
	}
	if _, asks := fields["allowed-tools"]; asks {
		parsed.Warnings = append(parsed.Warnings, "Its allowed-tools are ignored: a skill grants nothing.")
	}
	return parsed, nil
}

// split parts the front matter from the body. first is the line that opens it.
func split(content string) (front, body string, first int, found bool) {
	start, at, number := -1, 0, 0
	for line := range strings.Lines(content) {
		number++
		switch fence := strings.TrimRightFunc(line, unicode.IsSpace); {
		case start >= 0 && fence == "---":
			return content[start:at], content[at+len(line):], first, true
		case fence == "---":
			start, first = at+len(line), number
		case start < 0 && fence != "":
			return "", "", number, false
		}
		at += len(line)
	}
	return "", "", max(first, 1), false
}

// readFields returns the top-level keys, in lower case, each with its text on one
// line if it is a scalar. It reads the syntax tree, so no alias is ever expanded.
func readFields(front string) (map[string]string, error) {
	file, err := parser.ParseBytes([]byte(front), 0)
	if err != nil {
		return nil, err
	}
	fields := map[string]string{}
	for _, document := range file.Docs {
		mapping, ok := document.Body.(ast.MapNode)
		if !ok {
			continue
		}
		for pairs := mapping.MapRange(); pairs.Next(); {
			fields[strings.ToLower(scalar(pairs.Key()))] = text.OneLine(scalar(pairs.Value()))
		}
	}
	return fields, nil
}

func scalar(node ast.Node) string {
	switch node := node.(type) {
	case *ast.AnchorNode:
		return scalar(node.Value)
	case *ast.TagNode:
		return scalar(node.Value)
	case *ast.LiteralNode:
		return scalar(node.Value)
	case *ast.StringNode:
		return node.Value
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return node.GetToken().Value
	}
	return ""
}

func quoteDescription(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if strings.EqualFold(key, "description") && value != "" && !strings.ContainsAny(value[:1], `"'|>`) {
			lines[i] = key + ": " + strconv.Quote(value)
		}
	}
	return strings.Join(lines, "\n")
}
