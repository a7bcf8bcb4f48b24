package outline

import (
	"strings"
)

// longestHead bounds how far one line's definition is followed, in bytes.
const longestHead = 2000

func inName(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

func skipSpace(code string) string {
	for code != "" && code[0] <= ' ' {
		code = code[1:]
	}
	return code
}

// cutName takes a name off the start of code. also lists the signs that it may hold.
func cutName(code, also string) (name, rest string) {
	end := 0
	for end < len(code) && (inName(code[end]) || also != "" && strings.IndexByte(also, code[end]) >= 0) {
		end++
	}
	return code[:end], skipSpace(code[end:])
}

func lastName(code string) string {
	code = strings.TrimRight(code, " \t")
	start := len(code)
	for start > 0 && inName(code[start-1]) {
		start--
	}
	return code[start:]
}

// skipGroup passes over a bracketed group, if code starts with one. It gives "" for one that is not closed.
func skipGroup(code string, opener, closer byte) string {
	if code == "" || code[0] != opener {
		return code
	}
	depth := 0
	for at := range len(code) {
		isArrow := code[at] == '>' && at > 0 && (code[at-1] == '=' || code[at-1] == '-')
		if code[at] == opener {
			depth++
		} else if code[at] == closer && !isArrow {
			depth--
		}
		if depth == 0 {
			return skipSpace(code[at+1:])
		}
	}
	return ""
}

func startsWith(code string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(code, prefix) {
			return true
		}
	}
	return false
}

// head reads the definition that starts a line. code runs on past that line, and
// within is the kind of the definition around it. The name is empty if there is none.
func (l language) head(code string, within Kind) Definition {
	code = l.skipAttributes(code[:min(len(code), longestHead)])
	if d := l.afterKeyword(code); d.Name != "" {
		return d
	}
	switch {
	case l == javaScript:
		return scriptHead(code, within)
	case within == Function:
	case l == cFamily && strings.HasPrefix(code, "#define"):
		name, _ := cutName(skipSpace(code[len("#define"):]), "")
		return Definition{Name: name, Kind: Value}
	case l == cSharp, l == java, l == cFamily, l == shell, l == powerShell && within == Type:
		return l.typedHead(code, within)
	case within == "" && (l == golang || l == rust || l == python):
		return l.valueHead(code)
	}
	return Definition{}
}

// skipAttributes passes over what may share a line with a definition: @Test, [Fact], template<class T>.
func (l language) skipAttributes(code string) string {
	line, _, _ := strings.Cut(code, "\n")
	rest := code
	switch {
	case l == java && strings.HasPrefix(code, "@interface"):
		rest = code[1:]
	case (l == java || l == javaScript) && strings.HasPrefix(code, "@"):
		_, rest = cutName(code[1:], ".")
		rest = skipGroup(rest, '(', ')')
	case l == cSharp:
		rest = skipGroup(code, '[', ']')
	case l == cFamily && strings.HasPrefix(code, "template"):
		rest = skipGroup(skipSpace(code[len("template"):]), '<', '>')
	}
	if len(code)-len(rest) >= len(line) {
		return ""
	}
	return rest
}

// afterKeyword reads a definition such as "pub fn name" or "class Name".
func (l language) afterKeyword(code string) Definition {
	functions, types := l.keywords()
	for {
		word, rest := cutName(code, "")
		if l == powerShell {
			word = strings.ToLower(word)
		}
		switch {
		case among(functions, word):
			return l.function(rest)
		case among(types, word):
			return l.typeName(word, rest)
		case l == golang || !among(modifiers, word):
			return Definition{}
		case l == rust:
			rest = skipSpace(strings.TrimPrefix(skipGroup(rest, '(', ')'), `"`)) // pub(crate), extern "C"
		}
		code = rest
	}
}

func (l language) function(code string) Definition {
	d, also := Definition{Kind: Function}, ""
	switch l {
	case golang:
		if rest := skipGroup(code, '(', ')'); rest != code {
			receiver, _, _ := strings.Cut(code, ")")
			receiver, _, _ = strings.Cut(receiver, "[")
			d.Parent, code = lastName(receiver), rest
		}
	case powerShell, shell:
		also = "-:."
	case ruby:
		also = ".?!"
	}
	name, rest := cutName(skipSpace(strings.TrimLeft(code, "*!")), also)
	// In Go, "func(x int) error {" is a function without a name.
	if l == golang && (name == "func" || !startsWith(rest, "(", "[")) {
		return Definition{}
	}
	d.Name = name[strings.LastIndexAny(name, ":.")+1:] // global:Get-Item, self.create
	return d
}

func (l language) typeName(keyword, code string) Definition {
	if keyword == "impl" {
		code = skipGroup(code, '<', '>')
		line, _, _ := strings.Cut(code, "{")
		if _, target, ofTrait := strings.Cut(line, " for "); ofTrait {
			code = strings.TrimLeft(target, "&")
		}
		name, _ := cutName(code, ":")
		return Definition{Name: lastName(name), Kind: Type}
	}
	name, rest := cutName(code, "")
	if name == "class" || name == "struct" { // enum class, record struct
		name, rest = cutName(rest, "")
	}
	switch {
	// C also writes "struct name" before a variable or a function.
	case l == cFamily && !startsWith(rest, "{", ":", "final"), keyword == "mod" && !startsWith(rest, "{"):
		return Definition{}
	// In TypeScript "type" is also an ordinary word, and part of an import.
	case l == javaScript && keyword == "type" && !startsWith(rest, "=", "<"):
		return Definition{}
	}
	return Definition{Name: name, Kind: Type}
}

