package fence

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"localagent/core/mask"
)

// Proxy is the way out for a program that has only a loopback of its own. It runs outside
// the fence and is given listeners on that loopback, which are closed when the program ends.
type Proxy interface {
	// Serve answers as an HTTP proxy.
	Serve(net.Listener)
	// Forwarded lists the servers on this machine's loopback that appear on the program's too.
	Forwarded() []netip.AddrPort
	// Forward passes connections on to the server at the listener's address.
	Forward(net.Listener)
}

// proxyPort is fixed, so that the same failure reads the same twice. It is no
// well-known port, and lies below those that the system gives out.
const proxyPort = 31280

func proxyAddress() netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), proxyPort)
}

// WithProxy returns a fence whose programs are pointed to a proxy, and see the user's registry
// settings without their tokens. It changes nothing unless the program has a network of its own.
func (f *Fence) WithProxy(p Proxy) *Fence {
	if !f.Mounts() || f.layout.Network {
		return f
	}
	proxied := *f
	proxied.layout.proxy = p
	return &proxied
}

// online reports whether the program has some way to download.
func (l layout) online() bool { return l.Network || l.proxy != nil }

// proxyEnvironment points every toolchain to the proxy, and away from the user's own, which is out of reach.
func proxyEnvironment(env []string) []string {
	const direct = "localhost,.localhost,127.0.0.1,::1,0.0.0.0"
	env = slices.DeleteFunc(withRegistryVariables(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return isProxySetting(name)
	})
	address := "http://" + proxyAddress().String()
	for name := range strings.FieldsSeq("HTTP_PROXY HTTPS_PROXY http_proxy https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY") {
		env = append(env, name+"="+address)
	}
	env = append(env, "NO_PROXY="+direct, "no_proxy="+direct)

	// Java reads no proxy variable, and JAVA_TOOL_OPTIONS would make every JVM print a line.
	java := fmt.Sprintf("-Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]d -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]d",
		proxyAddress().Addr(), proxyPort)
	env = append(env,
		"GRADLE_OPTS="+strings.TrimSpace(lastValue(env, "GRADLE_OPTS")+" "+java),
		"MAVEN_OPTS="+strings.TrimSpace(lastValue(env, "MAVEN_OPTS")+" "+java+" -Daether.connector.http.useSystemProperties=true"))

	// After an install, pyenv's pip rewrites pyenv's shims, and fails since they are read-only. Bash takes this function instead.
	if strings.Contains(lastValue(env, "PATH"), "pyenv") {
		env = append(env, "BASH_FUNC_pyenv-rehash%%=() { :; }")
	}

	// Git's own setting wins over the variables, and Cargo reads it too.
	setsProxy := func(file string) bool { return gitValues(file, "proxy") != nil }
	if slices.ContainsFunc(withIncludes(append(personalGitSettings(), "/etc/gitconfig")), setsProxy) {
		count, _ := strconv.Atoi(lastValue(env, "GIT_CONFIG_COUNT"))
		env = append(env, "CARGO_HTTP_PROXY="+address, fmt.Sprint("GIT_CONFIG_COUNT=", count+1),
			fmt.Sprintf("GIT_CONFIG_KEY_%d=http.proxy", count), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, address))
	}
	return env
}

// isProxySetting reports whether a variable, or a key in a settings file, chooses an HTTP proxy.
// Go's GOPROXY and GONOPROXY are about its registries.
func isProxySetting(name string) bool {
	name = strings.NewReplacer("_", "", "-", "", ".", "").Replace(strings.ToLower(name))
	for prefix := range strings.FieldsSeq("npmconfig pnpmconfig yarn pip cargo") {
		name = strings.TrimPrefix(name, prefix)
	}
	return slices.Contains([]string{"proxy", "httpproxy", "httpsproxy", "allproxy", "noproxy"}, name)
}

// withRegistryVariables takes the user names and passwords out of the variables that name a registry. It
// brings back, without them, those that the program did not inherit because of a password.
func withRegistryVariables(env []string) (kept []string) {
	own := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !namesRegistry(entry) })
	for _, entry := range append(own, env...) {
		if namesRegistry(entry) {
			entry = withoutLogin(entry)
			name, value, _ := strings.Cut(entry, "=")
			if mask.SecretName(name) || looksSecret(value) {
				continue
			}
		}
		kept = append(kept, entry)
	}
	return kept
}

func namesRegistry(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return strings.Contains(value, "://") && hasAnySuffix(strings.ToUpper(name), "GOPROXY REGISTRY REGISTRY_SERVER _INDEX _INDEX_URL")
}

// lastValue is the value that a program gets for a variable.
func lastValue(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, named := strings.CutPrefix(entry, name+"="); named {
			return value
		}
	}
	return ""
}
