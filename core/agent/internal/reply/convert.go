package reply

import (
	"slices"
	"strconv"
	"strings"
)

// leftOut reports whether a value is a way of not giving the argument.
func (p Param) leftOut(v value) bool {
	if v.kind == str && p.Type != "string" && p.Type != "" {
		return oneOf(strings.TrimSpace(v.text), "", "null", "None")
	}
	return v.kind == null
}

// convert gives a value the parameter's type, where that loses nothing.
func (p Param) convert(v value) (value, bool) {
	if p.Type == "string" {
		return text(v.text), v.kind != array && v.kind != object
	}
	if v.kind == str && len(p.Types) > 0 && !slices.Contains(p.Types, "string") {
		return p.convertToAny(v), true
	}
	if !oneOf(p.Type, "integer", "number", "boolean", "array", "object") {
		return v, true
	}
	if v.kind == str {
		var ok bool
		v, ok = parseWhole(v.text)
		if !ok {
			return v, false
		}
	}
	switch p.Type {
	case "integer":
		whole, fraction, _ := strings.Cut(v.text, ".")
		if id, err := strconv.ParseUint(whole, 10, 64); err == nil && fraction == "" {
			return value{kind: number, text: strconv.FormatUint(id, 10)}, true
		}
		n, err := strconv.ParseInt(whole, 10, 64)
		return value{kind: number, text: strconv.FormatInt(n, 10)}, err == nil && strings.Trim(fraction, "0") == ""
	case "number":
		return v, v.kind == number
	case "boolean":
		set, err := strconv.ParseBool(v.text)
		return value{kind: boolean, text: strconv.FormatBool(set)}, err == nil
	case "array":
		return v, v.kind == array
	}
	return v, v.kind == object
}

// convertToAny reads text, which is all that a call in tags can give, as the first of the types that it fits.
func (p Param) convertToAny(v value) value {
	if slices.Contains(p.Types, "null") && oneOf(strings.TrimSpace(v.text), "", "null", "None") {
		return value{kind: null}
	}
	// A boolean comes last, since 1 would pass for one.
	for _, name := range []string{"integer", "number", "array", "object", "boolean"} {
		if converted, ok := (Param{Type: name}).convert(v); ok && slices.Contains(p.Types, name) {
			return converted
		}
	}
	return v
}

// withBackslashes reads "src\new.go" and "\bword\b" as the model wrote them.
// They are valid JSON by accident: no path has a line break in the middle, and
// nobody searches for a backspace.
func withBackslashes(param, s string) string {
	switch {
	case param == "pattern":
		return strings.ReplaceAll(s, "\b", `\b`)
	case oneOf(param, "path", "from", "to") && strings.ContainsAny(s, "\b\f\n\r\t") && s == strings.TrimSpace(s):
		return strings.NewReplacer("\b", `\b`, "\f", `\f`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(s)
	}
	return s
}
