package edit

import (
	"strings"

	"localagent/core/fault"
)

// withoutLineNumbers takes off prefixes such as "12| ", "12: " or "12\t", if
// every line of old that is not blank has one. The replacement loses them on
// the lines that have them, since added lines often come without.
func withoutLineNumbers(r request) (request, bool) {
	for _, separator := range []string{"|", ":", "\t"} {
		old, unnumbered := cutNumbers(r.old, separator)
		if unnumbered == 0 && strings.TrimSpace(old) != "" {
			replacement, _ := cutNumbers(r.replacement, separator)
			return request{old: old, replacement: replacement, fromLineStart: true, fromModel: r.fromModel}, true
		}
	}
	return r, false
}

func cutNumbers(sent, separator string) (bare string, unnumbered int) {
	var out strings.Builder
	for line := range strings.Lines(sent) {
		padded := strings.TrimLeft(line, " ")
		afterDigits := strings.TrimLeft(padded, "0123456789")
		rest, numbered := strings.CutPrefix(afterDigits, separator)
		if numbered && separator != "\t" {
			var spaced bool
			// Without its space, a colon is more likely that of a time or a key.
			rest, spaced = strings.CutPrefix(rest, " ")
			if !spaced && separator == ":" && !isBlank(rest) {
				numbered = false
			}
		}
		if !numbered || afterDigits == padded {
			rest = line
			if !isBlank(line) {
				unnumbered++
			}
		}
		out.WriteString(rest)
	}
	return out.String(), unnumbered
}

// refuseNumbered refuses a rewrite that is a copy of read_file's listing, line
// numbers and all, unless the file itself is numbered so.
func refuseNumbered(before, content string) error {
	numbered := func(s string) bool {
		_, unnumbered := cutNumbers(s, "|")
		return unnumbered == 0
	}
	if strings.HasPrefix(content, "1| ") && numbered(content) && !numbered(before) {
		return fault.New(fault.Invalid, `Every line of the new text starts with a line number, such as "1| ", which is not part of the file.`).
			WithHint("Send the text without the numbers.")
	}
	return nil
}
