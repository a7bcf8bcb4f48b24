package mask

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// settingKind is what a setting's name says about its value.
type settingKind int

const (
	// publicSetting is a name such as DB_HOST or TOKEN_HEADER.
	publicSetting settingKind = iota
	unknownSetting
	// secretSetting is a name such as "key" or "auth", which may hold a plain word that is no secret.
	secretSetting
	passwordSetting
)

func kindOfSetting(name string) settingKind {
	switch kind := classify(name); {
	case kind == password, lastWordIs(name, "pw", "requirepass", "masterauth", "mnemonic", "passcode"):
		return passwordSetting
	case endsIn(name, "existingsecret", "tlssecret", "pullsecret", "pullsecrets"):
		return publicSetting // Kubernetes gives a secret's name
	case kind != ordinary, lastWordIs(name, "salt", "salts", "pepper", "pin", "tokens", "passwords", "fallbacks", "seed", "cookie"):
		return secretSetting
	case lastWordIs(name, "name", "host", "hostname", "port", "user", "username", "url", "uri", "path", "dir", "file", "env", "environment",
		"mode", "level", "region", "bucket", "model", "version", "type", "driver", "provider", "engine", "database", "db", "domain", "email",
		"from", "title", "description", "header", "algorithm", "prefix", "id", "locale", "timezone", "tz", "image", "tag", "namespace",
		"module", "class", "backend", "queue", "hosts", "origins", "options", "flags", "format", "length", "ttl", "timeout", "kind", "registry"):
		return publicSetting
	}
	// DB_PASSWORD_REPLICA is one, and AUTH_PASSWORD_VALIDATORS holds no literal.
	if !some(name, isLower) && SecretName(name) {
		return secretSetting
	}
	return unknownSetting
}

// largeCredentialFile is the size from which a file is a program's state, full of ordinary names.
const largeCredentialFile = 32 << 10

// secretsIn picks the secrets out of a credential or settings file.
func secretsIn(s string, rules syntax) []secret {
	var found []secret
	settings := settingsIn(s, rules)
	// With DB_USER=shop, the password "shop" is a word that the whole project uses.
	public := map[string]bool{}
	for _, one := range settings {
		if kindOfSetting(one.name) == publicSetting {
			public[s[one.value.start:one.value.end]] = true
		}
	}
	for _, one := range settings {
		kind, readings := kindOfSetting(one.name), one.readings(s)
		if kind == unknownSetting && (len(s) > largeCredentialFile || !startsEntry(s, one.start)) {
			kind = publicSetting
		}
		switch reach := scopeOfSetting(one.name, readings[0], kind, rules); {
		case reach == everywhere && !public[readings[0]]:
			for _, reading := range append(readings, decoded(readings[0])...) {
				found = append(found, secret{text: reading})
			}
		case reach != nowhere:
			found = append(found, secret{s[one.start:one.value.end], one.value.start - one.start})
		}
	}
	found = append(found, urlSecrets(s, rules)...)
	if rules.credential {
		found = append(found, unnamedSecrets(s)...)
	}
	return found
}

// startsEntry is false for a word in the middle of a value, such as the host in a URL.
func startsEntry(s string, start int) bool {
	return start == 0 || s[start-1] <= ' ' || isQuote(s[start-1]) || s[start-1] == '#'
}

// maskScope is where a value is hidden.
type maskScope int

const (
	nowhere maskScope = iota
	besideItsName
	everywhere
)

func scopeOfSetting(name, value string, kind settingKind, rules syntax) maskScope {
	switch {
	case kind >= secretSetting && isNoise(value):
		return everywhere
	case len(value) < 4, isReference(value), isOrdinary(value), strings.Contains(value, armour), strings.Contains(value, placeholderStart):
		return nowhere
	case kind == publicSetting:
		return nowhere // unnamedSecrets finds what is random in it
	case kind == unknownSetting && looksChosen(value):
		return everywhere
	case kind == unknownSetting, isExample(name, value) && !rules.credential:
		return nowhere
	case isOpaque(value) && (rules.credential || classify(name) != anyKey || !all(value, isHex)):
		return everywhere
	case !rules.credential:
		return judgeWords(name, value, kind)
	case kind == secretSetting && len(value) < shortestKnown && all(value, isLetter):
		return nowhere
	case len(value) < anchorLength, len(value) < shortestKnown && all(value, isLetter):
		return besideItsName
	}
	return everywhere
}

