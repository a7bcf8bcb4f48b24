package command

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// maxReadings is how many of one variable's values are tried.
	maxReadings = 8
	// maxMakeWork bounds the bytes filled in and the patterns tried for one Makefile,
	// where a few lines can stand for gigabytes.
	maxMakeWork = 4 << 20
)

// variables are a Makefile's. No condition is judged, so each assignment may be the one that holds.
type variables struct {
	values   map[string][]string
	open     map[string]bool
	readings int
	work     int
}

func newVariables() *variables {
	return &variables{values: map[string][]string{"CURDIR": {"."}, "PWD": {"."}, "SHELL": {"sh"}}, open: map[string]bool{}, readings: 1}
}

// assign takes the two sides of an equals sign, such as "export A +" and "b".
func (v *variables) assign(left, value string) {
	words := strings.Fields(strings.TrimRight(left, ":?+!"))
	if len(words) == 0 {
		return
	}
	name, value := words[len(words)-1], strings.TrimSpace(value)
	switch values := v.values[name]; {
	case strings.HasSuffix(left, "+") && values != nil:
		if last := &values[len(values)-1]; v.spend(len(*last) / 64) {
			*last += " " + value
		}
	case len(values) < maxReadings:
		v.values[name], v.readings = append(values, value), max(v.readings, len(values)+1)
	}
}

func (v *variables) spend(work int) bool {
	v.work += work
	return v.work <= maxMakeWork
}

// spellings returns text as it is written, and with each choice of values filled in.
func (v *variables) spellings(text string) []string {
	all := []string{text}
	for reading := range v.readings {
		if filled := v.fill(text, reading); !slices.Contains(all, filled) {
			all = append(all, filled)
		}
	}
	return all
}

// words are those of every spelling of a list.
func (v *variables) words(list string) []string {
	return strings.Fields(strings.Join(v.spellings(list), " "))
}

func (v *variables) fill(text string, reading int) string {
	var filled strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		filled.WriteString(before)
		if !found || after == "" {
			return filled.String()
		}
		if after[0] != '(' && after[0] != '{' {
			filled.WriteString("$" + after[:1])
			text = after[1:]
			continue
		}
		var reference string
		reference, text, _ = cutOutside(after[1:], ")}")
		filled.WriteString(v.value(reference, reading))
	}
}

// value is what stands for $(reference). For one that is not known it is a single
// word, so that $(PYTHON) still reads as an interpreter, and what follows as its arguments.
func (v *variables) value(reference string, reading int) string {
	name := reference
	if call, ok := strings.CutPrefix(reference, "call "); ok {
		name, _, _ = strings.Cut(strings.TrimSpace(call), ",")
	}
	if values := v.values[name]; values != nil && !v.open[name] {
		if value := values[min(reading, len(values)-1)]; v.spend(len(value) + 1) {
			v.open[name] = true
			defer delete(v.open, name)
			return v.fill(value, reading)
		}
	}
	return strings.Join(strings.FieldsFunc(reference, func(r rune) bool { return !unicode.IsLetter(r) }), "_")
}

// cutOutside cuts at the first of some characters that is not in brackets, as those of $(SOURCES:.c=.o) are.
func cutOutside(text, characters string) (before, after string, found bool) {
	depth := 0
	for i, r := range text {
		switch {
		case depth == 0 && strings.ContainsRune(characters, r):
			return text[:i], text[i+1:], true
		case r == '(' || r == '{':
			depth++
		case (r == ')' || r == '}') && depth > 0:
			depth--
		}
	}
	return text, "", false
}
