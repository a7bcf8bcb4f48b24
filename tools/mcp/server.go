package mcp

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
)

const (
	folder         = "mcp"
	maxNameLength  = 24
	defaultTimeout = 2 * time.Minute
)

// server is one NAME.toml. It names secrets, and never holds one.
type server struct {
	Name     string            `toml:"-" json:"name"`
	Command  []string          `toml:"command,omitempty" json:"command,omitempty"`
	URL      string            `toml:"url,omitempty" json:"url,omitempty"`
	Network  bool              `toml:"network,omitempty" json:"network,omitempty"`
	Writable []string          `toml:"writable,omitempty" json:"writable,omitempty"`
	Readable []string          `toml:"readable,omitempty" json:"readable,omitempty"`
	Timeout  string            `toml:"timeout,omitempty" json:"timeout,omitempty"`
	Env      map[string]string `toml:"env,omitempty" json:"env,omitempty"`
	Headers  map[string]string `toml:"headers,omitempty" json:"headers,omitempty"`
}

// serverFiles maps each server's name to its file's.
func serverFiles(data *store.Folder) (map[string]string, error) {
	entries, err := data.List(folder)
	return store.Named(entries), err
}

func loadServer(data *store.Folder, name string) (*server, error) {
	files, err := serverFiles(data)
	if err != nil {
		return nil, err
	}
	name = store.TidyName(name)
	if files[name] == "" {
		return nil, noServer(name, files)
	}
	return readServer(data, name, files[name])
}

func noServer(name string, files map[string]string) error {
	missing := fault.New(fault.NotFound, "There is no MCP server %.80q.", name)
	if len(files) == 0 {
		return missing.WithHint("Add one with: localagent mcp add NAME -- COMMAND")
	}
	return missing.WithHint("%s", fault.Suggest(name, slices.Sorted(maps.Keys(files))))
}

func readServer(data *store.Folder, name, file string) (*server, error) {
	v := &server{Name: name}
	source, err := store.LoadTOML(data.Path(folder+"/"+file), v)
	if err != nil {
		return nil, err
	}
	if key, wrong := v.check(); wrong != nil {
		return nil, source.Errorf(key, "%s", wrong.Message).WithHint("%s", wrong.Hint)
	}
	return v, nil
}

// check says which key is wrong, if one is.
func (v *server) check() (key string, wrong *fault.Error) {
	usage := func(message, hint string) *fault.Error {
		return fault.New(fault.Usage, "%s", message).WithHint("%s", hint)
	}
	limit, err := time.ParseDuration(v.Timeout)
	switch {
	case store.CheckName(v.Name) != nil || len(v.Name) > maxNameLength || strings.Contains(v.Name, "_"):
		return "", fault.New(fault.Usage, "%.80q cannot be a server's name.", v.Name).
			WithHint("Use up to %d letters, digits and hyphens.", maxNameLength)
	case (len(v.Command) == 0 || v.Command[0] == "") == (v.URL == ""):
		return "command", usage("A server has either a command or a URL.", "Give one of them.")
	case v.Timeout != "" && (err != nil || limit <= 0):
		return "timeout", usage("The timeout is no length of time.", `Write it like "30s" or "5m".`)
	case v.URL == "" && len(v.Headers) > 0:
		return "headers", usage("Only a server with a URL takes headers.", "Give a program its settings with --env or --secret.")
	case v.URL != "" && (len(v.Env) > 0 || len(v.Writable) > 0 || len(v.Readable) > 0):
		return "url", usage("A server with a URL has no variables or folders here.", "Give it a key with --bearer or --header.")
	case slices.ContainsFunc(v.Readable, isRelative):
		return "readable", usage("A readable folder is not written out in full.", "Start it at the root, or at ~.")
	case slices.ContainsFunc(v.Writable, isRelative):
		return "writable", usage("A writable folder is not written out in full.", "Start it at the root, or at ~.")
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(v.Env)), slices.Collect(maps.Keys(v.Headers))) {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '=' || r == ':' }) {
			return "env", usage("The name of a variable or header is empty, or has a space or another character that none has.",
				`Write them like NAME=value and "Name: value".`)
		}
	}
	if v.URL == "" {
		return "", nil
	}
	address, err := url.Parse(v.URL)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return "url", usage("The URL is not one of HTTP.", "Write it like https://example.com/mcp.")
	case address.User != nil:
		return "url", usage("The URL holds a user's name or password.", "Send credentials in a header, with --bearer or --header.")
	case address.Scheme == "http" && len(v.references()) > 0 && !policy.OnThisMachine(address.Hostname()):
		return "url", usage("A secret would cross the network unencrypted.", "Use an https address.")
	}
	return "", nil
}

func (v *server) timeout() time.Duration {
	if limit, err := time.ParseDuration(v.Timeout); err == nil {
		return limit
	}
	return defaultTimeout
}

// where is the command or the address, with the bounds of each argument plain.
func (v *server) where() string {
	words := slices.Clone(v.Command)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n\"") {
			words[i] = `"` + strings.NewReplacer(`"`, `\"`, "\n", `\n`).Replace(word) + `"`
		}
	}
	return v.URL + strings.Join(words, " ")
}

// rule allows the server's tools to be requested. Each call still needs a confirmation, unless the
// user has listed the tool as read-only.
func (v *server) rule() policy.Rule {
	return policy.Rule{
		ID: "mcp:" + v.Name, Kind: policy.MCP, Target: v.Name + "/*", Effect: policy.Allow, Reason: "You added this MCP server.",
	}
}

func hashOf(values ...any) string {
	raw, _ := json.Marshal(values)
	sum := sha256.Sum256(raw)
	return hex.EncodeToString(sum[:])
}

func isRelative(path string) bool { return !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") }
