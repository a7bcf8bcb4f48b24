package fence

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/goccy/go-yaml"

	"localagent/core/mask"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/core/text"
)

// standIn is what a program reads in place of a settings file.
type standIn struct{ path, content string }

// settingsFormat rewrites a settings file with only what a redactor keeps. Comments go too, since old tokens end up there.
type settingsFormat func(r *redactor, content string) string

// registrySettings lists the files in which a user names registries, beside their tokens.
func (l layout) registrySettings() map[string]settingsFormat {
	home, _ := os.UserHomeDir()
	config := variableOr("XDG_CONFIG_HOME", home, ".config")
	files := map[string]settingsFormat{}
	add := func(format settingsFormat, paths ...string) {
		for _, path := range paths {
			files[path] = format
		}
	}
	add((*redactor).lines, under(home, ".npmrc .pip/pip.conf .yarnrc")...)
	add((*redactor).lines, under(config, "pip/pip.conf pnpm/rc")...)
	add((*redactor).lines, "/etc/pip.conf", os.Getenv("PIP_CONFIG_FILE"), variableOr("GOENV", config, "go/env"))
	add((*redactor).lines, os.Getenv("npm_config_userconfig"), os.Getenv("NPM_CONFIG_USERCONFIG"))
	add((*redactor).toml, under(variableOr("CARGO_HOME", home, ".cargo"), "config config.toml")...)
	add((*redactor).toml, filepath.Join(config, "uv", "uv.toml"), os.Getenv("UV_CONFIG_FILE"))
	for above := filepath.Dir(l.Project); above != filepath.Dir(above); above = filepath.Dir(above) {
		add((*redactor).toml, under(above, ".cargo/config.toml")...)
	}
	add((*redactor).yaml, under(home, ".yarnrc.yml")...)
	return files
}

// withRegistrySettings shows the user's registry settings without their tokens, and the certificates that they name.
func (l layout) withRegistrySettings() layout {
	r := &redactor{}
	l.Readable = slices.Clip(l.Readable)
	for named, format := range l.registrySettings() {
		if !filepath.IsAbs(named) {
			continue
		}
		path := project.Real(named)
		raw, err := store.ReadLimited(path, 1<<20)
		if err != nil || within(path, l.Project) {
			continue
		}
		l.standIns = append(l.standIns, standIn{path, format(r, text.Plain(raw))})
		// This keeps the links that lead to it.
		l.Readable = append(l.Readable, named)
	}
	for _, file := range withIncludes(personalGitSettings()) {
		for _, path := range gitValues(file, "sslCAInfo") {
			r.noteCertificates(path)
		}
	}
	l.Readable = append(l.Readable, r.certificates...)
	return l
}

// redactor decides which settings a program may see.
type redactor struct {
	// certificates are the files of certificates that the kept settings name.
	certificates []string
}

var (
	secretKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)token|passw|secret|credential|username|auth([^o]|ori|$)|(^|[-_:.]|api)key(file)?$|^otp$`)
	})
	loginInAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@`) })
)

func withoutLogin(value string) string { return loginInAddress().ReplaceAllString(value, "://") }

// looksSecret finds a token by its shape, as in the path of a registry's address.
func looksSecret(value string) bool { return mask.New().Contains(value) }

// keepsKey keeps the address of an npm scope, whatever the scope is called.
func keepsKey(key string) bool {
	return strings.HasSuffix(key, ":registry") || !secretKey().MatchString(key) && !isProxySetting(key)
}

func (r *redactor) noteCertificates(written string) {
	if !filepath.IsAbs(written) && !strings.HasPrefix(written, "~/") {
		return
	}
	path := from("", written)
	raw, _ := store.ReadLimited(path, 4<<20)
	content := strings.TrimSpace(string(raw))
	if strings.Contains(content, "CERTIFICATE-----") && !strings.Contains(content, "PRIVATE KEY") {
		r.certificates = append(r.certificates, path)
	}
}

// lines reads the formats with one setting on a line: npm's, pip's, Go's and that of Yarn 1.
func (r *redactor) lines(content string) string {
	var kept strings.Builder
	// pip takes a setting's further values from the lines that are indented below it.
	settingIndent, keepsSetting := math.MaxInt, true
	for line := range strings.Lines(content) {
		line = withoutLogin(strings.TrimRight(line, " \t\r\n"))
		for _, comment := range []string{" #", " ;", "\t#", "\t;"} {
			line, _, _ = strings.Cut(line, comment)
		}
		trimmed := strings.TrimLeft(line, " \t")
		if trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';' {
			continue
		}
		key, value := splitSetting(trimmed)
		indent := len(line) - len(trimmed)
		keeps := keepsKey(key) || indent > settingIndent && strings.Contains(key, "://")
		if trimmed[0] == '[' {
			settingIndent, keepsSetting = math.MaxInt, true
		} else if indent <= settingIndent {
			settingIndent, keepsSetting = indent, keeps
		}
		if keeps && keepsSetting && !looksSecret(line) {
			r.noteCertificates(value)
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

// splitSetting takes key=value, key: value and key value.
func splitSetting(line string) (key, value string) {
	end := strings.IndexAny(line, "= \t")
	if end < 0 {
		return line, ""
	}
	return strings.Trim(line[:end], `"':`), strings.Trim(line[end:], "=: \t\"'")
}

// toml gives nothing for a file that its own program could not read either.
func (r *redactor) toml(content string) string {
	var settings map[string]any
	if toml.Unmarshal([]byte(content), &settings) != nil {
		return ""
	}
	encoded, _ := toml.Marshal(r.table(settings))
	return string(encoded)
}

func (r *redactor) yaml(content string) string {
	var settings map[string]any
	if yaml.Unmarshal([]byte(content), &settings) != nil {
		return ""
	}
	encoded, _ := yaml.Marshal(r.table(settings))
	return string(encoded)
}

func (r *redactor) table(settings map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range settings {
		// A table's name is often the user's own, such as that of a registry.
		table, isTable := value.(map[string]any)
		if !keepsKey(key) && (!isTable || table["value"] != nil) {
			continue
		}
		if value, ok := r.tree(value); ok {
			kept[withoutLogin(key)] = value
		}
	}
	return kept
}

func (r *redactor) tree(value any) (kept any, ok bool) {
	switch value := value.(type) {
	case string:
		r.noteCertificates(value)
		return withoutLogin(value), !looksSecret(withoutLogin(value))
	case map[string]any:
		return r.table(value), true
	case []map[string]any:
		for i := range value {
			value[i] = r.table(value[i])
		}
	case []any:
		items := []any{}
		for _, item := range value {
			if item, ok := r.tree(item); ok {
				items = append(items, item)
			}
		}
		return items, true
	}
	return value, true
}
