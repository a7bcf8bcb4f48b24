package mcp

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/secret"
)

// reference is {secret:NAME} or {env:NAME} in a value.
type reference struct{ source, name string }

func (r reference) String() string { return "{" + r.source + ":" + r.name + "}" }

// expand replaces each reference in a value. What it puts in is not looked at again.
func expand(value string, fill func(reference) string) string {
	var filled strings.Builder
	for i, part := range strings.Split(value, "{") {
		inside, rest, closed := strings.Cut(part, "}")
		switch source, name, _ := strings.Cut(inside, ":"); {
		case i == 0:
			filled.WriteString(part)
		case closed && name != "" && (source == "secret" || source == "env"):
			filled.WriteString(fill(reference{source, name}) + rest)
		default:
			filled.WriteString("{" + part)
		}
	}
	return filled.String()
}

// rewritten is a copy of the server with each value replaced. A value's label is
// its variable, its header, or the argument before it.
func (v *server) rewritten(rewrite func(label, value string) string) *server {
	other := *v
	other.Command, other.Env, other.Headers = slices.Clone(v.Command), maps.Clone(v.Env), maps.Clone(v.Headers)
	for i := 1; i < len(v.Command); i++ {
		label := ""
		if flag, value, joined := strings.Cut(v.Command[i], "="); joined && !strings.ContainsAny(flag, "/:{ ") {
			other.Command[i] = flag + "=" + rewrite(flag, value)
			continue
		} else if before := v.Command[i-1]; strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !strings.HasPrefix(flag, "-") {
			label = before
		}
		other.Command[i] = rewrite(label, v.Command[i])
	}
	for _, values := range []map[string]string{other.Env, other.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			values[name] = rewrite(name, values[name])
		}
	}
	// The host is never replaced, so that no secret can change where requests go.
	if parts := strings.SplitN(v.URL, "/", 4); len(parts) == 4 {
		other.URL = strings.Join(parts[:3], "/") + "/" + rewrite("url", parts[3])
	}
	return &other
}

func (v *server) references() (all []reference) {
	v.rewritten(func(_, value string) string {
		return expand(value, func(r reference) string {
			if !slices.Contains(all, r) {
				all = append(all, r)
			}
			return ""
		})
	})
	return all
}

func (c *Client) vault(ctx context.Context, s *core.Session) *secret.Vault {
	if c.Passphrase == nil {
		return secret.Open(s.Data, nil)
	}
	return secret.Open(s.Data, c.Passphrase(ctx))
}

// resolveReferences is the server with its references replaced, and the secrets that went in.
func (c *Client) resolveReferences(ctx context.Context, s *core.Session, v *server) (_ *server, secrets []string, err error) {
	values, vault := map[reference]string{}, c.vault(ctx, s)
	for _, r := range v.references() {
		value, found := os.LookupEnv(r.name)
		hint := "Set that variable, and run this again."
		if r.source == "secret" {
			value, found, err = vault.Get(ctx, r.name)
			if err != nil {
				return nil, nil, err
			}
			hint = "Store it with: localagent secret set " + r.name
		}
		if !found {
			return nil, nil, fault.New(fault.Config, "The MCP server %s needs %s, which is not set.", v.Name, r).WithHint("%s", hint)
		}
		values[r] = value
		if r.source == "secret" || isSecretName(r.name) || looksRandom(value) {
			secrets = append(secrets, value)
		}
	}
	return v.rewritten(func(_, value string) string {
		return expand(value, func(r reference) string { return values[r] })
	}), secrets, nil
}