// judgeWords is for a value that a person wrote in a settings file, where most words are no secrets.
func judgeWords(name, value string, kind settingKind) maskScope {
	// Unlike "key", "token" or "auth", a name such as SECRET_KEY has one meaning.
	certain := kind == passwordSetting || strings.Contains(strings.ToLower(name), "secret") && !endsIn(name, "secrets")
	likely := classify(name) != anyKey && endsIn(name, "key", "token", "salt") && !strings.EqualFold(name, "token")
	label := strings.Contains(strings.ToLower(value), "password") && strings.ContainsAny(value, " /")
	switch {
	case !certain && !likely, strings.Contains(value, "\n"), kind == secretSetting && len(value) < shortestKnown:
		return nowhere
	case !certain, label, len(value) < shortestKnown, plainWord(value), kind == secretSetting && len(value) < shortestLiteral:
		return besideItsName
	}
	return everywhere
}

func plainWord(s string) bool {
	return all(s, isDigit) || all(s[1:], isLower) && isLetter(s[0]) || all(s, isUpper)
}

var interpolation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[$#%]\{\s*[A-Za-z_][\w.-]+\s*(\}|[:?(\[|].*\})|\{\{.*\}\}|<%[=-]?\s.*%>|<%=.*%>|\{%\s.*%\}`)
})

// isNoise recognises a key drawn from the whole keyboard, in which some piece may look like anything.
func isNoise(value string) bool {
	signs := 0
	for _, sign := range "!#$%&()*+,;<=>?@[]^`{|}~" {
		if strings.ContainsRune(value, sign) {
			signs++
		}
	}
	return signs >= 7 && len(value) <= 128 && strings.Count(value, " ")*12 < len(value) && lettersInWords(value)*3 < len(value)
}

// isReference recognises a template's or a shell's way to name a value that is elsewhere.
func isReference(value string) bool {
	first, last := value[0], value[len(value)-1]
	if strings.ContainsAny(value, "{<") && interpolation().MatchString(value) {
		return true
	}
	inner := strings.Trim(value, "$%@()")
	variable := inner != "" && all(inner, isDotted) && !looksRandom(inner)
	switch {
	case first == '$' && variable && (!some(inner, isLower) || !some(inner, isDigit)),
		(first == '%' || first == '@') && last == first && variable:
		return true
	case strings.HasPrefix(value, "$(") && last == ')', strings.HasPrefix(value, "%(") && strings.HasSuffix(value, ")s"):
		return !isOpaque(value) || strings.Contains(value, " ")
	case first == '<' && last == '>', first == '{' && last == '}', first == '[' && last == ']':
		return !isOpaque(value) || strings.Contains(value, " ") ||
			strings.Contains(value, `":`) || isQuote(value[1]) && value[1] == value[len(value)-2]
	case first == '*' || first == '&':
		return all(value[1:], isToken) && !some(value, isDigit) // a YAML alias or anchor
	}
	return slices.ContainsFunc([]string{"%env(", "!vault", "!secret", "!Ref", "!Sub", "!GetAtt", "!ENV", "ENC(", "ENC[", "op://", "env("},
		func(prefix string) bool { return strings.HasPrefix(value, prefix) })
}

// isOrdinary recognises switches, well-known defaults, paths and addresses.
func isOrdinary(value string) bool {
	if isPath(value) && !strings.ContainsAny(value, "!#$%^&*+?;<>{}|=`\"") || strings.Trim(value, "*xX.-0") == "" {
		return true
	}
	if scheme, _, ok := strings.Cut(value, "://"); ok && all(scheme, func(c byte) bool { return isDotted(c) || c == '+' || c == ':' }) {
		return true // urlSecrets looks inside
	}
	switch lower := strings.ToLower(value); lower {
	case "true", "false", "null", "none", "undefined", "enabled", "disabled", "required", "optional", "default", "inherit", "read", "write",
		"localhost", "127.0.0.1", "development", "production", "staging", "testing", "local", "string", "debug", "basic", "bearer",
		"pass", "password", "passwd", "secret", "token", "test", "example", "changeme", "changeit", "root", "admin", "user", "guest",
		"postgres", "mysql", "mariadb", "redis", "mongo", "rabbitmq", "minioadmin", "elastic", "android", "docker", "vagrant":
		return true
	default:
		return endsIn(lower, ".pem", ".key", ".json", ".txt", ".crt", ".jks", ".p12", ".pfx", ".yml", ".yaml")
	}
}

// isExample recognises what a settings file has before anyone has filled it in.
func isExample(name, value string) bool {
	words, plainName := bare(value), bare(name)
	if words == "" && len(value) < shortestKnown || words != "" && strings.HasSuffix(plainName, words) {
		return true
	}
	variable := strings.Contains(value, "_") && all(value, func(c byte) bool { return isUpper(c) || c == '_' })
	return variable || !isOpaque(value) && (strings.HasPrefix(words, "your") || endsIn(words, "here") && len(words) > 10)
}

func isOddSign(c byte) bool { return strings.IndexByte("!#$%^&*+?@", c) >= 0 }

