package reply

import (
	"slices"
	"strings"
)

// longestLeadIn is about three sentences.
const longestLeadIn = 400

// leadIn judges the prose that comes before unmarked calls.
type leadIn struct {
	length  int
	example bool
}

func (l *leadIn) add(prose string) {
	prose = strings.TrimSpace(prose)
	l.length += len(prose)
	l.example = l.isExplanation() || prose != "" && presentsExample(prose)
}

// isExplanation reports whether the reply is an explanation that only quotes calls.
// More prose never changes that back.
func (l leadIn) isExplanation() bool { return l.example || l.length > longestLeadIn }

func presentsExample(prose string) bool {
	if mentions(prose, " for example ", " an example ", " example of ", " example call ", " example usage ", " for instance ",
		" hypothetical", " do not run ", " don't run ", " you would ", " you'd ", " you could ",
		"例如", "示例", "比如", "例えば", " por ejemplo ", " par exemple ", " zum beispiel ", " por exemplo ", " например ") {
		return true
	}
	// These also turn up in a diagnosis, so they count only next to the call.
	sentence := strings.TrimRight(prose, ".")
	sentence = sentence[max(strings.LastIndex(sentence, ". "), strings.LastIndex(sentence, "\n"))+1:]
	return strings.HasSuffix(strings.TrimRight(prose, ":,"), "e.g.") || mentions(sentence,
		" e.g ", " such as ", " like this ", " like so ", " would ", " could ", " you can ", " you may ", " you might ", " one can ",
		" how to call ", " how to use ", " this format ", " following format ", " format is ", " syntax is ", " this syntax ",
		" following syntax ", " never run ", " won't ", " will not ", " i called ", " i sent ", " call was ") ||
		endsWith(sentence, "example", "examples", "sample", "usage", "format", "syntax", "like", "contains", "says")
}

func mentions(prose string, phrases ...string) bool {
	spaced := " " + strings.Join(words(prose), " ") + " "
	spaced = strings.ReplaceAll(spaced, " would like ", " want ")
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(spaced, phrase) })
}

func endsWith(prose string, options ...string) bool {
	all := words(prose)
	return len(all) > 0 && oneOf(all[len(all)-1], options...)
}

// words splits at spaces only, so that example.txt stays one word.
func words(prose string) []string {
	fields := strings.Fields(strings.ToLower(strings.ReplaceAll(prose, "’", "'")))
	kept := fields[:0]
	for _, field := range fields {
		field = strings.Trim(field, ".,;:!?()\"'*_#>-•")
		if field != "" {
			kept = append(kept, field)
		}
	}
	return kept
}
