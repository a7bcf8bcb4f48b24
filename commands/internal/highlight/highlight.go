// Package highlight finds the keywords, strings and comments in code, a line at a time.
//
// It uses chroma's engine and not its lexers package, which takes 31 ms at every
// start of the program. A language's lexer is built when its first line is shown.
package highlight

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

// LongestLine is the most bytes that are highlighted in one line. A longer one is left plain.
const LongestLine = 1000

// Kind is what a piece of code is.
type Kind int

// The kinds.
const (
	Plain Kind = iota
	Keyword
	String
	Comment
)

// Span is a piece of a line.
type Span struct {
	Kind Kind
	Text string
}

// Lines highlights the lines of one text, in their order.
type Lines struct {
	language *language
	// open is the mark that began a comment or a string which the last line did not end.
	open string
}

// ForLanguage takes a name as a Markdown fence gives it. It returns nil for one that it does not know.
func ForLanguage(name string) *Lines {
	name = strings.ToLower(name)
	for i := range languages {
		if slices.Contains(strings.Fields(languages[i].names), name) {
			return &Lines{language: &languages[i]}
		}
	}
	return nil
}

// ForFile goes by a file's ending, or by its whole name if it has none.
func ForFile(name string) *Lines {
	if ending := path.Ext(name); ending != "" {
		return ForLanguage(ending[1:])
	}
	return ForLanguage(path.Base(name))
}

// Next cuts a line, without its line break, into spans that together are exactly that line.
func (l *Lines) Next(line string) (spans []Span) {
	plain := []Span{{Plain, line}}
	if len(line) > LongestLine {
		return plain
	}
	// A block that is still open is opened again, so that no line is read twice.
	reopened := ""
	if l.open != "" {
		reopened = l.open + " "
	}
	tokens, err := chroma.Tokenise(lexerOf(l.language), &chroma.TokeniseOptions{State: "root"}, reopened+line)
	if err != nil || chroma.Stringify(tokens...) != reopened+line {
		return plain
	}
	l.open = ""
	for _, token := range tokens {
		span := Span{Plain, strings.TrimPrefix(token.Value, reopened)}
		reopened = ""
		switch {
		case token.Type == chroma.Keyword:
			span.Kind = Keyword
		case token.Type.InCategory(chroma.Comment):
			span.Kind = Comment
		case token.Type.InSubCategory(chroma.String):
			span.Kind = String
		}
		if token.Type == openComment || token.Type == openString {
			l.open = l.language.opening(token.Value)
		}
		spans = append(spans, span)
	}
	return spans
}

// The types of a comment and a string that go on in the next line.
const openComment, openString = chroma.CommentMultiline, chroma.StringHeredoc

func (l *language) opening(token string) string {
	for _, b := range l.blocks {
		if strings.HasPrefix(token, b.open) {
			return b.open
		}
	}
	return ""
}

// built holds the lexer of each language that has been used.
var built sync.Map

func lexerOf(l *language) chroma.Lexer {
	lexer, ok := built.Load(l)
	if !ok {
		lexer = chroma.MustNewLexer(&chroma.Config{CaseInsensitive: l.anyCase}, l.rules)
		built.Store(l, lexer)
	}
	return lexer.(chroma.Lexer)
}

func (l *language) rules() chroma.Rules {
	var rules []chroma.Rule
	add := func(pattern string, kind chroma.TokenType) {
		if pattern != "" {
			rules = append(rules, chroma.Rule{Pattern: pattern, Type: kind})
		}
	}
	add(`\s+`, chroma.Text)
	for _, b := range l.blocks {
		whole, unended := chroma.String, openString
		if b.isComment {
			whole, unended = chroma.Comment, openComment
		}
		add(regexp.QuoteMeta(b.open)+`.*?`+regexp.QuoteMeta(b.close), whole)
		add(regexp.QuoteMeta(b.open)+`.*`, unended)
	}
	add(l.comment, chroma.Comment)
	add(l.key, chroma.Keyword)
	add(l.strings, chroma.String)
	if l.keywords != "" {
		// After a dot or a dollar sign, a word is the name of a member or a variable.
		add(chroma.Words(`(?<![.$-])`, `(?![\w-])`, strings.Fields(l.keywords)...), chroma.Keyword)
	}
	add(`\w+|.`, chroma.Text)
	return chroma.Rules{"root": rules}
}
