package mask

import (
	"encoding/json"
	"html"
	"regexp"
	"strings"
	"sync"
)

const (
	// longestValue bounds a quoted value, whose closing quote may be missing.
	longestValue    = 16 << 10
	longestEmbedded = 1 << 10
)

// setting is a literal that a file gives to a name.
type setting struct {
	name string
	// start is where the name begins, or the line if the name is on an earlier one.
	start int
	value span
	quote byte
}

// connector matches what settings files put between a secret's name and a quoted value.
var connector = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		`["']\s*,\s*(?:default\s*[=:]\s*)?`,                      // define('NAME', 'x'), env("NAME", default="x")
		`["']?[\])]?\s*(?:\|\|=?|\?\?|\?:|or\s|\{)\s*`,           // ENV["NAME"] || "x", ENV.fetch("NAME") { "x" }
		`\s*:\s*[\w\[\]| ]+?\s*=\s*(?:\w+\((?:default=)?)?`,      // NAME: str = "x"
		`["']?\]?\s*(?:=>|[=:])\s*[\w.]+\(\s*["']\w+["']\s*,\s*`, // NAME = getenv("OTHER", "x")
		`\s*=\s*\(\s*`, // NAME = ( "x" )
		`[ \t]+`,       // storePassword "x"
	}, "|") + `)[rbu]?["']`)
})

// valueField matches the rest of <add key="NAME" value=, or of "name: NAME" and "value:".
var valueField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^["']?,?\s+"?(?i:value)"?\s*[=:][ \t]*`)
})

// settingsIn reads the names and literals of dotenv, JSON, YAML, TOML, INI, XML and
// settings written as code. One forgiving reader serves them all, since these files
// are often templates, or half edited, and a strict parser would then find nothing.
func settingsIn(s string, rules syntax) []setting {
	var found []setting
	for i := 0; i < len(s); {
		if !isToken(s[i]) {
			i++
			continue
		}
		start, end := i, skip(s, i, isDotted)
		i = end
		name := strings.TrimLeft(s[start:end], "-")
		kind := kindOfSetting(name)
		if name == "" || len(name) > 2*longestName || kind < secretSetting && !rules.credential {
			continue
		}
		for _, one := range valuesAfter(s, span{start, end}, kind >= secretSetting, rules) {
			one.name = name
			found = append(found, one)
			// A short quoted value may be a name itself, as in key="Password".
			value := s[one.value.start:one.value.end]
			if kind >= secretSetting && one.start == start && (one.quote == 0 || len(value) > longestName) && !strings.ContainsAny(value, "{;") {
				i = one.value.end
			}
		}
	}
	return found
}

// valuesAfter reads what is given to a name: nothing, one literal, or a list of them.
func valuesAfter(s string, name span, secret bool, rules syntax) []setting {
	at := name.end
	if secret {
		if from, ok := unusualValue(s, name, rules); ok {
			return literalAt(s, name.start, from, rules)
		}
		if name.start > 0 && s[name.start-1] == '<' && strings.HasPrefix(s[at:], ">") {
			end := skip(s, at, func(c byte) bool { return c != '<' && c != '\n' })
			return []setting{{start: name.start, value: span{at + 1, end}, quote: '<'}}
		}
	}
	at = skip(s, skip(s, at, func(c byte) bool { return isQuote(c) || c == ']' || c == '\\' }), isBlank)
	if at == len(s) || s[at] != '=' && s[at] != ':' || strings.HasPrefix(s[at:], "://") || strings.HasPrefix(s[at:], "::") {
		return nil
	}
	inner, embedded := embeddedValue(s, name, at)
	switch {
	case embedded:
		return []setting{{start: name.start, value: inner}}
	case strings.HasPrefix(s[at:], "== "):
		return nil
	case strings.HasPrefix(s[at:], "=> "), strings.HasPrefix(s[at:], ":= "), rules.code && strings.HasPrefix(s[at:], "=>"):
		at++
	}
	from := skip(s, at+1, isBlank)
	found := literalAt(s, name.start, from, rules)
	if secret {
		found = append(found, listAt(s, name.start, from, rules)...)
	}
	return found
}

// unusualValue finds where the value starts when no plain = or : comes before it.
func unusualValue(s string, name span, rules syntax) (int, bool) {
	rest := s[name.end:min(len(s), name.end+2*longestName)]
	before := strings.TrimRight(s[max(0, name.start-longestName):name.start], " \t\n")
	if match := valueField().FindString(rest); match != "" {
		return name.end + len(match), true
	}
	// In ["token", "secret"] the second is no value of the first.
	listed := len(rest) > 1 && isQuote(rest[0]) && strings.HasPrefix(strings.TrimSpace(rest[1:]), ",") &&
		!strings.HasSuffix(strings.TrimRight(before, "\"' \t\n"), "(")
	if match := connector().FindString(rest); match != "" && !listed && (!isBlank(rest[0]) || rules.code || rules.spaced) {
		return name.end + len(match) - 1, true
	}
	from := skip(s, name.end, isBlank)
	lineStart := strings.LastIndexByte(before, '\n') + 1
	commented := strings.ContainsAny(before[lineStart:], "#=") && s[name.start-1] != '\n'
	return from, rules.spaced && !commented && from > name.end && from < len(s) && s[from] != '=' && s[from] != ':'
}

