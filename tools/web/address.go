package web

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/secret"
	"localagent/core/settings"
	"localagent/policy"
)

const maxURLLength = 4096

func badAddress(format string, args ...any) error {
	return fault.New(fault.Invalid, "That address cannot be fetched: %s.", fmt.Sprintf(format, args...)).
		WithHint("Write it like https://example.com/page.")
}

// parseAddress reads an address as people and models write it, with or without a scheme.
func parseAddress(written string) (*url.URL, error) {
	written = strings.TrimSpace(written)
	if strings.HasPrefix(written, "<") && strings.HasSuffix(written, ">") {
		written = written[1 : len(written)-1]
	}
	// What follows the first colon tells example.com:8080 from mailto:someone.
	before, after, found := strings.Cut(written, ":")
	hasPort := after != "" && after[0] >= '0' && after[0] <= '9'
	if !found || strings.ContainsAny(before, "/?[") || hasPort {
		written = "https://" + strings.TrimPrefix(written, "//")
	}
	return resolve(&url.URL{}, written)
}

// resolve normalises an address to the form that is decided on, shown and sent: ASCII, with the
// policy's form of the host and no fragment.
func resolve(base *url.URL, reference string) (*url.URL, error) {
	reference, _, _ = strings.Cut(reference, "#")
	if len(reference) > maxURLLength {
		return nil, badAddress("it is longer than %d bytes", maxURLLength)
	}
	address, err := base.Parse(reference)
	switch {
	case err != nil:
		return nil, badAddress("it is not well formed")
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, badAddress("only http and https are read")
	case address.User != nil:
		return nil, badAddress("it holds a user name or a password, and those are never sent")
	}
	host, err := policy.Host(address.Hostname())
	if err != nil {
		return nil, badAddress("%v", err)
	}
	port := ""
	if address.Port() != "" {
		number, err := strconv.ParseUint(address.Port(), 10, 16)
		port = strconv.FormatUint(number, 10)
		if err != nil || number == 0 {
			return nil, badAddress("there is no such port")
		}
	}
	if address.Scheme+port == "http80" || address.Scheme+port == "https443" {
		port = ""
	}
	address.Host, address.RawQuery = strings.TrimSuffix(net.JoinHostPort(host, port), ":"), escapeQuery(address.RawQuery)
	if address.Path == "" {
		address.Path = "/"
	}
	return address, nil
}

func escapeQuery(query string) string {
	var escaped []byte
	for _, b := range []byte(query) {
		if b <= ' ' || b >= 0x7F || b == '"' || b == '<' || b == '>' {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// refuseSecrets refuses an address or a query that contains a known secret. Unless a person is asking,
// it also refuses text that looks like one.
func refuseSecrets(ctx context.Context, s *core.Session, what, content string) error {
	// A model's run has read the keyring already.
	if s.Origin != core.FromModel {
		configured, _ := settings.Load(s.Data)
		secret.MaskStored(ctx, s, configured)
	}
	decoded, _ := url.QueryUnescape(content)
	if s.Mask.Reveals(content) || !s.Origin.Person() && (s.Mask.Contains(content) || s.Mask.Contains(decoded)) {
		return secretError(what)
	}
	return nil
}

func secretError(what string) error {
	return fault.New(fault.Denied, "Denied: the %s holds a secret, so nothing was sent.", what).
		WithHint("Leave the secret out. No rule changes this.")
}
