package mcp

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode"

	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/secret"
)

// withoutSecrets moves credentials out of a definition, and returns them by the
// names that it then has for them.
func (v *server) withoutSecrets(known *mask.Masker) (_ *server, moved map[string]string, err error) {
	moved = map[string]string{}
	if scheme, rest, _ := strings.Cut(v.URL, "://"); strings.IndexByte(rest, '?') >= 0 && !strings.Contains(strings.Split(rest, "?")[0], "/") {
		v.URL = scheme + "://" + strings.Replace(rest, "?", "/?", 1)
	}
	clean := v.rewritten(func(label, value string) string {
		scheme := ""
		if word, rest, _ := strings.Cut(value, " "); slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(word)) {
			scheme, value = word+" ", rest
		}
		literal := expand(value, func(reference) string { return "" })
		_, isVariable := v.Env[label]
		_, isHeader := v.Headers[label]
		named := (scheme != "" || isSecretName(label)) && literal == value && !isSetting(value)
		if !named && !containsSecret(known, literal) && (!isVariable && !isHeader && label != "url" || !looksRandom(literal)) {
			return strings.TrimSuffix(scheme+value, " ")
		}
		name := fmt.Sprintf("%s%.30s", secretPrefix(v.Name), slug(label))
		for n := 2; moved[name] != ""; n++ {
			name = fmt.Sprintf("%s%.30s-%d", secretPrefix(v.Name), slug(label), n)
		}
		var wrong error
		moved[name], wrong = secret.CleanValue([]byte(value))
		if wrong != nil || literal != value {
			err = fault.New(fault.Invalid, "The value of %s holds a credential, and cannot be stored as one.", slug(label)).
				WithHint("Store the credential alone with localagent secret set NAME, and write {secret:NAME} in its place.")
		}
		return scheme + reference{"secret", name}.String()
	})
	return clean, moved, err
}

// secretPrefix starts the names of the secrets that go when their server does.
func secretPrefix(server string) string { return "mcp." + server + "." }

func slug(label string) string {
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if len(words) == 0 {
		return "argument"
	}
	return strings.Join(words, "-")
}

func isSecretName(label string) bool {
	name := strings.ToUpper(strings.ReplaceAll(slug(label), "-", "_"))
	return mask.SecretName(name) || name == "AUTHORIZATION" || name == "COOKIE"
}

// isSetting keeps a switch or a file's path out of the store, and so out of the mask.
func isSetting(value string) bool {
	_, err := os.Stat(value)
	return value == "" || value == "true" || value == "false" || err == nil
}

func containsSecret(known *mask.Masker, value string) bool {
	address, err := url.Parse(value)
	if err != nil {
		return known.Contains(value)
	}
	_, hasPassword := address.User.Password()
	for name, values := range address.Query() {
		hasPassword = hasPassword || values[0] != "" && (isSecretName(name) || name == "key")
	}
	return hasPassword || known.Contains(value)
}

// looksRandom finds a token of no known shape: a long run of letters and digits.
func looksRandom(value string) bool {
	words := strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return !isSetting(value) && slices.ContainsFunc(words, func(word string) bool {
		return len(word) >= 24 && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	})
}
