package workflows

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
)

// Inputs lists a workflow's inputs, so that a front end can ask for them.
func Inputs(s *core.Session, name string) ([]Input, error) {
	w, err := load(s, name)
	if err != nil {
		return nil, err
	}
	return w.inputs(), nil
}

func (f *recipe) inputs() []Input {
	inputs := []Input{}
	for _, name := range slices.Sorted(maps.Keys(f.Inputs)) {
		inputs = append(inputs, f.Inputs[name])
	}
	return inputs
}

// Parse gives a value its one spelling, or says why the input does not take it.
func (in Input) Parse(given any) (string, *fault.Error) {
	var text string
	switch given := given.(type) {
	case string, bool, int, int64:
		text = fmt.Sprint(given)
	case float64:
		text = strconv.FormatFloat(given, 'f', -1, 64)
	default:
		return "", fault.New(fault.Usage, "The input %s takes one %s.", in.Name, in.Type).WithHint("Give text, a number, true or false.")
	}
	number, notNumber := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	truth, isTruth := parseTruth(text)
	switch {
	case len(text) > maxValue:
		return "", fault.New(fault.Usage, "%w", store.TooLarge("The input "+in.Name, maxValue)).WithHint("Put it in a file, and name that.")
	case in.Type == "integer" && notNumber != nil:
		return "", fault.New(fault.Usage, "The input %s is a whole number, and %.80q is not.", in.Name, text).WithHint("Write it like 42.")
	case in.Type == "integer":
		text = strconv.FormatInt(number, 10)
	case in.Type == "boolean" && !isTruth:
		return "", fault.New(fault.Usage, "The input %s cannot be %.80q.", in.Name, text).WithHint("Use true or false.")
	case in.Type == "boolean":
		text = strconv.FormatBool(truth)
	}
	if len(in.Choices) == 0 || slices.Contains(in.Choices, text) {
		return text, nil
	}
	if at := slices.IndexFunc(in.Choices, func(choice string) bool { return strings.EqualFold(choice, strings.TrimSpace(text)) }); at >= 0 {
		return in.Choices[at], nil
	}
	return "", fault.New(fault.Usage, "The input %s cannot be %.80q.", in.Name, text).WithHint("%s", fault.Suggest(text, in.Choices))
}

func parseTruth(text string) (truth, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "y", "on", "1":
		return true, true
	case "false", "no", "n", "off", "0":
		return false, true
	}
	return false, false
}

// resolveInputs checks what was given, and adds the defaults.
func (f *recipe) resolveInputs(given map[string]any) (map[string]string, error) {
	values := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		tidy := strings.ToLower(strings.TrimSpace(name))
		if _, known := f.Inputs[tidy]; !known {
			return nil, fault.New(fault.Usage, "The workflow has no input %.80q.", name).
				WithHint("%s", suggest(name, slices.Sorted(maps.Keys(f.Inputs)), "It takes none."))
		}
		values[tidy] = given[name]
	}
	resolved := map[string]string{}
	for _, input := range f.inputs() {
		value := values[input.Name]
		if value == nil {
			value = input.Default
		}
		if value == nil {
			return nil, fault.New(fault.Usage, "The workflow needs the input %s.", input.Name).WithHint("Add: --input %s=VALUE", input.Name)
		}
		text, wrong := input.Parse(value)
		if wrong != nil {
			return nil, wrong
		}
		resolved[input.Name] = text
	}
	return resolved, nil
}

// suggest is fault.Suggest with something to say when there are no options.
func suggest(word string, options []string, none string) string {
	if len(options) == 0 {
		return none
	}
	return fault.Suggest(word, options)
}
