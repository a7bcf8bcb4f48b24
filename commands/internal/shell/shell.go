// Package shell holds the completion scripts and the PowerShell module, and
// speaks each shell's side of completion. It must never hand a shell a word that
// the shell would expand or run.
package shell

import (
	"embed"
	"net/url"
	"strings"
	"unicode"

	"localagent/core/process/shelltext"
	"localagent/core/text"
)

//go:embed scripts
var scripts embed.FS

func script(name string) string {
	// Only a misspelt name can fail.
	raw, _ := scripts.ReadFile("scripts/" + name)
	return string(raw)
}

// Script is the completion script for powershell, bash, zsh or fish.
func Script(shell string) string {
	if shell == "powershell" {
		shell = "ps1"
	}
	return script("complete." + shell)
}

// Module is the PowerShell module, which brings completion with it.
func Module() string {
	return script("cmdlets.ps1") + "\n" + script("invoke.ps1") + "\n" + Script("powershell")
}

// Request is a command line up to the cursor, without the program's name.
type Request struct {
	Before  []string
	Current string
	// kept is the start of Current, which bash will not replace.
	kept string
}

// ParseRequest reads what a shell's script passes, the shell's name first.
func ParseRequest(args []string) (request Request, ok bool) {
	if len(args) < 2 {
		return request, false
	}
	var words []string
	switch args[0] {
	case "bash":
		// Its own list of words is cut at each : and =, so it sends the line, and the piece that it will replace.
		words = argumentsIn(args[1])
	case "powershell":
		// PowerShell 5.1 drops empty arguments and mangles quotes, so each argument is prefixed and encoded.
		for _, arg := range args[1:] {
			word, _ := url.PathUnescape(strings.TrimPrefix(arg, "+"))
			words = append(words, word)
		}
	default:
		words = args[1:]
	}
	if len(words) == 0 {
		return request, false
	}
	request.Before, request.Current = words[:len(words)-1], words[len(words)-1]
	if args[0] == "bash" && len(args) > 2 && strings.HasSuffix(request.Current, args[2]) {
		request.kept = strings.TrimSuffix(request.Current, args[2])
	}
	return request, true
}

// argumentsIn gives the words after the program, expanding nothing. The last may be empty.
func argumentsIn(line string) []string {
	// A letter at the cursor joins the word that is being typed, or starts the next.
	words, err := shelltext.Words(line+"x", false)
	if err != nil || len(words) == 0 {
		return nil
	}
	words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], "x")
	return words[1:]
}

// Candidate is a word that may stand at the cursor.
type Candidate struct {
	Word        string `json:"word"`
	Description string `json:"description"`
}

// Kind says where candidates come from. A shell finds files and folders itself.
type Kind string

// The kinds.
const (
	Words   Kind = "words"
	Files   Kind = "files"
	Folders Kind = "folders"
)

// Reply is the answer to a Request.
type Reply struct {
	Kind       Kind        `json:"kind"`
	Candidates []Candidate `json:"candidates"`
}

// Text is the kind, and then a line for each candidate with a tab before its description.
func (r Reply) Text() string {
	lines := []string{string(r.Kind)}
	for _, candidate := range r.Candidates {
		lines = append(lines, candidate.Word+"\t"+candidate.Description)
	}
	return strings.Join(lines, "\n")
}

// Answer keeps the candidates that go on from what was typed, in any letter case.
func (r Request) Answer(kind Kind, candidates []Candidate) Reply {
	const longestDescription = 100
	reply, seen := Reply{Kind: kind, Candidates: []Candidate{}}, map[string]bool{}
	for _, c := range candidates {
		if len(c.Word) < len(r.Current) || !strings.EqualFold(c.Word[:len(r.Current)], r.Current) || !isShellSafe(c.Word) || seen[c.Word] {
			continue
		}
		seen[c.Word] = true
		description := text.EscapeLine(text.OneLine(c.Description))
		reply.Candidates = append(reply.Candidates, Candidate{c.Word[len(r.kept):], text.Shorten(description, longestDescription, "")})
	}
	return reply
}

// isShellSafe reports whether every shell takes a word literally without quotes.
func isShellSafe(word string) bool {
	return word != "" && word[0] != '=' && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:=/", r)
	})
}