// embeddedValue reads a value that is part of another: "Server=a;Password=x;",
// "db?password=x&ssl=1", ["PASSWORD=x"] or ${PASSWORD:-x}.
func embeddedValue(s string, name span, separator int) (span, bool) {
	if name.start == 0 || separator != name.end || isQuote(s[separator-1]) {
		return span{}, false
	}
	from, stops := separator+1, ""
	before := strings.TrimRight(s[max(0, name.start-2):name.start], " ")
	switch previous := s[name.start-1]; {
	case before == "${" && s[separator] == ':':
		from, stops = skip(s, from, func(c byte) bool { return c == '-' || c == '=' }), "}\n"
	case s[separator] != '=' || from < len(s) && isQuote(s[from]):
		return span{}, false
	case strings.HasSuffix(before, ";") && name.start > 2 && s[name.start-2] != '\n':
		stops = ";\"'<\n"
	case previous == '?' || previous == '&':
		stops = "&\"'< \n"
	case isQuote(previous):
		stops = string(previous) + ";\n"
	default:
		return span{}, false
	}
	end := from
	for limit := min(len(s), from+longestEmbedded); end < limit && strings.IndexByte(stops, s[end]) < 0; end++ {
		if strings.HasPrefix(s[end:], "&amp;") {
			end += len("amp;")
		}
	}
	return span{from, end}, true
}

// literalAt reads a quoted value, or outside code a bare one.
func literalAt(s string, start, from int, rules syntax) []setting {
	if rules.code && from+1 < len(s) && strings.IndexByte("rbu", s[from]) >= 0 && isQuote(s[from+1]) {
		from++
	}
	if value, ok := quotedAt(s, from); ok {
		return []setting{{start: start, value: value, quote: s[from]}}
	}
	if rules.code || from == len(s) {
		return nil
	}
	line := s[from:min(len(s), from+longestValue)]
	line, _, _ = strings.Cut(line, "\n")
	if rules.spaced && s[skipBack(s, from, isBlank)-1] != '=' && s[skipBack(s, from, isBlank)-1] != ':' {
		line = line[:skip(line, 0, func(c byte) bool { return c > ' ' })]
	}
	// Readers differ on where a comment starts, so each reading counts.
	var found []setting
	for _, comment := range [...]string{" #", "\t#", " ;"} {
		line, _, _ = strings.Cut(line, comment)
	}
	readings := []string{line}
	if short, _, cut := strings.Cut(line, "#"); cut && rules.credential && len(short) >= shortestKnown {
		readings = append(readings, short)
	}
	if inFlow := strings.ContainsAny(s[skipBack(s, start, isBlank)-min(1, skipBack(s, start, isBlank)):start], "{,"); inFlow {
		readings = []string{line[:skip(line, 0, func(c byte) bool { return c != ',' && c != '}' })]}
	}
	for _, reading := range readings {
		found = append(found, setting{start: start, value: span{from, from + len(strings.TrimRight(reading, " \t\r"))}})
	}
	return found
}

// quotedAt reads a string in any kind of quotes, tripled too.
func quotedAt(s string, from int) (span, bool) {
	if from >= len(s) || !isQuote(s[from]) {
		return span{}, false
	}
	quote := s[from : from+1]
	if tripled := strings.Repeat(quote, 3); strings.HasPrefix(s[from:], tripled) {
		quote = tripled
	}
	from += len(quote)
	for i := from; i < min(len(s), from+longestValue); i++ {
		switch {
		case s[i] == '\\' && (quote != "'" || !strings.HasPrefix(s[i:], "\\'\n")), quote == "'" && i > from && strings.HasPrefix(s[i:], "''"):
			i++
		case strings.HasPrefix(s[i:], quote):
			return span{from, i}, true
		}
	}
	return span{}, false
}

// listAt reads the strings of ["a", "b"], or the lines of a YAML block or list.
func listAt(s string, start, from int, rules syntax) (found []setting) {
	if strings.HasPrefix(s[from:], "[") {
		for from++; ; {
			from = skip(s, from, func(c byte) bool { return c <= ' ' || c == ',' })
			value, ok := quotedAt(s, from)
			if !ok {
				return found
			}
			found, from = append(found, setting{start: value.start, value: value, quote: s[from]}), value.end+1
		}
	}
	head, _, more := strings.Cut(s[from:min(len(s), from+8)], "\n")
	head = strings.TrimRight(head, "+- \r")
	if rules.code || !more || head != "" && head != "|" && head != ">" || s[skipBack(s, from, isBlank)-1] != ':' {
		return nil
	}
	depth := start - skipBack(s, start, func(c byte) bool { return c != '\n' })
	from += strings.IndexByte(s[from:], '\n') + 1
	for line := range strings.Lines(s[from:]) {
		indent := skip(line, 0, isBlank)
		item := head == "" && strings.HasPrefix(line[indent:], "- ")
		if indent <= depth && (!item || indent < depth) || head == "" && strings.Contains(line, ":") {
			break
		}
		if item {
			indent += len("- ")
		}
		found = append(found, literalAt(s, from+indent, from+indent, syntax{})...)
		from += len(line)
	}
	return found
}

// readings are the value as it is written, and as a program gets it.
func (one setting) readings(s string) []string {
	raw := strings.TrimSpace(s[one.value.start:one.value.end])
	readings := []string{raw}
	add := func(reading string) {
		reading = strings.TrimSpace(reading)
		if reading != raw {
			readings = append(readings, reading)
		}
	}
	if strings.Contains(raw, `\`) {
		var decoded string
		if json.Unmarshal([]byte(`"`+raw+`"`), &decoded) == nil {
			add(decoded)
		}
		add(strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\`, "").Replace(raw))
	}
	if one.quote == '\'' {
		add(strings.ReplaceAll(raw, "''", "'"))
	}
	if strings.Contains(raw, "&") && strings.Contains(raw, ";") {
		add(html.UnescapeString(raw))
	}
	add(strings.ReplaceAll(raw, "$$", "$")) // as Compose escapes it
	return readings
}
