package shelltext

import (
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// operators end a command in every shell, and quotes end a word.
const operators, quotes = "\n;&|()`", `"'`

// Commands lists the words of everything that a script may run, in the order written.
// It errs towards too much. Quoted text, here-documents and comments are read as
// commands too, since sh -c or concurrently may be given them. What follows a
// substitution or starts a line may be a program, so it starts a command.
// Backslashes are kept, because on Windows they separate folders.
func Commands(script string) [][]string {
	list := &commandList{}
	list.addScript(script)
	return list.commands
}

type commandList struct {
	commands [][]string
	// open is set while the next word belongs to the last command.
	open bool
}

func (l *commandList) addWord(word string) {
	if !l.open {
		l.commands, l.open = append(l.commands, nil), true
	}
	last := len(l.commands) - 1
	l.commands[last] = append(l.commands[last], word)
}

// addScript joins the script's first command to the open one.
func (l *commandList) addScript(script string) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil {
		l.addUnparsed(script)
		return
	}
	syntax.Walk(file, (&walker{commandList: l, script: script, line: 1}).visit)
}

// addUnparsed is for text that is not Bash, such as PowerShell, a batch file or a comment.
func (l *commandList) addUnparsed(text string) {
	for text != "" {
		end := strings.IndexFunc(text, isSeparator)
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			l.addWord(text[:end])
		}
		rest := strings.TrimLeftFunc(text[end:], isSeparator)
		if strings.ContainsAny(text[end:len(text)-len(rest)], operators) {
			l.open = false
		}
		text = rest
	}
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(operators+quotes, r) }

// A walker adds the words of one parsed script to a list.
type walker struct {
	*commandList
	script string
	// line is where the last word ended.
	line uint
}

func (w *walker) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		w.open = w.open && strings.TrimSpace(w.script[:node.Pos().Offset()]) == ""
	case *syntax.Comment:
		w.moveTo(node)
		w.addUnparsed("#" + node.Text)
	case *syntax.Assign:
		if node.Name == nil || node.Value == nil {
			return true
		}
		w.moveTo(node)
		w.addParts(node.Pos(), node.Value.Parts)
		return false
	case *syntax.DeclClause:
		w.addWord(node.Variant.Value)
	case *syntax.Word:
		w.moveTo(node)
		w.addParts(node.Pos(), node.Parts)
		return false
	}
	return true
}

func (w *walker) moveTo(node syntax.Node) {
	w.open = w.open && node.Pos().Line() == w.line
	w.line = node.End().Line()
}

// addParts adds a word that starts at from. Each quoted part of it is a word of its own.
func (w *walker) addParts(from syntax.Pos, parts []syntax.WordPart) {
	to := from
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			w.addText(from, part.Pos())
			w.addScript(part.Value)
		case *syntax.DblQuoted:
			w.addText(from, part.Pos())
			if len(part.Parts) > 0 {
				w.addParts(part.Parts[0].Pos(), part.Parts)
			}
		case *syntax.CmdSubst, *syntax.ProcSubst:
			// The $ stays behind to stand for the result, as in make -C $(DIR).
			w.addText(from, syntax.NewPos(part.Pos().Offset()+1, 1, 1))
			syntax.Walk(part, w.visit)
			w.open = false
		default:
			to = part.End()
			continue
		}
		from, to = part.End(), part.End()
	}
	w.addText(from, to)
}

func (w *walker) addText(from, to syntax.Pos) {
	end := min(int(to.Offset()), len(w.script))
	text := w.script[min(int(from.Offset()), end):end]
	if text == w.script || !strings.ContainsFunc(text, isSeparator) {
		// Parsing it again would find nothing new.
		w.addUnparsed(text)
		return
	}
	w.addScript(text)
}
