package outline

import (
	"path"
	"strings"
)

type language int

const (
	unknown language = iota
	markdown
	golang
	python
	javaScript // and TypeScript
	cSharp
	java
	rust
	cFamily // C and C++
	powerShell
	ruby
	shell
	// otherBraces have C's comments and strings, and a keyword before each definition.
	otherBraces
)

func languageOf(name string) language {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".markdown", ".mdx":
		return markdown
	case ".go":
		return golang
	case ".py", ".pyi", ".pyw":
		return python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return javaScript
	case ".cs":
		return cSharp
	case ".java":
		return java
	case ".rs":
		return rust
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx":
		return cFamily
	case ".ps1", ".psm1":
		return powerShell
	case ".rb":
		return ruby
	case ".sh", ".bash":
		return shell
	case ".kt", ".kts", ".swift", ".scala", ".php":
		return otherBraces
	}
	return unknown
}

// Reads reports whether definitions can be found in a file with this name.
func Reads(name string) bool { return languageOf(name) != unknown }

// IsCode reports whether a file is in a programming language that this package reads.
func IsCode(name string) bool { return languageOf(name) > markdown }

func (l language) hashComments() bool {
	return l == python || l == powerShell || l == ruby || l == shell
}

// keywords lists the words that come before a function's name, and those that come before a type's.
func (l language) keywords() (functions, types string) {
	switch l {
	case golang:
		return " func ", " type "
	case python:
		return " def ", " class "
	case javaScript:
		return " function ", " class interface enum type namespace "
	case cSharp:
		return "", " class interface enum struct record "
	case java:
		return "", " class interface enum record "
	case rust:
		return " fn macro_rules ", " struct enum union trait impl type mod "
	case cFamily:
		return "", " class struct enum union "
	case powerShell:
		return " function filter workflow configuration ", " class enum "
	case ruby:
		return " def ", " class module "
	case shell:
		return " function ", ""
	}
	return " fun func def function ", " class interface enum struct object trait protocol extension "
}

// modifiers may come before a keyword.
const modifiers = " abstract async const data declare default export extern file final inline internal new open override partial private " +
	"protected pub public readonly ref sealed static strictfp suspend typedef unsafe "

// statements are the words that start a line which has parentheses and defines nothing.
const statements = " assert await case catch default delete do else elseif fixed for foreach goto if import lock new return sizeof " +
	"static_assert super switch throw try typeof until using when while with yield "

func among(list, word string) bool {
	for from := 0; word != ""; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		if from += at + len(word); list[from-len(word)-1] == ' ' && list[from] == ' ' {
			return true
		}
	}
	return false
}
