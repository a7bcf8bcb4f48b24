package mask

import (
	"path"
	"slices"
	"strings"

	"localagent/policy"
)

// syntax is what a file's name says about how to read it.
type syntax struct {
	// credential is set for a credential file, where any value may be a secret.
	credential bool
	// code is set where only a quoted string is a literal.
	code bool
	// spaced is set where a space alone may part a name from its value.
	spaced bool
}

func syntaxOf(name string) syntax {
	base := strings.ToLower(path.Base(name))
	s := syntax{credential: policy.Credential(name)}
	switch path.Ext(base) {
	case ".py", ".rb", ".php", ".exs", ".js", ".cjs", ".mjs", ".ts", ".gradle", ".kts", ".json", ".tfvars", ".tfstate", ".psd1":
		s.code = true
	case ".conf", ".properties":
		s.spaced = true
	}
	s.spaced = s.spaced || strings.Contains(base, "netrc") || strings.HasPrefix(base, "dockerfile")
	return s
}

// SettingsFile reports whether a slash path names one of the files in which
// frameworks keep their settings, and people their passwords.
func SettingsFile(name string) bool {
	folder, base := path.Split(strings.ToLower(name))
	extension := path.Ext(base)
	stem := strings.TrimSuffix(base, extension)
	first, _, _ := strings.Cut(stem, ".")
	within := func(folders ...string) bool {
		return slices.ContainsFunc(folders, func(f string) bool { return strings.Contains("/"+folder, "/"+f+"/") })
	}
	named := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(stem, word) })
	}
	settings := func() bool {
		return named("settings", "config", "secret", "credential") || within("config", "conf", "settings", "instance", "environments")
	}
	var is bool
	switch extension {
	case ".ini", ".cfg", ".cnf", ".conf", ".config", ".tfvars", ".gradle", ".kts", ".pubxml":
		is = true
	case ".properties":
		is = !named("message", "label", "bundle", "strings") && !translated(stem)
	case ".yml", ".yaml":
		is = stem != "pnpm-lock" && !named("openapi", "swagger")
	case ".toml":
		is = settings() || named("wrangler", "netlify") || stem == "fly"
	case ".json":
		is = settings() && !named("tsconfig", "jsconfig", "schema") || stem == "launch" || stem == "auth"
	case ".xml":
		is = settings() || named("context", "persistence", "hibernate", "tomcat-users", "datasource") || stem == "server" || stem == "pom"
	case ".py", ".rb", ".php", ".exs", ".js", ".cjs", ".mjs", ".ts", ".psd1":
		is = (settings() || first == "knexfile" || stem == "env") && !testFile(stem)
	default:
		is = first == "dockerfile"
	}
	// A translation of "password" is no password.
	return is && !within("locale", "locales", "lang", "i18n", "l10n", "translations")
}

func testFile(stem string) bool {
	return strings.HasPrefix(stem, "test_") || endsIn(stem, "_test", ".test", "_spec", ".spec", ".d")
}

// translated recognises a resource bundle such as login_de or login_pt_br.
func translated(stem string) bool {
	at := strings.LastIndexByte(stem, '_')
	return at > 0 && len(stem)-at == 3 && !endsIn(stem, "_db", "_qa", "_ci")
}

// mostRecorded is how many values one file may have and still get them all
// fingerprinted in advance. Those of a larger one are, once they are met.
const mostRecorded = 200

// Learn hides, from now on and in any text, the secrets in a credential or
// settings file. Of a file with another name it takes only the rows of private keys.
func (m *Masker) Learn(name, content string) {
	var found []secret
	if policy.Credential(name) || SettingsFile(name) {
		found = secretsIn(content, syntaxOf(name))
	}
	m.learn(found, content)
}

// File is Text for a version of a file that may not be the one on disk.
func (m *Masker) File(name, content string) string {
	m.Learn(name, content)
	return m.Text(content)
}

func (m *Masker) learn(found []secret, content string) {
	rows := findPrivateKeys(nil, content)
	m.change(func(x *index) {
		for _, s := range found {
			if value := x.addSpellings(s); value != nil && !value.recorded && len(found) <= mostRecorded {
				m.waiting = append(m.waiting, value)
			}
		}
		for _, row := range rows {
			if row.end-row.start >= shortestLiteral {
				x.add(secret{text: content[row.start:row.end]})
			}
		}
	})
}
