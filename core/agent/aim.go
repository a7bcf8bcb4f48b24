package agent

import (
	"slices"
	"strings"
	"unicode"
)

// aim is what a task asks for, as far as its English shows. It only ever steers
// a constrained model; a task in other words is left to the model.
type aim int

const (
	unclear aim = iota
	toAnswer
	// toChangeIf leaves it to the model whether anything needs changing.
	toChangeIf
	toChange
)

const (
	changeVerbs = " add append bump change convert correct create delete disable document drop edit enable extract fix give implement increase " +
		"insert lower make move put raise reduce refactor remove rename repair replace rewrite set simplify sort split swap switch translate turn update write "
	askingWords = " compare count describe explain how list name review summarise summarize tell what which who why "
	politeWords = " also and but can could i just kindly let like me need now otherwise please s so then to us we will would you "
)

func among(list, word string) bool { return strings.Contains(list, " "+word+" ") }

func aimOf(task string) (found aim) {
	last := unclear
	for _, sentence := range splitAt(strings.ToLower(task), ". ", "! ", "? ", "; ", "\n") {
		if len(wordsOf(sentence)) > 0 {
			last = aimOfSentence(sentence)
			found = max(found, last)
		}
	}
	// What follows a question may be an order, and taking it for none would bar the edit.
	if found == toAnswer && last == unclear && says(task[strings.LastIndexByte(task, '?')+1:], "it", "them", "this", "that") && strings.Contains(task, "?") {
		return unclear
	}
	return found
}

func aimOfSentence(sentence string) (found aim) {
	asks := strings.HasSuffix(strings.TrimSpace(sentence), "?")
	for _, clause := range splitAt(sentence, ", ", ": ", " and ") {
		words := wordsOf(clause)
		at := slices.IndexFunc(words, func(word string) bool { return !among(politeWords, word) })
		if at < 0 {
			continue
		}
		verb, next := words[at], append(words, "")[at+1]
		switch {
		// "When it fails, show an error" is an order.
		case among(askingWords, verb), next == "me", among(" when where ", verb) && (asks || among(" is are do does did ", next)):
			found, asks = max(found, toAnswer), true
		case verb == "make" && next == "sure", verb == "ensure":
			found = max(found, toChangeIf)
		case among(changeVerbs, verb), !asks && slices.Contains(words, "should"):
			found = toChange
		}
	}
	if found == toChange && says(sentence, "if", "unless", "whether") {
		return toChangeIf
	}
	// "Could you tidy this up?" is an order, in a verb that is not listed.
	if found == unclear && asks && says(sentence, "is", "are", "do", "does", "did", "has", "should", "what", "which") && !says(sentence, "you", "we", "please") {
		return toAnswer
	}
	return found
}

// splitAt cuts after each separator.
func splitAt(text string, separators ...string) []string {
	for _, separator := range separators {
		text = strings.ReplaceAll(text, separator, separator+"\x00")
	}
	return strings.Split(text, "\x00")
}

// aboutFailingTests reports whether a task is to make tests pass.
func aboutFailingTests(task string) bool {
	return says(task, "test", "tests") && says(task, "make", "fix", "get") && says(task, "fail", "fails", "failing", "broken", "red", "pass", "passing")
}

// toRun reports whether a task asks for a command, or about its outcome.
func toRun(task string) bool {
	return says(task, "run", "test", "tests", "lint", "build", "compile", "compiles", "typecheck")
}

// mayTakeAway reports whether lines may be meant to go. A task in unknown words may mean that.
func (t *turn) mayTakeAway() bool {
	return t.steer.aim < toChangeIf || says(t.task.Text+" "+t.steer.revision.wish, "remove", "delete", "drop", "move", "extract", "rename", "replace", "rewrite", "refactor",
		"simplify", "merge", "inline", "split", "convert", "translate", "shorten", "rid", "unused", "duplicate", "duplicates")
}

func says(task string, words ...string) bool {
	return slices.ContainsFunc(wordsOf(strings.ToLower(task)), func(word string) bool { return slices.Contains(words, word) })
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// withoutModels drops what follows "like" or "according to" in a clause, since a
// file that is named there is to be followed, and not changed.
func withoutModels(task string) string {
	var kept []string
	for _, clause := range splitAt(task, ". ", ", ", "; ", "\n") {
		words := strings.Fields(clause)
		if at := slices.IndexFunc(words, func(word string) bool {
			return among(" according as based following like matches see unlike using without ", strings.ToLower(word))
		}); at >= 0 {
			words = words[:at]
		}
		kept = append(kept, words...)
	}
	return strings.Join(kept, " ")
}