// isOpaque reports whether a value was generated, and not written by a person.
func isOpaque(value string) bool {
	if isUUID(value) || len(value) >= shortestLiteral && some(value, isOddSign) &&
		!some(value, endsWord) && lettersInWords(value)*2 < len(value) {
		return true
	}
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return r >= utf8.RuneSelf || !isAlnum(byte(r)) }) {
		if len(part) >= shortestKnown && looksRandom(part) || len(part) >= shortestLiteral && !pronounceable(part) {
			return true
		}
	}
	return len(value) >= shortestLiteral && some(value, isUpper) && some(value, isLower) && !some(value, endsWord) && looksRandom(value)
}

// pronounceable is true of words, however they are run together, and seldom of random letters.
func pronounceable(part string) bool {
	consonants, longest := 0, 0
	for i := range len(part) {
		consonants++
		if strings.IndexByte("aeiouy", part[i]|0x20) >= 0 || i > 0 && isUpper(part[i]) && isLower(part[i-1]) {
			consonants = 0
		}
		if isLetter(part[i]) {
			longest = max(longest, consonants)
		}
	}
	return longest <= 4 && (lettersInWords(part)*4 >= len(part)*3 || all(part, isUpper))
}

// looksChosen reports whether a value whose name says nothing could be a password.
func looksChosen(value string) bool {
	address := strings.Contains(value, ".") && all(value, func(c byte) bool { return isDotted(c) || strings.IndexByte("@:,/ ", c) >= 0 })
	switch {
	case isOpaque(value):
		return true
	case address, len(value) < shortestKnown, strings.ContainsAny(value, " /\\,\n"), !some(value, isLetter):
		return false
	}
	return len(value) >= shortestLiteral && !all(value, isLetter) || some(value, isDigit) && (some(value, isOddSign) || some(value, isUpper))
}

// decoded gives the text behind Base64, as in a Kubernetes secret, or Docker's user:password.
func decoded(value string) []string {
	raw, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(value, "base64:"))
	plain := strings.TrimSpace(string(raw))
	if err != nil || !utf8.Valid(raw) || strings.ContainsFunc(plain, unicode.IsControl) {
		return nil
	}
	_, password, _ := strings.Cut(plain, ":")
	return slices.DeleteFunc([]string{plain, password}, func(s string) bool { return len(s) < shortestKnown || isOrdinary(s) })
}

// urlSecrets gives the passwords in a file's URLs, which a program may print alone.
func urlSecrets(s string, rules syntax) (found []secret) {
	for from := 0; ; {
		at := strings.Index(s[from:], "://")
		if at < 0 {
			return found
		}
		from += at + len("://")
		place, ok := urlPassword(s, from)
		if !ok {
			continue
		}
		value := s[place.start:place.end]
		if user := s[from:max(from, place.start-1)]; user == value || scopeOfSetting("password", value, passwordSetting, rules) != everywhere {
			continue
		}
		found = append(found, secret{text: value})
		if plain, err := url.PathUnescape(value); err == nil {
			found = append(found, secret{text: plain})
		}
	}
}

// unnamedSecrets gives what is secret in a credential file with no name to say so: random
// text anywhere but in a certificate, a file of one word, and the last field of .pgpass.
func unnamedSecrets(s string) (found []secret) {
	armoured := false
	for line := range strings.Lines(s) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, armour) {
			armoured = strings.HasPrefix(line, armour+"BEGIN") && !strings.Contains(line, armour+"END")
		}
		if armoured || strings.HasPrefix(line, armour) {
			continue
		}
		alone := ""
		if fields := strings.SplitN(line, ":", 5); len(fields) == 5 && (fields[1] == "*" || fields[1] != "" && all(fields[1], isDigit)) {
			alone = strings.NewReplacer(`\:`, ":", `\\`, `\`).Replace(fields[4])
		} else if len(line) == len(strings.TrimSpace(s)) &&
			!strings.ContainsAny(strings.TrimRight(line, "="), "=:#{[") && !strings.HasSuffix(line, "=") {
			alone = line
		}
		if alone != "" && scopeOfSetting("password", alone, passwordSetting, syntax{credential: true}) == everywhere {
			found = append(found, secret{text: alone})
		}
		found = randomWords(found, line)
	}
	return found
}

func randomWords(found []secret, line string) []secret {
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++
			continue
		}
		end := skip(line, i, func(c byte) bool { return isToken(c) || c == '+' || c == '/' })
		word := line[i:end]
		// A slash belongs to Base64, and parts a path, in which one piece may be a token.
		pieces := strings.Split(word, "/")
		if all(word, isBase64) && looksRandom(word) && (i == 0 || line[i-1] != '.' && line[i-1] != ':') {
			pieces = []string{word}
		}
		for _, piece := range pieces {
			if len(piece) >= shortestPassword && isOpaque(piece) && (end == len(line) || line[end] != '=' || !isName(piece)) {
				found = append(found, secret{text: piece})
			}
		}
		i = max(i, end-1)
	}
	return found
}

func isName(s string) bool { return !some(s, isLower) }