// valueHead reads a constant or a variable that a whole file shares.
func (l language) valueHead(code string) Definition {
	name, rest := cutName(code, "")
	if l == python {
		if name != strings.ToUpper(name) || !startsWith(rest, "= ", ": ") {
			name = ""
		}
		return Definition{Name: name, Kind: Value}
	}
	if name == "pub" {
		name, rest = cutName(skipGroup(rest, '(', ')'), "")
	}
	if !among(" const static var ", name) {
		return Definition{}
	}
	name, rest = cutName(rest, "")
	if name == "mut" {
		name, _ = cutName(rest, "")
	}
	return Definition{Name: strings.TrimPrefix(name, "_"), Kind: Value}
}

// typedHead reads a function that has no keyword, as in "static int name(int a) {", or a property of C#.
func (l language) typedHead(code string, within Kind) Definition {
	line, _, _ := strings.Cut(code, "\n")
	first, _ := cutName(line, "")
	if among(statements, first) && (first != "default" || l != java) || first == "" && !startsWith(line, "~", "[", "<") {
		return Definition{}
	}
	open := strings.IndexAny(line, "(={;")
	if operator := strings.Index(line, "operator"); operator >= 0 && operator < open && !inName(line[operator+len("operator")]) {
		sign, _, _ := strings.Cut(line[operator+len("operator")+1:], "(")
		return Definition{Name: strings.TrimSpace(line[operator : operator+len("operator")+1+len(sign)]), Kind: Function}
	}
	// The first parentheses of a C# method may be a tuple that it returns.
	if l == cSharp && open > 0 && line[open] == '(' && among(modifiers, lastName(line[:open])) {
		return l.typedHead(skipGroup(code[open:], '(', ')'), within)
	}
	if open < 0 || line[open] != '(' {
		if open < 0 {
			open = len(line)
		}
		if l == cSharp && within == Type && len(strings.Fields(line[:open])) > 1 && startsWith(skipSpace(code[open:]), "{", "=>") {
			return Definition{Name: lastName(line[:open]), Kind: Function}
		}
		return Definition{}
	}
	lead := strings.TrimRight(line[:open], " \t")
	if strings.HasSuffix(lead, ">") {
		lead = lead[:max(strings.LastIndexByte(lead, '<'), 0)]
	}
	d := Definition{Name: lastName(lead), Kind: Function}
	lead = strings.TrimSuffix(strings.TrimSuffix(lead, d.Name), "~")
	if owner, qualified := strings.CutSuffix(lead, "::"); qualified {
		d.Parent = lastName(owner)
	}
	after := skipGroup(code[open:], '(', ')')
	word, _ := cutName(after, "")
	hasBody := startsWith(after, "{", ":", "=>", "->") || among(" const final noexcept override throws where ", word)
	declared := startsWith(after, ";", "=") && lead != "" && !startsWith(line, "typedef") && !startsWith(code[open:], "(*")
	if !hasBody && !declared || strings.HasSuffix(lead, ".") && l != cSharp || strings.HasSuffix(lead, "->") {
		return Definition{}
	}
	return d
}

// scriptHead reads JavaScript's methods, and the functions that it assigns to names.
func scriptHead(code string, within Kind) Definition {
	declared := false
	name, rest := cutName(strings.TrimLeft(code, "*#"), ".")
	for among(modifiers, name) || among(" get let set var ", name) {
		next, after := cutName(strings.TrimLeft(rest, "*#"), ".")
		if next == "" {
			break
		}
		declared = declared || among(" const let var ", name)
		name, rest = next, after
	}
	d := Definition{Name: name[strings.LastIndexByte(name, '.')+1:], Kind: Function}
	if name == "function" || within != Type && among(statements, name) {
		return Definition{}
	}
	if rest = skipGroup(rest, '<', '>'); strings.HasPrefix(rest, "(") {
		after := skipGroup(rest, '(', ')')
		line, _, _ := strings.Cut(after, "\n")
		typed := strings.HasPrefix(after, ":") && (within == Type || strings.HasSuffix(strings.TrimSpace(line), "{"))
		if d.Name == name && (strings.HasPrefix(after, "{") || typed) {
			return d
		}
		return Definition{}
	}
	value := strings.TrimLeft(rest, "=:")
	if line, _, _ := strings.Cut(rest, "\n"); declared && strings.HasPrefix(rest, ":") {
		annotation, _, _ := strings.Cut(line, " =")
		value = strings.TrimPrefix(rest[len(annotation):], " =")
	}
	switch {
	case len(rest)-len(value) > 0 && !strings.HasPrefix(rest, "==") && isFunction(skipSpace(value)):
		return d
	case declared && within == "":
		return Definition{Name: d.Name, Kind: Value}
	}
	return Definition{}
}

func isFunction(code string) bool {
	word, rest := cutName(code, "")
	if word == "async" {
		word, rest = cutName(rest, "")
	}
	if word != "" {
		return word == "function" || strings.HasPrefix(rest, "=>")
	}
	parameters := skipGroup(rest, '<', '>')
	after := skipGroup(parameters, '(', ')')
	line, _, _ := strings.Cut(after, "\n")
	return after != parameters && (strings.HasPrefix(line, "=>") || strings.HasPrefix(line, ":") && strings.Contains(line, "=>"))
}
