package mask

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"maps"
	"slices"
	"strings"

	"localagent/core/fault"
)

const (
	placeholderStart  = "[secret:"
	placeholderLength = len("[secret:ab12]")
)

func placeholderFor(value string) string {
	sum := sha256.Sum256([]byte(value))
	return placeholderStart + hex.EncodeToString(sum[:2]) + "]"
}

// placeholders yields the offset and text of each placeholder in s.
func placeholders(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for from := 0; ; {
			at := strings.Index(s[from:], placeholderStart)
			if at < 0 {
				return
			}
			at += from
			from = at + len(placeholderStart)
			end := at + placeholderLength
			if end <= len(s) && s[end-1] == ']' && all(s[from:end-1], isHex) && !yield(at, s[at:end]) {
				return
			}
		}
	}
}

func touchesPlaceholder(s string, within span) bool {
	const reach = placeholderLength - 1
	for range placeholders(s[max(0, within.start-reach):min(len(s), within.end+reach)]) {
		return true
	}
	return false
}

// Derived is Text for what was made from original by Restore. It hides the secrets
// of original too, which an edit may have parted from what gave them away.
func (m *Masker) Derived(s, original string) string {
	hidden := map[string]string{}
	m.replace(original, func(placeholder, value string) { hidden[value] = placeholder })
	pairs := []string{placeholderStart, placeholderStart}
	for _, value := range slices.SortedFunc(maps.Keys(hidden), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, value, hidden[value])
	}
	// Masking comes first, since a changed row of a key is known by the rows around it.
	return m.Text(strings.NewReplacer(pairs...).Replace(m.Text(s)))
}

// Restore undoes Text for an edit: a model saw Text(original) and wrote s.
// Each placeholder for a secret in original becomes that secret again, and one
// that original holds literally stays. Any other is refused.
func (m *Masker) Restore(s, original string) (string, error) {
	if !strings.Contains(s, placeholderStart) {
		return s, nil
	}
	values := map[string]string{}
	ambiguous := map[string]bool{}
	meaning := func(placeholder, value string) {
		if earlier, seen := values[placeholder]; seen && earlier != value {
			ambiguous[placeholder] = true
		}
		values[placeholder] = value
	}
	for _, literal := range placeholders(original) {
		meaning(literal, literal)
	}
	m.replace(original, meaning)

	var out strings.Builder
	done := 0
	for at, placeholder := range placeholders(s) {
		value, known := values[placeholder]
		if !known {
			return "", fault.New(fault.Invalid, "%s is a placeholder for a hidden secret that this file does not hold.", placeholder).
				WithHint("Copy placeholders exactly as this file shows them. A secret cannot move to another file: ask the user to put it there.")
		}
		if ambiguous[placeholder] {
			return "", fault.New(fault.Invalid, "%s stands for more than one value in this file.", placeholder).
				WithHint("Make a smaller edit that leaves out the text with this placeholder.")
		}
		out.WriteString(s[done:at])
		out.WriteString(value)
		done = at + placeholderLength
	}
	out.WriteString(s[done:])
	return out.String(), nil
}
