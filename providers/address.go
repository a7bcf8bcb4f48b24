package providers

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"localagent/core/fault"
	"localagent/policy"
	"localagent/providers/internal/transport"
)

// address turns what a person typed into the base that request paths are added
// to. Its errors never repeat the text, which may hold a pasted key.
func (p preset) address(typed string) (*url.URL, error) {
	source := "The base URL of " + p.Name
	typed = unquote(typed)
	if typed == "" && p.format == ollamaFormat {
		typed, source = unquote(os.Getenv("OLLAMA_HOST")), "OLLAMA_HOST"
	}
	example := cmp.Or(p.BaseURL, "https://RESOURCE.openai.azure.com")
	refuse := func(reason string) error {
		return fault.New(fault.Config, "%s %s.", source, reason).WithHint("Give an address such as %s", example)
	}
	typed = cmp.Or(typed, p.BaseURL)
	if typed == "" {
		return nil, refuse("is not set, and has no default")
	}
	// "$ADDRESS/v1" looks like this when the variable is not set.
	if strings.HasPrefix(typed, "/") {
		return nil, refuse("names no host")
	}
	if !strings.Contains(typed, "://") {
		typed = p.withScheme(typed)
	}
	address, err := url.Parse(typed)
	switch {
	case err != nil || !utf8.ValidString(typed) || strings.Count(address.Host, ":") > 1 && !strings.HasPrefix(address.Host, "["):
		return nil, refuse("is not an address")
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, refuse("must begin with http:// or https://")
	case address.User != nil:
		return nil, refuse("holds a user name or password; keys are kept apart from addresses")
	case address.Host == "":
		return nil, refuse("names no host")
	case !onlyAPIVersion(address.RawQuery):
		return nil, refuse("has a query other than api-version; keys are kept apart from addresses")
	}
	host := dialable(address.Hostname())
	if port := address.Port(); port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return nil, refuse("has a port outside 1 to 65535")
		}
		host = net.JoinHostPort(host, strconv.FormatUint(number, 10))
	} else if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	base := &url.URL{Scheme: address.Scheme, Host: host, Path: p.basePath(address.Path), RawQuery: address.RawQuery}
	// Requests and stored keys use the address as text, so it must survive being parsed again.
	if again, err := url.Parse(base.String()); err != nil || again.Host != host {
		return nil, refuse("is not an address")
	}
	if p.Name == "azure" {
		base.Path, base.RawQuery = p.azureRoute(base.Path, base.RawQuery)
	}
	return base, nil
}

// azureRoute chooses between Azure's two APIs, whose addresses its portal mixes up. A deployment's
// path needs a dated api-version, and /openai/v1 refuses one.
func (p preset) azureRoute(path, query string) (_, _ string) {
	dated := strings.HasPrefix(query, "api-version=20")
	if base, whole := strings.CutSuffix(path, "/responses"); whole {
		path = p.basePath(base)
	}
	if path == p.path && dated || strings.HasPrefix(path, "/openai/deployments/") && query == "" {
		return p.path, ""
	}
	return path, query
}

// unquote drops the quotes that cmd.exe leaves in a variable's value.
func unquote(typed string) string { return strings.Trim(typed, " \t\r\n\"'\ufeff") }

// withScheme completes "host", "host:port", ":port" and a bare IPv6 address.
func (p preset) withScheme(typed string) string {
	hostPort, path, _ := strings.Cut(typed, "/")
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	ip, err := netip.ParseAddr(host)
	nearby := !p.NeedsKey || policy.OnThisMachine(dialable(host)) || err == nil && transport.IsPrivate(ip)
	if port == "443" || port == "" && !nearby {
		return "https://" + typed
	}
	if own, err := url.Parse(p.BaseURL); port == "" && err == nil {
		port = own.Port()
	}
	if !strings.Contains(host, "%25") {
		host = strings.Replace(host, "%", "%25", 1)
	}
	return "http://" + net.JoinHostPort(dialable(host), port) + "/" + path
}

// dialable turns a listening address, such as 0.0.0.0, into one that a client can connect to.
func dialable(host string) string {
	ip, err := netip.ParseAddr(host)
	switch {
	case host == "" || ip == netip.IPv4Unspecified():
		return "127.0.0.1"
	case err != nil:
		return strings.ToLower(host)
	case ip.IsUnspecified():
		return "::1"
	}
	return ip.String()
}

func onlyAPIVersion(query string) bool {
	return query == "" || strings.HasPrefix(query, "api-version=") && !strings.ContainsAny(query, "&; ")
}

// basePath takes off whatever part of an endpoint was pasted with the address.
func (p preset) basePath(path string) string {
	path = strings.TrimRight(path, "/")
	base, whole := strings.CutSuffix(path, "/chat/completions")
	switch {
	case p.format == ollamaFormat:
		for _, suffix := range []string{"/v1", "/api/chat", "/api/generate", "/api"} {
			base = strings.TrimSuffix(base, suffix)
		}
	case p.format == anthropicFormat:
		base = strings.TrimSuffix(strings.TrimSuffix(base, "/messages"), "/v1") + "/v1"
	case !whole && strings.HasPrefix(p.path, base+"/"):
		base = p.path
	}
	return base
}
