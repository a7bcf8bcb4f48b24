package steering

import (
	"slices"
	"strings"
	"unicode"

	"localagent/core/agent/retrieval"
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
func (s *Steering) mayTakeAway() bool {
	return s.aim < toChangeIf || says(s.Task.Text+" "+s.revision.wish, "remove", "delete", "drop", "move", "extract", "rename", "replace", "rewrite", "refactor",
		"simplify", "merge", "inline", "split", "convert", "translate", "shorten", "rid", "unused", "duplicate", "duplicates")
}

func says(task string, words ...string) bool {
	return slices.ContainsFunc(wordsOf(strings.ToLower(task)), func(word string) bool { return slices.Contains(words, word) })
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// stripReferenceFiles drops what follows "like" or "according to" in a clause, since a
// file that is named there is to be followed, and not changed.
func stripReferenceFiles(task string) string {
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

// addsAFile finds "add a README.md", whose text would otherwise go into some other file.
func addsAFile(task string) bool {
	words := strings.Fields(strings.ToLower(task))
	for i := 2; i < len(words); i++ {
		if words[i-2] == "add" && among(" a an ", words[i-1]) && len(retrieval.PathsIn(words[i])) > 0 {
			return true
		}
	}
	return false
}

// aboutTheProject reports whether a task asks about the whole, and so has no word to look for.
func aboutTheProject(task string) bool {
	const general = " app application brief briefly codebase describe explain give going here library overview package program project purpose repo repository short summarise summarize summary "
	return !slices.ContainsFunc(retrieval.CluesIn(task), func(clue string) bool { return !among(general, clue) }) &&
		says(task, "project", "repo", "repository", "codebase", "library", "package", "program", "app", "application", "this")
}

// callsOff reports whether a reason says to leave the file, rather than how to change it.
func callsOff(reason string) bool {
	const (
		anywhere = "never mind,forget it,not now,myself,by hand,changed my mind,not edit,not be changed,not be edited," +
			"not touch it,not touch this,not touch that,not change it,not change this,not change that"
		// These end a clause: "leave it as an int" and "stop the timer" say how to go on.
		atTheEnd = "stop,cancel,leave it,leave this,leave that,leave the file,leave this file,leave that file"
	)
	for _, clause := range splitAt(strings.ToLower(reason), ",", ".", ";", ":", "!") {
		words := strings.ReplaceAll(" "+strings.Join(wordsOf(clause), " ")+" ", " don t ", " not ")
		for _, idle := range []string{"please ", "as it is ", "as is ", "alone ", "be ", "unchanged "} {
			words = strings.TrimSuffix(words, idle)
		}
		if slices.ContainsFunc(strings.Split(anywhere, ","), func(phrase string) bool { return among(words, phrase) }) ||
			slices.ContainsFunc(strings.Split(atTheEnd, ","), func(phrase string) bool { return strings.HasSuffix(words, " "+phrase+" ") }) {
			return true
		}
	}
	return false
}

// AsksToRemember reports whether a task wants a note to be kept.
func AsksToRemember(task string) bool {
	task = strings.ToLower(task)
	for _, phrase := range []string{"remember", "memorise", "memorize", "make a note", "take a note", "keep in mind", "from now on"} {
		if strings.Contains(task, phrase) {
			return true
		}
	}
	return false
}
