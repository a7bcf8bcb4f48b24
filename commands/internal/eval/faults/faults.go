// Package faults makes small bugs for a project's code: mutations, and past fixes taken back.
// It reads and runs nothing, so whether a test catches one is for its caller to find out.
package faults

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"localagent/core/agent/retrieval"
	"localagent/core/diff"
)

// A mutator rewrites what its pattern's first group matches.
type mutator struct {
	pattern *regexp.Regexp
	rewrite func(string) string
}

// swapping exchanges the words of each pair.
func swapping(pattern string, pairs ...string) mutator {
	return mutator{regexp.MustCompile(pattern), func(word string) string { return pairs[slices.Index(pairs, word)^1] }}
}

func mutators() []mutator {
	nothing := func(string) string { return "" }
	return []mutator{
		swapping(`\s(===|!==|==|!=|-eq|-ne)\s`, "===", "!==", "==", "!=", "-eq", "-ne"),
		swapping(`\s(<=|>=|<|>|-lt|-le|-gt|-ge)\s`, "<", "<=", ">", ">=", "-lt", "-le", "-gt", "-ge"),
		swapping(`\s(&&|\|\||and|or|-and|-or)\s`, "&&", "||", "and", "or", "-and", "-or"),
		swapping(`\s(\+=|-=|\+|-)\s`, "+", "-", "+=", "-="),
		swapping(`\b(true|false|True|False|min|max|any|all)\b`, "true", "false", "True", "False", "min", "max", "any", "all"),
		{regexp.MustCompile(`[\s(](not |-not |!)[\w($]`), nothing},
		{regexp.MustCompile(`[\s(\[:](\d{1,3})(?:[\s)\],:;]|$)`), func(digits string) string {
			number, _ := strconv.Atoi(digits)
			return strconv.Itoa(number + 1)
		}},
		// A whole statement that only calls something, or sets a field.
		{regexp.MustCompile(`^(\s+(?:[\w.]+\.\w+ = .*[\w)\]"']|[\w.]+\.\w+\(.*\));?)$`), nothing},
	}
}

// Mutate changes one thing in one of a file's functions. Each kind of change is as likely as any other that fits the file.
func Mutate(source *retrieval.Source, random *rand.Rand) (retrieval.Replacement, bool) {
	all := mutators()
	for _, kind := range random.Perm(len(all)) {
		var found []func() retrieval.Replacement
		offset := 0
		for i, line := range source.Lines {
			for _, at := range all[kind].pattern.FindAllStringSubmatchIndex(line, -1) {
				start := offset + at[3] - len(strings.TrimLeft(line[at[2]:at[3]], " \t"))
				if source.InComment(start) || source.InString(start) || !inBody(source, i+1) {
					continue
				}
				found = append(found, func() retrieval.Replacement {
					mutated := []string{line[:at[2]] + all[kind].rewrite(line[at[2]:at[3]]) + line[at[3]:]}
					return source.Replace(retrieval.Lines{Start: i + 1, End: i + 1}, slices.DeleteFunc(mutated, func(l string) bool { return l == "" }))
				})
			}
			offset += len(line) + 1
		}
		if len(found) > 0 {
			return found[random.IntN(len(found))](), true
		}
	}
	return retrieval.Replacement{}, false
}

// inBody leaves out signatures, and the tests that Rust keeps in the source.
func inBody(source *retrieval.Source, line int) bool {
	d, inside := source.FunctionAt(line)
	return inside && line > d.Line && !source.InTests(line)
}

// mostReverted is how many lines a past fix may span.
const mostReverted = 12

// Revert takes a past fix back, if it is small and the file still has its lines.
func Revert(source *retrieval.Source, before, after string) (retrieval.Replacement, bool) {
	old, fixed := strings.Split(before, "\n"), strings.Split(after, "\n")
	head, tail := diff.Common(old, fixed)
	if head+tail == len(old) && len(old) == len(fixed) || max(len(old), len(fixed))-head-tail > mostReverted {
		return retrieval.Replacement{}, false
	}
	then := retrieval.NewSource(source.Path, after)
	back := then.Replace(retrieval.Lines{Start: head + 1, End: len(fixed) - tail}, old[head:len(old)-tail])
	return back, strings.Count(source.Text(), back.Old) == 1
}
