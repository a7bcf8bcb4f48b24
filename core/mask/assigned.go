package mask

import "strings"

const (
	shortestLiteral  = 16
	shortestKey      = 24
	shortestPassword = 12
	longestName      = 80
)

// assignedValue looks either side of the colon or equals sign at separator
// for a credential's name and a literal value.
func assignedValue(s string, separator int) (span, bool) {
	name := nameBefore(s, separator)
	if name == "" {
		return span{}, false
	}
	start := separator + 1
	if start < len(s) && (s[start] == '=' || s[start] == '>') {
		start++
	}
	start = skip(s, start, isBlank)
	if strings.HasPrefix(s[start:], `\"`) {
		start++
	}
	quoted := start < len(s) && isQuote(s[start])
	if quoted {
		start++
	}
	if hasSuffixFold(name, "authorization") {
		return authorisation(s, start)
	}
	if start+shortestPassword > len(s) || strings.IndexByte(s[start:start+shortestPassword], ' ') >= 0 {
		return span{}, false
	}
	kind := classify(name)
	if kind == ordinary {
		return span{}, false
	}
	if found, ok := punctuatedKey(s, start); ok && quoted && kind != anyKey {
		return found, true
	}
	end := literalEnd(s, start)
	if kind == password {
		end = skip(s, start, func(c byte) bool { return isLiteral(c) || strings.IndexByte("!@#$%^*?", c) >= 0 || quoted && c == '&' })
		end = skip(s, end, func(c byte) bool { return c == '=' })
	}
	value := s[start:end]
	if !quoted && (end < len(s) && strings.IndexByte("([{<", s[end]) >= 0 || isSelector(value)) {
		return span{}, false
	}
	return span{start, end}, isSecretLiteral(kind, value)
}

// punctuatedKey reads a quoted key such as Django and WordPress generate.
func punctuatedKey(s string, start int) (span, bool) {
	const shortest, longest = 32, 128
	rest := s[start:min(len(s), start+longest)]
	value, _, closed := strings.Cut(rest, s[start-1:start])
	if !closed || len(value) < shortest || !some(value, isOddSign) ||
		some(value, endsWord) || isReference(value) || strings.Contains(value, `\`) {
		return span{}, false
	}
	return span{start, start + len(value)}, !isOrdinary(value) && isOpaque(strings.TrimPrefix(value, "django-insecure-"))
}

func isLiteral(c byte) bool { return isDotted(c) || c == '+' || c == '/' || c == '~' }

func literalEnd(s string, start int) int {
	return skip(s, skip(s, start, isLiteral), func(c byte) bool { return c == '=' })
}

// isSelector recognises code such as config.v2Key, whose parts are short.
func isSelector(value string) bool {
	first, _, dotted := strings.Cut(value, ".")
	return dotted && len(first) < shortestLiteral && all(value, isDotted)
}

func isSecretLiteral(kind nameKind, value string) bool {
	if len(value) < shortestPassword || value[0] == '$' || isPath(value) || !looksRandom(value) {
		return false
	}
	switch kind {
	case password:
		return true
	case anyKey:
		// Such keys are as often hashes and test vectors, which are hexadecimal.
		return len(value) >= shortestKey && some(value, isUpper) && some(value, isLower) && !all(value, isHex)
	}
	return len(value) >= shortestLiteral && !isUUID(value)
}

// nameBefore reads the name in: name =, "name":, env["name"] = and name: str =.
func nameBefore(s string, separator int) string {
	before := s[max(0, separator-longestName):separator]
	end := skipBack(before, len(before), func(c byte) bool { return isBlank(c) || isQuote(c) || c == ']' || c == '\\' })
	start := skipBack(before, end, isDotted)
	switch before[start:end] {
	case "str", "string", "String":
		end = skipBack(before, start, func(c byte) bool { return isBlank(c) || c == ':' || c == '&' })
		start = skipBack(before, end, isDotted)
	}
	return before[start:end]
}

// authorisation reads the value of an Authorization header, keeping its scheme.
func authorisation(s string, start int) (span, bool) {
	scheme := s[start:skip(s, start, isLetter)]
	if after := start + len(scheme); after < len(s) && s[after] == ' ' {
		start = skip(s, after, isBlank)
	}
	end := literalEnd(s, start)
	value := s[start:end]
	if len(value) < shortestKnown || end < len(s) && s[end] == '(' || isSelector(value) {
		return span{}, false
	}
	if strings.EqualFold(scheme, "basic") {
		return span{start, end}, len(value)%4 == 0 && some(value[1:], isUpper) && some(value, isLower) && all(value, isBase64)
	}
	return span{start, end}, looksRandom(value) || len(value) >= shortestLiteral && some(value, isDigit)
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && strings.EqualFold(s[len(s)-len(suffix):], suffix)
}
